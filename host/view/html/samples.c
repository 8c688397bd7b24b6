#include "view/html/samples.h"

#include "profile/file/replay.h"
#include "view/html/packed.h"
#include "view/json.h"

enum {
    MOST_SAMPLES = 1000000,
    /* Events are looked at closely, and so want the samples of that very moment. */
    MOST_SAMPLES_WITH_EVENTS = 4000000,
    FINEST_STEP = 1000000, /* Nanoseconds. */
};

/* The samples of one kind, at one time or in one step. */
struct entry {
    uint64_t time;
    uint64_t weight;
    uint32_t kind;
    float delay;
};

struct kind {
    size_t last_entry; /* It may be stale. */
    bool is_late;
};

struct gatherer {
    struct map numbers; /* Of the kinds. */
    VECTOR(struct kind) kinds;
    uint32_t first_left_out;
    VECTOR(struct entry) entries;
    size_t most;
    uint64_t step; /* 0 while each sample keeps its time. */
};

static uint32_t context_key(struct sample_context context)
{
    return (uint32_t)context.interrupt << 16 | (uint32_t)context.core << 8 | context.flags;
}

static bool number_kinds(struct gatherer *gatherer, const struct profile *profile)
{
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct sample *sample = &profile->samples.items[i];
        struct kind kind = {.is_late = sample->context.flags & SAMPLE_MASKED};
        if (sample->weight &&
            (!map_put(&gatherer->numbers, map_pack(sample->stack, sample->context.task),
                      context_key(sample->context), (uint32_t)gatherer->kinds.count) ||
             !vector_push(&gatherer->kinds, kind)))
            return false;
    }
    gatherer->first_left_out = (uint32_t)gatherer->kinds.count;
    return vector_resize(&gatherer->kinds, gatherer->kinds.count + replay_contents(profile).cores);
}

/* There must be room for one more. */
static void add_entry(struct gatherer *gatherer, struct entry entry)
{
    if (gatherer->step)
        entry.time -= entry.time % gatherer->step;
    size_t *last = &gatherer->kinds.items[entry.kind].last_entry;
    struct entry *entries = gatherer->entries.items;
    if (*last < gatherer->entries.count && entries[*last].kind == entry.kind &&
        entries[*last].time == entry.time) {
        entries[*last].weight = saturating_add(entries[*last].weight, entry.weight);
    } else {
        *last = gatherer->entries.count++;
        entries[*last] = entry;
    }
}

/* Steps go 1, 2, 10, 20, 100 ms and so on: each is round, and holds whole steps of the last. */
static void coarsen(struct gatherer *gatherer)
{
    uint64_t leading = gatherer->step;
    while (leading >= 10)
        leading /= 10;
    gatherer->step = leading ? gatherer->step * (leading == 1 ? 2 : 5) : FINEST_STEP;
    size_t count = gatherer->entries.count;
    gatherer->entries.count = 0;
    for (size_t i = 0; i < count; i++)
        add_entry(gatherer, gatherer->entries.items[i]);
}

static enum status take(void *context, const struct event *event, struct error *err)
{
    struct gatherer *gatherer = context;
    const struct sample *sample = &event->sample;
    uint32_t kind = map_get(&gatherer->numbers, map_pack(sample->stack, sample->context.task),
                            context_key(sample->context));
    if (kind == MAP_NONE)
        kind = gatherer->first_left_out + sample->context.core;
    if (!vector_reserve(&gatherer->entries, gatherer->entries.count + 1))
        return error_no_memory(err);
    add_entry(gatherer, (struct entry){packed_time(event->stamp.time), sample->weight, kind,
                                       sample->longest_delay});
    /* No step can make the entries fewer than the kinds. */
    while (gatherer->entries.count > gatherer->most &&
           gatherer->entries.count > 2 * gatherer->kinds.count && gatherer->step < UINT64_MAX / 5)
        coarsen(gatherer);
    return STATUS_OK;
}

static void write_entries(struct buffer *out, const struct gatherer *gatherer)
{
    struct buffer numbers = {0};
    uint64_t time = 0;
    for (size_t i = 0; i < gatherer->entries.count; i++) {
        const struct entry *entry = &gatherer->entries.items[i];
        packed_add(&numbers, entry->time - time);
        packed_add(&numbers, entry->kind);
        packed_add(&numbers, entry->weight);
        if (gatherer->kinds.items[entry->kind].is_late)
            packed_add(&numbers, gatherer->step ? 0 : packed_time(entry->delay));
        time = entry->time;
    }
    json_count(out, "step", gatherer->step, true);
    json_count(out, "sampleCount", gatherer->entries.count, true);
    packed_finish(out, "samples", &numbers);
}

enum status html_samples(struct buffer *out, const struct profile *profile, struct error *err)
{
    struct gatherer gatherer = {
        .most = profile->trace_events ? MOST_SAMPLES_WITH_EVENTS : MOST_SAMPLES,
    };
    enum status status = number_kinds(&gatherer, profile)
                             ? replay(profile, profile->range, REPLAY_SAMPLES,
                                      (struct event_consumer){&gatherer, take}, err)
                             : error_no_memory(err);
    if (status == STATUS_OK)
        write_entries(out, &gatherer);
    map_free(&gatherer.numbers);
    vector_free(&gatherer.kinds);
    vector_free(&gatherer.entries);
    return status;
}
