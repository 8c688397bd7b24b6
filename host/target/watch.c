#include "target/watch.h"

#include "os/clock.h"
#include "target/cortex_m/watch.h"
#include "target/identity.h"

#include <math.h>

#define CHECK_INTERVAL 0.25
/* Or firmware that keeps resetting would leave no time for samples. */
#define FULL_CHECK_INTERVAL 1.0
/* After a reset, a bootloader may install an update and jump to it. */
#define BOOT_TIME 10.0
/* External flash and code in RAM read wrongly until start-up has set them up. */
#define START_UP_TIME 1.0
/* A server that was deaf for this long may have been flashing. */
#define LONG_ABSENCE 1.0

/* Null where there are none. */
static const struct watch_hooks *hooks_of(const struct target *target)
{
    static const struct watch_hooks *const hooks[DEBUG_UNIT_COUNT] = {
        [DEBUG_UNIT_CORTEX_M] = &cortex_m_watch_hooks,
    };
    return hooks[link_cpu_debug(target->link)->unit];
}

enum status watch_start(struct watch *watch, struct target *target, bool will_halt,
                        struct error *err)
{
    *watch = (struct watch){.target = target, .polled_at = clock_now()};
    return hooks_of(target) ? hooks_of(target)->start(watch, will_halt, err) : STATUS_OK;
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

void watch_note_reset(struct watch *watch)
{
    watch->owes_full_check = true;
    watch->confirmed = false;
    watch->check_at = 0;
    watch->check_until = clock_now() + BOOT_TIME;
}

/* Reading flash stalls while the firmware erases it, so it is not done without a reason. */
enum status watch_check_firmware(struct watch *watch, struct error *err)
{
    double now = clock_now();
    bool in_full = watch->owes_full_check;
    if (watch->sees_resets && now > watch->check_until && !in_full && watch->differs_since == 0) {
        watch->confirmed = true;
        return STATUS_OK;
    }
    if (now < fmax(watch->check_at, in_full ? watch->full_check_at : 0))
        return STATUS_OK;

    enum identity_verdict verdict;
    enum status status = in_full ? identity_check(watch->target, &verdict, err)
                                 : identity_spot_check(watch->target, &verdict, err);
    watch->polled_at = clock_now();
    watch->check_at = watch->polled_at + CHECK_INTERVAL;
    if (status != STATUS_OK)
        return status;
    watch->confirmed = verdict != IDENTITY_DIFFERENT;
    if (watch->confirmed) {
        watch->full_check_at =
            in_full ? watch->polled_at + FULL_CHECK_INTERVAL : watch->full_check_at;
        watch->owes_full_check = false;
        watch->differs_since = 0;
        return STATUS_OK;
    }
    watch->difference = *err;
    watch->differs_since = watch->differs_since > 0 ? watch->differs_since : now;
    watch->replaced = now - watch->differs_since >= START_UP_TIME;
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
    if (status == STATUS_OK && report->reset)
        status = target_renew_changes(target, err);

    double now = clock_now();
    if (report->reset || (link->reads_while_running && now - watch->polled_at > LONG_ABSENCE))
        watch_note_reset(watch);
    watch->polled_at = now;
    return status == STATUS_OK && report->state == CORE_RUNNING && link->reads_while_running
               ? watch_check_firmware(watch, err)
               : status;
}
