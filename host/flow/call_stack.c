#include "flow/call_stack.h"

#include "cpu/exceptions.h"
#include "image/image.h"

enum {
    MAX_DEPTH = 65536,
    /* Of interrupts at one function. More come only from a scheduler that abandons each. */
    MAX_REPEATED_INTERRUPTS = 2,
};

enum status call_stacks_start(struct call_stacks *stacks, struct sink *sink, uint8_t core,
                              struct flow_kernel kernel, struct error *err)
{
    *stacks = (struct call_stacks){
        .sink = sink, .stamp.core = core, .cpu = image_info(sink->image)->cpu, .kernel = kernel};
    return code_find_handlers(sink->image, &stacks->handlers) ? STATUS_OK : error_no_memory(err);
}

void call_stacks_free(struct call_stacks *stacks)
{
    suspended_free(&stacks->suspended);
    vector_free(&stacks->running.activations);
    map_free(&stacks->handlers);
}

/* Parts the running handler, with the calls that it is in, from the code that it interrupted. */
static enum status root_handler(struct call_stacks *stacks, struct error *err)
{
    struct thread *thread = &stacks->running;
    enum status status = STATUS_OK;
    thread->stack = STACK_ROOT;
    for (size_t depth = thread_innermost_interrupt(thread) + 1;
         status == STATUS_OK && depth < thread->activations.count; depth++) {
        struct activation *call = &thread->activations.items[depth];
        call->outer_stack = thread->stack;
        status = stack_tree_add(stacks->sink->stacks, thread->stack, call->from.next - 1,
                                &thread->stack, err);
    }
    return status;
}

enum status call_stacks_set_task(struct call_stacks *stacks, struct flow_task task,
                                 struct error *err)
{
    if (task.number == stacks->current.number)
        return STATUS_OK;
    struct thread *running = &stacks->running;
    stacks->current = task;
    /* Some kernels make a task of the code from reset. */
    if (!running->kernel_task && !task.is_scheduler)
        running->kernel_task = task.number;
    /* Otherwise the rest of the switch is still the work of the task that stops. */
    if (task.is_scheduler || task.shares_stack || running->kernel_task == task.number)
        running->task = task.number;
    stacks->waiting_in = task.is_scheduler ? stacks->running.interrupt : 0;
    return stacks->waiting_in ? root_handler(stacks, err) : STATUS_OK;
}

static enum status push(struct call_stacks *stacks, const struct block_exit *from,
                        bool is_interrupt, struct error *err)
{
    struct thread *thread = &stacks->running;
    if (thread->activations.count == MAX_DEPTH) {
        thread->activations.count = 0;
        thread->stack = STACK_CUT_SHORT;
    }
    struct activation activation = {*from, thread->stack, thread->interrupt, is_interrupt};
    if (!vector_push(&thread->activations, activation))
        return error_no_memory(err);
    if (is_interrupt && stacks->roots_handlers) {
        thread->stack = STACK_ROOT;
        return STATUS_OK;
    }
    /* A handler below each instruction that it ever hit would take a copy of its code for each. */
    uint64_t interrupted = from->function == NO_FUNCTION ? from->address : from->function;
    return stack_tree_add(stacks->sink->stacks, thread->stack,
                          is_interrupt ? interrupted : from->next - 1, &thread->stack, err);
}

static enum status count_call(struct call_stacks *stacks, const struct block_exit *from,
                              const struct block_entry *to, struct error *err)
{
    struct call call = {.site = from ? from->next - 1 : 0, .callee = to->address, .count = 1};
    return sink_call(stacks->sink, stacks->stamp, &call, err);
}

static enum status name_task(struct call_stacks *stacks, const uint64_t *addresses, size_t depth,
                             struct error *err)
{
    const struct flow_kernel *kernel = &stacks->kernel;
    return kernel->name_task
               ? kernel->name_task(kernel->context, addresses, depth, &stacks->running.task, err)
               : STATUS_OK;
}

static bool stays_in_function(const struct block_exit *from, const struct block_entry *to)
{
    return to->function == from->function && to->function != NO_FUNCTION;
}

static bool returns_to(const struct thread *thread, const struct block_entry *to)
{
    return thread_returns_to(thread, thread->activations.count, to);
}

static enum status call(struct call_stacks *stacks, const struct block_exit *from,
                        const struct block_entry *to, struct error *err)
{
    struct thread *thread = &stacks->running;
    /*
     * A call within a function may never return: PowerPC uses one to read the PC, Thumb-1 to jump
     * far, and libgcc for special cases. But ARMv4T calls through a register by way of such a stub.
     */
    if (stays_in_function(from, to) && !to->starts_function) {
        thread->local_return = from->next;
        return to->is_stub ? push(stacks, from, false, err) : STATUS_OK;
    }
    thread->has_called = true;
    enum status status = count_call(stacks, from, to, err);
    if (status == STATUS_OK && thread->in_trampoline && from->kind == EXIT_CALL_INDIRECT &&
        thread->activations.count == 0)
        status = name_task(stacks, (uint64_t[]){to->address, from->next - 1}, 2, err);
    return status == STATUS_OK ? push(stacks, from, false, err) : status;
}

/* A tail call takes its caller's place on the stack, as it does for an unwinder. */
static enum status jump(struct call_stacks *stacks, const struct block_exit *from,
                        const struct block_entry *to, struct error *err)
{
    bool is_tail_call = to->starts_function && !stays_in_function(from, to);
    return is_tail_call ? count_call(stacks, from, to, err) : STATUS_OK;
}

/* Does to the running thread what the instruction did, given that it led there. */
static enum status apply_exit(struct call_stacks *stacks, const struct block_exit *from,
                              const struct block_entry *to, struct error *err)
{
    struct thread *thread = &stacks->running;
    bool taken = to->address != from->next && to->address != from->address;
    switch (from->kind) {
    case EXIT_CALL:
        return to->address == from->target ? call(stacks, from, to, err) : STATUS_OK;
    case EXIT_JUMP:
        return to->address == from->target ? jump(stacks, from, to, err) : STATUS_OK;
    case EXIT_CALL_INDIRECT:
        return taken || to->starts_function ? call(stacks, from, to, err) : STATUS_OK;
    case EXIT_JUMP_INDIRECT:
        if (from->is_outside_elf && to->starts_function && !returns_to(thread, to))
            return call(stacks, from, to, err);
        if (stays_in_function(from, to) || !returns_to(thread, to))
            return jump(stacks, from, to, err);
        break;
    case EXIT_RETURN:
    case EXIT_TRAP_RETURN:
        if (!returns_to(thread, to))
            return to->ends_system_call ? jump(stacks, from, to, err) : STATUS_OK;
        break;
    default:
        return STATUS_OK;
    }
    thread_unwind_to(thread, thread->activations.count - 1);
    return STATUS_OK;
}

/* A thread that saved no registers, and gives way to its own task's, was a step of a switch. */
static bool has_ended(const struct call_stacks *stacks, const struct thread *old,
                      const struct thread *next)
{
    if (old->activations.count == 0 && exit_is_return(&old->stopped_at))
        return true;
    if (old->entry && old->kernel_task && old->kernel_task == next->kernel_task)
        return next->serial != 0;
    bool gives_way =
        next->serial ? next->serial == old->displaced : old->entry && next->entry == old->entry;
    return gives_way && !stacks->suspended.restored && !stacks->suspended.store_count;
}

/* Puts the running thread aside, and runs `next`, which it takes over even if it fails. */
static enum status switch_to(struct call_stacks *stacks, const struct block_exit *from,
                             struct thread next, struct error *err)
{
    struct thread old = stacks->running;
    old.stopped_at = *from;
    bool ended = old.is_scheduler || has_ended(stacks, &old, &next);
    stacks->running = next;
    stacks->switches++;
    stacks->waiting_in = 0;
    if (stacks->current.number) {
        stacks->running.task = stacks->running.kernel_task = stacks->current.number;
        stacks->running.is_scheduler = stacks->current.is_scheduler && !next.serial;
    }
    if (!ended)
        return suspended_add(&stacks->suspended, old) ? STATUS_OK : error_no_memory(err);
    suspended_forget_accesses(&stacks->suspended);
    vector_free(&old.activations);
    return STATUS_OK;
}

static enum status continue_at(struct call_stacks *stacks, const struct continuation *continuation,
                               const struct block_entry *to, struct error *err)
{
    thread_unwind_to(&stacks->running, continuation->depth);
    return apply_exit(stacks, &continuation->from, to, err);
}

static bool kernel_has_switched(const struct call_stacks *stacks)
{
    return stacks->current.number != stacks->running.kernel_task;
}

/* Whether the kernel has just chosen a task that has never run. */
static bool has_new_task(const struct call_stacks *stacks)
{
    return stacks->current.number && stacks->running.kernel_task && kernel_has_switched(stacks) &&
           !suspended_has_task(&stacks->suspended, stacks->current.number);
}

static enum status start_thread(struct call_stacks *stacks, const struct block_exit *from,
                                const struct block_entry *to, struct error *err)
{
    struct thread fresh = {.stack = STACK_CUT_SHORT, .task = stacks->running.task};
    if (to->starts_function)
        fresh = (struct thread){.stack = STACK_ROOT, .entry = to->address};
    else if (has_new_task(stacks))
        fresh = (struct thread){.stack = STACK_ROOT};
    else if (stacks->suspended.restored)
        fresh.task = 0;
    uint32_t displaced = stacks->running.displaced;
    uint32_t serials = stacks->suspended.serials;
    enum status status = switch_to(stacks, from, fresh, err);
    stacks->running.displaced =
        stacks->suspended.serials != serials ? stacks->suspended.serials : displaced;
    if (status != STATUS_OK || !to->starts_function)
        return status;
    stacks->running.in_trampoline = code_is_trampoline(stacks->sink->image, to->address);
    if (!stacks->running.in_trampoline)
        status = name_task(stacks, &to->address, 1, err);
    return status == STATUS_OK ? count_call(stacks, NULL, to, err) : status;
}

static enum status resume(struct call_stacks *stacks, const struct block_exit *from,
                          const struct thread *thread, const struct block_entry *to,
                          struct error *err)
{
    const struct flow_kernel *kernel = &stacks->kernel;
    enum status status = STATUS_OK;
    if (thread->kernel_task && has_new_task(stacks) && !stacks->current.is_scheduler &&
        !stacks->current.shares_stack && kernel->rename_task) {
        status = kernel->rename_task(kernel->context, thread->kernel_task, err);
        stacks->current.number = thread->kernel_task;
    }
    if (status == STATUS_OK)
        status = switch_to(stacks, from, suspended_take(&stacks->suspended, thread), err);
    struct continuation continuation;
    if (status == STATUS_OK &&
        thread_find_continuation(&stacks->running, &stacks->running.stopped_at, to, &continuation))
        return continue_at(stacks, &continuation, to, err);
    return status;
}

static bool can_resume(const struct thread *thread, const struct block_entry *to)
{
    struct continuation continuation;
    return thread && thread_find_continuation(thread, &thread->stopped_at, to, &continuation);
}

/* The suspended thread that the kernel, or else the registers just read, point to; or null. */
static const struct thread *find_announced(const struct call_stacks *stacks,
                                           const struct block_entry *to)
{
    const struct suspended *suspended = &stacks->suspended;
    const struct thread *thread = kernel_has_switched(stacks)
                                      ? suspended_of_task(suspended, stacks->current.number, to)
                                      : NULL;
    if (thread || !suspended->restored)
        return thread;
    thread = suspended_with_serial(suspended, suspended->restored);
    /* The kernel knows better, except of a task that it has given another name. */
    bool is_denied =
        thread && thread->kernel_task && stacks->current.number && !has_new_task(stacks);
    return !is_denied && can_resume(thread, to) ? thread : NULL;
}

static const struct thread *find_unannounced(const struct call_stacks *stacks,
                                             const struct block_entry *to)
{
    const struct suspended *suspended = &stacks->suspended;
    if (to->starts_function && has_new_task(stacks))
        return NULL;
    const struct thread *thread = suspended_of_task(suspended, stacks->current.number, to);
    if (thread)
        return thread;
    /* A handler may return to a stub that runs the scheduler, and comes back by a system call. */
    thread = suspended_with_serial(suspended, stacks->running.displaced);
    return thread && thread_surely_leads_to(thread, to) ? thread
                                                        : suspended_leading_to(suspended, to);
}

/* Nothing on the running thread's stack leads there, and it is no interrupt. */
static enum status explain_jump(struct call_stacks *stacks, const struct block_exit *from,
                                const struct block_entry *to, struct error *err)
{
    struct thread *running = &stacks->running;
    const struct thread *thread = find_unannounced(stacks, to);
    if (thread)
        return resume(stacks, from, thread, to, err);
    bool may_unwind = from->kind == EXIT_RETURN || from->kind == EXIT_JUMP_INDIRECT;
    bool enters_unknown_code = to->function == NO_FUNCTION && from->kind == EXIT_JUMP_INDIRECT;
    if (enters_unknown_code || (stays_in_function(from, to) && !to->starts_function) ||
        (may_unwind && thread_unwind_to_function(running, to)))
        return STATUS_OK;
    /* Start-up code moves to its linked address by what looks like a return, before any call. */
    if (!to->starts_function && running->stack == STACK_ROOT && !running->entry &&
        !running->interrupt && !running->serial && stacks->suspended.threads.count == 0)
        return STATUS_OK;
    /* A kernel may have a task's function return into one that deletes the task. */
    if (from->kind == EXIT_RETURN && from->function == running->entry && to->starts_function &&
        running->activations.count == 0 && running->has_called)
        return count_call(stacks, NULL, to, err);
    return start_thread(stacks, from, to, err);
}

/* Whether a thread that was interrupted at an indirect call only seems to go on there. */
static bool starts_new_task(const struct call_stacks *stacks, const struct block_exit *from,
                            const struct block_entry *to)
{
    return to->starts_function && from->target != to->address &&
           (has_new_task(stacks) || stacks->suspended.loaded_unsaved);
}

/* A handler's end, a return or an indirect jump: any of them may lead into another thread. */
static enum status transfer(struct call_stacks *stacks, const struct block_exit *from,
                            const struct block_entry *to, bool left_handler, struct error *err)
{
    struct thread *running = &stacks->running;
    struct continuation own;
    bool goes_on = thread_find_continuation(running, from, to, &own);
    bool may_switch = left_handler || exit_is_return(from);
    const struct thread *other = may_switch || !goes_on ? find_announced(stacks, to) : NULL;
    /* Between choosing a task and switching to it, a scheduler makes ordinary returns. */
    if (other && (!goes_on || left_handler || from->kind == EXIT_TRAP_RETURN ||
                  own.depth < running->activations.count || exit_is_return(&other->stopped_at)))
        return resume(stacks, from, other, to, err);
    if (!goes_on || (left_handler && starts_new_task(stacks, from, to)))
        return explain_jump(stacks, from, to, err);
    enum status status = continue_at(stacks, &own, to, err);
    if (may_switch && running->interrupt == 0)
        stacks->suspended.restored = 0;
    return status;
}

/* A scheduler that waits with no task is interrupted again and again, and never returned to. */
static void drop_abandoned_interrupt(struct thread *thread, const struct block_exit *from)
{
    size_t repeats = 0;
    for (size_t depth = thread->activations.count; depth-- > 0;) {
        const struct activation *activation = &thread->activations.items[depth];
        if (!activation->is_interrupt)
            continue;
        if (activation->from.function != from->function)
            return;
        if (++repeats == MAX_REPEATED_INTERRUPTS) {
            thread_unwind_to(thread, thread_innermost_interrupt(thread));
            return;
        }
    }
}

static enum status enter_interrupt(struct call_stacks *stacks, const struct block_exit *from,
                                   const struct block_entry *to, struct error *err)
{
    uint32_t number = map_get(&stacks->handlers, to->address, 0);
    if (number == MAP_NONE || number == LIKELY_HANDLER) {
        number = CPU_SOME_INTERRUPT;
        if (!map_put(&stacks->handlers, to->address, 0, number))
            return error_no_memory(err);
    }
    if (stacks->running.interrupt == number)
        drop_abandoned_interrupt(&stacks->running, from);
    stacks->suspended.loaded_unsaved = false;
    stacks->suspended.knows_saves = true;
    stacks->interrupts++;
    enum status status = push(stacks, from, true, err);
    stacks->running.interrupt = (uint16_t)number;
    return status == STATUS_OK && to->starts_function ? count_call(stacks, NULL, to, err) : status;
}

/* An interrupt that was pending as a switch ended hits the next thread, before it has moved. */
static enum status interrupt_transfer(struct call_stacks *stacks, const struct block_exit *from,
                                      const struct block_entry *to, struct error *err)
{
    struct suspended *suspended = &stacks->suspended;
    const struct thread *next = suspended_with_serial(suspended, suspended->restored);
    bool is_due = next && (!stacks->current.number || next->kernel_task == stacks->current.number);
    if (!is_due || (stacks->running.interrupt && cpu_marks_exception_returns(stacks->cpu)))
        return enter_interrupt(stacks, from, to, err);
    enum status status = switch_to(stacks, from, suspended_take(suspended, next), err);
    return status == STATUS_OK ? enter_interrupt(stacks, &stacks->running.stopped_at, to, err)
                               : status;
}

static bool is_handler(const struct call_stacks *stacks, const struct block_entry *to)
{
    /* Within an interrupt, a likely one is the second step of that same interrupt. */
    uint32_t number = map_get(&stacks->handlers, to->address, 0);
    return number != MAP_NONE && (number != LIKELY_HANDLER || stacks->running.interrupt == 0);
}

static bool ends_interrupt(const struct call_stacks *stacks, const struct block_exit *from,
                           const struct block_entry *to)
{
    const struct thread *thread = &stacks->running;
    if (thread->interrupt == 0 || thread->activations.count == 0 ||
        (to->address == from->next && !to->starts_function))
        return false;
    if (!cpu_marks_exception_returns(stacks->cpu))
        return from->kind == EXIT_TRAP_RETURN;
    /* Such a handler ends with an ordinary return, or with a jump through any register. */
    if (!thread->activations.items[thread->activations.count - 1].is_interrupt)
        return false;
    return from->kind == EXIT_RETURN || (from->kind == EXIT_JUMP_INDIRECT && !to->starts_function &&
                                         !stays_in_function(from, to));
}

/* Gives the instruction that the interrupt came after. */
static struct block_exit pop_interrupt(struct thread *thread)
{
    size_t depth = thread_innermost_interrupt(thread);
    struct block_exit interrupted = thread->activations.items[depth].from;
    thread_unwind_to(thread, depth);
    return interrupted;
}

static enum status leave_interrupt(struct call_stacks *stacks, const struct block_entry *to,
                                   struct error *err)
{
    struct block_exit interrupted = pop_interrupt(&stacks->running);
    if (is_handler(stacks, to) && to->address != interrupted.target)
        return interrupt_transfer(stacks, &interrupted, to, err);
    return transfer(stacks, &interrupted, to, true, err);
}

static enum status step_indirectly(struct call_stacks *stacks, const struct block_exit *from,
                                   const struct block_entry *to, struct error *err)
{
    if (ends_interrupt(stacks, from, to))
        return leave_interrupt(stacks, to, err);
    bool returns = returns_to(&stacks->running, to);
    if (returns && !stacks->suspended.restored && !kernel_has_switched(stacks))
        return apply_exit(stacks, from, to, err);
    if (returns || !is_handler(stacks, to))
        return transfer(stacks, from, to, false, err);
    if (!exit_is_return(from))
        return enter_interrupt(stacks, from, to, err);
    /* The end of a handler, to which a switch returns, may be a function that looks like one. */
    const struct thread *next = find_announced(stacks, to);
    return next && exit_is_return(&next->stopped_at) ? resume(stacks, from, next, to, err)
                                                     : interrupt_transfer(stacks, from, to, err);
}

/* No stack goes beyond such a function, whoever comes to it. */
static enum status enter_root(struct call_stacks *stacks, const struct block_exit *from,
                              const struct block_entry *to, struct error *err)
{
    struct block_exit left_by = *from;
    if (ends_interrupt(stacks, from, to))
        left_by = pop_interrupt(&stacks->running);
    else if (from->kind == EXIT_JUMP || from->kind == EXIT_JUMP_INDIRECT)
        left_by.kind = EXIT_RETURN; /* A task that jumps to the scheduler goes on as if it had. */
    return start_thread(stacks, &left_by, to, err);
}

enum status call_stacks_step(struct call_stacks *stacks, const struct block_exit *from,
                             const struct block_entry *to, struct error *err)
{
    const struct thread *thread = &stacks->running;
    if (to->is_root && !stays_in_function(from, to))
        return enter_root(stacks, from, to, err);
    if (from->kind != EXIT_FALL_THROUGH && from->kind != EXIT_CALL && from->kind != EXIT_JUMP)
        return step_indirectly(stacks, from, to, err);
    return thread_leads_to(thread, thread->activations.count, from, to)
               ? apply_exit(stacks, from, to, err)
               : enter_interrupt(stacks, from, to, err);
}
