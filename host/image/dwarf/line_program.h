/*
 * Runs a line number program of DWARF 2 to 5 (section 6.2 of version 5). libdwarf ends a sequence
 * at each epilogue, and its release of 2021 starts version 5 in the wrong file.
 */
#ifndef IMAGE_DWARF_LINE_PROGRAM_H
#define IMAGE_DWARF_LINE_PROGRAM_H

#include "base/vector.h"
#include "image/dwarf/sections.h"

/* The texts lie in the sections. */
struct line_file {
    const char *folder; /* Empty for the folder of the compilation. */
    const char *name;   /* Null for file 0 before version 5. */
};

struct line_registers {
    uint64_t address;
    uint64_t file;
    uint32_t line;
    uint32_t discriminator; /* Tells apart the blocks of one line. */
    bool ends_sequence;     /* The address is then just past the code. */
};

struct line_program {
    VECTOR(struct line_file) files; /* As DWARF numbers them. Running may add some. */
    const char *compilation_folder; /* Null before version 5, where only the unit tells it. */
    bool damaged;
    bool out_of_memory;

    /* The rest is private. */
    VECTOR(const char *) folders;
    struct cursor code;
    struct line_registers registers;
    uint8_t instruction_size;
    int8_t line_base;
    uint8_t line_range;
    uint8_t opcode_base;
    const uint8_t *operand_counts;
};

/* Reads the header at that offset in .debug_line. A damaged one gives no rows. */
void line_program_open(struct line_program *program, const struct dwarf_sections *sections,
                       uint64_t offset);
/* False after the last row, and at damage. */
bool line_program_next(struct line_program *program, struct line_registers *row);
void line_program_close(struct line_program *program);

#endif
