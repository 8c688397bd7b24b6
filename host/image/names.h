/* From the linker's names for functions to the programmer's. */
#ifndef IMAGE_NAMES_H
#define IMAGE_NAMES_H

#include "base/strings.h"

enum {
    /* The demangler's stack grows with the name. A longer one is kept whole, and mangled. */
    NAMES_MAX_MANGLED = 32 * 1024,
};

bool names_is_mangled(const char *name);
/* The length without suffixes such as ".isra.0" and ".cold". */
size_t names_stem_length(const char *name);
/* The stem, demangled, as kept in `strings`. Null when memory runs out. */
const char *names_for_source(struct strings *strings, const char *name);
/*
 * The same, with what only the name in DWARF tells of a Rust function: which instance of a generic
 * one it is, which closure, and that it is an async body. `dwarf_name` may be null.
 */
const char *names_for_entry(struct strings *strings, const char *name, const char *dwarf_name);
/* On any host: the file may have been built on another. */
bool names_path_is_absolute(const char *path);
/* The path with forward slashes and no "." or ".." to spare, kept likewise. */
const char *names_for_path(struct strings *strings, const char *path);

#endif
