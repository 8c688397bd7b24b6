#include "flow/call_stack.h"

#include "cpu/exceptions.h"
#include "image/image.h"

#include <string.h>

enum status call_stacks_start(struct call_stacks *stacks, struct sink *sink, uint8_t core,
                              struct error *err)
{
    *stacks = (struct call_stacks){sink, {.core = core}, image_info(sink->image)->cpu};
    return code_find_handlers(sink->image, &stacks->handlers) ? STATUS_OK : error_no_memory(err);
}

void call_stacks_free(struct call_stacks *stacks)
{
    for (size_t i = 0; i < stacks->suspended.count; i++)
        vector_free(&stacks->suspended.items[i].activations);
    vector_free(&stacks->suspended);
    vector_free(&stacks->running.activations);
    map_free(&stacks->handlers);
    map_free(&stacks->savers);
}

static const struct activation *innermost(const struct thread *thread)
{
    size_t count = thread->activations.count;
    return count ? &thread->activations.items[count - 1] : NULL;
}

static void unwind_to(struct thread *thread, size_t depth)
{
    thread->stack = thread->activations.items[depth].outer_stack;
    thread->interrupt = thread->activations.items[depth].outer_interrupt;
    thread->activations.count = depth;
}

static enum status push(struct call_stacks *stacks, const struct block_exit *from,
                        bool is_interrupt, struct error *err)
{
    struct thread *thread = &stacks->running;
    if (thread->activations.count == CALL_STACKS_MAX_DEPTH) {
        thread->activations.count = 0;
        thread->stack = STACK_CUT_SHORT;
    }
    struct activation activation = {*from, thread->stack, thread->interrupt, is_interrupt};
    if (!vector_push(&thread->activations, activation))
        return error_no_memory(err);
    uint64_t site = is_interrupt ? from->address : from->next - 1;
    return stack_tree_add(stacks->sink->stacks, thread->stack, site, &thread->stack, err);
}

static bool is_handler(const struct call_stacks *stacks, const struct block_entry *to)
{
    /* Within an interrupt, a likely one is the second step of that same interrupt. */
    uint32_t number = map_get(&stacks->handlers, to->address, 0);
    return number != MAP_NONE && (number != LIKELY_HANDLER || stacks->running.interrupt == 0);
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
    enum status status = push(stacks, from, true, err);
    stacks->running.interrupt = (uint16_t)number;
    if (status != STATUS_OK || !to->starts_function)
        return status;
    return sink_call(stacks->sink, stacks->stamp, &(struct call){.callee = to->address, .count = 1},
                     err);
}

static enum status count_call(struct call_stacks *stacks, const struct block_exit *from,
                              const struct block_entry *to, struct error *err)
{
    struct call call = {.site = from->next - 1, .callee = to->address, .count = 1};
    return sink_call(stacks->sink, stacks->stamp, &call, err);
}

static bool stays_in_function(const struct block_exit *from, const struct block_entry *to)
{
    return to->function == from->function && to->function != NO_FUNCTION;
}

static enum status call(struct call_stacks *stacks, const struct block_exit *from,
                        const struct block_entry *to, struct error *err)
{
    /*
     * A call within a function may never return: PowerPC uses one to read the PC, Thumb-1 to jump
     * far, and libgcc for special cases. But ARMv4T calls through a register by way of such a stub.
     */
    if (stays_in_function(from, to) && !to->starts_function) {
        stacks->running.local_return = from->next;
        return to->is_stub ? push(stacks, from, false, err) : STATUS_OK;
    }
    enum status status = count_call(stacks, from, to, err);
    return status == STATUS_OK ? push(stacks, from, false, err) : status;
}

/* A tail call takes its caller's place on the stack, as it does for an unwinder. */
static enum status jump(struct call_stacks *stacks, const struct block_exit *from,
                        const struct block_entry *to, struct error *err)
{
    bool is_tail_call = to->starts_function && !stays_in_function(from, to);
    return is_tail_call ? count_call(stacks, from, to, err) : STATUS_OK;
}

static bool returns_to(const struct thread *thread, const struct block_entry *to)
{
    const struct activation *activation = innermost(thread);
    return activation && !activation->is_interrupt && activation->from.next == to->address;
}

/* Whether the instruction, run on that thread, can lead there in the ordinary way. */
static bool leads_to(const struct thread *thread, const struct block_exit *from,
                     const struct block_entry *to)
{
    /* An instruction that faulted runs again. */
    if (to->address == from->next || to->address == from->address)
        return true;
    switch (from->kind) {
    case EXIT_CALL:
    case EXIT_JUMP:
        return to->address == from->target;
    case EXIT_CALL_INDIRECT:
        return to->starts_function || to->function == NO_FUNCTION;
    case EXIT_JUMP_INDIRECT:
        return to->starts_function || to->function == from->function || returns_to(thread, to);
    case EXIT_RETURN:
        return returns_to(thread, to) || to->address == thread->local_return;
    default:
        return false;
    }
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
        if (!returns_to(thread, to))
            return STATUS_OK;
        break;
    default:
        return STATUS_OK;
    }
    unwind_to(thread, thread->activations.count - 1);
    return STATUS_OK;
}

static struct thread take_suspended(struct call_stacks *stacks, size_t index)
{
    struct thread *threads = stacks->suspended.items;
    struct thread taken = threads[index];
    stacks->suspended.count--;
    memmove(threads + index, threads + index + 1,
            (stacks->suspended.count - index) * sizeof *threads);
    return taken;
}

/* Puts the running thread aside, and runs `next`, which it takes over even if it fails. */
static enum status switch_to(struct call_stacks *stacks, const struct block_exit *from,
                             struct thread next, struct error *err)
{
    struct thread old = stacks->running;
    size_t stores = stacks->store_count;
    stacks->running = next;
    stacks->store_count = 0;
    stacks->restored = 0;
    old.stopped_at = *from;
    old.serial = stacks->serials++ % (MAP_NONE - 1) + 1;

    if (stacks->suspended.count == CALL_STACKS_MAX_SUSPENDED) {
        struct thread oldest = take_suspended(stacks, 0);
        vector_free(&oldest.activations);
    }
    bool has_ended =
        old.activations.count == 0 && (from->kind == EXIT_RETURN || from->kind == EXIT_TRAP_RETURN);
    if (has_ended || !vector_push(&stacks->suspended, old)) {
        vector_free(&old.activations);
        return has_ended ? STATUS_OK : error_no_memory(err);
    }
    for (size_t i = 0; i < stores && i < CALL_STACKS_RECENT_STORES; i++) {
        if (!map_put(&stacks->savers, stacks->recent_stores[i], 0, old.serial))
            return error_no_memory(err);
    }
    return STATUS_OK;
}

static enum status resume(struct call_stacks *stacks, const struct block_exit *from, size_t index,
                          const struct block_entry *to, struct error *err)
{
    struct thread next = take_suspended(stacks, index);
    enum status status = switch_to(stacks, from, next, err);
    return status == STATUS_OK ? apply_exit(stacks, &next.stopped_at, to, err) : status;
}

/* Whether just one suspended thread can go on there, among all or among those with that serial. */
static bool find_suspended(const struct call_stacks *stacks, uint32_t serial,
                           const struct block_entry *to, size_t *index)
{
    size_t found = 0;
    for (size_t i = 0; i < stacks->suspended.count; i++) {
        const struct thread *thread = &stacks->suspended.items[i];
        if ((!serial || thread->serial == serial) && leads_to(thread, &thread->stopped_at, to)) {
            *index = i;
            found++;
        }
    }
    return found == 1;
}

static bool find_restored(const struct call_stacks *stacks, const struct block_entry *to,
                          size_t *index)
{
    return stacks->restored && find_suspended(stacks, stacks->restored, to, index);
}

/* A longjmp or a C++ exception goes to the innermost call from that function. */
static bool unwind_to_function(struct thread *thread, const struct block_entry *to)
{
    for (size_t depth = thread->activations.count; depth-- > 0 && !to->starts_function;) {
        if (thread->activations.items[depth].from.function == to->function) {
            unwind_to(thread, depth);
            return true;
        }
    }
    return false;
}

/* The instruction cannot lead there on the running thread, and it is no interrupt. */
static enum status explain_jump(struct call_stacks *stacks, const struct block_exit *from,
                                const struct block_entry *to, struct error *err)
{
    size_t index;
    if (!to->starts_function && find_suspended(stacks, 0, to, &index))
        return resume(stacks, from, index, to, err);
    bool may_unwind = from->kind == EXIT_RETURN || from->kind == EXIT_JUMP_INDIRECT;
    bool enters_unknown_code = to->function == NO_FUNCTION && from->kind == EXIT_JUMP_INDIRECT;
    if (enters_unknown_code || (stays_in_function(from, to) && !to->starts_function) ||
        (may_unwind && unwind_to_function(&stacks->running, to)))
        return STATUS_OK;
    if (find_suspended(stacks, 0, to, &index) &&
        stacks->suspended.items[index].stopped_at.target == to->address)
        return resume(stacks, from, index, to, err);
    struct thread fresh = {.stack = to->starts_function ? STACK_ROOT : STACK_CUT_SHORT};
    enum status status = switch_to(stacks, from, fresh, err);
    if (status != STATUS_OK || !to->starts_function)
        return status;
    return sink_call(stacks->sink, stacks->stamp, &(struct call){.callee = to->address, .count = 1},
                     err);
}

static enum status leave_interrupt(struct call_stacks *stacks, const struct block_entry *to,
                                   struct error *err)
{
    struct thread *thread = &stacks->running;
    size_t depth = thread->activations.count - 1;
    while (depth > 0 && !thread->activations.items[depth].is_interrupt)
        depth--;
    struct block_exit interrupted = thread->activations.items[depth].from;
    unwind_to(thread, depth);
    if (is_handler(stacks, to) && to->address != interrupted.target)
        return enter_interrupt(stacks, &interrupted, to, err);

    size_t index;
    if (find_restored(stacks, to, &index))
        return resume(stacks, &interrupted, index, to, err);
    if (thread->interrupt == 0)
        stacks->restored = 0;
    return leads_to(thread, &interrupted, to) ? apply_exit(stacks, &interrupted, to, err)
                                              : explain_jump(stacks, &interrupted, to, err);
}

static bool ends_interrupt(const struct call_stacks *stacks, const struct block_exit *from,
                           const struct block_entry *to)
{
    const struct activation *activation = innermost(&stacks->running);
    if (!activation || stacks->running.interrupt == 0)
        return false;
    if (!cpu_marks_exception_returns(stacks->cpu))
        return from->kind == EXIT_TRAP_RETURN;
    /* Such a handler ends with an ordinary return, or with a jump through any register. */
    if (!activation->is_interrupt || (to->address == from->next && !to->starts_function))
        return false;
    return from->kind == EXIT_RETURN || (from->kind == EXIT_JUMP_INDIRECT && !to->starts_function &&
                                         !stays_in_function(from, to));
}

static enum status step_indirectly(struct call_stacks *stacks, const struct block_exit *from,
                                   const struct block_entry *to, struct error *err)
{
    if (ends_interrupt(stacks, from, to))
        return leave_interrupt(stacks, to, err);
    if (!returns_to(&stacks->running, to) && is_handler(stacks, to))
        return enter_interrupt(stacks, from, to, err);
    size_t index;
    if (from->kind == EXIT_RETURN && find_restored(stacks, to, &index))
        return resume(stacks, from, index, to, err);
    if (from->kind == EXIT_RETURN && stacks->running.interrupt == 0)
        stacks->restored = 0;
    return leads_to(&stacks->running, from, to) ? apply_exit(stacks, from, to, err)
                                                : explain_jump(stacks, from, to, err);
}

enum status call_stacks_step(struct call_stacks *stacks, const struct block_exit *from,
                             const struct block_entry *to, struct error *err)
{
    if (from->kind != EXIT_FALL_THROUGH && from->kind != EXIT_CALL && from->kind != EXIT_JUMP)
        return step_indirectly(stacks, from, to, err);
    return leads_to(&stacks->running, from, to) ? apply_exit(stacks, from, to, err)
                                                : enter_interrupt(stacks, from, to, err);
}

enum status call_stacks_store(struct call_stacks *stacks, uint32_t address, struct error *err)
{
    stacks->recent_stores[stacks->store_count++ % CALL_STACKS_RECENT_STORES] = address;
    if (stacks->savers.count == 0 || map_get(&stacks->savers, address, 0) == MAP_NONE)
        return STATUS_OK;
    return map_put(&stacks->savers, address, 0, 0) ? STATUS_OK : error_no_memory(err);
}

void call_stacks_load(struct call_stacks *stacks, uint32_t address)
{
    uint32_t serial = stacks->savers.count ? map_get(&stacks->savers, address, 0) : MAP_NONE;
    if (serial == MAP_NONE || serial == 0)
        return;
    /* A thread that has been resumed since then no longer answers to that serial. */
    for (size_t i = 0; i < stacks->suspended.count; i++) {
        if (stacks->suspended.items[i].serial == serial)
            stacks->restored = serial;
    }
}
