#include "image/variables.h"

#include "image/loader.h"

bool image_variable_at(const struct image *image, uint64_t address, struct image_symbol *symbol)
{
    const struct module *module = image->modules.items[0];
    /* Linker scripts put symbols with no size among the variables. */
    size_t count = vector_count_up_to(&module->symbols, address);
    while (count && !module->symbols.items[count - 1].size)
        count--;
    const struct symbol *found = count ? &module->symbols.items[count - 1] : NULL;
    if (!found || found->kind != SYMBOL_DATA || address - found->address >= found->size)
        return false;
    *symbol = (struct image_symbol){found->name, found->address, found->size};
    return true;
}

bool image_has_section_at(const struct image *image, uint64_t address)
{
    for (size_t i = 0; i < image->modules.count; i++)
        if (module_section_at(image->modules.items[i], address - image->modules.items[i]->offset))
            return true;
    return false;
}
