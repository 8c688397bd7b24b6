/*
 * One address may belong to several functions: identical ones that were folded into one copy, or
 * different ones that are loaded there in turn. A PC does not tell which ran, so all are named.
 */
#include "image/loader.h"

#include "image/names.h"

#include <string.h>

enum {
    MAX_NAMES_SHOWN = 4
};

/* Each once. All zeros is an empty one. */
struct name_set {
    VECTOR(const char *) list;
    bool failed;
};

static void add_name(struct strings *strings, struct name_set *set, const struct symbol *symbol)
{
    const char *name = names_for_source(strings, symbol->name);
    for (size_t i = 0; i < set->list.count; i++)
        if (set->list.items[i] == name)
            return;
    set->failed |= !name || !vector_push(&set->list, name);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* In an order that no build changes. Frees the set. Null when memory runs out. */
static const char *join_names(struct strings *strings, struct name_set *set)
{
    struct buffer text = {0};
    size_t count = set->list.count;
    size_t shown = count > MAX_NAMES_SHOWN ? MAX_NAMES_SHOWN - 1 : count;
    vector_sort(&set->list, compare_names);
    for (size_t i = 0; i < shown; i++)
        buffer_printf(&text, "%s%s", i ? IMAGE_NAME_SEPARATOR : "", set->list.items[i]);
    if (shown < count)
        buffer_printf(&text, IMAGE_NAME_SEPARATOR "%zu others", count - shown);
    const char *name =
        set->failed || text.failed ? NULL : strings_keep(strings, buffer_text(&text));
    buffer_free(&text);
    vector_free(&set->list);
    return name;
}

/* Empty where the code is one function's. Mere aliases are C names that DWARF does not define. */
static const char *name_folded(struct module *module, const struct module_function *function)
{
    const struct symbol *first = function->symbol;
    const struct symbol *end = module->symbols.items + module->symbols.count;
    struct name_set set = {0};
    if (first + 1 == end || first[1].address != first->address)
        return "";
    size_t count = 0;
    for (const struct symbol *at = first; at < end && at->address == first->address; at++) {
        if (at->kind != SYMBOL_FUNCTION || !at->size || at->size != first->size ||
            at->section != first->section || !(at->has_definition || names_is_mangled(at->name)))
            continue;
        add_name(module->strings, &set, at);
        count++;
    }
    /* Instances of a generic function may have one name, which then stands for them all. */
    if (count < 2)
        set.list.count = 0;
    return join_names(module->strings, &set);
}

/* Where a search for the functions at an address has got to. All zeros is the start. */
struct search {
    size_t module;
    size_t section;
};

/* The next function that an overlay or an ELF file has at the address, and whose code it holds. */
static const struct module_function *next_claim(const struct image *image, uint64_t address,
                                                struct search *search)
{
    for (; search->module < image->modules.count; search->module++, search->section = 0) {
        const struct module *module = image->modules.items[search->module];
        uint64_t own = address - module->offset;
        while (search->section < module->sections.count) {
            const struct section *section = &module->sections.items[search->section++];
            if (!section->code || !section->bytes || own < section->start || own >= section->end)
                continue;
            uint32_t index =
                spans_find(section->overlay ? &section->functions : &module->function_spans, own);
            if (index != MAP_NONE)
                return &module->functions.items[index];
        }
    }
    return NULL;
}

static const uint8_t *code_of(const struct module_function *function)
{
    const struct section *section = function->symbol->section;
    bool held = section && section->bytes && function->start >= section->start &&
                function->end <= section->end;
    return held ? section->bytes + (function->start - section->start) : NULL;
}

static bool is_same_code(const struct module_function *one, const struct module_function *other)
{
    uint64_t size = one->end - one->start;
    return strcmp(one->symbol->name, other->symbol->name) == 0 &&
           other->end - other->start == size && code_of(one) && code_of(other) &&
           memcmp(code_of(one), code_of(other), size) == 0;
}

bool image_is_overlaid(const struct image *image, uint64_t address)
{
    if (image->modules.count == 1 && !image->modules.items[0]->has_overlays)
        return false;
    struct search search = {0};
    const struct module_function *first = next_claim(image, address, &search);
    /* Two files may well describe the same code, as an image and the bootloader in it do. */
    for (const struct module_function *other;
         first && (other = next_claim(image, address, &search));)
        if (!is_same_code(first, other))
            return true;
    return false;
}

static bool name_overlaid(struct image *image, uint64_t address, struct image_place *place)
{
    struct search search = {0};
    struct name_set set = {0};
    for (const struct module_function *at; (at = next_claim(image, address, &search));)
        add_name(&image->strings, &set, at->symbol);
    place->overlaid = true;
    place->depth = 1;
    place->levels[0] = (struct image_level){join_names(&image->strings, &set)};
    return place->levels[0].name != NULL;
}

bool image_name_shared_code(struct image *image, struct module *module, uint64_t address,
                            struct image_place *place)
{
    if (image_is_overlaid(image, address))
        return name_overlaid(image, address, place);
    struct module_function *function = module_function_at(module, address - module->offset);
    if (!function || !place->depth)
        return true;
    if (!function->folded_name && !(function->folded_name = name_folded(module, function)))
        return false;
    if (function->folded_name[0])
        place->levels[place->depth - 1].name = function->folded_name;
    return true;
}
