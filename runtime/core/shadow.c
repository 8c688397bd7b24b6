/* The shadow stacks of timed calls. */
#include "timing.h"

#ifdef FWPROF_TIMED

/* Above any port's number for an interrupt. */
#define UNNUMBERED_INTERRUPT 0x1000u

/* Null where there is no room. */
FWPROF_NO_HOOKS static struct fwprof_function *find_function(struct fwprof_timing *timing,
                                                             uintptr_t address)
{
    uint32_t hash = fwprof_hash(address, address);
    for (unsigned probe = 0; probe < 2 * FWPROF_MAX_PROBES; probe++) {
        struct fwprof_function *function =
            &timing->pairs[fwprof_probe(&hash, (uint32_t)timing->slots)].function;
        if (!function->address)
            function->address = address;
        if (function->address == address)
            return function;
    }
    return NULL;
}

FWPROF_NO_HOOKS void fwprof_shadow_bind(struct fwprof_timing *timing, struct fwprof_call *frame,
                                        uintptr_t caller, uintptr_t count)
{
    struct fwprof_arc *arc =
        fwprof_arc_add((uintptr_t)&timing->pairs->arc, caller, frame->callee, count);
    struct fwprof_pair *pair = &timing->lost;
    if (arc)
        pair = (struct fwprof_pair *)((uintptr_t)arc - offsetof(struct fwprof_pair, arc));
    if (!pair->active) {
        /* The spare word then tells recursion through this one pair, at least. */
        struct fwprof_function *function = find_function(timing, frame->callee);
        pair->active = function ? &function->active : &pair->padding;
    }
    frame->active = pair->active;
    frame->times = &pair->times;
}

FWPROF_NO_HOOKS void fwprof_shadow_set_context(struct fwprof_timing *timing, uintptr_t number)
{
    timing->interrupt = number;
    timing->context = ~(number ? number : timing->interrupt_depth * UNNUMBERED_INTERRUPT);
}

FWPROF_INLINE void add_duration(struct fwprof_times *times, int64_t elapsed, bool outermost)
{
    if (outermost)
        times->total += elapsed;
    if (elapsed > times->longest)
        times->longest = elapsed;
}

FWPROF_NO_HOOKS void fwprof_shadow_pop(struct fwprof_timing *timing)
{
    struct fwprof_call *frame = timing->top;
    timing->top = frame->parent;
    FWPROF_BARRIER();
    add_duration(frame->times, timing->now - frame->start, frame->outer != timing->context);
    *frame->active = frame->outer;
    if (frame->sp == FWPROF_INTERRUPT_FRAME) {
        timing->now = frame->start;
        timing->interrupt_depth--;
        fwprof_shadow_set_context(timing, ~frame->site);
    }
}

/* None of the frames is an interrupt frame. */
FWPROF_NO_HOOKS static void park(struct fwprof_timing *timing)
{
    struct fwprof_call *top = timing->top, *root = &timing->root;
    if (top != root) {
        timing->top = root;
        FWPROF_BARRIER();
        for (struct fwprof_call *frame = top; frame != root; frame = frame->parent) {
            *frame->active = frame->outer;
            frame->start -= timing->now;
            FWPROF_BARRIER();
            frame->outer =
                frame->outer == timing->context ? FWPROF_PARKED_RECURSIVE : FWPROF_PARKED_OUTERMOST;
        }
        root->child = top->child;
        top->child = timing->parked;
        top->task = timing->task;
        top->overflow_depth = timing->overflow_depth;
        timing->parked = top;
    }
    timing->overflow_depth = 0;
}

/* Takes a task off the list, while none is running. */
FWPROF_NO_HOOKS static void unpark(struct fwprof_timing *timing, struct fwprof_call **link)
{
    struct fwprof_call *top = *link, *root = &timing->root;
    *link = top->child;
    top->child = root->child;
    for (struct fwprof_call *frame = top; frame != root; frame = frame->parent) {
        frame->outer = frame->outer == FWPROF_PARKED_RECURSIVE ? timing->context : 0;
        FWPROF_BARRIER();
        frame->start += timing->now;
        *frame->active = timing->context;
        frame->parent->child = frame;
    }
    timing->overflow_depth = top->overflow_depth;
    FWPROF_BARRIER();
    timing->top = top;
}

FWPROF_NO_HOOKS void fwprof_shadow_switch(struct fwprof_timing *timing)
{
    park(timing);
    timing->task = timing->next_task;
    struct fwprof_call **link = &timing->parked;
    while (*link && (*link)->task != timing->task)
        link = &(*link)->child;
    if (*link)
        unpark(timing, link);
}

FWPROF_NO_HOOKS bool fwprof_shadow_pop_parked(struct fwprof_timing *timing, uintptr_t callee)
{
    if (!timing->parked || timing->parked->callee != callee || timing->interrupt_depth)
        return false;
    struct fwprof_task *running = timing->task;
    timing->next_task = timing->parked->task;
    fwprof_shadow_switch(timing);
    fwprof_shadow_pop(timing);
    timing->next_task = running;
    fwprof_shadow_switch(timing);
    return true;
}

FWPROF_NO_HOOKS void fwprof_shadow_end_all(struct fwprof_timing *timing)
{
    for (;;) {
        while (timing->top != &timing->root)
            fwprof_shadow_pop(timing);
        if (!timing->parked)
            break;
        unpark(timing, &timing->parked);
    }
    timing->overflow_depth = 0;
    timing->task = timing->next_task;
}

FWPROF_NO_HOOKS void fwprof_shadow_rebind(struct fwprof_timing *timing)
{
    struct fwprof_call *root = &timing->root;
    park(timing);
    for (struct fwprof_call *top = timing->parked; top; top = top->child) {
        for (struct fwprof_call *frame = top; frame != root; frame = frame->parent) {
            struct fwprof_call *parent = frame->parent;
            frame->start = 0;
            fwprof_shadow_bind(timing, frame,
                               parent == root ? fwprof_caller_at(frame->site) : parent->callee, 0);
        }
    }
    fwprof_shadow_switch(timing);
}

#endif
