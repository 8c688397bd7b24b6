#include "profile/resolve.h"

#include "base/file.h"
#include "image/image.h"

enum status profile_set_firmware(struct profile *profile, const struct image *image,
                                 struct error *err)
{
    const struct image_info *info = image_info(image);
    struct profile_metadata *meta = &profile->meta;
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
    if (info->has_dwarf)
        return STATUS_OK;
    return profile_warn(profile, err, "no-debug-info",
                        "%s has no debug information, so there are no lines or inlined functions; "
                        "build it with -g",
                        info->path);
}

static enum status resolve_address(struct profile *profile, struct image *image, uint64_t address,
                                   struct error *err)
{
    if (map_get(&profile->place_index, address, 0) != MAP_NONE)
        return STATUS_OK;
    struct image_place place;
    struct source_line lines[ARRAY_COUNT(place.frames)];
    enum status status = image_resolve(image, address, &place, err);
    for (size_t i = 0; status == STATUS_OK && i < place.depth; i++) {
        const struct image_frame *frame = &place.frames[i];
        struct function function = {frame->name, frame->declared_file, frame->declared_line};
        lines[i] = (struct source_line){.line = frame->line, .file = frame->file};
        status = profile_add_function(profile, &function, &lines[i].function, err);
    }
    return status == STATUS_OK ? profile_add_place(profile, address, lines, place.depth, err)
                               : status;
}

enum status profile_resolve(struct profile *profile, struct image *image, struct error *err)
{
    for (; profile->frames_resolved < profile->frames.count; profile->frames_resolved++) {
        uint64_t address = profile->frames.items[profile->frames_resolved].address;
        if (resolve_address(profile, image, address, err) != STATUS_OK)
            return STATUS_FAILED;
    }
    for (; profile->calls_resolved < profile->calls.count; profile->calls_resolved++) {
        const struct call *call = &profile->calls.items[profile->calls_resolved];
        if (resolve_address(profile, image, call->callee, err) != STATUS_OK ||
            (call->site && resolve_address(profile, image, call->site, err) != STATUS_OK))
            return STATUS_FAILED;
    }
    return STATUS_OK;
}
