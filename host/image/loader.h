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

/* elf_file.c: from `file`, fills `elf`, `sections`, and what `info` takes from the headers. */
enum status module_read_elf(struct module *module, struct error *err);
void module_close_elf(struct module *module);
/* False where a header of a DWARF 5 list is damaged, on which libdwarf 20210528 crashes. */
bool module_dwarf_is_safe(const struct module *module);
/* symbols.c: fills `symbols`, `functions`, `marks` and `function_spans`. */
enum status module_read_symbols(struct module *module, struct error *err);
/* identity.c: fills the rest of `info`, and `reset_handler`. */
enum status module_identify(struct module *module, struct error *err);
/* code.c: fills `sleep_spans`. */
enum status module_find_sleeps(struct module *module, struct error *err);

/* Frees all that it holds. */
void module_clear(struct module *module);

#endif
