#include "profile/merge.h"

#include "base/numbers.h"

#include <math.h>
#include <string.h>

/* One part on its way into the merged profile. */
struct merger {
    struct profile *into;
    const struct profile *part;
    double scale;
    double carried; /* What rounding has left over, so that the total stays true. */
    VECTOR(uint32_t) stacks;
    VECTOR(uint32_t) tasks;
    VECTOR(struct source_line) lines;
};

static enum status check_agreement(const struct capture_metadata *first, const char *first_name,
                                   const struct capture_metadata *other, const char *other_name,
                                   struct error *err)
{
    if (first->unit != other->unit)
        return error_set(err, "cannot merge %s, which counts %s, with %s, which counts %s",
                         first_name, profile_unit_name(first->unit), other_name,
                         profile_unit_name(other->unit));
    if (strcmp(first->identity, other->identity) != 0)
        return error_set(err,
                         "cannot merge captures of different firmware: %s is of %s (%s), and %s is "
                         "of %s (%s); `fwprof diff` compares them",
                         first_name, first->firmware, first->identity, other_name, other->firmware,
                         other->identity);
    return STATUS_OK;
}

static enum status merge_places(struct merger *merger, struct error *err)
{
    const struct profile *part = merger->part;
    enum status status = STATUS_OK;
    for (size_t i = 0; i < part->places.count && status == STATUS_OK; i++) {
        const struct place *place = &part->places.items[i];
        if (place->depth == 0)
            continue; /* Another part may know it, from an extra ELF. */
        if (!vector_resize(&merger->lines, place->depth))
            return error_no_memory(err);
        for (size_t level = 0; level < place->depth && status == STATUS_OK; level++) {
            struct source_line *line = &merger->lines.items[level];
            *line = part->lines.items[place->first + level];
            status = profile_add_function(merger->into, &part->functions.items[line->function],
                                          &line->function, err);
        }
        if (status == STATUS_OK)
            status = profile_add_place(merger->into, place->address, merger->lines.items,
                                       place->depth, err);
    }
    return status;
}

/* The nth task of a name in one capture is taken to be the nth of that name in the others. */
static enum status merge_tasks(struct merger *merger, struct map *known, struct error *err)
{
    const struct profile *part = merger->part;
    struct map seen = {0};
    bool fits = vector_resize(&merger->tasks, part->tasks.count);
    for (size_t i = 1; fits && i < part->tasks.count; i++) {
        const char *name = strings_keep(&merger->into->strings, part->tasks.items[i]);
        uint32_t nth = map_get(&seen, (uintptr_t)name, 0) + 1;
        uint32_t *task = &merger->tasks.items[i];
        *task = map_get(known, (uintptr_t)name, nth);
        fits =
            name && map_put(&seen, (uintptr_t)name, 0, nth) &&
            (*task != MAP_NONE || profile_add_task(merger->into, name, task, err) == STATUS_OK) &&
            map_put(known, (uintptr_t)name, nth, *task);
    }
    map_free(&seen);
    return fits ? STATUS_OK : error_no_memory(err);
}

static uint64_t scaled(const struct merger *merger, uint64_t value)
{
    return merger->scale == 1 ? value : saturating_round((double)value * merger->scale);
}

static uint64_t scaled_weight(struct merger *merger, uint64_t weight)
{
    if (merger->scale == 1 || weight == 0)
        return weight;
    double exact = (double)weight * merger->scale + merger->carried;
    uint64_t whole = saturating_round(exact);
    merger->carried = exact - (double)whole;
    return whole;
}

static enum status merge_samples(struct merger *merger, struct error *err)
{
    const struct profile *part = merger->part;
    if (!vector_resize(&merger->stacks, part->frames.count))
        return error_no_memory(err);
    uint32_t *stacks = merger->stacks.items;
    stacks[STACK_CUT_SHORT] = STACK_CUT_SHORT;
    enum status status = STATUS_OK;
    for (size_t i = STACK_FIRST; i < part->frames.count && status == STATUS_OK; i++) {
        const struct stack_frame *frame = &part->frames.items[i];
        status =
            profile_add_frame(merger->into, stacks[frame->parent], frame->address, &stacks[i], err);
    }
    for (size_t i = 0; i < part->samples.count && status == STATUS_OK; i++) {
        struct sample sample = part->samples.items[i];
        sample.context.task = merger->tasks.items[sample.context.task];
        status = profile_add_sample(merger->into, stacks[sample.stack], sample.context,
                                    scaled_weight(merger, sample.weight), err);
    }
    for (size_t i = 0; i < part->calls.count && status == STATUS_OK; i++) {
        struct call call = part->calls.items[i];
        call.self = scaled(merger, call.self);
        call.total = scaled(merger, call.total);
        call.longest = scaled(merger, call.longest);
        status = profile_add_call(merger->into, &call, err);
    }
    return status;
}

/* Keeps a text that all parts agree on, and otherwise says "mixed". */
static enum status merge_text(struct profile *into, const char **field, const char *text,
                              struct error *err)
{
    return profile_set_text(into, field, !**field || strcmp(*field, text) == 0 ? text : "mixed",
                            err);
}

static enum status merge_metadata(const struct merger *merger, const char *name, struct error *err)
{
    struct profile *into = merger->into;
    struct capture_metadata *sum = &into->meta;
    const struct capture_metadata *meta = &merger->part->meta;

    /* Both are sums of products here; profile_merge divides them at the end. */
    double seconds = profile_seconds(merger->part);
    sum->stopped_share += meta->stopped_share * seconds;
    sum->sample_weight +=
        (double)merger->part->total * merger->scale * merger->scale * fmax(meta->sample_weight, 1);

    sum->seconds += seconds;
    sum->dropped_samples = saturating_add(sum->dropped_samples, meta->dropped_samples);
    sum->dropped_calls = saturating_add(sum->dropped_calls, meta->dropped_calls);
    sum->gaps = saturating_add(sum->gaps, meta->gaps);
    sum->invalid_reads = saturating_add(sum->invalid_reads, meta->invalid_reads);
    sum->ending = meta->ending > sum->ending ? meta->ending : sum->ending;
    sum->has_stacks |= meta->has_stacks;
    sum->has_calls |= meta->has_calls;
    sum->has_call_times |= meta->has_call_times;

    enum status status = merge_text(into, &sum->method, meta->method, err);
    if (status == STATUS_OK)
        status = merge_text(into, &sum->source, meta->source, err);
    for (size_t i = 0; i < merger->part->warnings.count && status == STATUS_OK; i++) {
        const struct warning *warning = &merger->part->warnings.items[i];
        const char *earlier = profile_warning(into, warning->code);
        status = profile_warn(into, err, warning->code, "%s%sin %s: %s", earlier ? earlier : "",
                              earlier ? "; " : "", name, warning->text);
    }
    return status;
}

static enum status start_merged(struct profile *into, struct profile *const *parts,
                                const char *const *names, size_t count, struct error *err)
{
    const struct capture_metadata *first = &parts[0]->meta;
    struct capture_metadata *meta = &into->meta;
    meta->big_endian = first->big_endian;
    meta->address_size = first->address_size;
    meta->unit = first->unit;
    meta->date = first->date;
    if (profile_set_text(into, &meta->cpu, first->cpu, err) != STATUS_OK ||
        profile_set_text(into, &meta->firmware, first->firmware, err) != STATUS_OK ||
        profile_set_text(into, &meta->identity, first->identity, err) != STATUS_OK)
        return STATUS_FAILED;

    enum status status = STATUS_OK;
    for (size_t i = 0; i < count && status == STATUS_OK; i++) {
        const struct capture_metadata *other = &parts[i]->meta;
        status = check_agreement(first, names[0], other, names[i], err);
        meta->rate = fmax(meta->rate, other->rate);
        if (status == STATUS_OK && other->has_stacks != first->has_stacks)
            status = profile_warn(into, err, "mixed-stacks",
                                  "only one of %s and %s has call stacks, so totals are too low",
                                  names[0], names[i]);
    }
    /* Counts of calls need no rate. */
    for (size_t i = 0; i < count && status == STATUS_OK; i++) {
        if (meta->unit != UNIT_INSTRUCTIONS && meta->rate > 0 && parts[i]->meta.rate == 0 &&
            parts[i]->total > 0)
            status = error_set(err, "cannot merge %s, which has no rate to weight it by", names[i]);
    }
    return status;
}

enum status profile_merge(struct profile *const *parts, const char *const *names, size_t count,
                          struct profile **merged, struct error *err)
{
    struct merger merger = {0};
    struct map known_tasks = {0};
    enum status status = profile_create(&merger.into, err);
    if (status == STATUS_OK)
        status = start_merged(merger.into, parts, names, count, err);
    for (size_t i = 0; i < count && status == STATUS_OK; i++) {
        const struct capture_metadata *meta = &parts[i]->meta;
        bool timed = meta->unit != UNIT_INSTRUCTIONS && meta->rate > 0;
        merger.part = parts[i];
        merger.scale = timed ? merger.into->meta.rate / meta->rate : 1;
        if ((status = merge_metadata(&merger, names[i], err)) == STATUS_OK &&
            (status = merge_places(&merger, err)) == STATUS_OK &&
            (status = merge_tasks(&merger, &known_tasks, err)) == STATUS_OK)
            status = merge_samples(&merger, err);
    }
    if (status == STATUS_OK) {
        struct capture_metadata *meta = &merger.into->meta;
        meta->stopped_share = meta->seconds > 0 ? meta->stopped_share / meta->seconds : 0;
        meta->sample_weight /= fmax((double)merger.into->total, 1);
    } else {
        profile_free(merger.into);
    }
    *merged = status == STATUS_OK ? merger.into : NULL;
    map_free(&known_tasks);
    vector_free(&merger.stacks);
    vector_free(&merger.tasks);
    vector_free(&merger.lines);
    return status;
}
