#include "view/html/sums.h"

#include "profile/graph/callers.h"
#include "profile/rows.h"
#include "view/html/packed.h"
#include "view/json.h"

enum place_key {
    AT_ADDRESS,
    AT_SPECIAL_ROW,
};

/* The page's frames are the profile's, by callers, and one more for each row such as [sleep]. */
struct writer {
    struct summary *summary;
    struct heat *heat;
    struct heat_charges charges;
    struct map place_numbers;
    VECTOR(uint32_t) frame_numbers; /* 0 for the root, and for those that no sample passes. */
    uint32_t frame_count;
    struct buffer places;
    struct buffer frames;
    struct buffer kinds;
    bool failed;
};

/* Gives whether the place is new, and so is still to be written. */
static bool find_place(struct writer *writer, enum place_key key, uint64_t value, uint32_t *place)
{
    *place = map_get(&writer->place_numbers, key, value);
    if (*place != MAP_NONE)
        return false;
    *place = (uint32_t)writer->place_numbers.count;
    writer->failed |= !map_put(&writer->place_numbers, key, value, *place);
    return true;
}

static uint32_t special_place(struct writer *writer, uint32_t row)
{
    uint32_t place;
    if (find_place(writer, AT_SPECIAL_ROW, row, &place)) {
        packed_add(&writer->places, 1);
        packed_add(&writer->places, row);
        packed_add(&writer->places, 0);
    }
    writer->failed |= row == MAP_NONE;
    return place;
}

static uint32_t address_place(struct writer *writer, uint64_t address)
{
    struct summary *summary = writer->summary;
    size_t depth;
    const struct source_line *lines = rows_lines_at(summary, address, &depth);
    if (depth == 0)
        return special_place(writer, rows_code(summary, address, NULL));
    uint32_t place;
    if (!find_place(writer, AT_ADDRESS, address, &place))
        return place;
    packed_add(&writer->places, depth);
    while (depth > 0)
        packed_add(&writer->places, rows_code(summary, address, &lines[--depth]));
    writer->failed |= !heat_charges_at(writer->heat, summary, address, &writer->charges);
    packed_add(&writer->places, writer->charges.list.count);
    for (size_t i = 0; i < writer->charges.list.count; i++) {
        struct heat_charge charge = writer->charges.list.items[i];
        packed_add(&writer->places, (uint64_t)charge.line << 1 | charge.is_own);
    }
    return place;
}

static uint32_t add_frame(struct writer *writer, uint32_t caller, uint32_t place)
{
    packed_add(&writer->frames, ++writer->frame_count - caller);
    packed_add(&writer->frames, place);
    return writer->frame_count;
}

static void write_frames(struct writer *writer, const uint32_t *callers)
{
    const struct profile *profile = writer->summary->profile;
    uint32_t *numbers = writer->frame_numbers.items;
    /* Until its turn comes, a frame's number says whether it is needed. */
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct sample *sample = &profile->samples.items[i];
        numbers[profile_shown_stack(profile, sample)] |= sample->weight > 0;
    }
    for (size_t i = profile->frames.count; i-- > STACK_FIRST;)
        numbers[callers[i]] |= numbers[i];
    numbers[STACK_ROOT] = 0;
    for (size_t i = STACK_CUT_SHORT; i < profile->frames.count; i++) {
        if (!numbers[i])
            continue;
        uint32_t place = i == STACK_CUT_SHORT
                             ? special_place(writer, rows_special(writer->summary, ROW_CUT_SHORT))
                             : address_place(writer, profile->frames.items[i].address);
        numbers[i] = add_frame(writer, numbers[callers[i]], place);
    }
}

static void write_kinds(struct writer *writer, struct actors *actors)
{
    const struct summary *summary = writer->summary;
    for (size_t i = 0; i < summary->profile->samples.count; i++) {
        const struct sample *sample = &summary->profile->samples.items[i];
        struct sample_context context = sample->context;
        if (!sample->weight)
            continue;
        uint32_t leaf = summary->leaves.items[i];
        uint32_t frame = writer->frame_numbers.items[profile_shown_stack(summary->profile, sample)];
        unsigned flags = context.flags & (SAMPLE_ASLEEP | SAMPLE_MASKED);
        if (flags || sample->stack < STACK_FIRST)
            frame = add_frame(writer, frame,
                              special_place(writer, summary->tree.nodes.items[leaf].row));
        packed_add(&writer->kinds, leaf);
        packed_add(&writer->kinds, frame);
        struct actor actor = {context.task, context.interrupt, context.core};
        packed_add(&writer->kinds, actors_find(actors, actor));
        packed_add(&writer->kinds, context.core);
        packed_add(&writer->kinds, flags);
        packed_add(&writer->kinds, sample->weight);
    }
}

void html_sums(struct buffer *out, struct summary *summary, struct heat *heat,
               struct actors *actors)
{
    struct writer writer = {summary, heat};
    uint32_t *callers = profile_callers(summary->profile);
    writer.failed =
        !callers || !vector_resize(&writer.frame_numbers, summary->profile->frames.count);
    if (!writer.failed) {
        write_frames(&writer, callers);
        write_kinds(&writer, actors);
    }
    json_open(out, "sums", '{');
    packed_finish(out, "places", &writer.places);
    packed_finish(out, "frames", &writer.frames);
    packed_finish(out, "kinds", &writer.kinds);
    buffer_u8(out, '}');
    out->failed |= writer.failed;
    free(callers);
    vector_free(&writer.charges.list);
    vector_free(&writer.frame_numbers);
    map_free(&writer.place_numbers);
}
