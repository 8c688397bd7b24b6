/*
 * Pairs the ends of spans with their beginnings. An end belongs to the innermost open span of its
 * label and thread. In a thread that never begins that label, it belongs to the oldest anywhere, so
 * that an interrupt can begin a span and a task end it.
 */
#include "timeline/tracker.h"

#include <math.h>
#include <string.h>

enum {
    MAX_OPEN = 256, /* Of one label. */
    HAS_BEGUN = 1,  /* Ever. */
    HAS_ENDED = 2,  /* Since the last gap. */
    DEED_BITS = 2,
};

/* At the end of a capture, a span this many times as old as its longest is not just unfinished. */
static const double overdue = 2;

static uint64_t thread_key(const struct interval *place)
{
    return place->task ? place->task
                       : map_pack(1U << 24 | (uint32_t)place->core << 16 | place->interrupt, 0);
}

/* The handlers of a core nest, and so share one count. */
static uint32_t *open_spans_of(struct tracker *tracker, const struct interval *place)
{
    struct core_state *core = &tracker->cores.items[place->core];
    if (place->task)
        return &tracker->tasks.items[place->task].thread.open_spans;
    return place->interrupt ? &core->handlers[0].thread.open_spans : &core->no_task.open_spans;
}

static uint32_t history_of(const struct tracker *tracker, const struct interval *place)
{
    uint32_t history = map_get(&tracker->span_history, place->id, thread_key(place));
    if (history == MAP_NONE)
        return 0;
    return history & (history >> DEED_BITS == tracker->cuts ? HAS_BEGUN | HAS_ENDED : HAS_BEGUN);
}

/* Gives what the thread had done before. */
static uint32_t note_history(struct tracker *tracker, const struct interval *place, uint32_t deed)
{
    uint32_t before = history_of(tracker, place);
    if (!(before & deed) && !map_put(&tracker->span_history, place->id, thread_key(place),
                                     (uint32_t)tracker->cuts << DEED_BITS | before | deed))
        tracker_no_memory(tracker);
    return before;
}

static void note_fault(const struct tracker *tracker, struct span_fault *fault, double time)
{
    if (time >= tracker->range.from && (fault->count++ == 0 || time < fault->first_at))
        fault->first_at = time;
}

/* `cpu` is its thread's, or negative. */
static void close_span(struct tracker *tracker, struct label_state *label, size_t index, double cpu,
                       bool cut)
{
    struct open_span *open = &label->open.items[index];
    struct interval interval = open->interval;
    memmove(open, open + 1, (--label->open.count - index) * sizeof *open);
    bool is_innermost = --*open_spans_of(tracker, &interval) == interval.depth;
    interval.straddles = cut ? interval.interrupt != 0 : !is_innermost || cpu < 0;
    interval.end = tracker->now;
    interval.cpu = cpu < 0 ? -1 : cpu - interval.cpu;
    interval.cut = cut;
    tracker_give(tracker, interval);
}

/* The count of open spans, less those after the thread's innermost; 0 if it has none. */
static size_t innermost_of(const struct label_state *label, const struct interval *place)
{
    size_t count = label->open.count;
    while (count > 0 && thread_key(&label->open.items[count - 1].interval) != thread_key(place))
        count--;
    return count;
}

void spans_begin(struct tracker *tracker, struct core_state *core, uint32_t number)
{
    struct label_state *label = &tracker->labels.items[number];
    if (label->open.count == MAX_OPEN) {
        note_fault(tracker, &label->faults.never_ended, label->open.items[0].interval.begin);
        close_span(tracker, label, 0, -1, true);
    }
    struct interval interval = tracker_place(tracker, core);
    interval.kind = INTERVAL_SPAN;
    interval.id = number;
    interval.cpu = tracker_thread(tracker, core)->cpu;
    bool in_unknown_task =
        tracker->cuts && !core->knows_task && !core->depth && tracker->tasks.count > 1;
    note_history(tracker, &interval, HAS_BEGUN);
    size_t outer = innermost_of(label, &interval);
    if (outer)
        label->open.items[outer - 1].overtaken = true;
    interval.depth = (*open_spans_of(tracker, &interval))++;
    if (!vector_push(&label->open,
                     ((struct open_span){interval, .in_unknown_task = in_unknown_task})))
        tracker_no_memory(tracker);
}

void spans_end(struct tracker *tracker, struct core_state *core, uint32_t number)
{
    struct label_state *label = &tracker->labels.items[number];
    struct interval place = tracker_place(tracker, core);
    place.id = number;
    uint32_t history = note_history(tracker, &place, HAS_ENDED);
    size_t own = innermost_of(label, &place);
    if (!own && (history & HAS_BEGUN || !label->open.count)) {
        if (history & HAS_ENDED)
            note_fault(tracker, &label->faults.ended_twice, tracker->now);
        return;
    }
    size_t index = own ? own - 1 : 0;
    const struct open_span *open = &label->open.items[index];
    /* A task's first end may be of a span that it began before the capture did. */
    if (!own && !(history & HAS_ENDED) && open->interval.task && place.task &&
        history_of(tracker, &open->interval) & HAS_ENDED)
        return;
    label->has_ended = true;
    label->overlaps |= !own || open->overtaken;
    label->longest = fmax(label->longest, tracker->now - open->interval.begin);
    bool same_thread = own && (!core->depth || core->handlers[core->depth - 1].opening.begin <=
                                                   open->interval.begin);
    close_span(tracker, label, index, same_thread ? tracker_thread(tracker, core)->cpu : -1, false);
}

static bool never_ends(const struct tracker *tracker, const struct label_state *label,
                       const struct open_span *open, bool for_good)
{
    if (open->in_unknown_task)
        return false;
    if (open->overtaken && !label->overlaps)
        return true;
    return for_good &&
           (!label->has_ended || tracker->now - open->interval.begin > overdue * label->longest);
}

void spans_cut(struct tracker *tracker, struct core_state *core, bool for_good)
{
    for (size_t number = 0; number < tracker->labels.count; number++) {
        struct label_state *label = &tracker->labels.items[number];
        for (size_t i = label->open.count; i-- > 0;) {
            const struct open_span *open = &label->open.items[i];
            const struct interval *place = &open->interval;
            /* One that may end in another thread may end on another core. */
            if (!label->overlaps &&
                (place->task ? !task_is_of_core(&tracker->tasks.items[place->task], core)
                             : place->core != core->number))
                continue;
            if (never_ends(tracker, label, open, for_good))
                note_fault(tracker, &label->faults.never_ended, place->begin);
            close_span(tracker, label, i, -1, true);
        }
    }
    tracker->cuts++;
}
