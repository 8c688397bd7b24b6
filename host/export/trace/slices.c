#include "export/trace/slices.h"

#include "base/text.h"

enum status slices_add(struct slices *slices, struct slice slice, struct error *err)
{
    if (slices->all.count == MAX_SLICES)
        return error_set(err,
                         "the trace would have over %s slices, which is more than a viewer opens; "
                         "take less time with --from and --to (the limit came at %s)",
                         text_count(MAX_SLICES).text, text_moment((double)slice.end * 1e-9).text);
    slice.serial = (uint32_t)slices->all.count;
    return slice.name && vector_push(&slices->all, slice) ? STATUS_OK : error_no_memory(err);
}

static void place_in_thread(struct slice *slice, uint32_t task, uint16_t interrupt, uint8_t core)
{
    slice->track = task ? TRACK_CODE : interrupt ? TRACK_INTERRUPTS : TRACK_NO_TASK;
    slice->owner = task ? task : core;
}

/* Null when memory runs out. */
static const char *name_of(struct slices *slices, const struct interval *interval)
{
    struct timeline_names *names = &slices->names;
    const char *name = timeline_interval_name(names, interval);
    const char *handler = interval->kind == INTERVAL_INTERRUPT
                              ? timeline_handler_name(names->profile, interval->id, interval->core)
                              : NULL;
    if (!name || (!handler && interval->kind != INTERVAL_BLOCKED))
        return name && interval->kind == INTERVAL_READY ? "ready" : name;
    struct buffer text = {0};
    if (handler) {
        buffer_printf(&text, "%s (%s)", name, handler);
    } else {
        buffer_string(&text, "blocked on ");
        timeline_describe_block(&text, names->profile, interval->block);
        if (interval->block.holder)
            buffer_printf(&text, ", held by %s", timeline_task_name(names, interval->block.holder));
    }
    name = text.failed ? NULL : strings_keep(&names->strings, buffer_text(&text));
    buffer_free(&text);
    return name;
}

static enum status take_interval(void *context, const struct interval *interval, struct error *err)
{
    static const char *const categories[INTERVAL_KIND_COUNT] = {
        [INTERVAL_RUN] = "task",      [INTERVAL_READY] = "state",
        [INTERVAL_BLOCKED] = "state", [INTERVAL_INTERRUPT] = "interrupt",
        [INTERVAL_SPAN] = "span",     [INTERVAL_FUNCTION] = "function",
        [INTERVAL_GAP] = "gap"};
    struct slices *slices = context;
    struct slice slice = {interval->straddles ? SLICE_STRADDLING : SLICE_NESTED,
                          .cut = interval->cut,
                          .name = name_of(slices, interval),
                          .category = categories[interval->kind],
                          .begin = slices_time(interval->begin),
                          .end = slices_time(interval->end),
                          .value = interval->cpu < 0 ? -1 : (int64_t)slices_time(interval->cpu)};
    place_in_thread(&slice, interval->task, interval->interrupt, interval->core);
    if (interval->kind == INTERVAL_READY || interval->kind == INTERVAL_BLOCKED) {
        slice.track = TRACK_STATE;
        slice.value = -1;
    } else if (interval->kind == INTERVAL_GAP || interval->kind == INTERVAL_RUN) {
        slice.track = interval->kind == INTERVAL_GAP ? TRACK_GAPS : TRACK_TASKS;
        slice.owner = interval->core;
    }
    enum status status = slices_add(slices, slice, err);
    if (status != STATUS_OK || interval->kind != INTERVAL_RUN)
        return status;
    slice.track = TRACK_STATE;
    slice.owner = interval->task;
    slice.name = "running";
    slice.category = "state";
    return slices_add(slices, slice, err);
}

static enum status take_point(void *context, const struct event *event, uint32_t task,
                              struct error *err)
{
    struct slices *slices = context;
    const struct trace_event *trace = &event->trace;
    bool is_value = trace->kind == TRACE_VALUE;
    struct slice slice = {is_value ? SLICE_VALUE : SLICE_MARK,
                          .name = trace->kind == TRACE_TRIGGER
                                      ? "[trigger]"
                                      : timeline_label_name(slices->names.profile, trace->id),
                          .category = is_value ? "value" : "mark",
                          .begin = slices_time(event->stamp.time),
                          .end = slices_time(event->stamp.time),
                          .value = trace->value};
    place_in_thread(&slice, task, 0, event->stamp.core);
    return slices_add(slices, slice, err);
}

/* Of two with the same ends, the outer was added later. */
static int compare_slices(const void *left, const void *right)
{
    const struct slice *one = left;
    const struct slice *other = right;
    if (one->begin != other->begin)
        return COMPARE(one->begin, other->begin);
    if (one->end != other->end)
        return COMPARE(other->end, one->end);
    bool both_values = one->shape == SLICE_VALUE && other->shape == SLICE_VALUE;
    if (!both_values && (one->shape == SLICE_VALUE || other->shape == SLICE_VALUE))
        return COMPARE(one->shape, other->shape);
    return both_values ? COMPARE(one->serial, other->serial) : COMPARE(other->serial, one->serial);
}

enum status slices_collect(struct slices *slices, const struct profile *profile, struct error *err)
{
    *slices = (struct slices){.names = {profile}};
    struct interval_consumer consumer = {slices, ~(1U << INTERVAL_ACTIVATION | 1U << INTERVAL_BUSY),
                                         take_interval, take_point};
    enum status status = intervals_replay(profile, profile->range, &consumer, NULL, err);
    /* Counted instructions are sums over each stretch, in no order. */
    if (status == STATUS_OK && profile->meta.unit == UNIT_SAMPLES && profile->meta.rate > 0)
        status = slices_add_samples(slices, err);
    vector_sort(&slices->all, compare_slices);
    return status;
}

void slices_free(struct slices *slices)
{
    vector_free(&slices->all);
    timeline_names_free(&slices->names);
}
