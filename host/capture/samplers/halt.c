/* Stops the core, reads where it is, resumes it, and lets it run for a random time. */
#include "capture/samplers/halt_stop.h"
#include "capture/samplers/samplers.h"
#include "image/image.h"
#include "os/clock.h"

#include <math.h>

/* The mean time to run with no cap. A core that is stopped again at once gets nowhere. */
#define SHORTEST_RUN 0.00015
#define LONGEST_PAUSE 0.25
/* The aim is under the cap, so that chance does not take the share over it. */
#define CAP_MARGIN 0.9
/* The part of any excess of stopped time that one run makes up for. */
#define REPAYMENT 0.25

struct halting {
    struct halt_stop *stop;
    bool in_one_trip;
    double pause; /* After finding the core stopped; it grows, to give the server time to notice. */
};

static bool applies(struct sampling *sampling, struct error *why)
{
    const struct image_info *info = image_info(sampling->target->image);
    if (!sampling->settings->stacks || info->cpu)
        return true;
    error_write(why, "fwprof cannot unwind the stacks of %s code; leave out --stacks",
                info->cpu_name);
    return false;
}

static enum status start(struct sampling *sampling, struct error *err)
{
    const struct link *link = sampling->target->link;
    struct sink *sink = sampling->sink;
    struct halting *halting = sampling->state = calloc(1, sizeof *halting);
    if (!halting)
        return error_no_memory(err);
    enum status status = halt_stop_open(sampling, &halting->stop, err);
    if (status != STATUS_OK)
        return status;
    halting->in_one_trip = link->operations->sample_pc && halt_stop_needs_only_pc(halting->stop);
    sink->meta->has_stacks = sampling->settings->stacks;
    if (!link->halts_are_biased)
        return STATUS_OK;
    return sink_warn(sink, err, "biased-halting",
                     "halting is biased under QEMU, which stops only between blocks of "
                     "instructions, so shares can be far off; use `fwprof run` for true ones");
}

static enum status take_in_one_trip(struct sampling *sampling, enum core_state *state,
                                    double *stopped, struct error *err)
{
    struct halting *halting = sampling->state;
    struct link *link = sampling->target->link;
    uint64_t pc;
    double began = clock_now();
    enum status status = link->operations->sample_pc(link, &pc, state, err);
    *stopped = link->stopped_seconds > 0 ? link->stopped_seconds : clock_now() - began;
    if (status != STATUS_OK || *state != CORE_RUNNING)
        return status;
    if (pc != LINK_PC_TOO_SLOW)
        return sink_pc(sampling->sink, sampling_stamp(sampling), pc, 1, err);
    /* Leaving out only such samples would hide the time that the core spends slow or asleep. */
    halting->in_one_trip = false;
    return STATUS_OK;
}

static enum status take_in_steps(struct sampling *sampling, enum core_state *state, double *stopped,
                                 struct error *err)
{
    struct halting *halting = sampling->state;
    struct link *link = sampling->target->link;
    double began = clock_now();
    enum status status = link->operations->halt(link, state, err);
    if (status != STATUS_OK || *state != CORE_HELD)
        return status;
    status = halt_stop_read(halting->stop, err);
    if (status == STATUS_OK && !link->reads_while_running)
        status = watch_check_firmware(sampling->watch, err);
    if (status == STATUS_OK)
        status = link->operations->resume(link, err);
    *stopped = clock_now() - began;
    /* A server may take a core that waits at a breakpoint or a call for one that it has stopped. */
    *state = halt_stop_was_at_breakpoint(halting->stop) ? CORE_STOPPED : CORE_RUNNING;
    return status == STATUS_OK && *state == CORE_RUNNING ? halt_stop_add(halting->stop, err)
                                                         : status;
}

/*
 * The length follows from all stops so far, not from the last: a long run after each deep stack
 * would take samples away from the code that has deep stacks.
 */
static double time_to_run(struct sampling *sampling)
{
    double mean = SHORTEST_RUN;
    if (sampling->settings->max_stopped < 1) {
        double share = sampling->settings->max_stopped * CAP_MARGIN;
        double stop = sampling->stopped_seconds / (double)sampling->halts;
        double excess = sampling->stopped_seconds / share - capture_elapsed(sampling->capture);
        mean = fmax(mean, stop * (1 / share - 1) + REPAYMENT * fmax(excess - stop / share, 0));
    }
    return mean * (0.5 + random_fraction(&sampling->random));
}

static enum status take(struct sampling *sampling, uint64_t limit, struct error *err)
{
    (void)limit;
    struct halting *halting = sampling->state;
    enum core_state state = CORE_RUNNING;
    double stopped = 0;
    enum status status = halting->in_one_trip ? take_in_one_trip(sampling, &state, &stopped, err)
                                              : take_in_steps(sampling, &state, &stopped, err);
    if (state != CORE_RUNNING) {
        sampling->look_now = true;
        halting->pause = fmin(2 * halting->pause + SHORTEST_RUN, LONGEST_PAUSE);
        sampling->not_before =
            clock_now() + halting->pause * (0.5 + random_fraction(&sampling->random));
        return status;
    }
    halting->pause = 0;
    sampling->halts++;
    sampling->stopped_seconds += stopped;
    sampling->not_before = clock_now() + time_to_run(sampling);
    return status;
}

static enum status finish(struct sampling *sampling, struct error *err)
{
    struct halting *halting = sampling->state;
    enum status status = halting ? halt_stop_close(halting->stop, err) : STATUS_OK;
    free(halting);
    return status;
}

const struct sampler sampler_halt = {
    .name = "halt",
    .stops_core = true,
    .takes_stacks = true,
    .applies = applies,
    .start = start,
    .take = take,
    .finish = finish,
};
