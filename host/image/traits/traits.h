/* What a firmware's code is like, and how it was built: the facts that advice rests on. */
#ifndef IMAGE_TRAITS_TRAITS_H
#define IMAGE_TRAITS_TRAITS_H

#include "image/module.h"
#include "image/traits/kinds.h"

/* build.c */
enum fpu_use module_fpu_use(const struct module *module);
bool module_has_thumb2(const struct module *module);
/* TRAIT_BUILT_O0 or TRAIT_BUILT_OG; 0 where it is optimised, or DWARF does not tell. */
unsigned module_optimisation_of(const struct module *module,
                                const struct module_function *function);

/* loops.c */

/* Whether it stores bytes, and moves nothing wider except to and from its own frame. */
bool module_moves_only_bytes(const struct module *module, const struct module_function *function);
/*
 * Adds the function's loops that do nothing but read the same addresses again, and perhaps count.
 * One may take several spans. A span's value is the distance from its start to the jump that closes
 * its loop. False when memory runs out.
 */
bool module_find_polling(const struct module *module, struct module_function *function,
                         struct spans *loops);

#endif
