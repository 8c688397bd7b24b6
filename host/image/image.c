#include "image/image.h"

#include "cpu/instruction.h"
#include "image/dwarf/cfi.h"
#include "image/dwarf/debug_info.h"
#include "image/names.h"

void module_clear(struct module *module)
{
    cfi_free(module);
    debug_info_free(module->debug);
    vector_free(&module->symbols);
    vector_free(&module->functions);
    vector_free(&module->marks);
    vector_free(&module->function_spans.list);
    vector_free(&module->sleep_spans.list);
    for (size_t i = 0; i < module->sections.count; i++)
        vector_free(&module->sections.items[i].functions.list);
    vector_free(&module->sections);
    elf_file_close(&module->debug_file);
    elf_file_close(&module->file);
}

static void free_module(struct module *module)
{
    module_clear(module);
    free(module);
}

static enum status read_module(struct module *module, struct error *err)
{
    static enum status (*const steps[])(struct module *, struct error *) = {
        module_read_headers, module_follow_debug_link, module_read_symbols, module_find_functions,
        module_identify,     module_find_sleeps,       debug_info_read,
    };
    enum status status = elf_file_read(&module->file, module->info.path, err);
    for (size_t i = 0; status == STATUS_OK && i < ARRAY_COUNT(steps); i++)
        status = steps[i](module, err);
    return status;
}

static enum status add_module(struct image *image, struct module *module, struct error *err)
{
    if (!vector_reserve(&image->ranges, image->ranges.count + module->sections.count) ||
        !vector_push(&image->modules, module))
        return error_no_memory(err);
    struct image_info *info = &image->modules.items[0]->info;
    if (!info->debug_problem && module->has_unread_dwarf)
        info->debug_problem = module->info.debug_problem;
    for (size_t i = 0; i < module->sections.count; i++) {
        const struct section *section = &module->sections.items[i];
        if (section->code && section->bytes)
            image->ranges.items[image->ranges.count++] = (struct image_range){
                .start = section->start + module->offset,
                .end = section->end + module->offset,
                .bytes = section->bytes,
                .writable = section->writable,
                .overlay = section->overlay,
                .extra = image->modules.count > 1,
                .offset = module->offset,
                .path = module->info.path,
            };
    }
    return STATUS_OK;
}

enum status image_add_extra(struct image *image, const char *path, uint64_t offset,
                            struct error *err)
{
    struct module *module = calloc(1, sizeof *module);
    if (!module)
        return error_no_memory(err);
    module->strings = &image->strings;
    module->offset = offset;
    module->info.path = strings_keep(&image->strings, path);
    enum status status = module->info.path ? read_module(module, err) : error_no_memory(err);

    const struct image_info *first = image->modules.count ? image_info(image) : &module->info;
    if (status == STATUS_OK && first->cpu != module->info.cpu)
        status = error_set(err, "%s is for %s, and %s for %s; give ELF files for one CPU", path,
                           module->info.cpu_name, first->path, first->cpu_name);
    if (status == STATUS_OK)
        status = add_module(image, module, err);
    if (status != STATUS_OK)
        free_module(module);
    return status;
}

enum status image_open(const char *path, struct image **out, struct error *err)
{
    *out = calloc(1, sizeof **out);
    if (!*out)
        return error_no_memory(err);
    enum status status = image_add_extra(*out, path, 0, err);
    if (status != STATUS_OK) {
        image_close(*out);
        *out = NULL;
    }
    return status;
}

void image_close(struct image *image)
{
    if (!image)
        return;
    for (size_t i = 0; i < image->modules.count; i++)
        free_module(image->modules.items[i]);
    if (image->unwind_cache.content)
        image->unwind_cache.release(image->unwind_cache.content);
    vector_free(&image->modules);
    vector_free(&image->ranges);
    strings_free(&image->strings);
    free(image);
}

const struct image_info *image_info(const struct image *image)
{
    return &image->modules.items[0]->info;
}

struct image_cache *image_unwind_cache(struct image *image)
{
    return &image->unwind_cache;
}

struct module *image_main_module(const struct image *image)
{
    return image->modules.items[0];
}

struct module *image_module_at(const struct image *image, uint64_t address)
{
    for (size_t i = 0; i < image->modules.count; i++) {
        struct module *module = image->modules.items[i];
        const struct section *section = module_section_at(module, address - module->offset);
        /* A ROM's functions have symbols, and no section. */
        if ((section && section->code) || module_function_at(module, address - module->offset))
            return module;
    }
    return NULL;
}

/* For code that no DWARF entry covers: assembly, and whatever was built without -g. */
static bool resolve_by_symbol(struct module *module, uint64_t address, struct image_place *place)
{
    struct module_function *function = module_function_at(module, address);
    if (!function)
        return true;
    if (!function->name &&
        !(function->name = names_for_source(module->strings, function->symbol->name)))
        return false;
    const struct line_row *first = line_table_find(&module->debug->lines, function->start);
    const struct line_row *row = line_table_find(&module->debug->lines, address);
    place->levels[place->depth++] = (struct image_level){
        .name = function->name,
        .declared_file = first ? first->file : function->file,
        .declared_line = first ? first->line : 0,
        .file = row ? row->file : NULL,
        .line = row ? row->line : 0,
    };
    return true;
}

enum status image_resolve(struct image *image, uint64_t address, struct image_place *place,
                          struct error *err)
{
    place->depth = 0;
    place->overlaid = false;
    struct module *module = image_module_at(image, address);
    if (!module)
        return STATUS_OK;
    uint64_t own = address - module->offset;
    if (!debug_info_resolve(module, own, place) ||
        (!place->depth && !resolve_by_symbol(module, own, place)) ||
        !image_name_shared_code(image, module, address, place))
        return error_no_memory(err);
    return STATUS_OK;
}

bool image_find_symbol(const struct image *image, const char *name, struct image_symbol *symbol)
{
    for (size_t i = 0; i < image->modules.count; i++) {
        const struct module *module = image->modules.items[i];
        const struct symbol *found = module_find_symbol(module, name);
        if (!found)
            continue;
        *symbol = (struct image_symbol){found->name, found->address + module->offset, found->size};
        const struct module_function *function = module_function_at(module, found->address);
        if (!found->size && found->kind != SYMBOL_DATA && function)
            symbol->size = function->end - found->address;
        return true;
    }
    return false;
}

static struct image_symbol describe(const struct module *module,
                                    const struct module_function *function)
{
    return (struct image_symbol){function->symbol->name, function->start + module->offset,
                                 function->end - function->start};
}

bool image_function_at(const struct image *image, uint64_t address, struct image_symbol *symbol)
{
    const struct module *module = image_module_at(image, address);
    const struct module_function *function =
        module ? module_function_at(module, address - module->offset) : NULL;
    if (function)
        *symbol = describe(module, function);
    return function != NULL;
}

bool image_function_nth(const struct image *image, size_t index, struct image_symbol *symbol)
{
    for (size_t i = 0; i < image->modules.count; i++) {
        const struct module *module = image->modules.items[i];
        if (index < module->functions.count) {
            *symbol = describe(module, &module->functions.items[index]);
            return true;
        }
        index -= module->functions.count;
    }
    return false;
}

const struct image_range *image_code_range(const struct image *image, size_t index)
{
    return index < image->ranges.count ? &image->ranges.items[index] : NULL;
}

const struct image_range *image_code_range_at(const struct image *image, uint64_t address)
{
    for (size_t i = 0; i < image->ranges.count; i++) {
        const struct image_range *range = &image->ranges.items[i];
        if (address >= range->start && address < range->end)
            return range;
    }
    return NULL;
}

const uint8_t *image_code(const struct image *image, uint64_t address, size_t size)
{
    const struct image_range *range = image_code_range_at(image, address);
    if (!range || range->overlay || size > range->end - address ||
        image_is_overlaid(image, address))
        return NULL;
    return range->bytes + (address - range->start);
}

const uint8_t *image_bytes(const struct image *image, uint64_t address, size_t size)
{
    const uint8_t *bytes = NULL;
    for (size_t i = 0; !bytes && i < image->modules.count; i++)
        bytes =
            module_bytes(image->modules.items[i], address - image->modules.items[i]->offset, size);
    return bytes;
}

bool image_is_constant(const struct image *image, uint64_t address)
{
    for (size_t i = 0; i < image->modules.count; i++) {
        const struct module *module = image->modules.items[i];
        const struct section *section = module_section_at(module, address - module->offset);
        if (section)
            return section->bytes && !section->writable;
    }
    return false;
}

bool image_decode(const struct image *image, uint64_t address, struct instruction *instruction)
{
    const struct module *module = image_module_at(image, address);
    if (!module || image_is_overlaid(image, address) ||
        !module_decode(module, address - module->offset, instruction))
        return false;
    instruction->target += module->offset;
    return true;
}

bool image_is_asleep(const struct image *image, uint64_t pc)
{
    for (size_t i = 0; i < image->modules.count; i++) {
        const struct module *module = image->modules.items[i];
        if (spans_find(&module->sleep_spans, pc - module->offset) != MAP_NONE)
            return true;
    }
    return false;
}
