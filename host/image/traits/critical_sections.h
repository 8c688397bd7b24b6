/*
 * The parts of a function that run with interrupts masked, on every path to them. A section begins
 * and ends in one function, though either may be by a call. It ends at anything that may unmask,
 * and so at a section that is nested in it.
 */
#ifndef IMAGE_TRAITS_CRITICAL_SECTIONS_H
#define IMAGE_TRAITS_CRITICAL_SECTIONS_H

#include "image/module.h"
#include "image/traits/kinds.h"

/* All zeros is a new one. */
struct critical_sections {
    VECTOR(uint8_t) parts; /* A section_part for every two bytes of the last function; or none. */
    struct map effects;    /* What a call of each function does to the mask. */
};

/* False when memory runs out. */
bool critical_sections_find(struct critical_sections *sections, const struct module *module,
                            struct module_function *function);
void critical_sections_free(struct critical_sections *sections);

#endif
