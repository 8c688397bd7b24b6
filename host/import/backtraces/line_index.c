#include "import/backtraces/line_index.h"

#include <string.h>
#include <zlib.h>

uint64_t line_index_file_key(const char *path, size_t size)
{
    size_t start = size;
    while (start > 0 && path[start - 1] != '/' && path[start - 1] != '\\')
        start--;
    return crc32_z(0, (const Bytef *)path + start, size - start);
}

static bool add_start(struct line_index *index, const struct image_level *level,
                      struct line_start start)
{
    uint64_t key = line_index_file_key(level->file, strlen(level->file));
    start.next = map_get(&index->first, key, level->line);
    return vector_push(&index->starts, start) &&
           map_put(&index->first, key, level->line, (uint32_t)index->starts.count - 1);
}

static enum status add_range(struct line_index *index, struct image *image,
                             const struct image_range *range, struct error *err)
{
    struct image_place places[2] = {0};
    uint64_t step = image_info(image)->cpu ? 2 : 1;
    for (uint64_t at = range->start, turn = 0; at < range->end; at += step, turn ^= 1) {
        const struct image_place *now = &places[turn], *before = &places[turn ^ 1];
        if (image_resolve(image, at, &places[turn], err) != STATUS_OK)
            return STATUS_FAILED;
        /* From the outermost level in: once one has changed, those inside it start afresh. */
        bool changed = false;
        for (size_t outer = 1; outer <= now->depth; outer++) {
            const struct image_level *level = &now->levels[now->depth - outer];
            const struct image_level *old =
                outer > before->depth ? NULL : &before->levels[before->depth - outer];
            changed |= !old || old->line != level->line || old->file != level->file ||
                       old->name != level->name || (outer == now->depth && before->depth > outer);
            struct line_start start = {at, (uint32_t)(now->depth - outer)};
            if (changed && level->file && !add_start(index, level, start))
                return error_no_memory(err);
        }
    }
    return STATUS_OK;
}

enum status line_index_find(struct line_index *index, struct image *image, uint64_t file_key,
                            uint32_t line, uint32_t *start, struct error *err)
{
    enum status status = STATUS_OK;
    for (size_t i = 0; !index->built && status == STATUS_OK && image_code_range(image, i); i++)
        status = add_range(index, image, image_code_range(image, i), err);
    index->built = true;
    *start = map_get(&index->first, file_key, line);
    return status;
}

void line_index_free(struct line_index *index)
{
    vector_free(&index->starts);
    map_free(&index->first);
}
