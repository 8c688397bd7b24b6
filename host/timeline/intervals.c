#include "timeline/tracker.h"

#include "cpu/cpu.h"

#include <math.h>

enum {
    MAX_NESTED_FUNCTIONS = 1 << 17
};

void tracker_give(struct tracker *tracker, struct interval interval)
{
    struct time_range range = tracker->range;
    if (tracker->status != STATUS_OK || !tracker_wants(tracker, interval.kind) ||
        interval.end < range.from || (interval.end == range.from && interval.begin < range.from))
        return;
    if (interval.begin < range.from) {
        interval.begin = range.from;
        interval.cut = true;
    }
    if (interval.cut)
        interval.cpu = -1;
    tracker->status = tracker->consumer->take(tracker->consumer->context, &interval, tracker->err);
}

void tracker_no_memory(struct tracker *tracker)
{
    if (tracker->status == STATUS_OK)
        tracker->status = error_no_memory(tracker->err);
}

static void leave_function(struct tracker *tracker, struct thread_state *thread,
                           struct interval interval, bool cut)
{
    const struct opening *call = &thread->functions.items[--thread->functions.count];
    interval.kind = INTERVAL_FUNCTION;
    interval.id = call->id;
    interval.begin = call->begin;
    interval.cpu = thread->cpu - call->cpu;
    interval.cut = cut || call->cut;
    interval.depth = (uint32_t)thread->functions.count;
    tracker_give(tracker, interval);
}

void tracker_cut_functions(struct tracker *tracker, struct thread_state *thread,
                           struct interval place)
{
    while (thread->functions.count)
        leave_function(tracker, thread, place, true);
}

static void follow_function(struct tracker *tracker, struct core_state *core,
                            const struct trace_event *trace)
{
    struct thread_state *thread = tracker_thread(tracker, core);
    if (trace->kind == TRACE_FUNCTION_EXIT) {
        if (thread->functions.count)
            leave_function(tracker, thread, tracker_place(tracker, core), trace->value != 0);
        return;
    }
    if (thread->functions.count == MAX_NESTED_FUNCTIONS)
        tracker_cut_functions(tracker, thread, tracker_place(tracker, core));
    struct opening call = {tracker->now, thread->cpu, trace->id, trace->value != 0};
    if (!vector_push(&thread->functions, call))
        tracker_no_memory(tracker);
}

static void leave_handler(struct tracker *tracker, struct core_state *core, bool cut)
{
    struct handler_state *handler = &core->handlers[core->depth - 1];
    struct interval interval = tracker_place(tracker, core);
    tracker_cut_functions(tracker, &handler->thread, interval);
    interval.kind = INTERVAL_INTERRUPT;
    interval.id = handler->opening.id;
    interval.begin = handler->opening.begin;
    interval.cpu = handler->thread.cpu - handler->opening.cpu;
    interval.cut = cut || handler->opening.cut;
    interval.lost_end = cut && !handler->opening.cut && interval.begin >= tracker->range.from;
    interval.depth = (uint32_t)--core->depth;
    tracker_give(tracker, interval);
}

/* Handlers inside it, whose ends were not seen, end too. Nothing happens if it is not running. */
static void leave_interrupt(struct tracker *tracker, struct core_state *core, uint32_t interrupt,
                            bool cut)
{
    size_t depth = core->depth;
    while (depth > 0 && interrupt && core->handlers[depth - 1].opening.id != interrupt)
        depth--;
    while (depth > 0 && core->depth >= depth)
        leave_handler(tracker, core, cut || core->depth > depth);
}

static void enter_interrupt(struct tracker *tracker, struct core_state *core,
                            const struct trace_event *trace)
{
    uint32_t interrupt = trace->id ? trace->id : CPU_SOME_INTERRUPT;
    /* An interrupt cannot preempt itself, so an earlier end must have gone unrecorded. */
    if (interrupt != CPU_SOME_INTERRUPT)
        leave_interrupt(tracker, core, interrupt, true);
    if (core->depth == MAX_NESTED_INTERRUPTS)
        leave_interrupt(tracker, core, core->handlers[0].opening.id, true);
    struct handler_state *handler = &core->handlers[core->depth++];
    handler->opening =
        (struct opening){tracker->now, handler->thread.cpu, interrupt, trace->value != 0};
}

/* Gives the time since the core's last event to what ran, or to the gap that it was in. */
static void catch_up(struct tracker *tracker, struct core_state *core)
{
    if (core->is_traced)
        tracker_thread(tracker, core)->cpu += tracker->now - core->last;
    if (core->in_gap || (core->is_traced && tracker_wants(tracker, INTERVAL_BUSY))) {
        struct interval interval = tracker_place(tracker, core);
        interval.kind = core->in_gap ? INTERVAL_GAP : INTERVAL_BUSY;
        interval.id = core->in_gap && core->was_reset;
        interval.begin = core->last;
        interval.calls = tracker_thread(tracker, core)->functions.items;
        interval.depth = (uint32_t)tracker_thread(tracker, core)->functions.count;
        tracker_give(tracker, interval);
    }
    core->last = tracker->now;
}

/* A task that moves between cores may be running on another, whose time must be up to date. */
static void catch_up_all(struct tracker *tracker)
{
    for (size_t i = 0; i < tracker->cores.count; i++) {
        if (tracker->cores.items[i].is_traced)
            catch_up(tracker, &tracker->cores.items[i]);
    }
}

static void cut_core(struct tracker *tracker, struct core_state *core, bool for_good)
{
    spans_cut(tracker, core, for_good);
    while (core->depth)
        leave_handler(tracker, core, true);
    task_states_cut(tracker, core);
    tracker_cut_functions(tracker, &core->no_task, tracker_place(tracker, core));
}

static void begin_gap(struct tracker *tracker, struct core_state *core, bool is_reset)
{
    core->was_reset = is_reset || (core->in_gap && core->was_reset);
    if (core->in_gap)
        return;
    catch_up_all(tracker);
    cut_core(tracker, core, false);
    core->last = tracker->now;
    core->in_gap = true;
    core->is_traced = false;
}

/* Cuts each core whose events end before that time, at its own end, and the earliest first. */
static void end_cores_before(struct tracker *tracker, double time)
{
    while (tracker->next_end < time) {
        double next = INFINITY;
        for (size_t i = 0; i < tracker->cores.count; i++) {
            struct core_state *core = &tracker->cores.items[i];
            if (core->end > tracker->next_end) {
                next = fmin(next, core->end);
                continue;
            }
            if (core->is_traced) {
                tracker->now = core->end;
                catch_up_all(tracker);
                cut_core(tracker, core, true);
            }
            core->is_traced = false;
            core->end = INFINITY;
        }
        tracker->next_end = next;
    }
}

static void give_point(struct tracker *tracker, const struct core_state *core,
                       const struct event *event)
{
    const struct interval_consumer *consumer = tracker->consumer;
    if (consumer->point && tracker->status == STATUS_OK && tracker->now >= tracker->range.from)
        tracker->status =
            consumer->point(consumer->context, event, core->depth ? 0 : core->task, tracker->err);
}

static void follow(struct tracker *tracker, struct core_state *core, const struct event *event)
{
    const struct trace_event *trace = &event->trace;
    switch (trace->kind) {
    case TRACE_SWITCH:
        task_states_switch(tracker, core, trace->id);
        break;
    case TRACE_READY:
        task_states_wake(tracker, trace->id);
        break;
    case TRACE_BLOCK:
        task_states_block(tracker, trace->id ? trace->id : core->task, trace->block);
        break;
    case TRACE_INTERRUPT_ENTER:
        enter_interrupt(tracker, core, trace);
        break;
    case TRACE_INTERRUPT_EXIT:
        leave_interrupt(tracker, core, trace->id, trace->value != 0);
        break;
    case TRACE_SPAN_BEGIN:
        spans_begin(tracker, core, trace->id);
        break;
    case TRACE_SPAN_END:
        spans_end(tracker, core, trace->id);
        break;
    case TRACE_FUNCTION_ENTER:
    case TRACE_FUNCTION_EXIT:
        follow_function(tracker, core, trace);
        break;
    default:
        give_point(tracker, core, event);
    }
}

static enum status take(void *context, const struct event *event, struct error *err)
{
    (void)err;
    struct tracker *tracker = context;
    struct core_state *core = &tracker->cores.items[event->stamp.core];
    if (event->stamp.time >= tracker->range.to)
        return STATUS_END;
    end_cores_before(tracker, event->stamp.time);
    tracker->now = event->stamp.time;
    if (trace_is_gap(event->trace.kind)) {
        begin_gap(tracker, core, event->trace.kind == TRACE_RESET);
        return tracker->status;
    }
    catch_up(tracker, core);
    core->in_gap = false;
    core->is_traced = true;
    follow(tracker, core, event);
    return tracker->status;
}

static void finish(struct tracker *tracker)
{
    end_cores_before(tracker, tracker->range.to);
    tracker->now = fmin(tracker->range.to, replay_contents(tracker->profile).end);
    catch_up_all(tracker);
    for (size_t i = 0; i < tracker->cores.count; i++) {
        struct core_state *core = &tracker->cores.items[i];
        if (core->is_traced)
            cut_core(tracker, core, false);
        else if (core->in_gap)
            catch_up(tracker, core);
    }
}

static void tracker_free(struct tracker *tracker)
{
    for (size_t i = 0; i < tracker->cores.count; i++) {
        struct core_state *core = &tracker->cores.items[i];
        vector_free(&core->no_task.functions);
        for (size_t depth = 0; depth < MAX_NESTED_INTERRUPTS; depth++)
            vector_free(&core->handlers[depth].thread.functions);
    }
    for (size_t i = 0; i < tracker->tasks.count; i++)
        vector_free(&tracker->tasks.items[i].thread.functions);
    for (size_t i = 0; i < tracker->labels.count; i++)
        vector_free(&tracker->labels.items[i].open);
    vector_free(&tracker->cores);
    vector_free(&tracker->tasks);
    vector_free(&tracker->labels);
    map_free(&tracker->span_history);
}

enum status intervals_replay(const struct profile *profile, struct time_range range,
                             const struct interval_consumer *consumer,
                             struct span_faults_list *faults, struct error *err)
{
    struct timed_contents contents = replay_contents(profile);
    struct tracker tracker = {profile, consumer, range, contents.kinds >> TRACE_BLOCK & 1,
                              .err = err};
    size_t labels = profile->labels.texts.count;
    if (!vector_resize(&tracker.cores, contents.cores) ||
        !vector_resize(&tracker.tasks, profile->tasks.count) ||
        !vector_resize(&tracker.labels, labels) || (faults && !vector_resize(faults, labels)))
        tracker_no_memory(&tracker);
    for (size_t i = 0; i < tracker.cores.count; i++) {
        tracker.cores.items[i].number = (uint8_t)i;
        tracker.cores.items[i].end = replay_trace_end(profile, (uint8_t)i);
    }

    /* What runs at the start of the range follows only from all that came before. */
    enum status status = tracker.status;
    if (status == STATUS_OK)
        status = replay(profile, (struct time_range){0, INFINITY}, REPLAY_TRACE,
                        (struct event_consumer){&tracker, take}, err);
    if (status == STATUS_OK) {
        finish(&tracker);
        status = tracker.status == STATUS_END ? STATUS_OK : tracker.status;
    }
    for (size_t i = 0; status == STATUS_OK && faults && i < labels; i++)
        faults->items[i] = tracker.labels.items[i].faults;
    tracker_free(&tracker);
    return status;
}
