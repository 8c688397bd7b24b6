#include "profile/diff/gate.h"

#include "base/text.h"
#include "cpu/debug.h"

#include <math.h>
#include <string.h>

#define FIXED_WORK "do a fixed amount of work, as with `fwprof run --until FUNCTION:N`"

/* In percent: less than this is rounding, whatever the gate allows. */
static const double negligible = 0.1;
/* Firmware that is at work for this much of the time never caught up with it. */
static const double always_busy = 0.99;

static const char *const side_names[SIDE_COUNT] = {"old", "new"};

static const struct profile *profile_of(const struct gate *gate, int side)
{
    return gate->comparison->summaries[side].profile;
}

bool gate_is_exceeded(const struct gate *gate, const struct change *change)
{
    return change_percent(change) > gate->allowed && change_is_significant(change);
}

static bool ended_by_time(const struct profile *profile)
{
    enum ending ending = profile->meta.ending;
    return ending == ENDING_DURATION || ending == ENDING_SAMPLES || ending == ENDING_INTERRUPTED;
}

static enum status refuse_warning(const struct gate *gate, int side, const char *code,
                                  struct error *err)
{
    const char *text = profile_warning(profile_of(gate, side), code);
    return text ? error_set(err, "in the %s capture, %s", side_names[side], text) : STATUS_OK;
}

static enum status check_run(const struct gate *gate, int side, struct error *err)
{
    static const char *const codes[] = {"guest-hangs", "firmware-mismatch", "damaged-file"};
    enum ending ending = profile_of(gate, side)->meta.ending;
    if (ending_is_bad(ending))
        return error_set(err, "the %s capture is not of a whole run: %s", side_names[side],
                         ending_words(ending));
    /* With no gaps, the translation was undone in every frame. */
    enum status status = profile_of(gate, side)->meta.gaps
                             ? refuse_warning(gate, side, "translated-stream", err)
                             : STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < ARRAY_COUNT(codes); i++)
        status = refuse_warning(gate, side, codes[i], err);
    return status;
}

/* The number of a fault whose handler ran, or 0. */
static unsigned fault_in(const struct profile *profile)
{
    const struct cpu_debug *debug = cpu_debug_of(cpu_find(profile->meta.cpu));
    for (size_t i = 0; debug->is_fault && i < profile->samples.count; i++) {
        if (debug->is_fault(profile->samples.items[i].context.interrupt))
            return profile->samples.items[i].context.interrupt;
    }
    return 0;
}

/* A fault handler that resets the board ends a run under QEMU just as an exit does. */
static enum status check_faults(const struct gate *gate, struct error *err)
{
    unsigned before = fault_in(profile_of(gate, SIDE_OLD));
    unsigned after = fault_in(profile_of(gate, SIDE_NEW));
    if (!before == !after)
        return STATUS_OK;
    int side = after ? SIDE_NEW : SIDE_OLD;
    char name[40];
    cpu_interrupt_name(cpu_find(profile_of(gate, side)->meta.cpu), after ? after : before, name,
                       sizeof name);
    return error_set(err,
                     "only the %s run entered its %s handler, so it has probably crashed; "
                     "`fwprof report --tree` shows where",
                     side_names[side], name);
}

static enum status check_timed_run(const struct gate *gate, int side, struct error *err)
{
    const struct profile *profile = profile_of(gate, side);
    if (profile_warning(profile, WARNING_SLEEP_NOT_TIMED) ||
        profile_warning(profile, WARNING_HOST_BUSY) || profile->meta.rate == 0)
        return error_set(err, "the %s capture's duration is not the firmware's true time; %s",
                         side_names[side], FIXED_WORK);
    return STATUS_OK;
}

static enum status check_timed_runs(const struct gate *gate, struct error *err)
{
    enum status status = STATUS_OK;
    for (int side = 0; status == STATUS_OK && side < SIDE_COUNT; side++)
        status = check_timed_run(gate, side, err);
    double before = profile_seconds(profile_of(gate, SIDE_OLD));
    double after = profile_seconds(profile_of(gate, SIDE_NEW));
    if (status == STATUS_OK && 100 * fabs(after / before - 1) > fmax(gate->allowed / 2, negligible))
        return error_set(err,
                         "the old capture covers %s and the new one %s; make them equal, or %s",
                         text_seconds(before).text, text_seconds(after).text, FIXED_WORK);
    return status;
}

static bool ended_alike(const struct profile *before, const struct profile *after)
{
    if (before->meta.ending == ENDING_UNKNOWN || after->meta.ending == ENDING_UNKNOWN)
        return true;
    return ended_by_time(before) == ended_by_time(after) &&
           (before->meta.ending == ENDING_CUT_OFF) == (after->meta.ending == ENDING_CUT_OFF) &&
           strcmp(before->meta.until, after->meta.until) == 0;
}

static struct error describe_ending(const struct profile *profile)
{
    struct error text;
    if (profile->meta.until[0])
        error_write(&text, "at --until %s", profile->meta.until);
    else
        error_write(&text, "when %s", ending_words(profile->meta.ending));
    return text;
}

enum status gate_check_runs(const struct gate *gate, struct error *err)
{
    const struct profile *before = profile_of(gate, SIDE_OLD);
    const struct profile *after = profile_of(gate, SIDE_NEW);
    enum status status = STATUS_OK;
    for (int side = 0; status == STATUS_OK && side < SIDE_COUNT; side++)
        status = check_run(gate, side, err);
    if (status != STATUS_OK || (status = check_faults(gate, err)) != STATUS_OK)
        return status;
    if (!ended_alike(before, after))
        return error_set(err, "the old run ended %s, and the new one %s; end both the same way",
                         describe_ending(before).text, describe_ending(after).text);
    return ended_by_time(before) || ended_by_time(after) ? check_timed_runs(gate, err) : STATUS_OK;
}

static enum status check_losses(const struct gate *gate, struct error *err)
{
    const struct profile *after = profile_of(gate, SIDE_NEW);
    const struct capture_metadata *meta = &after->meta;
    struct change whole = gate->comparison->whole;
    double lost = (double)meta->dropped_samples / (double)after->total;
    whole.cost[SIDE_NEW] *= 1 + lost;
    if (gate_is_exceeded(gate, &whole) || (gate->names_functions && 100 * lost > gate->allowed))
        return error_set(err,
                         "the new capture lost %s samples, which could hide a growth; lower the "
                         "rate, or give the runtime more memory",
                         text_count(meta->dropped_samples).text);
    if (meta->gaps && !ended_by_time(after))
        return error_set(err, "the new capture has gaps of unknown size, which could hide a "
                              "growth; capture it again");
    if (meta->has_call_times && meta->dropped_calls)
        return error_set(err,
                         "the new capture lost %s timed calls, which could hide a growth; give "
                         "the runtime more memory",
                         text_count(meta->dropped_calls).text);
    enum status status = refuse_warning(gate, SIDE_NEW, "partial-tables", err);
    return status == STATUS_OK ? refuse_warning(gate, SIDE_NEW, "full-bins", err) : status;
}

static enum status check_stacks(const struct gate *gate, struct error *err)
{
    const struct comparison *comparison = gate->comparison;
    for (size_t i = 0; comparison->has_totals && i < comparison->rows.count; i++) {
        const struct compared_row *row = &comparison->rows.items[i];
        const double *share = row->total.share;
        if (row->row->kind == ROW_SPECIAL && strcmp(row->row->name, ROW_CUT_SHORT) == 0 &&
            change_is_significant(&row->total) &&
            100 * (share[SIDE_NEW] - share[SIDE_OLD]) > fmax(gate->allowed, negligible))
            return error_set(err,
                             "%.1f%% of the new capture's stacks are cut short, against %.1f%% of "
                             "the old one's, so a function's callees may be missing from its cost",
                             100 * share[SIDE_NEW], 100 * share[SIDE_OLD]);
    }
    return STATUS_OK;
}

/* Firmware that waits for its next period in a loop spends there whatever the work leaves. */
static enum status check_busy_waiting(const struct gate *gate, struct error *err)
{
    const struct comparison *comparison = gate->comparison;
    const struct compared_row *shrank = NULL;
    struct change without_it = comparison->whole;
    if (profile_of(gate, SIDE_NEW)->meta.ending != ENDING_UNTIL)
        return STATUS_OK;
    for (size_t i = 0; !shrank && i < comparison->rows.count; i++) {
        const struct compared_row *row = &comparison->rows.items[i];
        if (row->row->kind == ROW_CODE && row->rows[SIDE_NEW] != MAP_NONE &&
            change_amount(&row->self) < 0)
            shrank = row;
    }
    bool is_constant =
        fabs(change_percent(&without_it)) < negligible || !change_is_significant(&without_it);
    if (!shrank || !is_constant || !change_is_significant(&shrank->self))
        return STATUS_OK;
    for (int side = 0; side < SIDE_COUNT; side++)
        without_it.cost[side] -= shrank->self.cost[side];
    if (!gate_is_exceeded(gate, &without_it))
        return STATUS_OK;
    return error_set(err,
                     "the total is unchanged only because %s shrank by as much as the rest grew, "
                     "as a loop that waits for a timer does; name the work with --function",
                     shrank->row->name);
}

/* An emulator's cores share one clock, so there they count as one. */
static uint64_t busiest_core_weight(const struct profile *profile)
{
    struct profile_cores cores;
    profile_find_cores(profile, &cores);
    uint64_t busiest = 0;
    for (unsigned i = 0; i < cores.count; i++) {
        uint64_t busy = cores.weights[cores.numbers[i]] - cores.idle_weights[cores.numbers[i]];
        if (profile->meta.unit == UNIT_INSTRUCTIONS)
            busiest += busy;
        else if (busy > busiest)
            busiest = busy;
    }
    return busiest + profile->meta.unselected_work;
}

/*
 * A fixed time holds fixed work only where a clock sets the work, and the rest is idle. Without
 * idle time a growth reads too low, so one that shows is real, but a pass proves nothing.
 */
static enum status check_idle_time(const struct gate *gate, struct error *err)
{
    for (int side = 0; side < SIDE_COUNT; side++) {
        const struct profile *profile = profile_of(gate, side);
        if (ended_by_time(profile) && (double)busiest_core_weight(profile) / profile->meta.rate >=
                                          always_busy * profile_seconds(profile))
            return error_set(
                err,
                "the %s capture is of a fixed time in which the firmware was never idle, "
                "so slower code would cost no more; %s",
                side_names[side], FIXED_WORK);
    }
    return STATUS_OK;
}

enum status gate_check_pass(const struct gate *gate, struct error *err)
{
    enum status status = check_idle_time(gate, err);
    if (status == STATUS_OK)
        status = check_losses(gate, err);
    if (status != STATUS_OK)
        return status;
    return gate->names_functions ? check_stacks(gate, err) : check_busy_waiting(gate, err);
}
