#include "decode/swo/events.h"

#include "base/buffer.h"
#include "base/text.h"
#include "cpu/cpu.h"

#include <math.h>

/* Bytes reach the host sooner than this, so a clock that is further behind has lost time. */
#define LONGEST_LATENCY 0.1

static bool has_target_clock(const struct swo_events *events)
{
    return events->by_timestamps || events->sample_hz > 0;
}

struct event_stamp swo_events_stamp(const struct swo_events *events)
{
    return (struct event_stamp){events->now, has_target_clock(events) || events->arrival.has_time,
                                events->arrival.core};
}

double swo_events_rate(const struct swo_events *events)
{
    return events->stamped_seconds > 0 ? (double)events->stamped_samples / events->stamped_seconds
                                       : 0;
}

static bool is_sample(const struct swo_packet *packet)
{
    return packet->kind == ITM_PC || packet->kind == ITM_SLEEP;
}

static bool is_time(const struct swo_packet *packet)
{
    return packet->kind == ITM_TIME || packet->kind == ITM_LATE_TIME;
}

static enum status add_sample(struct swo_events *events, const struct swo_packet *packet,
                              struct error *err)
{
    if (packet->kind == ITM_PC && (packet->value == 0 || packet->value == UINT32_MAX))
        return sink_loss(events->sink, swo_events_stamp(events), LOSS_INVALID_READS, 1, err);
    events->samples++;
    uint64_t pc = packet->value;
    struct raw_sample sample = {
        .weight = 1,
        .addresses = &pc,
        .depth = packet->kind == ITM_PC,
        .interrupt = events->depth ? events->active[events->depth - 1] : 0,
        .activity = packet->kind == ITM_PC ? ACTIVITY_AWAKE : ACTIVITY_ASLEEP,
    };
    return sink_sample(events->sink, swo_events_stamp(events), &sample, err);
}

/* An event whose time is not exact is marked so, and gives no duration. */
static enum status trace(struct swo_events *events, enum trace_kind kind, uint32_t exception,
                         bool exact, struct error *err)
{
    events->is_tracing = has_target_clock(events);
    events->has_untimed_exceptions |= !events->is_tracing;
    events->traced_by_samples |= events->is_tracing && !events->by_timestamps;
    if (!events->is_tracing)
        return STATUS_OK;
    return sink_trace(events->sink, swo_events_stamp(events),
                      &(struct trace_event){kind, exception, !exact}, err);
}

static enum status begin_gap(struct swo_events *events, struct error *err)
{
    if (!events->is_tracing)
        return STATUS_OK;
    events->is_tracing = false;
    return sink_trace(events->sink, swo_events_stamp(events), &(struct trace_event){TRACE_GAP},
                      err);
}

/* The packet that told of a handler's end may be among those lost. */
static enum status lose_track(struct swo_events *events, struct error *err)
{
    events->depth = 0;
    return begin_gap(events, err);
}

/* Tells what runs. Only the innermost handler can be known to begin just now. */
static enum status end_gap(struct swo_events *events, bool begins_now, struct error *err)
{
    enum status status =
        events->depth ? STATUS_OK : trace(events, TRACE_INTERRUPT_EXIT, 0, false, err);
    for (size_t i = 0; status == STATUS_OK && i < events->depth; i++)
        status = trace(events, TRACE_INTERRUPT_ENTER, events->active[i],
                       begins_now && i + 1 == events->depth, err);
    return status;
}

static bool is_active(const struct swo_events *events, uint32_t exception)
{
    for (size_t i = 0; i < events->depth; i++) {
        if (events->active[i] == exception)
            return true;
    }
    return false;
}

/* Handlers nest. A packet that says otherwise shows a loss of which nothing else told. */
static bool is_possible(const struct swo_events *events, const struct swo_packet *packet)
{
    if (packet->kind == ITM_ENTERED)
        return events->depth < SWO_MAX_NESTING && !is_active(events, packet->value);
    return !events->depth || events->active[events->depth - 1] == packet->value;
}

static enum status follow_exception(struct swo_events *events, const struct swo_packet *packet,
                                    bool exact, struct error *err)
{
    uint16_t exception = (uint16_t)packet->value;
    if (!is_possible(events, packet) && lose_track(events, err) != STATUS_OK)
        return STATUS_FAILED;
    events->has_exceptions = true;
    bool entered = packet->kind == ITM_ENTERED;
    size_t depth = events->depth;
    events->entries[exception] += entered;
    if (packet->kind == ITM_EXITED)
        events->depth -= depth > 0;
    else if (entered || (exception && !depth))
        events->active[events->depth++] = exception;
    if (!events->is_tracing)
        return end_gap(events, entered && exact, err);
    if (events->depth == depth)
        return STATUS_OK;
    if (events->depth < depth)
        return trace(events, TRACE_INTERRUPT_EXIT, exception, exact, err);
    return trace(events, TRACE_INTERRUPT_ENTER, exception, entered && exact, err);
}

static enum status deliver(struct swo_events *events, const struct swo_packet *packet, bool exact,
                           struct error *err)
{
    if (!sink_room(events->sink))
        return STATUS_OK;
    if (is_sample(packet))
        return add_sample(events, packet, err);
    if (packet->kind != ITM_OVERFLOW)
        return events->ignores_exceptions ? STATUS_OK
                                          : follow_exception(events, packet, exact, err);
    events->overflows++;
    enum status status = lose_track(events, err);
    return status == STATUS_OK
               ? sink_loss(events->sink, swo_events_stamp(events), LOSS_GAPS, 1, err)
               : status;
}

/* An interrupt at a doubtful time would spoil the times of those around it, so it is in a gap. */
static enum status deliver_group(struct swo_events *events, const struct swo_packet *packets,
                                 size_t count, double seconds, bool exact, struct error *err)
{
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && !exact && sink_room(events->sink) && i < count; i++) {
        if (packets[i].kind == ITM_ENTERED || packets[i].kind == ITM_EXITED)
            status = begin_gap(events, err);
    }
    events->now += seconds;
    for (size_t i = 0; status == STATUS_OK && i < count; i++)
        status = deliver(events, &packets[i], exact, err);
    return status;
}

/* What came before an overflow lost its own timestamp, and keeps the time of the one before. */
static enum status deliver_waiting(struct swo_events *events, double seconds, bool exact,
                                   struct error *err)
{
    size_t count = events->waiting_count, untimed = count;
    while (untimed > 0 && events->waiting[untimed - 1].kind != ITM_OVERFLOW)
        untimed--;
    events->waiting_count = 0;
    enum status status = deliver_group(events, events->waiting, untimed, 0, false, err);
    return status == STATUS_OK ? deliver_group(events, events->waiting + untimed, count - untimed,
                                               seconds, exact, err)
                               : status;
}

static enum status take_time(struct swo_events *events, const struct swo_packet *packet,
                             struct error *err)
{
    if (!events->by_timestamps)
        return STATUS_OK;
    double seconds = events->missed_timestamp ? 0 : packet->value / events->timestamp_hz;
    uint64_t before = events->samples;
    enum status status = deliver_waiting(events, seconds, packet->kind == ITM_TIME, err);
    if (!events->missed_timestamp && (sink_room(events->sink) || events->samples > before)) {
        events->stamped_seconds += seconds;
        events->stamped_samples += events->samples - before;
    }
    events->missed_timestamp = false;
    return status;
}

static enum status take_unstamped(struct swo_events *events, const struct swo_packet *packet,
                                  struct error *err)
{
    if (events->sample_hz > 0)
        events->now += is_sample(packet) / events->sample_hz;
    else
        events->now = fmax(events->now, events->arrival.time);
    return deliver(events, packet, true, err);
}

void swo_events_preview(struct swo_events *events, const struct swo_packet *packets, size_t count)
{
    size_t times = 0;
    for (size_t i = 0; i < count; i++)
        times += is_time(&packets[i]);
    if (events->by_timestamps || times == 0 || times < count / 4)
        return;
    events->has_timestamps = true;
    events->by_timestamps = events->missed_timestamp = events->timestamp_hz > 0;
}

enum status swo_events_take(struct swo_events *events, const struct swo_packet *packet,
                            struct error *err)
{
    if (is_time(packet))
        return take_time(events, packet, err);
    if (packet->kind == ITM_TEXT) {
        uint8_t text[sizeof packet->value];
        bytes_store(text, packet->value, sizeof text, false);
        sink_log(events->sink, text, packet->size);
        return STATUS_OK;
    }
    /* Something has turned the timestamps off. */
    if (events->waiting_count == SWO_MAX_WAITING) {
        if (swo_events_break(events, err) != STATUS_OK)
            return STATUS_FAILED;
        events->by_timestamps = false;
    }
    if (!events->by_timestamps)
        return take_unstamped(events, packet, err);
    events->waiting[events->waiting_count++] = *packet;
    return STATUS_OK;
}

enum status swo_events_take_stray(struct swo_events *events, const struct swo_packet *packet,
                                  struct error *err)
{
    if (!events->by_timestamps)
        return take_unstamped(events, packet, err);
    if (swo_events_rate(events) > 0)
        events->now += 1 / swo_events_rate(events);
    return deliver(events, packet, false, err);
}

enum status swo_events_break(struct swo_events *events, struct error *err)
{
    enum status status = deliver_waiting(events, 0, false, err);
    if (status == STATUS_OK)
        status = lose_track(events, err);
    if (events->arrival.time - events->now > LONGEST_LATENCY) {
        events->now = events->arrival.time;
        events->missed_timestamp = true;
    }
    return status;
}

static enum status warn_of_no_clock(const struct swo_events *events, struct error *err)
{
    unsigned commonest = 0;
    for (unsigned i = 0; i < SWO_EXCEPTION_COUNT; i++)
        commonest = events->entries[i] > events->entries[commonest] ? i : commonest;
    char name[40];
    cpu_interrupt_name(cpu_find("cortex-m"), commonest, name, sizeof name);
    const char *remedy = events->has_timestamps
                             ? "its timestamps count cycles; give the core's clock with --cpu-hz"
                         : events->arrival.has_time
                             ? "it has no timestamps; set TSENA in ITM_TCR, and give --cpu-hz"
                             : "it has no timestamps; give the rate of its samples with --rate";
    return sink_warn(
        events->sink, err, "swo-no-clock",
        "the SWO trace has interrupts (%s entries to %s), but no timeline was made of them: %s",
        text_count(events->entries[commonest]).text, name, remedy);
}

enum status swo_events_finish(struct swo_events *events, struct error *err)
{
    enum status status = deliver_waiting(events, 0, false, err);
    if (status == STATUS_OK && events->has_untimed_exceptions && !events->sink->trace_events)
        status = warn_of_no_clock(events, err);
    if (status != STATUS_OK || !events->traced_by_samples)
        return status;
    return sink_warn(
        events->sink, err, "swo-coarse-times",
        "interrupts were timed by counting samples, so each time and duration may be off by %s; %s",
        text_seconds(1 / events->sample_hz).text,
        events->has_timestamps ? "give --cpu-hz, to use the trace's timestamps"
                               : "set TSENA in ITM_TCR, for timestamps");
}
