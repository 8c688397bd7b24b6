/* One ELF file of an image, for this folder alone. Addresses here are the file's own. */
#ifndef IMAGE_MODULE_H
#define IMAGE_MODULE_H

#include "base/buffer.h"
#include "base/strings.h"
#include "image/image.h"
#include "image/spans.h"

struct Elf;
struct debug_info;
struct frame_table;

/* A section that the target's memory holds. */
struct section {
    uint64_t start;
    uint64_t end;
    const uint8_t *bytes; /* Null where the file holds none. */
    size_t number;
    bool code;
    bool writable;
};

struct symbol {
    uint64_t address;
    uint64_t size;
    const char *name;
    const char *file; /* Of a local symbol, where the table says; else null. */
    uint64_t section_end;
    enum {
        SYMBOL_FUNCTION,
        SYMBOL_LABEL, /* Of no type, in code. */
        SYMBOL_DATA,
    } kind;
    enum {
        BINDING_GLOBAL,
        BINDING_LOCAL,
        BINDING_WEAK,
    } binding;
};

struct module_function {
    uint64_t start;
    uint64_t end;
    const struct symbol *symbol; /* The best of its names. */
    const char *file;            /* What tells it from others of its name, without DWARF. */
    const char *name;            /* Null until first needed. */
};

/* What the bytes are from here on. */
struct mark {
    uint64_t address;
    enum mark_kind {
        MARK_CODE,
        MARK_ODD_CODE,
        MARK_DATA,
    } kind;
};

struct module {
    struct image_info info;
    uint64_t offset;
    uint64_t code_mask;
    uint64_t reset_handler; /* As the vector table has it, or else the entry. */
    bool code_big_endian;
    struct strings *strings; /* The image's. */

    struct buffer file;
    struct Elf *elf;
    VECTOR(struct section) sections; /* By address, as are the next three. */
    VECTOR(struct symbol) symbols;
    VECTOR(struct module_function) functions;
    VECTOR(struct mark) marks;
    struct spans function_spans;
    struct spans sleep_spans;
    struct debug_info *debug;
    struct frame_table *frames;
};

struct unwind_cache;

struct image {
    VECTOR(struct module *) modules;
    VECTOR(struct image_range) ranges;
    struct strings strings;
    struct unwind_cache *unwind_cache;
};

/* Frees all that it holds. */
void module_clear(struct module *module);
/* The module that has code at an address of the image, or null. */
struct module *image_module_at(const struct image *image, uint64_t address);

/* elf_file.c: from `file`, fills `elf`, `sections`, and what `info` takes from the headers. */
enum status module_read_elf(struct module *module, struct error *err);
void module_close_elf(struct module *module);
/* False where a header of a DWARF 5 list is damaged, on which libdwarf 20210528 crashes. */
bool module_dwarf_is_safe(const struct module *module);
const struct section *module_section_at(const struct module *module, uint64_t address);
const uint8_t *module_bytes(const struct module *module, uint64_t address, size_t size);
/* An integer of the file's byte order; false where the file does not hold it. */
bool module_load(const struct module *module, uint64_t address, size_t size, uint64_t *value);

/* symbols.c: fills `symbols`, `functions`, `marks` and `function_spans`. */
enum status module_read_symbols(struct module *module, struct error *err);
struct module_function *module_function_at(const struct module *module, uint64_t address);
const struct symbol *module_find_symbol(const struct module *module, const char *name);

/* identity.c: fills the rest of `info`. */
enum status module_identify(struct module *module, struct error *err);

/* code.c. Decoding is false for data, outside the code, and on a CPU with no row. */
bool module_decode(const struct module *module, uint64_t address, struct instruction *result);
/* Whether the instruction before an address, or before its delay slot, is a call. */
bool module_follows_call(const struct module *module, uint64_t address, struct instruction *call);
enum status module_find_sleeps(struct module *module, struct error *err);

#endif
