#include "flow/call_stack.h"

#include "image/image.h"

#include <string.h>

enum status follower_start(struct follower *follower, const struct image *image,
                           struct profile *profile, struct error *err)
{
    *follower = (struct follower){.profile = profile, .cortex_m = image_info(image)->cpu->cortex_m};
    return blocks_find_handlers(image, &follower->handlers) ? STATUS_OK : error_no_memory(err);
}

void follower_free(struct follower *follower)
{
    for (size_t i = 0; i < follower->suspended.count; i++)
        vector_free(&follower->suspended.items[i].activations);
    vector_free(&follower->suspended);
    vector_free(&follower->running.activations);
    map_free(&follower->handlers);
    map_free(&follower->savers);
}

static const struct activation *innermost(const struct strand *strand)
{
    size_t count = strand->activations.count;
    return count ? &strand->activations.items[count - 1] : NULL;
}

static void unwind_to(struct strand *strand, size_t depth)
{
    strand->stack = strand->activations.items[depth].outer_stack;
    strand->interrupt = strand->activations.items[depth].outer_interrupt;
    strand->activations.count = depth;
}

static enum status push(struct follower *follower, const struct departure *from, bool is_interrupt,
                        struct error *err)
{
    struct strand *strand = &follower->running;
    if (strand->activations.count == FOLLOWER_MAX_DEPTH) {
        strand->activations.count = 0;
        strand->stack = STACK_CUT_SHORT;
    }
    struct activation activation = {*from, strand->stack, strand->interrupt, is_interrupt};
    if (!vector_push(&strand->activations, activation))
        return error_no_memory(err);
    uint64_t site = is_interrupt ? from->address : from->next - 1;
    return profile_add_frame(follower->profile, strand->stack, site, &strand->stack, err);
}

static bool is_handler(const struct follower *follower, const struct arrival *to)
{
    /* Within an interrupt, a likely one is the second step of that same interrupt. */
    uint32_t number = map_get(&follower->handlers, to->address, 0);
    return number != MAP_NONE && (number != LIKELY_HANDLER || follower->running.interrupt == 0);
}

static enum status enter_interrupt(struct follower *follower, const struct departure *from,
                                   const struct arrival *to, struct error *err)
{
    uint32_t number = map_get(&follower->handlers, to->address, 0);
    if (number == MAP_NONE || number == LIKELY_HANDLER) {
        number = CPU_SOME_INTERRUPT;
        if (!map_put(&follower->handlers, to->address, 0, number))
            return error_no_memory(err);
    }
    enum status status = push(follower, from, true, err);
    follower->running.interrupt = (uint16_t)number;
    if (status != STATUS_OK || !to->is_entry)
        return status;
    return profile_add_call(follower->profile, &(struct call){.callee = to->address, .count = 1},
                            err);
}

static enum status count_call(struct follower *follower, const struct departure *from,
                              const struct arrival *to, struct error *err)
{
    struct call call = {.site = from->next - 1, .callee = to->address, .count = 1};
    return profile_add_call(follower->profile, &call, err);
}

static bool stays_in_function(const struct departure *from, const struct arrival *to)
{
    return to->function == from->function && to->function != NO_FUNCTION;
}

static enum status call(struct follower *follower, const struct departure *from,
                        const struct arrival *to, struct error *err)
{
    /*
     * A call within a function may never return: PowerPC uses one to read the PC, Thumb-1 to jump
     * far, and libgcc for special cases. But ARMv4T calls through a register by way of such a stub.
     */
    if (stays_in_function(from, to) && !to->is_entry) {
        follower->running.local_return = from->next;
        return to->is_stub ? push(follower, from, false, err) : STATUS_OK;
    }
    enum status status = count_call(follower, from, to, err);
    return status == STATUS_OK ? push(follower, from, false, err) : status;
}

/* A tail call takes its caller's place on the stack, as it does for an unwinder. */
static enum status jump(struct follower *follower, const struct departure *from,
                        const struct arrival *to, struct error *err)
{
    bool is_tail_call = to->is_entry && !stays_in_function(from, to);
    return is_tail_call ? count_call(follower, from, to, err) : STATUS_OK;
}

static bool returns_to(const struct strand *strand, const struct arrival *to)
{
    const struct activation *activation = innermost(strand);
    return activation && !activation->is_interrupt && activation->from.next == to->address;
}

/* Whether the instruction, run on that strand, can lead there in the ordinary way. */
static bool leads_to(const struct strand *strand, const struct departure *from,
                     const struct arrival *to)
{
    /* An instruction that faulted runs again. */
    if (to->address == from->next || to->address == from->address)
        return true;
    switch (from->kind) {
    case DEPART_CALL:
    case DEPART_JUMP:
        return to->address == from->target;
    case DEPART_CALL_INDIRECT:
        return to->is_entry || to->function == NO_FUNCTION;
    case DEPART_JUMP_INDIRECT:
        return to->is_entry || to->function == from->function || returns_to(strand, to);
    case DEPART_RETURN:
        return returns_to(strand, to) || to->address == strand->local_return;
    default:
        return false;
    }
}

/* Does to the running strand what the instruction did, given that it led there. */
static enum status arrive(struct follower *follower, const struct departure *from,
                          const struct arrival *to, struct error *err)
{
    struct strand *strand = &follower->running;
    bool taken = to->address != from->next && to->address != from->address;
    switch (from->kind) {
    case DEPART_CALL:
        return to->address == from->target ? call(follower, from, to, err) : STATUS_OK;
    case DEPART_JUMP:
        return to->address == from->target ? jump(follower, from, to, err) : STATUS_OK;
    case DEPART_CALL_INDIRECT:
        return taken || to->is_entry ? call(follower, from, to, err) : STATUS_OK;
    case DEPART_JUMP_INDIRECT:
        if (from->is_foreign && to->is_entry && !returns_to(strand, to))
            return call(follower, from, to, err);
        if (stays_in_function(from, to) || !returns_to(strand, to))
            return jump(follower, from, to, err);
        break;
    case DEPART_RETURN:
        if (!returns_to(strand, to))
            return STATUS_OK;
        break;
    default:
        return STATUS_OK;
    }
    unwind_to(strand, strand->activations.count - 1);
    return STATUS_OK;
}

static struct strand take_suspended(struct follower *follower, size_t index)
{
    struct strand *strands = follower->suspended.items;
    struct strand taken = strands[index];
    follower->suspended.count--;
    memmove(strands + index, strands + index + 1,
            (follower->suspended.count - index) * sizeof *strands);
    return taken;
}

/* Puts the running strand aside, and runs `next`, which it takes over even if it fails. */
static enum status switch_to(struct follower *follower, const struct departure *from,
                             struct strand next, struct error *err)
{
    struct strand old = follower->running;
    size_t stores = follower->store_count;
    follower->running = next;
    follower->store_count = 0;
    follower->restored = 0;
    old.stopped_at = *from;
    old.serial = follower->serials++ % (MAP_NONE - 1) + 1;

    if (follower->suspended.count == FOLLOWER_MAX_SUSPENDED) {
        struct strand oldest = take_suspended(follower, 0);
        vector_free(&oldest.activations);
    }
    bool has_ended = old.activations.count == 0 &&
                     (from->kind == DEPART_RETURN || from->kind == DEPART_TRAP_RETURN);
    if (has_ended || !vector_push(&follower->suspended, old)) {
        vector_free(&old.activations);
        return has_ended ? STATUS_OK : error_no_memory(err);
    }
    for (size_t i = 0; i < stores && i < FOLLOWER_RECENT_STORES; i++) {
        if (!map_put(&follower->savers, follower->recent_stores[i], 0, old.serial))
            return error_no_memory(err);
    }
    return STATUS_OK;
}

static enum status resume(struct follower *follower, const struct departure *from, size_t index,
                          const struct arrival *to, struct error *err)
{
    struct strand next = take_suspended(follower, index);
    enum status status = switch_to(follower, from, next, err);
    return status == STATUS_OK ? arrive(follower, &next.stopped_at, to, err) : status;
}

/* Whether just one suspended strand can go on there, among all or among those with that serial. */
static bool find_suspended(const struct follower *follower, uint32_t serial,
                           const struct arrival *to, size_t *index)
{
    size_t found = 0;
    for (size_t i = 0; i < follower->suspended.count; i++) {
        const struct strand *strand = &follower->suspended.items[i];
        if ((!serial || strand->serial == serial) && leads_to(strand, &strand->stopped_at, to)) {
            *index = i;
            found++;
        }
    }
    return found == 1;
}

static bool find_restored(const struct follower *follower, const struct arrival *to, size_t *index)
{
    return follower->restored && find_suspended(follower, follower->restored, to, index);
}

/* A longjmp or a C++ exception goes to the innermost call from that function. */
static bool unwind_to_function(struct strand *strand, const struct arrival *to)
{
    for (size_t depth = strand->activations.count; depth-- > 0 && !to->is_entry;) {
        if (strand->activations.items[depth].from.function == to->function) {
            unwind_to(strand, depth);
            return true;
        }
    }
    return false;
}

/* The instruction cannot lead there on the running strand, and it is no interrupt. */
static enum status go_astray(struct follower *follower, const struct departure *from,
                             const struct arrival *to, struct error *err)
{
    size_t index;
    if (!to->is_entry && find_suspended(follower, 0, to, &index))
        return resume(follower, from, index, to, err);
    bool may_unwind = from->kind == DEPART_RETURN || from->kind == DEPART_JUMP_INDIRECT;
    bool enters_unknown_code = to->function == NO_FUNCTION && from->kind == DEPART_JUMP_INDIRECT;
    if (enters_unknown_code || (stays_in_function(from, to) && !to->is_entry) ||
        (may_unwind && unwind_to_function(&follower->running, to)))
        return STATUS_OK;
    if (find_suspended(follower, 0, to, &index) &&
        follower->suspended.items[index].stopped_at.target == to->address)
        return resume(follower, from, index, to, err);
    struct strand fresh = {.stack = to->is_entry ? STACK_ROOT : STACK_CUT_SHORT};
    enum status status = switch_to(follower, from, fresh, err);
    if (status != STATUS_OK || !to->is_entry)
        return status;
    return profile_add_call(follower->profile, &(struct call){.callee = to->address, .count = 1},
                            err);
}

static enum status leave_interrupt(struct follower *follower, const struct arrival *to,
                                   struct error *err)
{
    struct strand *strand = &follower->running;
    size_t depth = strand->activations.count - 1;
    while (depth > 0 && !strand->activations.items[depth].is_interrupt)
        depth--;
    struct departure interrupted = strand->activations.items[depth].from;
    unwind_to(strand, depth);
    if (is_handler(follower, to) && to->address != interrupted.target)
        return enter_interrupt(follower, &interrupted, to, err);

    size_t index;
    if (find_restored(follower, to, &index))
        return resume(follower, &interrupted, index, to, err);
    if (strand->interrupt == 0)
        follower->restored = 0;
    return leads_to(strand, &interrupted, to) ? arrive(follower, &interrupted, to, err)
                                              : go_astray(follower, &interrupted, to, err);
}

static bool ends_interrupt(const struct follower *follower, const struct departure *from,
                           const struct arrival *to)
{
    const struct activation *activation = innermost(&follower->running);
    if (!activation || follower->running.interrupt == 0)
        return false;
    if (!follower->cortex_m)
        return from->kind == DEPART_TRAP_RETURN;
    /* On Cortex-M a handler ends with an ordinary return, or with a jump through any register. */
    if (!activation->is_interrupt || (to->address == from->next && !to->is_entry))
        return false;
    return from->kind == DEPART_RETURN ||
           (from->kind == DEPART_JUMP_INDIRECT && !to->is_entry && !stays_in_function(from, to));
}

static enum status step_indirectly(struct follower *follower, const struct departure *from,
                                   const struct arrival *to, struct error *err)
{
    if (ends_interrupt(follower, from, to))
        return leave_interrupt(follower, to, err);
    if (!returns_to(&follower->running, to) && is_handler(follower, to))
        return enter_interrupt(follower, from, to, err);
    size_t index;
    if (from->kind == DEPART_RETURN && find_restored(follower, to, &index))
        return resume(follower, from, index, to, err);
    if (from->kind == DEPART_RETURN && follower->running.interrupt == 0)
        follower->restored = 0;
    return leads_to(&follower->running, from, to) ? arrive(follower, from, to, err)
                                                  : go_astray(follower, from, to, err);
}

enum status follower_step(struct follower *follower, const struct departure *from,
                          const struct arrival *to, struct error *err)
{
    if (from->kind != DEPART_ONWARD && from->kind != DEPART_CALL && from->kind != DEPART_JUMP)
        return step_indirectly(follower, from, to, err);
    return leads_to(&follower->running, from, to) ? arrive(follower, from, to, err)
                                                  : enter_interrupt(follower, from, to, err);
}

enum status follower_store(struct follower *follower, uint32_t address, struct error *err)
{
    follower->recent_stores[follower->store_count++ % FOLLOWER_RECENT_STORES] = address;
    if (follower->savers.count == 0 || map_get(&follower->savers, address, 0) == MAP_NONE)
        return STATUS_OK;
    return map_put(&follower->savers, address, 0, 0) ? STATUS_OK : error_no_memory(err);
}

void follower_load(struct follower *follower, uint32_t address)
{
    uint32_t serial = follower->savers.count ? map_get(&follower->savers, address, 0) : MAP_NONE;
    if (serial == MAP_NONE || serial == 0)
        return;
    /* A strand that has been resumed since then no longer answers to that serial. */
    for (size_t i = 0; i < follower->suspended.count; i++) {
        if (follower->suspended.items[i].serial == serial)
            follower->restored = serial;
    }
}
