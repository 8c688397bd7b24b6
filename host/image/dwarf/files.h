/* The files that hold a module's DWARF: its own, and those that its own refers to. */
#ifndef IMAGE_DWARF_FILES_H
#define IMAGE_DWARF_FILES_H

#include "image/dwarf/library.h"
#include "image/loader.h"

struct split_unit {
    struct dwarf_file *file;
    uint64_t offset;
};

/* All zeros has none. */
struct dwarf_files {
    struct dwarf_file main;
    VECTOR(struct dwarf_file *) others;
    VECTOR(struct split_unit) split_units;
    struct map split_unit_of; /* By the ID that its skeleton has too. */
    bool tried_package;

    /* The files that were named and not found, and the first of them. */
    size_t missing_count;
    const char *missing;
    bool missing_is_stale;
    const char *failed_compression;
};

/* Opens the main file, and the one in which dwz put what several programs share. */
enum status dwarf_files_open(struct dwarf_files *files, struct module *module, struct error *err);
void dwarf_files_close(struct dwarf_files *files);
/* The main file first; null past the last. */
struct dwarf_file *dwarf_files_nth(struct dwarf_files *files, size_t index);
bool dwarf_files_out_of_memory(const struct dwarf_files *files);

/*
 * For the unit of the main file that dwarf_next_unit has just given: where -gsplit-dwarf put its
 * entries. `unit->file` is null for an ordinary unit, and where they cannot be found.
 */
enum status dwarf_files_find_split(struct dwarf_files *files, struct module *module, Dwarf_Die root,
                                   struct split_unit *unit, struct error *err);

#endif
