/* Works out from the symbols where each function starts and ends. */
#include "image/loader.h"

#include "image/names.h"

static void find_overlays(struct module *module)
{
    struct section *furthest = NULL;
    for (size_t i = 0; !module->counts_words && i < module->sections.count; i++) {
        struct section *section = &module->sections.items[i];
        if (!section->code || !section->bytes)
            continue;
        if (furthest && section->start < furthest->end) {
            section->overlay = furthest->overlay = module->has_overlays = true;
            section->writable = furthest->writable = true;
        }
        if (!furthest || section->end > furthest->end)
            furthest = section;
    }
}

/* How far the search has come, in the ordinary code or in one overlay. */
struct progress {
    const struct symbol *previous;
    uint64_t sized_end;              /* The furthest of any function that has a size. */
    struct module_function *unsized; /* The function that the next symbol ends. */
};

static bool marked_as_data(const struct module *module, const struct symbol *symbol)
{
    const struct code_mark *mark = module_mark_at(module, symbol->section, symbol->address);
    return mark && mark->kind == MARK_DATA;
}

/*
 * No label splits a function that has a size, and no local one a function that has none. Arm's and
 * TI's assemblers give local labels the type of a function, which only a size can show up.
 */
static bool is_inner_label(const struct symbol *symbol, const struct progress *progress)
{
    bool local = symbol->binding == BINDING_LOCAL;
    if (symbol->size || symbol->kind == SYMBOL_DATA)
        return false;
    if (symbol->address < progress->sized_end)
        return symbol->kind == SYMBOL_LABEL || local;
    return symbol->kind == SYMBOL_LABEL && local && progress->unsized &&
           symbol->address < progress->unsized->end;
}

/* A function with no size runs up to the next symbol. */
static void pass_symbol(struct module *module, const struct symbol *symbol,
                        struct progress *progress)
{
    uint64_t start = symbol->address;
    uint64_t limit = symbol->section ? symbol->section->end : start + symbol->size;
    if (start >= limit || (progress->previous && progress->previous->address == start))
        return;
    progress->previous = symbol;
    if (is_inner_label(symbol, progress))
        return;
    if (progress->unsized && start < progress->unsized->end)
        progress->unsized->end = start;
    progress->unsized = NULL;
    if (symbol->kind == SYMBOL_DATA ||
        (symbol->kind == SYMBOL_LABEL && !symbol->size && marked_as_data(module, symbol)))
        return;

    if (start < progress->sized_end && !symbol->size)
        limit = progress->sized_end;
    bool sized = symbol->size && symbol->size <= limit - start;
    struct module_function *function = &module->functions.items[module->functions.count++];
    *function =
        (struct module_function){start, sized ? start + symbol->size : limit, symbol, symbol->file};
    if (!sized)
        progress->unsized = function;
    else if (function->end > progress->sized_end)
        progress->sized_end = function->end;
}

/* The overlay that holds a symbol, or null. */
static struct section *overlay_of(struct module *module, const struct symbol *symbol)
{
    struct section *sections = module->sections.items;
    return symbol->section && symbol->section->overlay ? &sections[symbol->section - sections]
                                                       : NULL;
}

static bool find_functions(struct module *module)
{
    size_t ordinary = module->sections.count;
    struct progress *progress = calloc(ordinary + 1, sizeof *progress);
    bool fits = progress && vector_reserve(&module->functions, module->symbols.count);
    for (size_t i = 0; fits && i < module->symbols.count; i++) {
        const struct symbol *symbol = &module->symbols.items[i];
        const struct section *overlay = overlay_of(module, symbol);
        pass_symbol(module, symbol,
                    &progress[overlay ? (size_t)(overlay - module->sections.items) : ordinary]);
    }
    free(progress);
    return fits;
}

static uint32_t stem_number(struct module *module, const struct module_function *function)
{
    const char *name = function->symbol->name;
    return strings_add_sized(module->strings, name, names_stem_length(name));
}

static bool is_clone(const struct module_function *function)
{
    return function->symbol->name[names_stem_length(function->symbol->name)] != '\0';
}

/* The clones of a global function are local symbols, and yet belong to no file of their own. */
static bool join_clones_to_globals(struct module *module)
{
    struct map originals = {0};
    bool fits = true;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; fits && i < module->functions.count; i++) {
            struct module_function *function = &module->functions.items[i];
            if (is_clone(function) != (pass == 1))
                continue;
            uint32_t stem = stem_number(module, function);
            uintptr_t file = (uintptr_t)function->file;
            fits = stem != MAP_NONE && (pass == 1 || map_put(&originals, stem, file, 1));
            if (map_get(&originals, stem, file) == MAP_NONE &&
                map_get(&originals, stem, 0) != MAP_NONE)
                function->file = NULL;
        }
    }
    map_free(&originals);
    return fits;
}

static bool index_functions(struct module *module)
{
    for (size_t i = 0; i < module->functions.count; i++) {
        struct module_function *function = &module->functions.items[i];
        struct span span = {function->start, function->end, (uint32_t)i};
        if (function->file && !(function->file = strings_keep(module->strings, function->file)))
            return false;
        struct section *overlay = overlay_of(module, function->symbol);
        if (!vector_push(&module->function_spans.list, span) ||
            (overlay && !vector_push(&overlay->functions.list, span)))
            return false;
    }
    for (size_t i = 0; i < module->sections.count; i++)
        if (!spans_flatten(&module->sections.items[i].functions))
            return false;
    return spans_flatten(&module->function_spans);
}

enum status module_find_functions(struct module *module, struct error *err)
{
    find_overlays(module);
    if (!find_functions(module) || !index_functions(module) || !join_clones_to_globals(module))
        return error_no_memory(err);
    if (!module->functions.count && module->debug_link && module->debug_file.state != ELF_USABLE)
        return error_set(err,
                         "%s has been stripped, and its symbols were moved to %s, which is %s; put "
                         "this build's beside it",
                         module->info.path, module->debug_link,
                         module->debug_link_is_stale ? "from another build" : "missing");
    if (!module->functions.count)
        return error_set(err,
                         "%s has been stripped: it has no function symbols; give the file as it "
                         "was before strip, or link without -s",
                         module->info.path);
    return STATUS_OK;
}

struct module_function *module_function_at(const struct module *module, uint64_t address)
{
    uint32_t index = spans_find(&module->function_spans, address);
    return index == MAP_NONE ? NULL : &module->functions.items[index];
}

bool module_is_overlaid(const struct module *module, uint64_t address)
{
    unsigned count = 0;
    for (size_t i = 0; module->has_overlays && i < module->sections.count; i++) {
        const struct section *section = &module->sections.items[i];
        count += section->overlay && address >= section->start && address < section->end;
    }
    return count > 1;
}
