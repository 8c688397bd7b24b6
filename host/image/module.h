/*
 * One ELF file of an image, for those who analyse its code, as the unwinder does. Addresses here
 * are the file's own: `offset` less than the image's. Only image/ writes to a module.
 */
#ifndef IMAGE_MODULE_H
#define IMAGE_MODULE_H

#include "base/strings.h"
#include "image/elf_file.h"
#include "image/image.h"
#include "image/spans.h"

struct cfi_tables;
struct debug_info;

/* A section that the target's memory holds. */
struct section {
    uint64_t start;
    uint64_t end;
    const uint8_t *bytes; /* Null where the file holds none. */
    size_t number;
    bool code;
    bool writable;
    bool overlay;           /* It shares addresses with other code, which is loaded in its turn. */
    struct spans functions; /* Its own; kept for an overlay alone. */
};

struct symbol {
    uint64_t address;
    uint64_t size;
    const char *name;
    const char *file;              /* Of a local symbol, where the table says; else null. */
    const struct section *section; /* Null for an absolute symbol. */
    bool has_definition;           /* In DWARF: it is no mere alias. Set only where that matters. */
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
    const char *name;            /* Null until first needed, as is the next. */
    const char *folded_name;     /* Of all the functions that share this code; empty for one. */
    /* Set once a search has found none, since a capture comes back to a function many times. */
    bool lacks_polling;
    bool lacks_critical_sections;
};

/* What the bytes are from here on. */
struct code_mark {
    uint64_t address;
    enum code_mark_kind {
        MARK_CODE,
        MARK_ODD_CODE,
        MARK_DATA,
    } kind;
    const struct section *section; /* May be null. */
    const char *file;              /* Of one that was a symbol, as in struct symbol. */
};

struct module {
    struct image_info info;
    uint64_t offset;
    uint64_t code_mask;
    uint64_t reset_handler; /* As the vector table has it, or else the entry. */
    bool code_big_endian;
    bool counts_words; /* Its addresses do, while the sizes of its sections count bytes. */
    bool has_overlays;
    struct strings *strings; /* The image's. */

    struct elf_file file;
    const char *debug_link;     /* The name of a separate file of symbols and DWARF, or null. */
    struct elf_file debug_file; /* Closed unless that was found. */
    bool debug_link_is_stale;   /* A file of that name is from another build. */
    bool has_unread_dwarf;

    VECTOR(struct section) sections; /* By address, as are the next three. */
    VECTOR(struct symbol) symbols;
    VECTOR(struct module_function) functions;
    VECTOR(struct code_mark) marks;
    struct spans function_spans;
    struct spans sleep_spans;
    struct debug_info *debug;
    struct cfi_tables *cfi;
};

/* That of the ELF that the image was opened with. Its offset is 0. */
struct module *image_main_module(const struct image *image);
/* The module that has code at an address of the image, or null. */
struct module *image_module_at(const struct image *image, uint64_t address);

/* What has been worked out from an image's code, to be freed with it. It starts as all zeros. */
struct image_cache {
    void *content;
    void (*release)(void *content);
};

struct image_cache *image_unwind_cache(struct image *image);

const struct section *module_section_at(const struct module *module, uint64_t address);
const uint8_t *module_bytes(const struct module *module, uint64_t address, size_t size);
/* An integer of the file's byte order; false where the file does not hold it. */
bool module_load(const struct module *module, uint64_t address, size_t size, uint64_t *value);
struct module_function *module_function_at(const struct module *module, uint64_t address);
/* Whether several overlays have the address, so that the file does not tell what runs there. */
bool module_is_overlaid(const struct module *module, uint64_t address);
const struct symbol *module_find_symbol(const struct module *module, const char *name);

/* False for data, outside the code, where overlaid, and on an unsupported CPU. */
bool module_decode(const struct module *module, uint64_t address, struct instruction *result);
/* Whether the instruction before an address, or before its delay slot, is a call. */
bool module_follows_call(const struct module *module, uint64_t address, struct instruction *call);
enum unmasking module_unmasking_at(const struct module *module, uint64_t address);

#endif
