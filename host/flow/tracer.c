#include "flow/tracer.h"

struct step {
    struct tracer *tracer;
    struct traced_core *core;
    const struct call_stacks *stacks;
    const struct block_entry *to;
    struct event_stamp stamp;
    bool is_continuous; /* The same thread goes on, as the same task. */
    struct error *err;
};

static enum status send(const struct step *step, enum trace_kind kind, uint32_t id, bool cut)
{
    return sink_trace(step->tracer->sink, step->stamp, &(struct trace_event){kind, id, cut},
                      step->err);
}

static enum status enter(const struct step *step, struct traced_stack *stack,
                         struct traced_frame frame, bool cut)
{
    uint32_t id = STACK_ROOT;
    if (!vector_push(stack, frame))
        return error_no_memory(step->err);
    if (frame.interrupt)
        return send(step, TRACE_INTERRUPT_ENTER, frame.interrupt, cut);
    if (frame.function != NO_FUNCTION &&
        stack_tree_add(step->tracer->sink->stacks, STACK_ROOT, frame.function, &id, step->err) !=
            STATUS_OK)
        return STATUS_FAILED;
    return send(step, TRACE_FUNCTION_ENTER, id, cut);
}

static enum status leave(const struct step *step, struct traced_stack *stack, bool cut)
{
    struct traced_frame frame = stack->items[--stack->count];
    return send(step, frame.interrupt ? TRACE_INTERRUPT_EXIT : TRACE_FUNCTION_EXIT, 0, cut);
}

/* The function that runs below that many activations. */
static uint64_t function_at(const struct step *step, size_t depth)
{
    const struct thread *thread = &step->stacks->running;
    return depth < thread->activations.count ? thread->activations.items[depth].from.function
                                             : step->to->function;
}

/* How many activations lie below the outermost handler. */
static size_t depth_of_task(const struct thread *thread)
{
    size_t depth = thread->activations.count;
    for (uint16_t interrupt = thread->interrupt; interrupt && depth > 0;)
        interrupt = thread->activations.items[--depth].outer_interrupt;
    return depth;
}

/* A handler in which the kernel waits for work is no interrupt, but idle time. */
static bool list_handlers(const struct step *step, size_t depth)
{
    const struct thread *thread = &step->stacks->running;
    struct traced_stack *wanted = &step->tracer->wanted;
    wanted->count = 0;
    for (; depth < thread->activations.count; depth++) {
        uint16_t interrupt = depth + 1 < thread->activations.count
                                 ? thread->activations.items[depth + 1].outer_interrupt
                                 : thread->interrupt;
        if (!wanted->count && interrupt == step->stacks->waiting_in)
            continue;
        if ((thread->activations.items[depth].is_interrupt &&
             !vector_push(wanted, ((struct traced_frame){0, interrupt}))) ||
            !vector_push(wanted, ((struct traced_frame){function_at(step, depth + 1)})))
            return false;
    }
    return true;
}

static enum status leave_handlers(const struct step *step, bool is_new_interrupt)
{
    const struct traced_stack *wanted = &step->tracer->wanted;
    struct traced_stack *handlers = &step->core->handlers;
    /* A handler that follows itself has the same frames, and is new all the same. */
    size_t most = is_new_interrupt && wanted->count >= 2 ? wanted->count - 2 : wanted->count;
    size_t kept = 0;
    while (step->is_continuous && kept < most && kept < handlers->count &&
           handlers->items[kept].function == wanted->items[kept].function &&
           handlers->items[kept].interrupt == wanted->items[kept].interrupt)
        kept++;
    /* A handler that switches threads ends there, though the calls that it is in do not. */
    bool switched = step->core->switches != step->stacks->switches;
    bool cuts_calls = !step->is_continuous && (!switched || handlers->count > 2);
    enum status status = STATUS_OK;
    while (status == STATUS_OK && handlers->count > kept)
        status = leave(step, handlers,
                       handlers->items[handlers->count - 1].interrupt ? cuts_calls && !switched
                                                                      : cuts_calls);
    return status;
}

static enum status enter_handlers(const struct step *step, bool is_new_interrupt)
{
    const struct traced_stack *wanted = &step->tracer->wanted;
    struct traced_stack *handlers = &step->core->handlers;
    enum status status = STATUS_OK;
    while (status == STATUS_OK && handlers->count < wanted->count) {
        size_t left = wanted->count - handlers->count;
        bool begins = is_new_interrupt ? left <= 2 : left == 1 && step->to->starts_function;
        status = enter(step, handlers, wanted->items[handlers->count], !begins);
    }
    return status;
}

static enum status follow_task(const struct step *step, struct traced_stack *stack, size_t count)
{
    /* One step changes only the top of a stack, so the rest need not be compared. */
    size_t kept = stack->count < count ? stack->count : count;
    kept = step->is_continuous && kept > 2 ? kept - 2 : 0;
    while (kept < count && kept < stack->count &&
           stack->items[kept].function == function_at(step, kept))
        kept++;
    bool is_call =
        count == step->stacks->running.activations.count + 1 && step->to->starts_function;
    bool is_other_thread = !step->is_continuous && (kept == 0 || count - kept > is_call);
    enum status status = STATUS_OK;
    while (status == STATUS_OK && stack->count > kept)
        status = leave(step, stack, is_other_thread);
    while (status == STATUS_OK && stack->count < count)
        status = enter(step, stack, (struct traced_frame){function_at(step, stack->count)},
                       !is_call || stack->count + 1 < count);
    return status;
}

enum status tracer_step(struct tracer *tracer, struct traced_core *core,
                        const struct call_stacks *stacks, const struct block_entry *to,
                        struct event_stamp stamp, struct error *err)
{
    const struct thread *thread = &stacks->running;
    if (core->has_begun && core->function == to->function &&
        core->depth == thread->activations.count && !tracer_context_changed(core, stacks))
        return STATUS_OK;
    struct step step = {tracer,
                        core,
                        stacks,
                        to,
                        stamp,
                        core->task == thread->task && core->waiting_in == stacks->waiting_in &&
                            core->switches == stacks->switches,
                        err};
    size_t depth = depth_of_task(thread);
    if (!list_handlers(&step, depth) || (thread->task >= tracer->tasks.count &&
                                         !vector_resize(&tracer->tasks, (size_t)thread->task + 1)))
        return error_no_memory(err);

    bool is_new_interrupt = core->interrupts != stacks->interrupts;
    enum status status = leave_handlers(&step, is_new_interrupt);
    if (status == STATUS_OK && (core->task != thread->task || !core->has_begun))
        status = send(&step, TRACE_SWITCH, thread->task, false);
    if (status == STATUS_OK && !core->handlers.count && !stacks->waiting_in)
        status = follow_task(
            &step, thread->task ? &tracer->tasks.items[thread->task] : &core->no_task, depth + 1);
    if (status == STATUS_OK)
        status = enter_handlers(&step, is_new_interrupt);
    *core = (struct traced_core){core->no_task,
                                 core->handlers,
                                 true,
                                 thread->task,
                                 stacks->waiting_in,
                                 stacks->switches,
                                 stacks->interrupts,
                                 thread->activations.count,
                                 to->function};
    return status;
}

void tracer_free(struct tracer *tracer)
{
    for (size_t i = 0; i < tracer->tasks.count; i++)
        vector_free(&tracer->tasks.items[i]);
    vector_free(&tracer->tasks);
    vector_free(&tracer->wanted);
}

void traced_core_free(struct traced_core *core)
{
    vector_free(&core->no_task);
    vector_free(&core->handlers);
}
