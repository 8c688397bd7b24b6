/* A module's functions, inlined calls and lines, read from DWARF in one pass. */
#ifndef IMAGE_DWARF_DEBUG_INFO_H
#define IMAGE_DWARF_DEBUG_INFO_H

#include "image/dwarf/files.h"
#include "image/dwarf/line_table.h"

/* A function, or a namespace or class that may hold some. Absent texts are null. */
struct declaration {
    const char *name;
    const char *linkage_name;
    const char *file;
    uint32_t line;
    uint32_t container; /* Another declaration, or MAP_NONE. */
    uint64_t origin;    /* The offset of the entry that this one completes, or 0. */
    bool defines;       /* A function, with its body in the source, whatever became of that. */
    bool completed;     /* With what its origins say. */
    const char *source_name;
};

/* A function's own code, or one inlined copy of a function. */
struct scope {
    uint64_t entry;  /* The offset of its declaration. */
    uint32_t parent; /* MAP_NONE for a function's own code. */
    uint32_t unit;
    const char *call_file;
    uint32_t call_line;
    uint32_t call_discriminator; /* Read only from Clang's units. */
    uint64_t discarded_end;
    bool live;
};

/* A compilation unit. */
struct unit {
    const char *producer; /* The compiler, and perhaps its options; or null. */
    const char *name;     /* Of its source file; may be null, as may the next. */
    const char *folder;   /* That it was compiled in. */
    unsigned version;
    bool by_clang;
    bool lists_calls; /* Some function says that its calls have entries. Set only for Clang. */
};

struct debug_info {
    struct dwarf_files files;
    VECTOR(struct unit) units;
    struct line_table lines;
    uint64_t discarded_end; /* The greatest of any unit. */
    VECTOR(struct declaration) declarations;
    struct map declaration_at; /* By offset. */
    VECTOR(struct scope) scopes;
    struct spans scope_spans;
    struct map symbol_of; /* From a name, file and line to the function compiled from them. */
};

/* entries.c: fills `lines`, `declarations`, `scopes` and `scope_spans`, dead code and all. */
enum status debug_info_read_entries(struct module *module, struct dwarf_file *file,
                                    struct error *err);
/* problems.c: sets the module's `debug_problem`. False when memory runs out. */
bool debug_info_explain(struct module *module);

/* Sets the module's `debug`, whose tables stay empty where there is no DWARF. */
enum status debug_info_read(struct module *module, struct error *err);
void debug_info_free(struct debug_info *debug);
/* The innermost scope at an address, or null. */
const struct scope *debug_info_scope_at(const struct debug_info *debug, uint64_t address);
/* With what it leaves to its origins filled in; null if it has no name. */
struct declaration *debug_info_declaration_of(const struct debug_info *debug,
                                              const struct scope *scope);
/* Fills `place`, or leaves its depth 0 where no entry covers the address. False without memory. */
bool debug_info_resolve(struct module *module, uint64_t address, struct image_place *place);

#endif
