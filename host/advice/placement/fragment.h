/* Ways to tell a build which sections to move. Each is one file here, and a row in fragment.c. */
#ifndef ADVICE_PLACEMENT_FRAGMENT_H
#define ADVICE_PLACEMENT_FRAGMENT_H

#include "advice/placement/sections.h"

struct fragment {
    const struct module *module;
    const struct input_sections *sections; /* By address. */
    const char *summary; /* One line for a comment, with none of the user's text. */
};

struct fragment_format {
    const char *name;
    const char *ending; /* Of the file names that imply it. */
    const char *limit;  /* What it cannot select, for a warning. */
    bool (*can_select)(const struct module *module, const struct input_section *section);
    /* Appends the whole file. */
    void (*write)(struct buffer *out, const struct fragment *fragment);
};

/* The first is the default. Null past the last. */
const struct fragment_format *fragment_format_at(size_t index);

/* For the formats. */

/*
 * Gives each name that a section `by_name` may have after ".text.", and then null. An alias may be
 * the name that the compiler chose. Start with `*position` 0.
 */
const char *fragment_next_name(const struct module *module, const struct input_section *section,
                               size_t *position);
/* Whether a name has only letters, digits and the characters of `others`. */
bool fragment_is_plain(const char *name, const char *others);

#endif
