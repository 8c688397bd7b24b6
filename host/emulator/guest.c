#include "emulator/guest.h"

#include "base/text.h"
#include "cpu/instruction.h"
#include "image/image.h"
#include "os/clock.h"
#include "os/signals.h"

#include <inttypes.h>
#include <string.h>

/* What a board prints where QEMU cannot exit with the firmware's status. */
#define FAILURE_LINE "firmware exited with status "
/* What QEMU prints on SIGINT, SIGTERM or SIGHUP, before it exits with 0. */
#define NEEDS_INTERFACE_7 "only a minimum version of 7\n"
#define SIGNAL_LINE ": terminating on signal "

static const double seconds_to_end_line = 1;
static const double stuck_seconds = 3;
/* Longer than a busy host keeps QEMU waiting. */
static const double stalled_seconds = 10;
/* At the end of a run, a loop that took this much of it is worth a warning. */
static const double stuck_share = 0.1;
/* Of the time, that a late wake may add to the sleep before it is worth a warning. */
static const double overslept_share = 0.01;

void guest_begin(struct guest *guest, struct sink *sink, const char *machine,
                 const struct plugin_reader *plugin)
{
    guest->sink = sink;
    guest->machine = machine;
    guest->plugin = plugin;
    guest->progress = &plugin->progress;
    guest->began_at = guest->seen_at = clock_now();
}

static void keep_tail(struct text_tail *tail, const uint8_t *data, size_t size)
{
    size_t room = sizeof tail->text - 1;
    size_t taken = size < room ? size : room;
    size_t kept = tail->size < room - taken ? tail->size : room - taken;
    memmove(tail->text, tail->text + tail->size - kept, kept);
    for (size_t i = 0; i < taken; i++) {
        uint8_t byte = data[size - taken + i];
        tail->text[kept + i] = (char)(byte ? byte : ' ');
    }
    tail->size = kept + taken;
    tail->text[tail->size] = '\0';
}

void guest_show_last_errors(struct guest *guest)
{
    /* QEMU remarks on having no network, on its clock and on being stopped, which are our doing. */
    struct text_tail *line = &guest->error_line;
    bool is_remark = strstr(line->text, NEEDS_INTERFACE_7) ||
                     strstr(line->text, " has no peer\n") ||
                     strstr(line->text, "icount sleep disabled and no active timers") ||
                     (guest->stopping && strstr(line->text, SIGNAL_LINE));
    if (line->size && !is_remark)
        guest->show_errors(guest->sink->console.context, (const uint8_t *)line->text, line->size);
    *line = (struct text_tail){0};
}

void guest_note_text(struct guest *guest, enum qemu_pipe pipe, const uint8_t *data, size_t size)
{
    keep_tail(pipe == QEMU_CONSOLE ? &guest->console : &guest->errors, data, size);
    if (pipe == QEMU_CONSOLE)
        return;
    struct text_tail *line = &guest->error_line;
    guest->error_line_at = clock_now();
    for (size_t i = 0; i < size; i++) {
        line->text[line->size++] = (char)data[i];
        if (data[i] == '\n' || line->size == sizeof line->text - 1)
            guest_show_last_errors(guest);
    }
}

static double silent_for(const struct guest *guest)
{
    double now = guest->stopping ? guest->stopped_at : clock_now();
    return now > guest->seen_at ? now - guest->seen_at : 0;
}

/* A core that cannot fetch its fault handler runs no instructions, so its clock never moves. */
static bool is_stalled(const struct guest *guest)
{
    return guest->progress->began && !guest->progress->asleep && !guest->qemu.serves_debugger &&
           silent_for(guest) > stalled_seconds;
}

/* Of the sleep that it is in now, which the plugin reports only once it is over. */
static double asleep_for(const struct guest *guest)
{
    return guest->progress->asleep ? silent_for(guest) : 0;
}

bool guest_is_idle(const struct guest *guest)
{
    return guest->progress->asleep || is_stalled(guest);
}

double guest_slept(const struct guest *guest)
{
    double slept = plugin_reader_slept(guest->plugin);
    /* A clock that jumps leaves the core asleep for long only if no timer will ever wake it. */
    bool goes_on = !guest->qemu.skips_sleep || asleep_for(guest) > stuck_seconds;
    return goes_on ? slept + asleep_for(guest) : slept;
}

double guest_seconds(const struct guest *guest)
{
    if (!guest->progress->began || guest->qemu.rate == 0)
        return clock_now() - guest->began_at;
    return (double)guest->progress->clock.instructions / guest->qemu.rate + guest_slept(guest) +
           (is_stalled(guest) ? silent_for(guest) : 0);
}

static double seconds_in_same_block(const struct guest *guest)
{
    return guest->qemu.rate > 0 ? (double)guest->progress->clock.in_same_block / guest->qemu.rate
                                : 0;
}

/* Such as "in main, at 0x1a4". */
static struct error describe_location(const struct guest *guest)
{
    uint64_t address = guest->progress->clock.address;
    struct image_place place;
    struct error text;
    if (image_resolve(guest->sink->image, address, &place, &text) == STATUS_OK && place.depth)
        error_write(&text, "in %s, at 0x%" PRIx64, place.levels[place.depth - 1].name, address);
    else
        error_write(&text, "at 0x%" PRIx64 ", outside its code", address);
    return text;
}

void guest_watch(struct guest *guest)
{
    if (guest->error_line.size && clock_now() - guest->error_line_at > seconds_to_end_line)
        guest_show_last_errors(guest);
    if (guest->progress->clock.instructions != guest->instructions_seen) {
        guest->instructions_seen = guest->progress->clock.instructions;
        guest->seen_at = clock_now();
    }
    if (!guest->noticed && !guest->stopping && is_stalled(guest)) {
        guest->noticed = true;
        sink_notice(guest->sink,
                    "the firmware may hang: it has run no instructions for %g s; "
                    "Ctrl-C ends the run",
                    stalled_seconds);
    }
    bool sleeps = asleep_for(guest) > stuck_seconds;
    if (guest->noticed || guest->stopping ||
        (!sleeps && seconds_in_same_block(guest) < 2 * stuck_seconds))
        return;
    guest->noticed = true;
    sink_notice(guest->sink,
                "the firmware may hang: it has been %s %s, for seconds with no interrupt; Ctrl-C "
                "ends the run",
                sleeps ? "asleep" : "looping", describe_location(guest).text);
}

void guest_stop(struct guest *guest)
{
    guest->stopping = true;
    guest->stopped_at = clock_now();
    process_ask_to_stop(&guest->qemu.process);
}

static bool jumps_to_itself(const struct guest *guest)
{
    uint64_t address = guest->progress->clock.address;
    struct instruction jump;
    return image_decode(guest->sink->image, address, &jump) && jump.flow == FLOW_JUMP &&
           !jump.conditional && jump.target == address;
}

bool guest_hangs(struct guest *guest)
{
    /* A debugger may be about to release it. */
    guest->hung = !guest->qemu.serves_debugger && seconds_in_same_block(guest) > stuck_seconds &&
                  jumps_to_itself(guest);
    return guest->hung;
}

bool guest_refused_plugin(const struct guest *guest)
{
    return !guest->progress->began && guest->qemu.process.exit_code != 0 &&
           strstr(guest->errors.text, "plugin");
}

static enum status warn_of_cores(struct guest *guest, struct error *err)
{
    return sink_warn(guest->sink, err, WARNING_SHARED_CLOCK,
                     "QEMU runs its cores in turns on one clock, so two busy cores each have half "
                     "the speed; %s",
                     guest->sink->meta->unit == UNIT_INSTRUCTIONS
                         ? "counts are exact, but for loops that wait for another core"
                         : "a sample that is due in another core's turn comes some microseconds "
                           "late, which the runtime's late_ticks should allow");
}

bool guest_needs_interface_7(const struct guest *guest)
{
    return guest_refused_plugin(guest) && strstr(guest->errors.text, NEEDS_INTERFACE_7);
}

enum status guest_judge_clock(struct guest *guest, struct error *err)
{
    if (guest->progress->has_cores && warn_of_cores(guest, err) != STATUS_OK)
        return STATUS_FAILED;
    const struct plugin_clock *clock = &guest->progress->clock;
    double overslept = (double)clock->overslept * 1e-9;
    if (guest->progress->abilities & PLUGIN_READS_CLOCK) {
        if (guest->qemu.skips_sleep || overslept <= overslept_share * guest_seconds(guest))
            return STATUS_OK;
        return sink_warn(guest->sink, err, WARNING_HOST_BUSY,
                         "the host woke the firmware late, for %.0f%% of the time, so ticks may be "
                         "lost and sleep reads high; let QEMU's clock jump, with -icount sleep=off",
                         100 * overslept / guest_seconds(guest));
    }
    if (clock->slept == 0)
        return STATUS_OK;
    if (guest->qemu.skips_sleep)
        return sink_warn(
            guest->sink, err, WARNING_SLEEP_NOT_TIMED,
            "this QEMU lets no plugin read its clock, so the time asleep is unknown and some ticks "
            "are lost; --until does a fixed amount of work, which --duration cannot");
    return sink_warn(guest->sink, err, WARNING_HOST_BUSY,
                     "this QEMU lets no plugin read its clock, which follows the host's during "
                     "sleep; if the host was busy, ticks were lost and sleep reads high");
}

static enum status judge_stopped(struct guest *guest, bool may_idle, struct error *err)
{
    const struct plugin_clock *clock = &guest->progress->clock;
    if (guest->timed_out) {
        sink_end(guest->sink, ENDING_TIMEOUT);
        error_write(err, "the firmware did not exit before the --timeout");
        if (clock->instructions)
            error_append(err, "; it was %s", describe_location(guest).text);
        return STATUS_FAILED;
    }
    bool loops = (double)clock->in_same_block > stuck_share * (double)clock->instructions;
    if (may_idle || !(guest->hung || (loops && jumps_to_itself(guest))))
        return STATUS_OK;
    sink_end(guest->sink, ENDING_FAULT);
    if (guest->hung)
        return error_set(err, "the firmware hangs %s, in an endless loop that no interrupt breaks",
                         describe_location(guest).text);
    return sink_warn(guest->sink, err, "guest-hangs",
                     "the firmware hangs %s, in an endless loop that no interrupt breaks",
                     describe_location(guest).text);
}

static enum status judge_failed_start(const struct guest *guest, struct error *err)
{
    const char *name = guest->qemu.name;
    if (strstr(guest->errors.text, "unsupported machine"))
        return error_set(err,
                         "%s, the QEMU for this ELF, has no machine %s; `%s -machine help` lists "
                         "those that it has",
                         name, guest->machine, name);
    return error_set(err, "%s could not start %s on %s; its own message is above", name,
                     image_info(guest->sink->image)->path, guest->machine);
}

enum status guest_verdict(struct guest *guest, bool may_idle, struct error *err)
{
    const struct process *process = &guest->qemu.process;
    if (guest->stopping)
        return judge_stopped(guest, may_idle, err);
    /* QEMU aborts, which on Windows is an exit status. */
    if ((process->signal || process->exit_code) && strstr(guest->errors.text, "Lockup")) {
        sink_end(guest->sink, ENDING_FAULT);
        return error_set(err,
                         "the firmware locked up %s, with a fault that it could not handle; "
                         "check that it was built for %s",
                         describe_location(guest).text, guest->machine);
    }
    if (process->signal)
        return error_set(err, "%s was ended by signal %d", guest->qemu.name, process->signal);
    /* A service manager signals every process at once, which is a stop by hand. */
    if (strstr(guest->errors.text, SIGNAL_LINE))
        return signals_stop_requested()
                   ? STATUS_OK
                   : error_set(err, "another process ended %s before the firmware had exited",
                               guest->qemu.name);

    bool ran =
        guest->progress->clock.instructions || guest->console.size || !sink_is_empty(guest->sink);
    if (process->exit_code && !ran)
        return judge_failed_start(guest, err);
    const char *line = strstr(guest->console.text, FAILURE_LINE);
    long code = line ? strtol(line + strlen(FAILURE_LINE), NULL, 10) : process->exit_code;
    sink_end(guest->sink, code ? ENDING_FAILED_EXIT : ENDING_EXITED);
    return code ? error_set(err, "the firmware failed, with exit status %ld", code) : STATUS_OK;
}
