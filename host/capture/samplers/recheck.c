#include "capture/samplers/recheck.h"

#include "event/identity.h"

enum status recheck_add(struct recheck *recheck, struct sampling *sampling,
                        const struct sampler *sampler, struct error *err)
{
    struct sink *whole = &sampling->capture->sink;
    if (!sampling->target->link->reads_while_running && !sampler->stops_core)
        return STATUS_OK;
    if (!sampler->checks_firmware && !whole->force && !recheck->holdback.sink)
        holdback_start(&recheck->holdback, whole);
    return vector_push(&recheck->cores, sampling) ? STATUS_OK : error_no_memory(err);
}

enum status recheck_step(struct recheck *recheck, struct error *err)
{
    bool confirmed = recheck->cores.count > 0;
    for (size_t i = 0; i < recheck->cores.count; i++) {
        const struct sampling *core = recheck->cores.items[i];
        confirmed &= core->watch->confirmed || core->ended;
        recheck->ends_capture |= core->watch->replaced && !core->capture->sink.force;
    }
    if (!confirmed)
        return STATUS_OK;
    for (size_t i = 0; i < recheck->cores.count; i++)
        recheck->cores.items[i]->watch->confirmed = false;
    recheck->confirmed_at = capture_elapsed(recheck->cores.items[0]->capture);
    return holdback_release(&recheck->holdback, err);
}

void recheck_hurry(struct recheck *recheck)
{
    for (size_t i = 0; i < recheck->cores.count; i++) {
        struct watch *watch = recheck->cores.items[i]->watch;
        watch->check_at = watch->full_check_at = 0;
    }
}

enum status recheck_end(struct recheck *recheck, struct error *err)
{
    struct sampling *changed = NULL;
    for (size_t i = 0; i < recheck->cores.count; i++) {
        if (recheck->cores.items[i]->watch->differs_since > 0)
            changed = recheck->cores.items[i];
    }
    vector_free(&recheck->cores);
    enum status status = holdback_end(&recheck->holdback, !changed, err);
    if (status != STATUS_OK || !changed)
        return status;
    *err = changed->watch->difference;
    return identity_was_replaced(changed->sink, recheck->confirmed_at, err);
}
