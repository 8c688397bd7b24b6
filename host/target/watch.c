#include "target/watch.h"

#include "target/cortex_m/watch.h"

/* Null where there are none. */
static const struct watch_hooks *hooks_of(const struct target *target)
{
    static const struct watch_hooks *const hooks[DEBUG_UNIT_COUNT] = {
        [DEBUG_UNIT_CORTEX_M] = &cortex_m_watch_hooks,
    };
    return hooks[link_cpu_debug(target->link)->unit];
}

enum status watch_start(struct watch *watch, struct target *target, struct error *err)
{
    *watch = (struct watch){.target = target};
    return hooks_of(target) ? hooks_of(target)->start(watch, err) : STATUS_OK;
}

static enum status examine_stop(struct target *target, struct watch_report *report,
                                struct error *err)
{
    struct link *link = target->link;
    struct registers registers = {0};
    unsigned slot = link_pc_slot(link);
    enum status status = link->operations->read_registers(link, LINK_SLOT(slot), &registers, err);
    if (status != STATUS_OK)
        return status;
    report->pc = registers.value[slot];
    return hooks_of(target) ? hooks_of(target)->explain_stop(link, report, err) : STATUS_OK;
}

enum status watch_resume(struct watch *watch, struct error *err)
{
    struct target *target = watch->target;
    if (!target->stopped)
        return target_release(target, err);
    struct watch_report report = {0};
    enum status status = target->link->operations->state(target->link, &report.state, err);
    if (status == STATUS_OK && report.state == CORE_STOPPED)
        status = examine_stop(target, &report, err);
    if (status != STATUS_OK)
        return status;
    if (report.state == CORE_STOPPED)
        return target_run(target, err);
    if (report.state != CORE_RUNNING)
        return error_set(err, "the %s; reset the target",
                         report.state == CORE_EXITED ? "firmware has exited" : "core is locked up");
    /* It was only waiting for an answer. */
    target->stopped = target->leave_stopped = false;
    return STATUS_OK;
}

enum status watch_poll(struct watch *watch, struct watch_report *report, struct error *err)
{
    struct target *target = watch->target;
    struct link *link = target->link;
    *report = (struct watch_report){0};
    enum status status = link->operations->state(link, &report->state, err);
    if (status != STATUS_OK)
        return status;
    enum core_state found = report->state;
    if (found == CORE_STOPPED)
        status = examine_stop(target, report, err);
    /* After an exit by semihosting, the link and the core are both still there. */
    target_note_state(target, report->served_call ? CORE_RUNNING : found);

    if (status == STATUS_OK && found != CORE_EXITED && hooks_of(target))
        status = hooks_of(target)->inspect(watch, report, err);
    report->reset = link->reset_seen;
    link->reset_seen = false;
    return status == STATUS_OK && report->reset ? target_renew_changes(target, err) : status;
}
