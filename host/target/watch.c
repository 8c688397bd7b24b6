#include "target/watch.h"

#include "cpu/cpu.h"
#include "link/cortex_m.h"
#include "target/cortex_m/semihosting.h"

/* A Cortex-M that is halted in lockup has 0xeffffffe or 0xfffffffe as its PC. */
#define LOCKUP_ADDRESS_BITS UINT32_C(0xeffffffe)

enum {
    HARD_FAULT = 3,
    SECURE_FAULT = 7,
};

bool watch_is_fault(unsigned exception)
{
    return exception >= HARD_FAULT && exception <= SECURE_FAULT;
}

static bool can_inspect(const struct target *target)
{
    return target_is_cortex_m(target) && target->link->reads_while_running;
}

/*
 * A server that polls the core takes the bit that tells of a reset before we see it. MON_REQ is a
 * spare bit that the processor ignores and a reset clears, so it serves instead, unless the
 * firmware has a debug monitor to which it might matter. ARMv6-M has none.
 */
enum status watch_start(struct watch *watch, struct target *target, struct error *err)
{
    *watch = (struct watch){.target = target};
    if (!can_inspect(target) || !target->link->shared || target->link->rewrites_demcr)
        return STATUS_OK;
    uint32_t demcr;
    enum status status = link_read_word(target->link, CORTEX_M_DEMCR, &demcr, err);
    if (status != STATUS_OK || demcr & DEMCR_MON_EN)
        return status;
    status = target_change_word(target, CORTEX_M_DEMCR, DEMCR_MON_REQ, DEMCR_MON_REQ, err);
    if (status == STATUS_OK)
        status = link_read_word(target->link, CORTEX_M_DEMCR, &demcr, err);
    watch->marked = (demcr & DEMCR_MON_REQ) != 0;
    return status;
}

static enum status examine_stop(struct target *target, struct watch_news *news, struct error *err)
{
    struct link *link = target->link;
    struct registers registers = {0};
    unsigned slot = link_pc_slot(link);
    enum status status = link->operations->read_registers(link, LINK_SLOT(slot), &registers, err);
    if (status != STATUS_OK)
        return status;
    news->pc = registers.value[slot];
    if (target_is_cortex_m(target) && (news->pc & LOCKUP_ADDRESS_BITS) == LOCKUP_ADDRESS_BITS) {
        news->state = CORE_LOCKED_UP;
        return STATUS_OK;
    }

    enum semihosting_outcome outcome;
    status = semihosting_serve(link, news->pc, &outcome, err);
    news->served_call = outcome == SEMIHOSTING_SERVED;
    if (outcome != SEMIHOSTING_NO_CALL)
        news->state = news->served_call ? CORE_RUNNING : CORE_EXITED;
    return status;
}

enum status watch_resume(struct watch *watch, struct error *err)
{
    struct target *target = watch->target;
    if (!target->stopped)
        return target_release(target, err);
    struct watch_news news = {0};
    enum status status = target->link->operations->state(target->link, &news.state, err);
    if (status == STATUS_OK && news.state == CORE_STOPPED)
        status = examine_stop(target, &news, err);
    if (status != STATUS_OK)
        return status;
    if (news.state == CORE_STOPPED)
        return target_run(target, err);
    if (news.state != CORE_RUNNING)
        return error_set(err, "the %s; reset the target",
                         news.state == CORE_EXITED ? "firmware has exited" : "core is locked up");
    /* It was only waiting for an answer. */
    target->stopped = target->leave_stopped = false;
    return STATUS_OK;
}

static enum status inspect(struct watch *watch, struct watch_news *news, struct error *err)
{
    struct link *link = watch->target->link;
    uint32_t word;
    enum status status = link_read_word(link, CORTEX_M_ICSR, &word, err);
    if (watch_is_fault(word & ICSR_VECTACTIVE))
        news->fault = word & ICSR_VECTACTIVE;
    if (status != STATUS_OK || !watch->marked)
        return status;
    status = link_read_word(link, CORTEX_M_DEMCR, &word, err);
    link->reset_seen |= status == STATUS_OK && !(word & DEMCR_MON_REQ);
    return status;
}

enum status watch_look(struct watch *watch, struct watch_news *news, struct error *err)
{
    struct target *target = watch->target;
    struct link *link = target->link;
    *news = (struct watch_news){0};
    enum status status = link->operations->state(link, &news->state, err);
    if (status != STATUS_OK)
        return status;
    enum core_state found = news->state;
    if (found == CORE_STOPPED)
        status = examine_stop(target, news, err);
    /* After an exit by semihosting, the link and the core are both still there. */
    target_note_state(target, news->served_call ? CORE_RUNNING : found);

    if (status == STATUS_OK && found != CORE_EXITED && can_inspect(target))
        status = inspect(watch, news, err);
    news->reset = link->reset_seen;
    link->reset_seen = false;
    return status == STATUS_OK && news->reset ? target_renew_changes(target, err) : status;
}
