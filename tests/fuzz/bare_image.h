/* An image made of any bytes as code, cut into equal functions, with no ELF file behind it. */
#ifndef TESTS_BARE_IMAGE_H
#define TESTS_BARE_IMAGE_H

#include "image/dwarf/debug_info.h"

enum {
    CODE = 0x1000,
    FUNCTION_SIZE = 0x40,
};

static inline void *must(void *memory)
{
    if (!memory)
        abort();
    return memory;
}

/* Bit 0 of `flags` makes it big-endian, and bit 1 Thumb. */
static inline struct image *image_of(const struct cpu *cpu, unsigned flags, struct cursor code)
{
    struct image *image = must(calloc(1, sizeof *image));
    struct module *module = must(calloc(1, sizeof *module));
    module->info = (struct image_info){"fuzz", cpu, cpu->name, flags & 1, cpu->address_size};
    module->code_big_endian = flags & 1;
    module->strings = &image->strings;
    module->code_mask = cpu->code_mask;
    module->debug = must(calloc(1, sizeof *module->debug));

    struct section section = {CODE, CODE + code.left, code.data, .code = true};
    struct code_mark mark = {CODE, flags & 2 ? MARK_ODD_CODE : MARK_CODE};
    bool fits = vector_resize(&image->modules, 1);
    *(struct module **)must(image->modules.items) = module;
    fits = fits && vector_push(&module->sections, section) && vector_push(&module->marks, mark);
    struct symbol symbol = {.name = "function", .section = module->sections.items};
    fits = fits && vector_push(&module->symbols, symbol);
    for (uint64_t start = CODE; fits && start < section.end; start += FUNCTION_SIZE) {
        struct module_function function = {start, start + FUNCTION_SIZE, module->symbols.items};
        struct span span = {start, function.end, (uint32_t)module->functions.count};
        fits = vector_push(&module->functions, function) &&
               vector_push(&module->function_spans.list, span);
    }
    struct error err;
    return must(fits && module_find_sleeps(module, &err) == STATUS_OK ? image : NULL);
}

#endif
