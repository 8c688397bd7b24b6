/* Follows each task as it runs, is ready and is blocked. */
#include "timeline/tracker.h"

static struct interval interval_since(const struct tracker *tracker, uint32_t number,
                                      enum interval_kind kind, const struct opening *opening,
                                      bool cut)
{
    const struct task_state *task = &tracker->tasks.items[number];
    return (struct interval){kind,
                             number,
                             opening->begin,
                             tracker->now,
                             task->thread.cpu - opening->cpu,
                             .task = number,
                             .core = task->core,
                             .cut = cut || opening->cut};
}

static struct opening opening_now(const struct tracker *tracker, const struct task_state *task,
                                  bool cut)
{
    return (struct opening){tracker->now, task->thread.cpu, .cut = cut};
}

/* Leaves its state unknown. */
static void end_state(struct tracker *tracker, uint32_t number, bool cut)
{
    static const enum interval_kind kinds[] = {[TASK_RUNNING] = INTERVAL_RUN,
                                               [TASK_READY] = INTERVAL_READY,
                                               [TASK_BLOCKED] = INTERVAL_BLOCKED};
    struct task_state *task = &tracker->tasks.items[number];
    if (task->state != TASK_UNKNOWN) {
        struct interval interval =
            interval_since(tracker, number, kinds[task->state], &task->since, cut);
        interval.woken = task->state == TASK_READY && task->woken;
        if (task->state == TASK_BLOCKED)
            interval.block = task->block;
        tracker_give(tracker, interval);
    }
    task->state = TASK_UNKNOWN;
    task->since = opening_now(tracker, task, false);
}

static void activate(const struct tracker *tracker, struct task_state *task, bool cut)
{
    if (!task->is_active) {
        task->activation = opening_now(tracker, task, cut);
        task->woken_from = task->will_block ? task->block : (struct blocking){0};
    }
    task->is_active = true;
    task->will_block = false;
}

static void end_activation(struct tracker *tracker, uint32_t number, bool cut)
{
    struct task_state *task = &tracker->tasks.items[number];
    struct interval interval =
        interval_since(tracker, number, INTERVAL_ACTIVATION, &task->activation, cut);
    interval.block = task->woken_from;
    if (task->is_active)
        tracker_give(tracker, interval);
    task->is_active = false;
}

static void switch_out(struct tracker *tracker, uint32_t number)
{
    struct task_state *task = &tracker->tasks.items[number];
    end_state(tracker, number, false);
    task->woken = false;
    if (!tracker->knows_blocking)
        end_activation(tracker, number, false);
    else if (task->will_block)
        task->state = TASK_BLOCKED;
    else if (!task_details_of(&tracker->profile->task_details, number).is_idle)
        task->state = TASK_READY;
}

/* The core where the task runs has been left with no task, and no switch has said so. */
static void leave_core(struct tracker *tracker, const struct task_state *task)
{
    if (task->state != TASK_RUNNING)
        return;
    tracker->cores.items[task->core].task = 0;
    tracker->cores.items[task->core].knows_task = false;
}

void task_states_switch(struct tracker *tracker, struct core_state *core, uint32_t number)
{
    /* After a gap, the first switch may only say again which task runs. */
    bool cut = !core->knows_task;
    core->knows_task = true;
    if (number == core->task)
        return;
    if (core->task)
        switch_out(tracker, core->task);
    core->task = number;
    if (!number)
        return;

    struct task_state *task = &tracker->tasks.items[number];
    cut &= task->state == TASK_UNKNOWN;
    activate(tracker, task, task->state == TASK_UNKNOWN && (cut || tracker->knows_blocking));
    leave_core(tracker, task);
    end_state(tracker, number, false);
    task->state = TASK_RUNNING;
    task->since.cut = cut;
    task->has_moved |= task->has_run && task->core != core->number;
    task->has_run = true;
    task->core = core->number;
}

void task_states_wake(struct tracker *tracker, uint32_t number)
{
    struct task_state *task = &tracker->tasks.items[number];
    if (!number || task->state == TASK_READY)
        return;
    activate(tracker, task, false);
    if (task->state == TASK_RUNNING)
        return;
    end_state(tracker, number, false);
    task->state = TASK_READY;
    task->woken = true;
}

void task_states_block(struct tracker *tracker, uint32_t number, struct blocking block)
{
    struct task_state *task = &tracker->tasks.items[number];
    if (!number)
        return;
    if (block.reason != BLOCK_MUTEX)
        end_activation(tracker, number, false);
    if (task->state != TASK_RUNNING) {
        /* One that is suspended while it is ready never gets the core that it waited for. */
        end_state(tracker, number, task->state == TASK_READY);
        task->state = TASK_BLOCKED;
    }
    task->will_block = true;
    task->block = block;
}

void task_states_cut(struct tracker *tracker, struct core_state *core)
{
    for (uint32_t number = 1; number < tracker->tasks.count; number++) {
        struct task_state *task = &tracker->tasks.items[number];
        if (!task_is_of_core(task, core))
            continue;
        tracker_cut_functions(
            tracker, &task->thread,
            (struct interval){.end = tracker->now, .task = number, .core = task->core});
        end_activation(tracker, number, true);
        /* What runs on another core is still seen there. */
        if (task->state == TASK_RUNNING && task->core != core->number) {
            activate(tracker, task, true);
            continue;
        }
        end_state(tracker, number, true);
        task->will_block = false;
    }
    core->task = 0;
    core->knows_task = false;
}
