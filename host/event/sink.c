#include "event/sink.h"

#include "base/numbers.h"
#include "cpu/instruction.h"
#include "image/unmasking.h"

#include <stdio.h>

static enum status deliver(struct sink *sink, const struct event *event, struct error *err)
{
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < sink->consumer_count; i++)
        status = sink->consumers[i].take(sink->consumers[i].context, event, err);
    return status;
}

static bool is_asleep(const struct sink *sink, const struct raw_sample *sample)
{
    return sample->activity == ACTIVITY_ASLEEP ||
           (sample->activity == ACTIVITY_BY_PC && sample->depth && sink->image &&
            image_is_asleep(sink->image, sample->addresses[0]));
}

/* A core may get into a callee before it takes the interrupt; then that frame is left out. */
static enum late_cause find_late_cause(const struct sink *sink, struct raw_sample *sample)
{
    struct instruction instruction;
    if (!sample->depth || !sink->image ||
        !image_decode(sink->image, sample->addresses[0], &instruction))
        return LATE_UNEXPLAINED;
    enum unmasking unmasking = image_unmasking_before(sink->image, sample->addresses[0]);
    if (unmasking == UNMASKS_NOTHING && image_is_near_entry(sink->image, sample->addresses[0])) {
        if (sample->depth == 1)
            return LATE_UNEXPLAINED;
        /* Only a caller's address is odd; the code that a handler interrupted is not to blame. */
        if (sample->addresses[1] % 2)
            unmasking = image_unmasking_before(sink->image, sample->addresses[1] + 1);
        sample->addresses += unmasking != UNMASKS_NOTHING;
        sample->depth -= unmasking != UNMASKS_NOTHING;
    }
    if (unmasking == UNMASKS_NOTHING)
        return LATE_BY_HANDLER;
    return unmasking == UNMASKS_ALL ? LATE_BY_MASKING : LATE_BY_PRIORITY;
}

/* Code that waits for its flash holds the timer's interrupt up too, and that time is its own. */
static bool is_cache_miss(const struct sink *sink, const struct raw_sample *sample,
                          enum late_cause cause)
{
    /* A miss in that code, and a few in the handler that it has pushed out of the cache. */
    const double longest = 5e-6;
    return (cause == LATE_BY_HANDLER || cause == LATE_UNEXPLAINED) && sample->delay > 0 &&
           sample->delay < longest && sample->depth && sink->image &&
           image_is_in_external_flash(sink->image, sample->addresses[0]);
}

static enum status classify(struct sink *sink, const struct raw_sample *sample,
                            struct sample *result, struct error *err)
{
    *result = (struct sample){sample->weight, .context = {sample->task, sample->interrupt}};
    struct raw_sample late;
    /* Waking takes time, so a sample that ends a sleep is often late too. */
    if (is_asleep(sink, sample)) {
        result->context.flags = SAMPLE_ASLEEP;
    } else if (sample->late) {
        late = *sample;
        sample = &late;
        enum late_cause cause = find_late_cause(sink, &late);
        if (!is_cache_miss(sink, sample, cause)) {
            result->context.flags = (uint8_t)(SAMPLE_MASKED | cause << SAMPLE_CAUSE_SHIFT);
            result->longest_delay = (float)late.delay;
        }
    }
    return stack_tree_add_path(sink->stacks, sample->callers, sample->addresses, sample->depth,
                               &result->stack, err);
}

static enum status deliver_sample(struct sink *sink, struct event *event, struct error *err)
{
    event->sample.context.core = event->stamp.core;
    enum status status = deliver(sink, event, err);
    if (status == STATUS_OK)
        sink->weight = saturating_add(sink->weight, event->sample.weight);
    return status;
}

enum status sink_sample(struct sink *sink, struct event_stamp stamp,
                        const struct raw_sample *sample, struct error *err)
{
    struct event event = {EVENT_SAMPLE, stamp};
    enum status status = classify(sink, sample, &event.sample, err);
    return status == STATUS_OK ? deliver_sample(sink, &event, err) : status;
}

enum status sink_known_pc(struct sink *sink, struct event_stamp stamp, struct known_pc *known,
                          uint64_t weight, struct error *err)
{
    struct event event;
    if (known->stack == STACK_ROOT) {
        if (classify(sink, &(struct raw_sample){weight, &known->pc, 1}, &event.sample, err) !=
            STATUS_OK)
            return STATUS_FAILED;
        known->stack = event.sample.stack;
        known->flags = event.sample.context.flags;
    }
    event.kind = EVENT_SAMPLE;
    event.stamp = stamp;
    event.sample = (struct sample){weight, known->stack, {.flags = known->flags}};
    return deliver_sample(sink, &event, err);
}

enum status sink_pc(struct sink *sink, struct event_stamp stamp, uint64_t pc, uint64_t weight,
                    struct error *err)
{
    return sink_sample(sink, stamp, &(struct raw_sample){weight, &pc, 1}, err);
}

enum status sink_call(struct sink *sink, struct event_stamp stamp, const struct call *call,
                      struct error *err)
{
    sink->calls = saturating_add(sink->calls, call->count);
    return deliver(sink, &(struct event){EVENT_CALL, stamp, .call = *call}, err);
}

enum status sink_loss(struct sink *sink, struct event_stamp stamp, enum loss_kind kind,
                      uint64_t count, struct error *err)
{
    if (count == 0)
        return STATUS_OK;
    sink->lost[kind] = saturating_add(sink->lost[kind], count);
    return deliver(sink, &(struct event){EVENT_LOSS, stamp, .loss = {kind, count}}, err);
}

enum status sink_trace(struct sink *sink, struct event_stamp stamp, const struct trace_event *trace,
                       struct error *err)
{
    sink->trace_events += !trace_is_gap(trace->kind);
    return deliver(sink, &(struct event){EVENT_TRACE, stamp, .trace = *trace}, err);
}

enum status sink_forward(struct sink *whole, const struct event *event, struct error *err)
{
    switch (event->kind) {
    case EVENT_CALL:
        return sink_call(whole, event->stamp, &event->call, err);
    case EVENT_LOSS:
        return sink_loss(whole, event->stamp, event->loss.kind, event->loss.count, err);
    case EVENT_TRACE:
        return sink_trace(whole, event->stamp, &event->trace, err);
    case EVENT_SAMPLE:
        whole->weight = saturating_add(whole->weight, event->sample.weight);
        break;
    }
    return deliver(whole, event, err);
}

enum status sink_add_label(struct sink *sink, const char *name, uint32_t *label, struct error *err)
{
    *label = strings_add(sink->labels, name);
    return *label == MAP_NONE ? error_no_memory(err) : STATUS_OK;
}

enum status sink_add_task(struct sink *sink, const char *name, uint32_t *task, struct error *err)
{
    *task = (uint32_t)sink->tasks->count;
    name = strings_keep(sink->strings, name);
    return name && vector_push(sink->tasks, name) ? STATUS_OK : error_no_memory(err);
}

enum status sink_rename_task(struct sink *sink, uint32_t task, const char *name, struct error *err)
{
    name = strings_keep(sink->strings, name);
    if (!name)
        return error_no_memory(err);
    sink->tasks->items[task] = name;
    return STATUS_OK;
}

enum status sink_warn(struct sink *sink, struct error *err, const char *code, const char *format,
                      ...)
{
    va_list arguments;
    va_start(arguments, format);
    enum status status = warnings_set(sink->warnings, err, code, format, arguments);
    va_end(arguments);
    return status;
}

void sink_notice(struct sink *sink, const char *format, ...)
{
    struct error message;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message.text, sizeof message.text, format, arguments);
    va_end(arguments);
    if (sink->console.notice)
        sink->console.notice(sink->console.context, message.text);
}

void sink_log(struct sink *sink, const uint8_t *data, size_t size)
{
    if (sink->console.log && size > 0)
        sink->console.log(sink->console.context, data, size);
}

void sink_end(struct sink *sink, enum ending ending)
{
    if (sink->whole)
        sink = sink->whole;
    enum ending known = sink->meta->ending;
    if (known == ENDING_UNKNOWN || (!ending_is_bad(known) && ending_is_bad(ending)))
        sink->meta->ending = ending;
}

uint64_t sink_room(const struct sink *sink)
{
    if (sink->whole)
        sink = sink->whole;
    if (sink->weight_limit == 0)
        return UINT64_MAX;
    return sink->weight < sink->weight_limit ? sink->weight_limit - sink->weight : 0;
}

bool sink_is_empty(const struct sink *sink)
{
    return sink->weight == 0 && sink->calls == 0 && sink->trace_events == 0;
}

double sink_seconds(const struct sink *sink)
{
    return metadata_seconds(sink->meta, sink->weight);
}
