#include "target/cortex_m/watch.h"

#include "link/cortex_m.h"
#include "target/cortex_m/claim.h"
#include "target/cortex_m/semihosting.h"

/* A core that is halted in lockup has 0xeffffffe or 0xfffffffe as its PC. */
#define LOCKUP_ADDRESS_BITS UINT32_C(0xeffffffe)

/*
 * A server that polls the core takes the bit that tells of a reset before we see it. MON_REQ is a
 * spare bit that the processor ignores and a reset clears, so it serves instead, unless the
 * firmware has a debug monitor to which it might matter. ARMv6-M has none.
 */
static enum status mark_for_reset(struct watch *watch, struct error *err)
{
    struct link *link = watch->target->link;
    if (!link->reads_while_running || !link->shared || link->rewrites_demcr)
        return STATUS_OK;
    uint32_t demcr;
    enum status status = link_read_word(link, CORTEX_M_DEMCR, &demcr, err);
    if (status != STATUS_OK || demcr & DEMCR_MON_EN)
        return status;
    status = target_change_word(watch->target, CORTEX_M_DEMCR, DEMCR_MON_REQ, DEMCR_MON_REQ, err);
    if (status == STATUS_OK)
        status = link_read_word(link, CORTEX_M_DEMCR, &demcr, err);
    watch->marked = (demcr & DEMCR_MON_REQ) != 0;
    return status;
}

static enum status start(struct watch *watch, bool will_halt, struct error *err)
{
    struct target *target = watch->target;
    enum status status = mark_for_reset(watch, err);
    watch->sees_resets =
        watch->marked || (target->link->reads_while_running && !target->link->shared);
    return status == STATUS_OK && will_halt && !target->leave_stopped ? claim_leave(target, err)
                                                                      : status;
}

static enum status explain_stop(struct link *link, struct watch_report *report, struct error *err)
{
    if ((report->pc & LOCKUP_ADDRESS_BITS) == LOCKUP_ADDRESS_BITS) {
        report->state = CORE_LOCKED_UP;
        return STATUS_OK;
    }
    enum semihosting_outcome outcome;
    enum status status = semihosting_serve(link, report->pc, &outcome, err);
    report->served_call = outcome == SEMIHOSTING_SERVED;
    if (outcome != SEMIHOSTING_NO_CALL)
        report->state = report->served_call ? CORE_RUNNING : CORE_EXITED;
    return status;
}

static enum status inspect(struct watch *watch, struct watch_report *report, struct error *err)
{
    struct link *link = watch->target->link;
    if (!link->reads_while_running)
        return STATUS_OK;
    uint32_t word;
    enum status status = link_read_word(link, CORTEX_M_ICSR, &word, err);
    if (link_cpu_debug(link)->is_fault(word & ICSR_VECTACTIVE))
        report->fault = word & ICSR_VECTACTIVE;
    if (status != STATUS_OK || !watch->marked)
        return status;
    status = link_read_word(link, CORTEX_M_DEMCR, &word, err);
    link->reset_seen |= status == STATUS_OK && !(word & DEMCR_MON_REQ);
    return status;
}

const struct watch_hooks cortex_m_watch_hooks = {start, explain_stop, inspect};
