#include "profile/file/timed_index.h"

enum {
    MAX_POSITIONS = 1024
};

static struct track_index *find_track(struct timed_index *index, enum record_kind kind,
                                      const struct timed_header *header)
{
    for (size_t i = 0; i < index->tracks.count; i++) {
        struct track_index *track = &index->tracks.items[i];
        if (track->kind == kind && track->core == header->core)
            return track;
    }
    struct track_index track = {kind, (uint8_t)header->core, .first_time = header->first,
                                .stride = 1};
    return vector_push(&index->tracks, track) ? &index->tracks.items[index->tracks.count - 1]
                                              : NULL;
}

bool timed_index_add(struct timed_index **index, enum record_kind kind,
                     const struct timed_header *header, uint64_t offset)
{
    if (!*index)
        *index = calloc(1, sizeof **index);
    struct track_index *track = *index ? find_track(*index, kind, header) : NULL;
    if (!track)
        return false;
    if (track->positions.count == MAX_POSITIONS) {
        for (size_t i = 0; i < MAX_POSITIONS / 2; i++)
            track->positions.items[i] = track->positions.items[2 * i];
        track->positions.count /= 2;
        track->stride *= 2;
    }
    track->last_offset = offset;
    track->last_time = header->last > track->last_time ? header->last : track->last_time;
    track->amount = saturating_add(track->amount, header->amount);
    track->kinds |= header->kinds;
    return track->records++ % track->stride != 0 ||
           vector_push(&track->positions, ((struct track_position){offset, header->first}));
}

uint64_t track_offset_before(const struct track_index *track, uint64_t time)
{
    size_t i = 0;
    while (i + 1 < track->positions.count && track->positions.items[i + 1].time < time)
        i++;
    return track->positions.items[i].offset;
}

void timed_index_free(struct timed_index *index)
{
    if (!index)
        return;
    for (size_t i = 0; i < index->tracks.count; i++)
        vector_free(&index->tracks.items[i].positions);
    vector_free(&index->tracks);
    map_free(&index->numbers);
    input_close(&index->input);
    free(index);
}
