/* The steps that fill in a module, in their order. For this folder alone. */
#ifndef IMAGE_LOADER_H
#define IMAGE_LOADER_H

#include "image/module.h"

struct image {
    VECTOR(struct module *) modules;
    VECTOR(struct image_range) ranges;
    struct strings strings;
    struct image_cache unwind_cache;
};

/* headers.c: from `file`, fills `sections`, and what `info` takes from the headers. */
enum status module_read_headers(struct module *module, struct error *err);
/* debug_link.c: fills `debug_link` and `debug_file`. */
enum status module_follow_debug_link(struct module *module, struct error *err);
/* Makes `path` that of a file in the module's folder. */
void module_path_beside(const struct module *module, const char *name, struct buffer *path);
/* symbols.c: fills `symbols` and `marks`. */
enum status module_read_symbols(struct module *module, struct error *err);
/* The mark that holds at an address of a section, or null. */
const struct code_mark *module_mark_at(const struct module *module, const struct section *section,
                                       uint64_t address);
/* functions.c: fills `functions` and `function_spans`, and finds the overlays. */
enum status module_find_functions(struct module *module, struct error *err);
/* identity.c: fills the rest of `info`, and `reset_handler`. */
enum status module_identify(struct module *module, struct error *err);
/* code.c: fills `sleep_spans`. */
enum status module_find_sleeps(struct module *module, struct error *err);

/*
 * shared_code.c: where several functions have an address, names them all in `place`, which holds
 * what one module says of it. False when memory runs out.
 */
bool image_name_shared_code(struct image *image, struct module *module, uint64_t address,
                            struct image_place *place);

/* Frees all that it holds. */
void module_clear(struct module *module);

#endif
