/* libdwarf, with the differences between its releases of 2021 and later smoothed over. */
#ifndef IMAGE_DWARF_LIBRARY_H
#define IMAGE_DWARF_LIBRARY_H

#include "image/dwarf/sections.h"

#include <dwarf.h>
#include <libdwarf.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef DW_LIBDWARF_VERSION_MAJOR
typedef Dwarf_Small *dwarf_bytes;
typedef Dwarf_Obj_Access_Interface_a dwarf_access;
#else
typedef Dwarf_Ptr dwarf_bytes;
typedef Dwarf_Obj_Access_Interface dwarf_access;
#endif

struct dwarf_unit_header {
    unsigned version;
    unsigned address_size;
    unsigned offset_size;
    uint64_t signature; /* In version 5, what ties a skeleton to its split unit. */
};

/*
 * Pass `&file->error` to libdwarf, and its result through dwarf_ok. Damage is passed over, so that
 * the rest of the file still serves. An open file must not move.
 */
struct dwarf_file {
    struct dwarf_sections sections;
    struct elf_file owned; /* Where the sections lie, unless that is a file of the module's. */
    /* Added to the offsets of its entries, to tell them from those of a module's other files. */
    uint64_t first_offset;
    struct dwarf_file *supplement; /* The file of dwz's that its entries refer to, or null. */

    dwarf_access access;
    Dwarf_Debug debug; /* Null where the file has no DWARF that can be read. */
    Dwarf_Error error;
    struct dwarf_unit_header unit; /* Of the unit that dwarf_next_unit gave last. */
    bool damaged;
    bool out_of_memory;
};

/* Opens `sections`. Closing is safe on all zeros. */
void dwarf_file_open(struct dwarf_file *file);
void dwarf_file_close(struct dwarf_file *file);
bool dwarf_ok(struct dwarf_file *file, int result);
/* The same for a call that fails only where the file is damaged, which it notes. */
bool dwarf_sound(struct dwarf_file *file, int result);
/* Notes a failed allocation of our own. Gives `succeeded`. */
bool dwarf_fits(struct dwarf_file *file, bool succeeded);

enum dwarf_units {
    UNITS_OF_CODE,  /* Of .debug_info, which from version 5 holds the units of types too. */
    UNITS_OF_TYPES, /* Of .debug_types. */
};

/* The root of the next unit, or null, after which the units start again. */
Dwarf_Die dwarf_next_unit(struct dwarf_file *file, enum dwarf_units units);
/* At an offset that dwarf_offset_of gave; null on failure. */
Dwarf_Die dwarf_entry_at(struct dwarf_file *file, uint64_t offset);
/* Each is null where there is none. Stepping to the sibling releases `die`. */
Dwarf_Die dwarf_first_child(struct dwarf_file *file, Dwarf_Die die);
Dwarf_Die dwarf_next_sibling(struct dwarf_file *file, Dwarf_Die die);

bool dwarf_has(struct dwarf_file *file, Dwarf_Die die, Dwarf_Half name);
/* Each gives null or 0 where the attribute is absent. */
const char *dwarf_text_of(struct dwarf_file *file, Dwarf_Die die, Dwarf_Half name);
uint64_t dwarf_number_of(struct dwarf_file *file, Dwarf_Die die, Dwarf_Half name);
uint64_t dwarf_reference_of(struct dwarf_file *file, Dwarf_Die die, Dwarf_Half name);
/* The entry that it refers to. `*file` becomes the one that holds that. */
Dwarf_Die dwarf_follow(struct dwarf_file **file, Dwarf_Die die, Dwarf_Half name);
struct cursor dwarf_block_of(struct dwarf_file *file, Dwarf_Die die, Dwarf_Half name);
unsigned dwarf_tag_of(struct dwarf_file *file, Dwarf_Die die);
uint64_t dwarf_offset_of(struct dwarf_file *file, Dwarf_Die die);

struct dwarf_value {
    enum {
        VALUE_ABSENT,
        VALUE_NUMBER, /* Or an offset in another section. */
        VALUE_ADDRESS,
        VALUE_ADDRESS_INDEX,
        VALUE_LIST_INDEX,
    } kind;
    uint64_t number;
};

struct dwarf_value dwarf_value_of(struct dwarf_file *file, Dwarf_Die die, Dwarf_Half name);

#endif
