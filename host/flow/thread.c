#include "flow/thread.h"

bool thread_find_continuation(const struct thread *thread, const struct block_exit *from,
                              const struct block_entry *to, struct continuation *found)
{
    size_t depth = thread->activations.count;
    bool in_interrupt = thread->interrupt != 0;
    /* What lies after a return is other code. */
    bool falls_through = exit_is_return(from) && to->starts_function && to->address == from->next;
    while (falls_through || !thread_leads_to(thread, depth, from, to)) {
        while (in_interrupt && depth > 0 && !thread->activations.items[depth - 1].is_interrupt)
            depth--;
        if (!in_interrupt || depth == 0)
            return false;
        const struct activation *interrupt = &thread->activations.items[--depth];
        in_interrupt = interrupt->outer_interrupt != 0;
        from = &interrupt->from;
        falls_through = false;
    }
    *found = (struct continuation){*from, depth};
    return true;
}

bool thread_surely_leads_to(const struct thread *thread, const struct block_entry *to)
{
    struct continuation found;
    return thread_find_continuation(thread, &thread->stopped_at, to, &found) &&
           (!to->starts_function || found.from.target == to->address);
}

size_t thread_innermost_interrupt(const struct thread *thread)
{
    size_t depth = thread->activations.count - 1;
    while (depth > 0 && !thread->activations.items[depth].is_interrupt)
        depth--;
    return depth;
}

bool thread_unwind_to_function(struct thread *thread, const struct block_entry *to)
{
    for (size_t depth = thread->activations.count; depth-- > 0 && !to->starts_function;) {
        if (thread->activations.items[depth].from.function == to->function) {
            thread_unwind_to(thread, depth);
            return true;
        }
    }
    return false;
}
