/* The hooks of timed calls. */
#include "timing.h"

#ifdef FWPROF_TIMED

#define SLACK FWPROF_PORT_STACK_SLACK
#define LONGEST_SEARCH (256 * sizeof(uintptr_t))
/* Two stack pointers this far apart may be on two stacks. */
#define STACK_DISTANCE (32 * sizeof(uintptr_t))

struct event {
    uintptr_t callee;
    uintptr_t site;
    uintptr_t sp;
    uintptr_t hook;
};

FWPROF_NO_HOOKS __attribute__((noinline)) uint32_t fwprof_timing_read(struct fwprof_timing *timing)
{
    if (timing->counter)
        return *timing->counter;
    timing->reading = true;
    uint32_t ticks = timing->read();
    timing->reading = false;
    return ticks;
}

FWPROF_INLINE void advance(struct fwprof_timing *timing, int64_t time)
{
    timing->now += time;
    timing->top->times->self += time;
}

FWPROF_INLINE void charge(struct fwprof_timing *timing, intptr_t bias)
{
    uint32_t reading = timing->counter ? *timing->counter : fwprof_timing_read(timing);
    uint32_t ticks = reading - (uint32_t)timing->last;
    timing->last = reading;
    if (timing->counts_down)
        ticks = -ticks;
    advance(timing, ((int64_t)(ticks & timing->mask) << FWPROF_TICK_SHIFT) +
                        (int32_t)(bias - timing->slow_head));
}

/* Ends a slow path, whose time is left out. Assembly takes over where it can. */
FWPROF_NO_HOOKS static void resume_timing(struct fwprof_timing *timing)
{
    if (timing->task != timing->next_task && !timing->interrupt_depth && !timing->awaited_size)
        fwprof_shadow_switch(timing, timing->next_task);
    bool fast = timing->assembly_may_run && !timing->overflow_depth && !timing->awaited_size &&
                timing->interrupt == fwprof_port_interrupt();
    timing->fast_context = fast ? timing->fast_key ^ timing->interrupt : 0;
    advance(timing, -timing->slow_tail);
    timing->last = fwprof_timing_read(timing);
}

/* Unprivileged code cannot mask interrupts, and perhaps not read the clock. */
FWPROF_INLINE bool can_time(struct fwprof_timing *timing)
{
    if (!fwprof_port_is_privileged()) {
        timing->fast_context = 0;
        timing->unprivileged = 1;
    }
    return !timing->unprivileged;
}

/* Null where nothing is to be timed now. */
FWPROF_INLINE struct fwprof_timing *serve_requests(void)
{
    uintptr_t gate = fwprof_root.gate;
    if (gate == FWPROF_GATE_SHUT)
        return NULL;
    struct fwprof_timing *timing = fwprof_timing_of(fwprof_tables_header());
    if (timing && timing->reading)
        return NULL;
    if (timing && gate != FWPROF_GATE_TIME)
        return fwprof_timing_of(fwprof_tables_serve_requests());
    /* Another build left the gate open, or start-up is clearing the block. */
    if (!timing && gate == FWPROF_GATE_TIME)
        fwprof_root.gate = FWPROF_GATE_SHUT;
    return timing;
}

/* The exit of such a call must not reach assembly, which would take it for the top frame's. */
FWPROF_NO_HOOKS static void count_only(struct fwprof_timing *timing, uintptr_t site,
                                       uintptr_t callee)
{
    timing->fast_context = 0;
    fwprof_increment(&timing->untimed);
    fwprof_arc_add((uintptr_t)&timing->pairs->arc, fwprof_caller_at(site), callee, 1);
}

FWPROF_NO_HOOKS __attribute__((used)) void fwprof_timed_count(uintptr_t callee, uintptr_t site)
{
    struct fwprof_timing *timing = fwprof_timing_of(fwprof_tables_header());
    if (timing && !fwprof_root.pause_reasons)
        count_only(timing, site, callee);
}

/* Whether the event's return address is on its stack, below `end`. It gives up with a yes. */
FWPROF_NO_HOOKS static bool has_return_address(const struct event *event, uintptr_t end)
{
    uintptr_t start = (event->sp + FWPROF_PORT_HOOK_PUSH) & ~(uintptr_t)(sizeof(uintptr_t) - 1);
    for (uintptr_t at = start; at < end + FWPROF_PORT_HOOK_PUSH; at += sizeof(uintptr_t))
        if (*(const uintptr_t *)at == event->site || at - start >= LONGEST_SEARCH)
            return true;
    return false;
}

FWPROF_INLINE bool is_function_frame(const struct fwprof_call *frame)
{
    return frame->sp != 0 && frame->sp != FWPROF_INTERRUPT_FRAME;
}

/* Whether the function on top must have been left by longjmp, for this one to be entered. */
FWPROF_NO_HOOKS static bool was_abandoned(const struct fwprof_call *top, const struct event *event)
{
    if (event->sp > top->sp + SLACK)
        return true;
    /* A function keeps its return address below the stack pointer of any that it is inside. */
    if (event->site != top->site)
        return !has_return_address(event, top->sp + SLACK);
    /* An inlined function has its host's stack pointer and site, and so has the host over again. */
    for (const struct fwprof_call *frame = top; frame->sp == event->sp; frame = frame->parent)
        if (frame->callee == event->callee && frame->function->hook == event->hook)
            return true;
    return false;
}

FWPROF_NO_HOOKS static void abandon(struct fwprof_timing *timing)
{
    fwprof_increment(&timing->abandoned);
    timing->ever_abandoned = true;
    fwprof_shadow_pop(timing);
}

/* Ends the handlers that never returned. False if this is an interrupt that has no frame yet. */
FWPROF_NO_HOOKS static bool return_to_context(struct fwprof_timing *timing)
{
    uintptr_t number = fwprof_port_interrupt();
    const struct fwprof_call *frame = timing->top;
    if (number == timing->interrupt)
        return true;
    if (!timing->interrupt_depth)
        return false;
    while (frame->sp && !(frame->sp == FWPROF_INTERRUPT_FRAME && ~frame->site == number))
        frame = frame->parent;
    if (!frame->sp)
        return false;
    timing->overflow_depth = 0;
    while (timing->interrupt != number)
        abandon(timing);
    return true;
}

/* False if the event is above a full shadow stack. */
FWPROF_INLINE bool fits_shadow_stack(struct fwprof_timing *timing, const struct event *event)
{
    if (is_function_frame(timing->top) && event->sp > timing->top->sp + SLACK)
        timing->overflow_depth = 0;
    return !timing->overflow_depth;
}

FWPROF_INLINE void push(struct fwprof_timing *timing, struct fwprof_call *frame, uintptr_t site,
                        uintptr_t sp)
{
    frame->site = site;
    frame->sp = sp;
    frame->start = timing->now;
    frame->outer = frame->function->running;
    frame->function->running = (uintptr_t)frame;
    FWPROF_BARRIER();
    timing->top = frame;
}

/* False if there is no frame for it. */
FWPROF_NO_HOOKS static bool enter_interrupt(struct fwprof_timing *timing, uintptr_t site,
                                            uintptr_t callee)
{
    struct fwprof_call *frame = timing->top->child;
    if (!frame || timing->overflow_depth) {
        if (!timing->max_overflow_depth)
            timing->max_overflow_depth = 1;
        count_only(timing, site, callee);
        return false;
    }
    uintptr_t interrupted = timing->interrupt;
    timing->interrupt_depth++;
    fwprof_shadow_set_context(timing, fwprof_port_interrupt());
    frame->callee = callee;
    fwprof_shadow_bind(timing, frame, fwprof_shadow_caller(timing, &timing->root, site), 1);
    push(timing, frame, ~interrupted, FWPROF_INTERRUPT_FRAME);
    return true;
}

FWPROF_INLINE void notice_first_task(struct fwprof_timing *timing, const struct event *event)
{
    if (event->sp - timing->awaited_stack < timing->awaited_size && !timing->interrupt_depth) {
        timing->awaited_size = 0;
        fwprof_shadow_switch(timing, timing->next_task);
    }
}

FWPROF_NO_HOOKS static void enter_function(struct fwprof_timing *timing, const struct event *event)
{
    notice_first_task(timing, event);
    if (timing->task_is_new && timing->top == &timing->root && !timing->overflow_depth)
        fwprof_shadow_reclaim(timing, event->sp);
    timing->task_is_new = false;
    if (fits_shadow_stack(timing, event))
        while (is_function_frame(timing->top) && was_abandoned(timing->top, event))
            abandon(timing);
    struct fwprof_call *top = timing->top, *frame = top->child;
    if (!frame || timing->overflow_depth) {
        if (++timing->overflow_depth > timing->max_overflow_depth)
            timing->max_overflow_depth = timing->overflow_depth;
        count_only(timing, event->site, event->callee);
        return;
    }
    frame->callee = event->callee;
    fwprof_shadow_bind(timing, frame, fwprof_shadow_caller(timing, top, event->site), 1);
    if (!frame->function->running)
        frame->function->hook = event->hook;
    push(timing, frame, event->site, event->sp);
}

FWPROF_NO_HOOKS __attribute__((used, noinline)) void
fwprof_timed_enter_charged(uintptr_t callee, uintptr_t site, uintptr_t sp, uintptr_t hook)
{
    struct fwprof_timing *timing = fwprof_timing_of(fwprof_tables_header());
    struct event event = {callee, site, sp, hook};
    if (!timing) {
        fwprof_root.gate = FWPROF_GATE_SHUT;
    } else if (!can_time(timing)) {
        count_only(timing, site, callee);
    } else {
        if (return_to_context(timing))
            enter_function(timing, &event);
        else
            enter_interrupt(timing, site, callee);
        resume_timing(timing);
    }
}

/* The usual call, as a port's assembly does it too. False leaves everything as it was. */
FWPROF_INLINE bool enter_quickly(struct fwprof_timing *timing, uintptr_t callee, uintptr_t site,
                                 uintptr_t sp)
{
    struct fwprof_call *top = timing->top, *frame = top->child;
    if (sp > top->sp || !frame)
        return false;
    uintptr_t caller = (uintptr_t)top->function;
    uint32_t hash = fwprof_hash(caller, callee);
    for (unsigned probe = 0; probe < FWPROF_MAX_PROBES; probe++) {
        struct fwprof_pair *pair = &timing->pairs[fwprof_probe(&hash, (uint32_t)timing->slots)];
        if (!pair->callee)
            return false;
        if (pair->arc.caller != caller || pair->arc.callee != callee - FWPROF_PORT_KEY_OFFSET)
            continue;
        const struct fwprof_call *running = (const struct fwprof_call *)pair->callee->running;
        if (pair->arc.count == UINTPTR_MAX || (running && running->sp == sp))
            return false;
        pair->arc.count++;
        frame->callee = callee;
        frame->function = pair->callee;
        frame->times = &pair->times;
        push(timing, frame, site, sp);
        return true;
    }
    return false;
}

/* Where assembly runs, it hands over only what is not usual. */
FWPROF_INLINE bool fast_path_applies(const struct fwprof_timing *timing)
{
    return !timing->assembly_may_run && !timing->overflow_depth &&
           timing->interrupt == fwprof_port_interrupt();
}

FWPROF_NO_HOOKS __attribute__((used)) void fwprof_timed_enter(uintptr_t callee, uintptr_t site,
                                                              uintptr_t sp, uintptr_t hook)
{
    struct fwprof_timing *timing = serve_requests();
    if (!timing) {
        if (fwprof_root.gate != FWPROF_GATE_SHUT && !fwprof_timing_of(fwprof_tables_header()))
            fwprof_count_call(site, callee);
        return;
    }
    uintptr_t state = fwprof_port_mask();
    if (!can_time(timing)) {
        count_only(timing, site, callee);
    } else if (!fwprof_root.pause_reasons) {
        charge(timing, timing->enter_bias);
        if (!fast_path_applies(timing) || !enter_quickly(timing, callee, site, sp))
            fwprof_timed_enter_charged(callee, site, sp, hook);
    }
    fwprof_port_unmask(state);
}

/*
 * The function on top returns with a lower stack pointer than it came with. Either it has used
 * alloca, or this is another call of it, on another task's stack. Memory from alloca may hold an
 * old copy of the return address, so that tells only once a call has failed to return.
 */
FWPROF_INLINE bool is_on_another_stack(const struct fwprof_timing *timing,
                                       const struct event *event)
{
    const struct fwprof_call *top = timing->top;
    if (event->hook == event->site)
        return event->sp < top->sp;
    if (event->sp + STACK_DISTANCE >= top->sp)
        return false;
    return event->site != top->site ||
           (timing->ever_abandoned && has_return_address(event, event->sp + STACK_DISTANCE));
}

FWPROF_NO_HOOKS static void exit_function(struct fwprof_timing *timing, const struct event *event)
{
    struct fwprof_call *frame = timing->top;
    if (frame->callee == event->callee) {
        if (is_function_frame(frame) && is_on_another_stack(timing, event))
            fwprof_increment(&timing->unreported_switches);
        fwprof_shadow_pop(timing);
        return;
    }
    /* A scheduler tells of a switch before it makes it. */
    if (fwprof_shadow_pop_parked(timing, event->callee))
        return;
    while (is_function_frame(frame) && frame->callee != event->callee)
        frame = frame->parent;
    if (frame->callee == event->callee) {
        while (timing->top != frame)
            abandon(timing);
        fwprof_shadow_pop(timing);
        return;
    }
    /* It was entered before timing began, unless it is deeper than one that was entered since. */
    while (is_function_frame(timing->top) && event->sp > timing->top->sp)
        abandon(timing);
    if (is_function_frame(timing->top))
        fwprof_increment(&timing->unreported_switches);
}

FWPROF_NO_HOOKS __attribute__((noinline)) static void exit_slowly(struct fwprof_timing *timing,
                                                                  const struct event *event)
{
    if (return_to_context(timing)) {
        if (fits_shadow_stack(timing, event))
            exit_function(timing, event);
        else
            timing->overflow_depth--;
    }
    resume_timing(timing);
}

FWPROF_NO_HOOKS __attribute__((used)) void fwprof_timed_exit(uintptr_t callee, uintptr_t site,
                                                             uintptr_t sp, uintptr_t hook)
{
    struct fwprof_timing *timing = serve_requests();
    if (!timing)
        return;
    uintptr_t state = fwprof_port_mask();
    if (can_time(timing) && !fwprof_root.pause_reasons) {
        charge(timing, timing->exit_bias);
        if (fast_path_applies(timing) && timing->top->callee == callee && sp >= timing->top->sp) {
            fwprof_shadow_pop(timing);
        } else {
            struct event event = {callee, site, sp, hook};
            exit_slowly(timing, &event);
        }
    }
    fwprof_port_unmask(state);
}

FWPROF_NO_HOOKS __attribute__((noinline)) void fwprof_interrupt_enter(void)
{
    struct fwprof_timing *timing = serve_requests();
    uintptr_t state = fwprof_port_mask();
    if (timing && can_time(timing) && !fwprof_root.pause_reasons) {
        charge(timing, timing->enter_bias);
        uintptr_t handler = fwprof_caller_at((uintptr_t)__builtin_return_address(0));
        /* With no numbers from the port, a handler that has no frame is one more call too many. */
        if (!enter_interrupt(timing, FWPROF_NO_CALLER, handler) && !fwprof_port_interrupt())
            timing->overflow_depth++;
        resume_timing(timing);
    }
    fwprof_port_unmask(state);
}

FWPROF_NO_HOOKS void fwprof_interrupt_leave(void)
{
    struct fwprof_timing *timing = serve_requests();
    uintptr_t state = fwprof_port_mask();
    if (timing && can_time(timing) && !fwprof_root.pause_reasons) {
        charge(timing, timing->exit_bias);
        uintptr_t interrupt_depth = timing->interrupt_depth;
        if (timing->interrupt == fwprof_port_interrupt()) {
            if (timing->overflow_depth)
                timing->overflow_depth--;
            else
                while (interrupt_depth && timing->interrupt_depth == interrupt_depth)
                    fwprof_shadow_pop(timing);
        }
        resume_timing(timing);
    }
    fwprof_port_unmask(state);
}

FWPROF_NO_HOOKS void fwprof_timing_switch(struct fwprof_task *task)
{
    struct fwprof_timing *timing = fwprof_timing_of(fwprof_tables_header());
    if (!timing)
        return;
    uintptr_t state = fwprof_port_mask();
    /* A kernel tells of its first task, and then runs on for a while on the stack of main. */
    bool first = task && task->stack && !timing->task && !timing->next_task &&
                 !timing->interrupt_depth && !fwprof_port_interrupt();
    bool elsewhere =
        first && (uintptr_t)__builtin_dwarf_cfa() - (uintptr_t)task->stack >= task->stack_size;
    timing->awaited_stack = elsewhere ? (uintptr_t)task->stack : 0;
    timing->awaited_size = elsewhere ? task->stack_size : 0;
    timing->next_task = task ? task->identity : 0;
    timing->next_name = task ? task->name : NULL;
    if (fwprof_root.pause_reasons) {
        timing->missed_events = true;
    } else if (can_time(timing)) {
        charge(timing, timing->enter_bias);
        resume_timing(timing);
    }
    fwprof_port_unmask(state);
}

FWPROF_NO_HOOKS void fwprof_timing_pause_changed(volatile struct fwprof_tables_header *header,
                                                 uintptr_t before, uintptr_t after)
{
    struct fwprof_timing *timing = fwprof_timing_of(header);
    if (!timing || !can_time(timing))
        return;
    if (after & FWPROF_PAUSE_OFF)
        timing->missed_events = true;
    if (after && !before) {
        timing->fast_context = 0;
        charge(timing, timing->enter_bias);
    } else if (before && !after) {
        if (timing->missed_events)
            fwprof_shadow_end_all(timing);
        timing->missed_events = false;
        resume_timing(timing);
    }
}

/* Frames under a handler cannot be parked, so a clear waits for it to return. */
FWPROF_NO_HOOKS bool fwprof_timing_may_clear(volatile struct fwprof_tables_header *header)
{
    struct fwprof_timing *timing = fwprof_timing_of(header);
    if (timing && (timing->missed_events || timing->unprivileged))
        fwprof_shadow_end_all(timing);
    return !timing || !timing->interrupt_depth;
}

FWPROF_NO_HOOKS void fwprof_timing_cleared(volatile struct fwprof_tables_header *header)
{
    struct fwprof_timing *timing = fwprof_timing_of(header);
    if (!timing)
        return;
    timing->abandoned = 0;
    timing->unreported_switches = 0;
    timing->untimed = 0;
    timing->max_overflow_depth = 0;
    timing->lost.times.self = 0;
    fwprof_shadow_rebind(timing);
}

#endif
