/* The shadow stacks of timed calls. */
#include "../include/fwprof_wire.h"
#include "timing.h"

#ifdef FWPROF_TIMED

/* Finds or claims a slot of that kind in the present context. Null where there is no room. */
FWPROF_NO_HOOKS static struct fwprof_function *find_function(struct fwprof_timing *timing,
                                                             uintptr_t address, uintptr_t kind)
{
    uintptr_t context = timing->context | kind;
    uint32_t hash = fwprof_hash(address, address + context);
    for (unsigned probe = 0; probe < 2 * FWPROF_MAX_PROBES; probe++) {
        struct fwprof_function *function =
            &timing->pairs[fwprof_probe(&hash, (uint32_t)timing->slots)].function;
        if (!function->address) {
            function->context = context;
            FWPROF_BARRIER();
            function->address = address;
        }
        if (function->address == address && function->context == context)
            return function;
    }
    return NULL;
}

FWPROF_NO_HOOKS struct fwprof_function *
fwprof_shadow_caller(struct fwprof_timing *timing, const struct fwprof_call *parent, uintptr_t site)
{
    if (parent->sp)
        return parent->function->address ? parent->function : NULL;
    return find_function(timing, site ? site : FWPROF_NO_CALLER, FWPROF_SLOT_IS_SITE);
}

FWPROF_NO_HOOKS void fwprof_shadow_bind(struct fwprof_timing *timing, struct fwprof_call *frame,
                                        const struct fwprof_function *caller, uintptr_t count)
{
    struct fwprof_function *function = find_function(timing, frame->callee, 0);
    struct fwprof_arc *arc = NULL;
    if (caller && function)
        arc =
            fwprof_arc_add((uintptr_t)&timing->pairs->arc, (uintptr_t)caller, frame->callee, count);
    else if (count)
        fwprof_count_dropped_call(fwprof_hash((uintptr_t)caller, frame->callee));
    struct fwprof_pair *pair = &timing->lost;
    if (arc) {
        pair = (struct fwprof_pair *)((uintptr_t)arc - offsetof(struct fwprof_pair, arc));
        pair->callee = function;
    }
    frame->function = function ? function : &timing->lost.function;
    frame->times = &pair->times;
}

FWPROF_NO_HOOKS void fwprof_shadow_set_context(struct fwprof_timing *timing, uintptr_t number)
{
    timing->interrupt = number;
    if (!number)
        number = timing->interrupt_depth * FWPROF_UNNUMBERED_INTERRUPT;
    timing->context = number ? number << FWPROF_SLOT_CONTEXT_SHIFT | FWPROF_SLOT_IN_INTERRUPT
                             : timing->task << FWPROF_SLOT_CONTEXT_SHIFT;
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
    add_duration(frame->times, timing->now - frame->start, !frame->outer);
    frame->function->running = frame->outer;
    if (frame->sp == FWPROF_INTERRUPT_FRAME) {
        timing->now = frame->start;
        timing->interrupt_depth--;
        fwprof_shadow_set_context(timing, ~frame->site);
    }
}

FWPROF_INLINE void move_free_frames(struct fwprof_call *from, struct fwprof_call *to)
{
    to->child = from->child;
    if (to->child)
        to->child->parent = to;
}

/* None of the frames is an interrupt frame. */
FWPROF_NO_HOOKS static void park(struct fwprof_timing *timing)
{
    struct fwprof_call *top = timing->top, *root = &timing->root;
    if (top != root) {
        timing->top = root;
        FWPROF_BARRIER();
        for (struct fwprof_call *frame = top; frame != root; frame = frame->parent) {
            frame->start -= timing->now;
            FWPROF_BARRIER();
            frame->outer = frame->outer ? FWPROF_PARKED_RECURSIVE : FWPROF_PARKED_OUTERMOST;
        }
        move_free_frames(top, root);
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
    move_free_frames(root, top);
    for (struct fwprof_call *frame = top; frame != root; frame = frame->parent) {
        frame->outer = frame->outer == FWPROF_PARKED_RECURSIVE ? (uintptr_t)frame : 0;
        FWPROF_BARRIER();
        frame->start += timing->now;
        frame->function->running = (uintptr_t)frame;
        frame->parent->child = frame;
    }
    timing->overflow_depth = top->overflow_depth;
    FWPROF_BARRIER();
    timing->top = top;
}

/* Takes two fields of the name at a time, unless that has been done since the last clear. */
FWPROF_NO_HOOKS static void store_name(struct fwprof_timing *timing, const char *name)
{
    const size_t part_size = offsetof(struct fwprof_function, address);
    for (size_t at = 0, part = 1; at < FWPROF_MAX_TASK_NAME && name[at]; part++) {
        volatile char *text = (char *)find_function(timing, part, FWPROF_SLOT_IS_NAME);
        if (!text || *text)
            return;
        for (size_t i = 0; i < part_size && at < FWPROF_MAX_TASK_NAME && name[at]; i++)
            text[i] = name[at++];
    }
}

FWPROF_NO_HOOKS static void set_task(struct fwprof_timing *timing, uintptr_t task)
{
    timing->task = task;
    fwprof_shadow_set_context(timing, timing->interrupt);
}

FWPROF_NO_HOOKS void fwprof_shadow_switch(struct fwprof_timing *timing, uintptr_t task)
{
    struct fwprof_call *root = &timing->root;
    park(timing);
    set_task(timing, task);
    root->times = &timing->lost.times;
    if (task)
        fwprof_shadow_bind(timing, root, fwprof_shadow_caller(timing, root, 0), 0);
    if (task == timing->next_task && timing->next_name)
        store_name(timing, timing->next_name);

    struct fwprof_call **link = &timing->parked;
    while (*link && (*link)->task != task)
        link = &(*link)->child;
    timing->task_is_new = !*link;
    if (*link)
        unpark(timing, link);
}

/* Ends the running task's calls. */
FWPROF_NO_HOOKS static void pop_all(struct fwprof_timing *timing)
{
    while (timing->top != &timing->root)
        fwprof_shadow_pop(timing);
    timing->overflow_depth = 0;
}

FWPROF_NO_HOOKS void fwprof_shadow_reclaim(struct fwprof_timing *timing, uintptr_t sp)
{
    struct fwprof_call **link = &timing->parked;
    while (*link) {
        const struct fwprof_call *bottom = *link;
        while (bottom->parent != &timing->root)
            bottom = bottom->parent;
        /* Code in no task has a stack that a kernel may well take over, and come back from. */
        if ((*link)->task && sp >= (*link)->sp && sp <= bottom->sp) {
            unpark(timing, link);
            pop_all(timing);
        } else {
            link = &(*link)->child;
        }
    }
}

FWPROF_NO_HOOKS bool fwprof_shadow_pop_parked(struct fwprof_timing *timing, uintptr_t callee)
{
    if (!timing->parked || timing->parked->callee != callee || timing->interrupt_depth)
        return false;
    uintptr_t running = timing->task;
    fwprof_shadow_switch(timing, timing->parked->task);
    fwprof_shadow_pop(timing);
    fwprof_shadow_switch(timing, running);
    return true;
}

FWPROF_NO_HOOKS void fwprof_shadow_end_all(struct fwprof_timing *timing)
{
    pop_all(timing);
    while (timing->parked) {
        unpark(timing, &timing->parked);
        pop_all(timing);
    }
    fwprof_shadow_switch(timing, timing->next_task);
}

FWPROF_NO_HOOKS void fwprof_shadow_rebind(struct fwprof_timing *timing)
{
    struct fwprof_call *root = &timing->root;
    park(timing);
    for (struct fwprof_call *top = timing->parked; top; top = top->child) {
        set_task(timing, top->task);
        for (struct fwprof_call *frame = top; frame != root; frame = frame->parent) {
            struct fwprof_call *parent = frame->parent;
            frame->start = 0;
            fwprof_shadow_bind(timing, frame,
                               parent == root ? fwprof_shadow_caller(timing, root, frame->site)
                                              : find_function(timing, parent->callee, 0),
                               0);
        }
    }
    fwprof_shadow_switch(timing, timing->next_task);
}

#endif
