#include "profile/traits/inspect.h"

#include "image/names.h"
#include "image/traits/critical_sections.h"
#include "image/traits/traits.h"
#include "unwind/frame_sizes.h"

#include <string.h>

enum {
    /* A label with no size may stand before megabytes of anything. */
    MAX_FUNCTION_SIZE = 1024 * 1024
};

struct inspector {
    struct profile *profile;
    struct image *image;
    const struct module *sized; /* Whose functions are in the next field. */
    struct map sizes;           /* By a function's name and file, with those of its clones. */

    /* Places come in runs of one function, so only the last one's results are kept. */
    struct module *module;
    struct module_function *function;
    struct spans loops;
    struct frame_sizes frames;
    struct critical_sections sections;
};

static uint32_t stem_of(struct module *module, const struct module_function *function)
{
    const char *name = function->symbol->name;
    return strings_add_sized(module->strings, name, names_stem_length(name));
}

/* MAP_NONE when memory runs out. */
static uint32_t size_with_clones(struct inspector *inspector)
{
    struct module *module = inspector->module;
    if (inspector->sized != module) {
        inspector->sized = module;
        map_free(&inspector->sizes);
        for (size_t i = 0; i < module->functions.count; i++) {
            const struct module_function *function = &module->functions.items[i];
            uint32_t stem = stem_of(module, function);
            uint32_t earlier = map_get(&inspector->sizes, stem, (uintptr_t)function->file);
            uint64_t size = (earlier == MAP_NONE ? 0 : earlier) + function->end - function->start;
            if (stem == MAP_NONE || !map_put(&inspector->sizes, stem, (uintptr_t)function->file,
                                             size < MAP_NONE ? (uint32_t)size : 0))
                return MAP_NONE;
        }
    }
    return map_get(&inspector->sizes, stem_of(module, inspector->function),
                   (uintptr_t)inspector->function->file);
}

static bool fills_memory(const char *name)
{
    return strstr(name, "memcpy") || strstr(name, "memmove") || strstr(name, "memset") ||
           strstr(name, "memclr");
}

static bool enter_function(struct inspector *inspector, struct function *described)
{
    struct module *module = inspector->module;
    struct module_function *function = inspector->function;
    inspector->loops.list.count = inspector->frames.count = inspector->sections.parts.count = 0;
    if (!described->size) {
        uint32_t size = size_with_clones(inspector);
        if (size == MAP_NONE)
            return false;
        described->size = size;
    }
    described->traits |= module_optimisation_of(module, function);
    if (!module->info.cpu || function->end - function->start > MAX_FUNCTION_SIZE)
        return true;
    if (fills_memory(described->name) && module_moves_only_bytes(module, function))
        described->traits |= TRAIT_BYTEWISE;
    return module_find_polling(module, function, &inspector->loops) &&
           (inspector->profile->meta.unit != UNIT_INSTRUCTIONS ||
            critical_sections_find(&inspector->sections, module, function)) &&
           (!inspector->profile->meta.has_stacks ||
            frame_sizes_find(&inspector->frames, module, function));
}

static enum status inspect_place(struct inspector *inspector, struct place *place,
                                 struct error *err)
{
    struct profile *profile = inspector->profile;
    uint64_t running = metadata_own_address(&profile->meta, place->address);
    struct module *module = image_module_at(inspector->image, running);
    uint64_t address = module ? running - module->offset : 0;
    struct module_function *function = module ? module_function_at(module, address) : NULL;
    if (!place->depth || !function || image_is_overlaid(inspector->image, running))
        return STATUS_OK;
    if (function != inspector->function) {
        inspector->module = module;
        inspector->function = function;
        uint32_t number = profile->lines.items[place->first + place->depth - 1].function;
        if (!enter_function(inspector, &profile->functions.items[number]))
            return error_no_memory(err);
    }
    if (inspector->frames.count) {
        struct frame_size size = inspector->frames.items[(address - function->start) / 2];
        place->traits.frame_size = size.bytes;
        place->traits.frame_is_exact = size.is_exact;
    }
    if (inspector->sections.parts.count)
        place->traits.section_part =
            inspector->sections.parts.items[(address - function->start) / 2];
    for (size_t i = 0; i < inspector->loops.list.count && profile->meta.unit != UNIT_TICKS; i++) {
        struct span loop = inspector->loops.list.items[i];
        struct image_place closing;
        if (address < loop.start || address >= loop.end)
            continue;
        if (image_resolve(inspector->image, module->offset + loop.start + loop.value, &closing,
                          err) != STATUS_OK)
            return STATUS_FAILED;
        place->traits.polling_depth = (uint8_t)closing.depth;
    }
    return STATUS_OK;
}

enum status profile_inspect(struct profile *profile, struct image *image, uint8_t space,
                            size_t first, struct error *err)
{
    struct inspector inspector = {profile, image};
    enum status status = STATUS_OK;
    for (size_t i = first; status == STATUS_OK && i < profile->places.count; i++)
        if (metadata_space_of(&profile->meta, profile->places.items[i].address) == space)
            status = inspect_place(&inspector, &profile->places.items[i], err);
    map_free(&inspector.sizes);
    vector_free(&inspector.loops.list);
    vector_free(&inspector.frames);
    critical_sections_free(&inspector.sections);

    enum fpu_use fpu = module_fpu_use(image_main_module(image));
    /* Space 0 comes first. Where cores differ, advice must hold for any. */
    profile->fpu = space == 0 || fpu == profile->fpu ? fpu : FPU_UNKNOWN;
    profile->has_traits |= first == 0;
    return status;
}
