/*
 * A firmware's ELF file: its code, symbols, lines and identity. The whole file is read when it is
 * opened, so a rebuild does not disturb a capture. Every pointer given out lives as long as the
 * image. Addresses are those of the running code, with no Thumb bit.
 */
#ifndef IMAGE_IMAGE_H
#define IMAGE_IMAGE_H

#include "base/error.h"
#include "cpu/cpu.h"

struct image;

/* Describes the main ELF, never an extra one. */
struct image_info {
    const char *path;
    const struct cpu *cpu; /* Null for an unsupported CPU. */
    const char *cpu_name;  /* The row's name, or else one for the ELF's machine. */
    bool big_endian;
    unsigned address_size;
    uint64_t entry;
    bool has_dwarf; /* Whether there are any lines. */
    /* A warning on why some are missing, with the remedy; or null. It may be of an extra ELF. */
    const char *debug_problem;

    const char *identity;    /* In hexadecimal: the build ID, or else a hash of the code. */
    const uint8_t *build_id; /* Null where there is none. */
    size_t build_id_size;
    bool build_id_loaded; /* Whether the target's memory holds it, at the next field. */
    uint64_t build_id_address;

    /* `stack_top` is the initial SP, or 0 where the CPU or the file has no vector table. */
    uint64_t vector_table;
    uint64_t stack_top;
};

enum {
    IMAGE_MAX_INLINE_DEPTH = 64, /* Past it, the innermost inlined functions are left out. */
    IMAGE_MAX_FILE_SIZE = 2047 * 1024 * 1024,
};

/* Joins the names of functions that share an address. No single name holds it. */
#define IMAGE_NAME_SEPARATOR " or "

/* Files are null and lines 0 where unknown. Equal texts of one image have equal pointers. */
struct image_level {
    /* The first two are equal for all clones and inlined copies of a function, and only those. */
    const char *name; /* Demangled, with no clone suffix. See IMAGE_NAME_SEPARATOR. */
    const char *declared_file;
    uint32_t declared_line;
    /* Of the address, or at an outer level, of the call that was inlined. */
    const char *file;
    uint32_t line;
};

/* The innermost inlined function comes first, and the one whose code holds the address last. */
struct image_place {
    size_t depth; /* 0 for unknown code. */
    /* Different code is loaded there in turn. The one level then has all their names, and no line.
     */
    bool overlaid;
    struct image_level levels[IMAGE_MAX_INLINE_DEPTH];
};

struct image_symbol {
    const char *name; /* As in the symbol table. */
    uint64_t address;
    uint64_t size; /* For a function with no size of its own, up to the next one. */
};

/* An executable section. */
struct image_range {
    uint64_t start;
    uint64_t end; /* Exclusive. */
    const uint8_t *bytes;
    bool writable;   /* Or copied at start-up: the target may not hold these bytes yet. */
    bool overlay;    /* Other code takes turns with it at these addresses. */
    bool extra;      /* From image_add_extra. */
    uint64_t offset; /* What was added to the addresses in `path`. */
    const char *path;
};

enum status image_open(const char *path, struct image **out, struct error *err);
/* Adds the code of another ELF, moved up by `offset`. Where two overlap, they are overlays. */
enum status image_add_extra(struct image *image, const char *path, uint64_t offset,
                            struct error *err);
void image_close(struct image *image);
const struct image_info *image_info(const struct image *image);

enum status image_resolve(struct image *image, uint64_t address, struct image_place *place,
                          struct error *err);

/* Whether the overlays, or the ELF files, disagree on what code is at the address. */
bool image_is_overlaid(const struct image *image, uint64_t address);

/* Finds a function, variable or label by its C name: a global one, or else a file-static one. */
bool image_find_symbol(const struct image *image, const char *name, struct image_symbol *symbol);
/* The function, or the clone of one, whose code holds the address. */
bool image_function_at(const struct image *image, uint64_t address, struct image_symbol *symbol);
/* Every function in turn, by address within each ELF; false past the last. */
bool image_function_nth(const struct image *image, size_t index, struct image_symbol *symbol);

/* Every executable section in turn, by address within each ELF; null past the last. */
const struct image_range *image_code_range(const struct image *image, size_t index);
/* Null outside the code. */
const struct image_range *image_code_range_at(const struct image *image, uint64_t address);
/* `size` bytes of code; null unless one executable section holds them all, and is no overlay. */
const uint8_t *image_code(const struct image *image, uint64_t address, size_t size);
/* The same for any section that is loaded: constants, and the initial values of variables. */
const uint8_t *image_bytes(const struct image *image, uint64_t address, size_t size);
/* Whether the target always holds there what image_bytes gives. */
bool image_is_constant(const struct image *image, uint64_t address);
/* See cpu/instruction.h. False for data, outside the code, and on an unsupported CPU. */
bool image_decode(const struct image *image, uint64_t address, struct instruction *instruction);

/*
 * Whether a core found at `pc` was asleep: at or just after WFI, WFE or their like, or after the
 * barriers and unmasking that follow one. Cheap enough for every sample.
 */
bool image_is_asleep(const struct image *image, uint64_t pc);

#endif
