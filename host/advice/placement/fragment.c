#include "advice/placement/fragment.h"

#include <string.h>

extern const struct fragment_format fragment_ld;
extern const struct fragment_format fragment_zephyr;
extern const struct fragment_format fragment_esp_idf;

const struct fragment_format *fragment_format_at(size_t index)
{
    static const struct fragment_format *const formats[] = {&fragment_ld, &fragment_zephyr,
                                                            &fragment_esp_idf};
    return index < ARRAY_COUNT(formats) ? formats[index] : NULL;
}

const char *fragment_next_name(const struct module *module, const struct input_section *section,
                               size_t *position)
{
    const struct module_function *function = &module->functions.items[section->first_function];
    const struct symbol *end = module->symbols.items + module->symbols.count;
    /* The function's own symbol is the first at its address. */
    for (const struct symbol *symbol = function->symbol + *position;
         section->by_name && symbol < end && symbol->address == function->start; symbol++) {
        ++*position;
        if ((symbol == function->symbol || symbol->kind == SYMBOL_FUNCTION) &&
            !strstr(symbol->name, ".cold"))
            return symbol->name;
    }
    return NULL;
}

bool fragment_is_plain(const char *name, const char *others)
{
    for (; *name; name++) {
        char lower = (char)(*name | 0x20);
        if (!(lower >= 'a' && lower <= 'z') && !(*name >= '0' && *name <= '9') &&
            !strchr(others, *name))
            return false;
    }
    return true;
}
