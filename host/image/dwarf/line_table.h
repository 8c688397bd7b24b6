/* The source line of each address, from DWARF. */
#ifndef IMAGE_DWARF_LINE_TABLE_H
#define IMAGE_DWARF_LINE_TABLE_H

#include "image/dwarf/library.h"
#include "image/loader.h"

struct line_row {
    uint64_t address;
    const char *file;
    uint32_t line;
    uint32_t discriminator;
};

/* The rows of one run of code. */
struct line_sequence {
    uint64_t start;
    uint64_t end;
    size_t first;
    size_t count;
    uint32_t unit;
};

/* All zeros is an empty one. */
struct line_table {
    VECTOR(struct line_row) rows;
    VECTOR(struct line_sequence) sequences;
    struct spans spans;
};

/* What reading a unit's lines tells of the unit. */
struct line_unit {
    uint32_t number;
    VECTOR(const char *) files; /* As DWARF numbers them. */
    /* Below this address its records may be of code that the linker dropped, and left at 0. */
    uint64_t discarded_end;
};

/* Reads the line program of the unit with that root. Damage is noted in the file. */
void line_table_read_unit(struct line_table *table, struct module *module, struct dwarf_file *file,
                          Dwarf_Die root, struct line_unit *unit);
const char *line_unit_file(const struct line_unit *unit, uint64_t number);

/* What is known of the code that really is at address 0. */
struct code_at_zero {
    uint32_t unit; /* MAP_NONE where no unit describes a function there. */
    uint32_t declared_line;
    uint64_t size; /* 0 where there is no such code. */
};

/* Drops the sequences of discarded code, and indexes the rest. False when memory runs out. */
bool line_table_finish(struct line_table *table, const struct code_at_zero *zero);
/* Each is null where the table has no such code. */
const struct line_sequence *line_table_sequence_at(const struct line_table *table,
                                                   uint64_t address);
const struct line_row *line_table_find(const struct line_table *table, uint64_t address);
void line_table_free(struct line_table *table);

#endif
