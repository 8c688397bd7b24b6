#include "flow/suspended.h"

#include <string.h>

void suspended_free(struct suspended *suspended)
{
    for (size_t i = 0; i < suspended->threads.count; i++)
        vector_free(&suspended->threads.items[i].activations);
    vector_free(&suspended->threads);
    map_free(&suspended->savers);
}

struct thread suspended_take(struct suspended *suspended, const struct thread *thread)
{
    struct thread *threads = suspended->threads.items;
    size_t index = (size_t)(thread - threads);
    struct thread taken = threads[index];
    suspended->threads.count--;
    memmove(threads + index, threads + index + 1,
            (suspended->threads.count - index) * sizeof *threads);
    return taken;
}

void suspended_forget_accesses(struct suspended *suspended)
{
    suspended->store_count = 0;
    suspended->restored = 0;
    suspended->knows_saves = suspended->loaded_unsaved = false;
}

bool suspended_add(struct suspended *suspended, struct thread thread)
{
    size_t stores = suspended->store_count;
    suspended_forget_accesses(suspended);
    if (suspended->threads.count == SUSPENDED_MAX_THREADS) {
        struct thread oldest = suspended_take(suspended, suspended->threads.items);
        vector_free(&oldest.activations);
    }
    thread.serial = suspended->serials = suspended->serials % (MAP_NONE - 1) + 1;
    if (!vector_push(&suspended->threads, thread)) {
        vector_free(&thread.activations);
        return false;
    }
    for (size_t i = 0; i < stores && i < SUSPENDED_RECENT_STORES; i++) {
        if (suspended->recent_stores[i] &&
            !map_put(&suspended->savers, suspended->recent_stores[i], 0, thread.serial))
            return false;
    }
    return true;
}

const struct thread *suspended_with_serial(const struct suspended *suspended, uint32_t serial)
{
    for (size_t i = suspended->threads.count; serial && i-- > 0;) {
        if (suspended->threads.items[i].serial == serial)
            return &suspended->threads.items[i];
    }
    return NULL;
}

bool suspended_has_task(const struct suspended *suspended, uint32_t kernel_task)
{
    for (size_t i = 0; i < suspended->threads.count; i++) {
        if (suspended->threads.items[i].kernel_task == kernel_task)
            return true;
    }
    return false;
}

const struct thread *suspended_of_task(const struct suspended *suspended, uint32_t kernel_task,
                                       const struct block_entry *to)
{
    struct continuation continuation;
    for (size_t i = suspended->threads.count; kernel_task && i-- > 0;) {
        const struct thread *thread = &suspended->threads.items[i];
        if (thread->kernel_task == kernel_task &&
            thread_find_continuation(thread, &thread->stopped_at, to, &continuation))
            return thread;
    }
    return NULL;
}

const struct thread *suspended_leading_to(const struct suspended *suspended,
                                          const struct block_entry *to)
{
    const struct thread *found = NULL;
    for (size_t i = 0; i < suspended->threads.count; i++) {
        const struct thread *thread = &suspended->threads.items[i];
        if (!thread_surely_leads_to(thread, to))
            continue;
        if (found)
            return NULL;
        found = thread;
    }
    return found;
}

bool suspended_note_store(struct suspended *suspended, uint32_t address)
{
    suspended->recent_stores[suspended->store_count++ % SUSPENDED_RECENT_STORES] = address;
    if (suspended->savers.count == 0 || map_get(&suspended->savers, address, 0) == MAP_NONE)
        return true;
    return map_put(&suspended->savers, address, 0, 0);
}

void suspended_note_load(struct suspended *suspended, uint32_t address)
{
    /* A pop undoes its push, so that the calls of a long handler do not crowd out a task's save. */
    suspended->loaded_unsaved = false;
    size_t count = suspended->store_count;
    for (size_t age = 1; age <= count && age <= SUSPENDED_RECENT_STORES; age++) {
        uint32_t *store = &suspended->recent_stores[(count - age) % SUSPENDED_RECENT_STORES];
        if (*store != address)
            continue;
        if (age == 1) {
            *store = 0;
            suspended->store_count--;
        }
        return;
    }
    suspended->loaded_unsaved = suspended->knows_saves;
    uint32_t serial = suspended->savers.count ? map_get(&suspended->savers, address, 0) : MAP_NONE;
    /* A thread that has been resumed since then no longer answers to that serial. */
    if (serial != MAP_NONE && suspended_with_serial(suspended, serial))
        suspended->restored = serial;
}

void suspended_hand_over(struct suspended *from, struct suspended *to)
{
    struct suspended none = *to;
    to->threads = from->threads;
    to->serials = from->serials;
    to->savers = from->savers;
    from->threads = none.threads;
    from->savers = none.savers;
}
