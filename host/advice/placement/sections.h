/*
 * A linker moves input sections, not functions, and a linked ELF no longer lists them. But DWARF's
 * line table has a sequence for each, and the symbol table has the names of the files.
 */
#ifndef ADVICE_PLACEMENT_SECTIONS_H
#define ADVICE_PLACEMENT_SECTIONS_H

#include "image/module.h"

/* Its texts are the module's. With neither a name nor an object, nothing can select it. */
struct input_section {
    uint64_t start;
    uint64_t end;
    size_t first_function; /* In the module's list. */
    size_t function_count;

    bool by_name; /* It is .text.NAME, for one of the symbols at its start. */
    /* Where it is, or may be, all of an object file's code: the file's name, or its source's. */
    const char *object;
    const char *section;
    bool lacks_function_sections; /* Compiled code, of the user's own. */
    const struct unit *unit;      /* May be null. */
};

struct input_sections {
    struct input_section *items;
    size_t count;
    size_t capacity;
};

/* The one that holds the module's function with that index. */
struct input_section input_section_of(const struct module *module, size_t function);
/* The bytes that it takes wherever it goes, with its alignment. */
uint64_t input_section_room(const struct module *module, const struct input_section *section);

#endif
