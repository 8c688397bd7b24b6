/* libdwarf, with the differences between its releases of 2021 and later smoothed over. */
#ifndef IMAGE_DWARF_LIBRARY_H
#define IMAGE_DWARF_LIBRARY_H

#include "base/cursor.h"

#include <dwarf.h>
#include <libdwarf.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef DW_LIBDWARF_VERSION_MAJOR
typedef Dwarf_Small *dwarf_bytes;
#else
typedef Dwarf_Ptr dwarf_bytes;
#endif

/*
 * Pass `&file->error` to libdwarf, and its result through dwarf_ok. Damage is passed over, so that
 * the rest of the file still serves; only a want of memory sticks.
 */
struct dwarf_file {
    Dwarf_Debug debug; /* Null where the file has no DWARF that can be read. */
    Dwarf_Error error;
    bool out_of_memory;
};

void dwarf_file_open(struct dwarf_file *file, const char *path);
void dwarf_file_close(struct dwarf_file *file);
bool dwarf_ok(struct dwarf_file *file, int result);
/* Notes a failed allocation of our own. Gives `succeeded`. */
bool dwarf_fits(struct dwarf_file *file, bool succeeded);

/* The root of the next unit, or null, after which the units start again. */
Dwarf_Die dwarf_next_unit(struct dwarf_file *file);
/* Each is null where there is none. Stepping to the sibling releases `die`. */
Dwarf_Die dwarf_first_child(struct dwarf_file *file, Dwarf_Die die);
Dwarf_Die dwarf_next_sibling(struct dwarf_file *file, Dwarf_Die die);

/* Each gives null or 0 where the attribute is absent. */
const char *dwarf_text_of(struct dwarf_file *file, Dwarf_Die die, Dwarf_Half name);
uint64_t dwarf_number_of(struct dwarf_file *file, Dwarf_Die die, Dwarf_Half name);
uint64_t dwarf_reference_of(struct dwarf_file *file, Dwarf_Die die, Dwarf_Half name);
struct cursor dwarf_block_of(struct dwarf_file *file, Dwarf_Die die, Dwarf_Half name);
unsigned dwarf_tag_of(struct dwarf_file *file, Dwarf_Die die);
uint64_t dwarf_offset_of(struct dwarf_file *file, Dwarf_Die die);

/* Calls `add` with each address range of an entry. `base` is its unit's DW_AT_low_pc. */
void dwarf_each_range(struct dwarf_file *file, Dwarf_Die die, uint64_t base,
                      void (*add)(void *context, uint64_t start, uint64_t end), void *context);

#endif
