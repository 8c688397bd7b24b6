/* The addresses that a DWARF entry covers. */
#ifndef IMAGE_DWARF_RANGES_H
#define IMAGE_DWARF_RANGES_H

#include "image/dwarf/library.h"

/* What a unit's entries leave to its root. */
struct unit_ranges {
    struct dwarf_file *file; /* That holds the entries. */
    unsigned version;
    unsigned address_size;
    unsigned offset_size;
    uint64_t base_address;
    struct cursor addresses;     /* Its part of .debug_addr. */
    struct cursor lists;         /* From where the offset of a list counts. */
    struct cursor indexed_lists; /* From the table that the index of a list goes by. */
};

/* For the unit that dwarf_next_unit has just given. */
struct unit_ranges unit_ranges_of(struct dwarf_file *file, Dwarf_Die root);
/* For the rest of a unit, in a split file. The addresses stay in the program, with the skeleton. */
struct unit_ranges unit_ranges_of_split(const struct unit_ranges *skeleton, Dwarf_Die skeleton_root,
                                        struct dwarf_file *file, Dwarf_Die root);

struct range_sink {
    void *context;
    void (*add)(void *context, uint64_t start, uint64_t end);
};

void unit_ranges_each(const struct unit_ranges *unit, Dwarf_Die die, struct range_sink sink);

#endif
