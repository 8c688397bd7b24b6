#include "profile/merge.h"

#include "base/numbers.h"
#include "profile/cores.h"

#include <math.h>
#include <string.h>

enum {
    UNUSED_SPACE = UINT8_MAX
};

struct scaled_times {
    double self;
    double total;
    double longest;
};

/*
 * The highest rate is known only at the end. Until then `into` has the first rate, and what came at
 * any other waits beside it, unrounded.
 */
struct merger {
    struct profile *into;
    const char *first_name;
    const char *rateless_name; /* Of a part whose samples have no rate. */
    bool first_has_stacks;
    double highest_rate;
    struct map known_tasks;
    VECTOR(double) scaled_weights;
    VECTOR(struct scaled_times) scaled_calls;
    double summed_seconds;
    struct {
        const char *name; /* Of the first part that had this core. */
        double seconds;
    } cores[PROFILE_MAX_CORES];

    /* Of the part that is being added. */
    const struct profile *part;
    double scale;
    uint8_t spaces[UINT8_MAX + 1]; /* What its address spaces become. */
    VECTOR(uint32_t) stacks;
    VECTOR(uint32_t) tasks;
    VECTOR(struct source_line) lines;
};

static enum status check_unit(const struct merger *merger, const char *name, struct error *err)
{
    enum weight_unit first = merger->into->meta.unit, other = merger->part->meta.unit;
    if (first == other)
        return STATUS_OK;
    return error_set(err, "cannot merge %s, which counts %s, with %s, which counts %s",
                     merger->first_name, profile_unit_name(first), name, profile_unit_name(other));
}

static enum status merge_core(struct merger *merger, uint8_t core, const char *name,
                              struct error *err)
{
    struct profile *into = merger->into;
    struct core_firmware known = metadata_firmware_of(&into->meta, core);
    struct core_firmware found = metadata_firmware_of(&merger->part->meta, core);
    uint8_t *space = &merger->spaces[found.space];
    merger->cores[core].seconds += profile_seconds(merger->part);
    into->meta.seconds = fmax(into->meta.seconds, merger->cores[core].seconds);
    if (merger->cores[core].name) {
        *space = known.space;
        if (strcmp(known.identity, found.identity) == 0)
            return STATUS_OK;
        return error_set(err,
                         "cannot merge captures of different firmware: %s is of %s (%s), and %s is "
                         "of %s (%s); `fwprof diff` compares them",
                         merger->cores[core].name, known.path, known.identity, name, found.path,
                         found.identity);
    }
    merger->cores[core].name = name;
    if (profile_set_text(into, &found.cpu, found.cpu, err) != STATUS_OK ||
        profile_set_text(into, &found.path, found.path, err) != STATUS_OK ||
        profile_set_text(into, &found.identity, found.identity, err) != STATUS_OK ||
        metadata_add_firmware(&into->meta, &found, err) != STATUS_OK)
        return STATUS_FAILED;
    *space = found.space;
    return STATUS_OK;
}

static enum status merge_cores(struct merger *merger, const char *name, struct error *err)
{
    const struct capture_metadata *meta = &merger->part->meta;
    struct profile_cores cores;
    profile_find_cores(merger->part, &cores);
    /* What no core ran, or a filter has left out, must take no other code's names. */
    memset(merger->spaces, UNUSED_SPACE, sizeof merger->spaces);
    if (cores.count == 0)
        cores.numbers[cores.count++] = meta->chosen_core;
    for (unsigned i = 0; i < meta->other_count; i++) {
        uint8_t core = meta->others[i].core;
        if (!memchr(cores.numbers, core, cores.count))
            cores.numbers[cores.count++] = core;
    }
    enum status status = STATUS_OK;
    for (unsigned i = 0; status == STATUS_OK && i < cores.count; i++)
        status = merge_core(merger, cores.numbers[i], name, err);
    return status;
}

static uint64_t merged_address(const struct merger *merger, uint64_t address)
{
    const struct capture_metadata *meta = &merger->part->meta;
    if (!meta->other_count && merger->spaces[0] == 0)
        return address;
    return address_in_space(address, merger->spaces[metadata_space_of(meta, address)]);
}

static enum status merge_places(struct merger *merger, struct error *err)
{
    const struct profile *part = merger->part;
    struct profile *into = merger->into;
    into->has_traits = part->has_traits && (into->has_traits || !into->places.count);
    into->fpu = into->fpu ? into->fpu : part->fpu;
    enum status status = STATUS_OK;
    for (size_t i = 0; i < part->places.count && status == STATUS_OK; i++) {
        size_t added = into->places.count;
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
            status = profile_add_place(merger->into, merged_address(merger, place->address),
                                       merger->lines.items, place->depth, err);
        if (added < into->places.count)
            into->places.items[added].traits = place->traits;
    }
    return status;
}

/* The nth task of a name in one capture is taken to be the nth of that name in the others. */
static enum status merge_tasks(struct merger *merger, struct error *err)
{
    struct map *known = &merger->known_tasks;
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
        struct task_details details = task_details_of(&part->task_details, (uint32_t)i);
        struct task_details earlier = task_details_of(&merger->into->task_details, *task);
        if (earlier.has_stack_unused &&
            (!details.has_stack_unused || earlier.stack_unused < details.stack_unused))
            details = earlier;
        if (fits && task_details_are_known(details))
            fits = task_details_set(&merger->into->task_details, *task, details);
    }
    for (size_t i = 0; fits && i < part->handlers.count; i++) {
        struct interrupt_handler handler = part->handlers.items[i];
        handler.space = merger->spaces[handler.space];
        fits = profile_add_handler(merger->into, handler, err) == STATUS_OK;
    }
    map_free(&seen);
    return fits ? STATUS_OK : error_no_memory(err);
}

static enum status merge_sample(struct merger *merger, struct sample sample, struct error *err)
{
    struct profile *into = merger->into;
    sample.stack = merger->stacks.items[sample.stack];
    sample.context.task = merger->tasks.items[sample.context.task];
    if (merger->scale == 1)
        return profile_add_sample(into, &sample, err);
    double weight = (double)sample.weight * merger->scale;
    uint32_t index;
    sample.weight = 0;
    if (profile_add_sample(into, &sample, err) != STATUS_OK ||
        profile_find_sample(into, sample.stack, sample.context, &index, err) != STATUS_OK ||
        !vector_resize(&merger->scaled_weights, into->samples.count))
        return error_no_memory(err);
    merger->scaled_weights.items[index] += weight;
    return STATUS_OK;
}

static enum status merge_call(struct merger *merger, struct call moved, struct error *err)
{
    struct profile *into = merger->into;
    const struct call *call = &moved;
    moved.site = moved.site ? merged_address(merger, moved.site) : 0;
    moved.callee = merged_address(merger, moved.callee);
    if (merger->scale == 1)
        return profile_add_call(into, call, err);
    struct call counts = {call->site, call->callee, call->count, .flags = call->flags};
    if (profile_add_call(into, &counts, err) != STATUS_OK ||
        !vector_resize(&merger->scaled_calls, into->calls.count))
        return error_no_memory(err);
    struct scaled_times *sum =
        &merger->scaled_calls.items[map_get(&into->call_index, call->site, call->callee)];
    sum->self += (double)call->self * merger->scale;
    sum->total += (double)call->total * merger->scale;
    sum->longest = fmax(sum->longest, (double)call->longest * merger->scale);
    return STATUS_OK;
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
        status = profile_add_frame(merger->into, stacks[frame->parent],
                                   merged_address(merger, frame->address), &stacks[i], err);
    }
    for (size_t i = 0; i < part->samples.count && status == STATUS_OK; i++)
        status = merge_sample(merger, part->samples.items[i], err);
    for (size_t i = 0; i < part->calls.count && status == STATUS_OK; i++)
        status = merge_call(merger, part->calls.items[i], err);
    return status;
}

/* Keeps a text that all parts agree on, and otherwise says "mixed". */
static enum status merge_text(struct profile *into, const char **field, const char *text,
                              struct error *err)
{
    return profile_set_text(into, field, !**field || strcmp(*field, text) == 0 ? text : "mixed",
                            err);
}

static enum status merge_metadata(struct merger *merger, const char *name, struct error *err)
{
    struct profile *into = merger->into;
    struct capture_metadata *sum = &into->meta;
    const struct capture_metadata *meta = &merger->part->meta;

    /* Both are sums of products here; merger_finish divides them at the end. */
    double seconds = profile_seconds(merger->part);
    sum->stopped_share += meta->stopped_share * seconds;
    /* A part that has no figure, and no bound, leaves the whole with none. */
    bool is_bounded =
        (meta->has_overhead || meta->unseen_overhead > 0) &&
        (sum->has_overhead || sum->unseen_overhead > 0 || merger->summed_seconds == 0);
    sum->unseen_overhead = is_bounded ? sum->unseen_overhead + meta->unseen_overhead * seconds : 0;
    sum->has_overhead = meta->has_overhead && (sum->has_overhead || merger->summed_seconds == 0);
    sum->sample_weight +=
        (double)merger->part->total * merger->scale * merger->scale * fmax(meta->sample_weight, 1);

    merger->summed_seconds += seconds;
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
    if (status == STATUS_OK)
        status = merge_text(into, &sum->until, meta->until, err);
    for (size_t i = 0; i < merger->part->warnings.count && status == STATUS_OK; i++) {
        const struct warning *warning = &merger->part->warnings.items[i];
        const char *earlier = profile_warning(into, warning->code);
        status = profile_warn(into, err, warning->code, "%s%sin %s: %s", earlier ? earlier : "",
                              earlier ? "; " : "", name, warning->text);
    }
    return status;
}

static enum status adopt_first(struct merger *merger, const char *name, struct error *err)
{
    struct profile *into = merger->into;
    const struct capture_metadata *first = &merger->part->meta;
    struct capture_metadata *meta = &into->meta;
    merger->first_name = name;
    merger->first_has_stacks = first->has_stacks;
    meta->big_endian = first->big_endian;
    meta->address_size = first->address_size;
    meta->unit = first->unit;
    meta->date = first->date;
    meta->core_chosen = first->core_chosen;
    meta->chosen_core = first->chosen_core;
    if (profile_set_text(into, &meta->cpu, first->cpu, err) != STATUS_OK ||
        profile_set_text(into, &meta->firmware, first->firmware, err) != STATUS_OK)
        return STATUS_FAILED;
    return profile_set_text(into, &meta->identity, first->identity, err);
}

static void choose_scale(struct merger *merger, const char *name)
{
    struct capture_metadata *sum = &merger->into->meta;
    double rate = merger->part->meta.rate;
    if (sum->rate == 0)
        sum->rate = rate;
    merger->highest_rate = fmax(merger->highest_rate, rate);
    merger->scale = sum->unit != UNIT_INSTRUCTIONS && rate > 0 ? sum->rate / rate : 1;
    /* Counts of calls need no rate. */
    if (rate == 0 && merger->part->total > 0 && !merger->rateless_name)
        merger->rateless_name = name;
}

enum status merger_create(struct merger **merger, struct error *err)
{
    *merger = calloc(1, sizeof **merger);
    return *merger ? profile_create(&(*merger)->into, err) : error_no_memory(err);
}

enum status merger_add(struct merger *merger, const struct profile *part, const char *name,
                       struct error *err)
{
    merger->part = part;
    enum status status =
        merger->first_name ? check_unit(merger, name, err) : adopt_first(merger, name, err);
    if (status == STATUS_OK)
        status = merge_cores(merger, name, err);
    if (status == STATUS_OK && part->meta.has_stacks != merger->first_has_stacks)
        status = profile_warn(merger->into, err, "mixed-stacks",
                              "only one of %s and %s has call stacks, so totals are too low",
                              merger->first_name, name);
    choose_scale(merger, name);
    if (status == STATUS_OK && (status = merge_metadata(merger, name, err)) == STATUS_OK &&
        (status = merge_places(merger, err)) == STATUS_OK &&
        (status = merge_tasks(merger, err)) == STATUS_OK)
        status = merge_samples(merger, err);
    return status;
}

static enum status rescale(struct merger *merger, double scale, struct error *err)
{
    struct profile *into = merger->into;
    if (!vector_resize(&merger->scaled_weights, into->samples.count) ||
        !vector_resize(&merger->scaled_calls, into->calls.count))
        return error_no_memory(err);
    for (size_t i = 0; i < into->calls.count; i++) {
        struct call *call = &into->calls.items[i];
        const struct scaled_times *more = &merger->scaled_calls.items[i];
        call->self = saturating_round(((double)call->self + more->self) * scale);
        call->total = saturating_round(((double)call->total + more->total) * scale);
        call->longest = saturating_round(fmax((double)call->longest, more->longest) * scale);
    }
    enum status status = STATUS_OK;
    double carried = 0; /* What rounding has left over, so that the total stays true. */
    into->total = 0;
    for (size_t i = 0; i < into->samples.count && status == STATUS_OK; i++) {
        struct sample *sample = &into->samples.items[i];
        double exact = ((double)sample->weight + merger->scaled_weights.items[i]) * scale;
        uint64_t whole = exact > 0 ? saturating_round(exact + carried) : 0;
        carried += exact - (double)whole;
        sample->weight = 0;
        status =
            profile_add_sample(into, &(struct sample){whole, sample->stack, sample->context}, err);
    }
    into->meta.sample_weight *= scale * scale;
    return status;
}

enum status merger_finish(struct merger *merger, struct profile **merged, struct error *err)
{
    struct capture_metadata *meta = &merger->into->meta;
    if (meta->unit != UNIT_INSTRUCTIONS && meta->rate > 0 && merger->rateless_name)
        return error_set(err, "cannot merge %s, which has no rate to weight it by",
                         merger->rateless_name);
    if ((merger->scaled_weights.count || merger->scaled_calls.count ||
         (meta->unit != UNIT_INSTRUCTIONS && merger->highest_rate != meta->rate)) &&
        rescale(merger, merger->highest_rate / meta->rate, err) != STATUS_OK)
        return STATUS_FAILED;
    meta->rate = merger->highest_rate;
    double seconds = merger->summed_seconds;
    meta->stopped_share = seconds > 0 ? meta->stopped_share / seconds : 0;
    meta->unseen_overhead = seconds > 0 ? meta->unseen_overhead / seconds : 0;
    meta->sample_weight /= fmax((double)merger->into->total, 1);
    *merged = merger->into;
    merger->into = NULL;
    return STATUS_OK;
}

void merger_free(struct merger *merger)
{
    if (!merger)
        return;
    profile_free(merger->into);
    map_free(&merger->known_tasks);
    vector_free(&merger->scaled_weights);
    vector_free(&merger->scaled_calls);
    vector_free(&merger->stacks);
    vector_free(&merger->tasks);
    vector_free(&merger->lines);
    free(merger);
}
