#include "profile/resolve.h"

#include "image/image.h"
#include "os/file.h"
#include "profile/traits/inspect.h"
#include "target/interrupts.h"

#include <inttypes.h>

enum status profile_set_firmware(struct profile *profile, const struct image *image,
                                 struct error *err)
{
    const struct image_info *info = image_info(image);
    struct capture_metadata *meta = &profile->meta;
    meta->big_endian = info->big_endian;
    meta->address_size = (unsigned)info->address_size;

    struct buffer path = {0};
    path_absolute(&path, info->path);
    bool kept = !path.failed &&
                profile_set_text(profile, &meta->firmware, buffer_text(&path), err) == STATUS_OK &&
                profile_set_text(profile, &meta->cpu, info->cpu_name, err) == STATUS_OK &&
                profile_set_text(profile, &meta->identity, info->identity, err) == STATUS_OK;
    buffer_free(&path);
    if (!kept)
        return error_no_memory(err);
    if (!info->debug_problem)
        return STATUS_OK;
    return profile_warn(profile, err, info->has_dwarf ? "partial-debug-info" : "no-debug-info",
                        "%s", info->debug_problem);
}

/* Null for an address that is in no firmware's space. */
static struct image *image_of_space(const struct profile *profile, struct image *image,
                                    uint8_t space)
{
    const struct core_sinks *cores = &profile->core_sinks;
    return space == 0                     ? image
           : space <= cores->images.count ? cores->images.items[space - 1]
                                          : NULL;
}

struct resolver {
    struct profile *profile;
    struct image *image;
    struct map functions; /* By the image's own pointers, which spares hashing their texts. */
    bool met_overlay;
};

static enum status number_function(struct resolver *resolver, const struct image_level *level,
                                   uint32_t *number, struct error *err)
{
    uintptr_t name = (uintptr_t)level->name;
    uintptr_t file = (uintptr_t)level->declared_file;
    *number = map_get(&resolver->functions, name, file);
    if (*number != MAP_NONE)
        return STATUS_OK;
    struct function function = {level->name, level->declared_file, level->declared_line};
    if (profile_add_function(resolver->profile, &function, number, err) != STATUS_OK)
        return STATUS_FAILED;
    return map_put(&resolver->functions, name, file, *number) ? STATUS_OK : error_no_memory(err);
}

static enum status resolve_address(struct resolver *resolver, uint64_t address, struct error *err)
{
    struct profile *profile = resolver->profile;
    if (map_get(&profile->place_index, address, 0) != MAP_NONE)
        return STATUS_OK;
    struct image_place place;
    struct source_line lines[ARRAY_COUNT(place.levels)];
    struct image *image =
        image_of_space(profile, resolver->image, metadata_space_of(&profile->meta, address));
    if (!image)
        return profile_add_place(profile, address, NULL, 0, err);
    enum status status =
        image_resolve(image, metadata_own_address(&profile->meta, address), &place, err);
    if (status == STATUS_OK && place.overlaid && !resolver->met_overlay) {
        resolver->met_overlay = true;
        status = profile_warn(profile, err, "overlays",
                              "overlays share addresses such as 0x%" PRIx64 " (%s), and a PC does "
                              "not tell which was loaded; such code has all their names, and no "
                              "lines or callers. To tell them apart, link them at addresses of "
                              "their own",
                              address, place.levels[0].name);
    }
    for (size_t i = 0; status == STATUS_OK && i < place.depth; i++) {
        const struct image_level *level = &place.levels[i];
        lines[i] = (struct source_line){.line = level->line, .file = level->file};
        status = number_function(resolver, level, &lines[i].function, err);
    }
    return status == STATUS_OK ? profile_add_place(profile, address, lines, place.depth, err)
                               : status;
}

static enum status resolve_handler(struct profile *profile, struct image *image, uint8_t core,
                                   uint16_t interrupt, struct error *err)
{
    if (!interrupt || profile_handler_name(profile, core, interrupt))
        return STATUS_OK;
    uint8_t space = metadata_firmware_of(&profile->meta, core).space;
    image = image_of_space(profile, image, space);
    uint64_t address = interrupt_handler_of(image, interrupt);
    struct image_place place = {0};
    if (address && image_resolve(image, address, &place, err) != STATUS_OK)
        return STATUS_FAILED;
    const char *name = place.depth ? place.levels[place.depth - 1].name : "";
    return profile_add_handler(profile, (struct interrupt_handler){interrupt, name, space}, err);
}

static enum status resolve_handlers(struct profile *profile, struct image *image, struct error *err)
{
    for (; profile->samples_resolved < profile->samples.count; profile->samples_resolved++) {
        struct sample_context context = profile->samples.items[profile->samples_resolved].context;
        if (resolve_handler(profile, image, context.core, context.interrupt, err) != STATUS_OK)
            return STATUS_FAILED;
    }
    size_t highest = profile->meta.other_count ? UINT8_MAX : 0;
    for (size_t i = 0; i < profile->traced_interrupts.count; i++) {
        for (size_t core = 0; profile->traced_interrupts.items[i] && core <= highest; core++) {
            if (resolve_handler(profile, image, (uint8_t)core, (uint16_t)i, err) != STATUS_OK)
                return STATUS_FAILED;
        }
    }
    return STATUS_OK;
}

static int compare_addresses(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

enum status profile_resolve(struct profile *profile, struct image *image, struct error *err)
{
    VECTOR(uint64_t) addresses = {0};
    bool fits = true;
    for (size_t i = profile->frames_resolved; fits && i < profile->frames.count; i++)
        fits = vector_push(&addresses, profile->frames.items[i].address);
    for (size_t i = profile->calls_resolved; fits && i < profile->calls.count; i++) {
        const struct call *call = &profile->calls.items[i];
        fits = vector_push(&addresses, call->callee) &&
               (!call->site || vector_push(&addresses, call->site));
    }
    /* In order, each look-up finds its part of the image's tables still in the cache. */
    vector_sort(&addresses, compare_addresses);

    struct resolver resolver = {profile, image};
    size_t earlier_places = profile->places.count;
    enum status status = fits ? resolve_handlers(profile, image, err) : error_no_memory(err);
    for (size_t i = 0; status == STATUS_OK && i < addresses.count; i++)
        status = resolve_address(&resolver, addresses.items[i], err);
    for (uint8_t space = 0; status == STATUS_OK && image_of_space(profile, image, space); space++)
        status = profile_inspect(profile, image_of_space(profile, image, space), space,
                                 earlier_places, err);
    if (status == STATUS_OK) {
        profile->frames_resolved = profile->frames.count;
        profile->calls_resolved = profile->calls.count;
    }
    map_free(&resolver.functions);
    vector_free(&addresses);
    return status;
}
