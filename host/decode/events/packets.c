#include "decode/events/packets.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

enum {
    HEAD_BYTES = 4 * FWPROF_PACKET_HEAD_WORDS,
};

static enum status tell_at(struct packet_reader *reader, double time,
                           const struct trace_event *trace, struct error *err)
{
    if (reader->duration > 0 && time > reader->duration)
        return STATUS_OK;
    reader->told = time;
    reader->in_gap = trace_is_gap(trace->kind);
    return sink_trace(reader->sink, (struct event_stamp){time, true, reader->core}, trace, err);
}

static enum status tell(struct packet_reader *reader, enum trace_kind kind, uint32_t id,
                        struct error *err)
{
    return tell_at(reader, reader->time, &(struct trace_event){kind, id}, err);
}

static enum status tell_gap(struct packet_reader *reader, enum trace_kind kind, uint32_t count,
                            struct error *err)
{
    reader->knows_task = false;
    reader->may_lack_holder = true;
    reader->holder = 0;
    reader->depth = 0;
    if (reader->in_gap && kind == TRACE_GAP && count == 0)
        return STATUS_OK;
    return tell_at(reader, reader->time, &(struct trace_event){kind, .value = count}, err);
}

/* A handler that both the user and the runtime's wrapper record counts once. */
static enum status enter(struct packet_reader *reader, uint32_t number, struct error *err)
{
    if (number >= TRACE_PROFILER_INTERRUPT)
        number = TRACE_PROFILER_INTERRUPT - 1;
    size_t depth = reader->depth++;
    if (depth >= PACKET_MAX_NESTING)
        return STATUS_OK;
    size_t outer = depth;
    while (outer && !reader->interrupts[outer - 1])
        outer--;
    if (outer && reader->interrupts[outer - 1] == number)
        number = 0;
    reader->interrupts[depth] = (uint16_t)number;
    return number ? tell(reader, TRACE_INTERRUPT_ENTER, number, err) : STATUS_OK;
}

static enum status leave(struct packet_reader *reader, struct error *err)
{
    if (!reader->depth || --reader->depth >= PACKET_MAX_NESTING)
        return STATUS_OK;
    uint16_t number = reader->interrupts[reader->depth];
    return number ? tell(reader, TRACE_INTERRUPT_EXIT, number, err) : STATUS_OK;
}

/* Whatever has preempted the profiler has been told already, so only the time since then counts. */
static enum status tell_of_profiler(struct packet_reader *reader, uint32_t ticks, struct error *err)
{
    double began = fmax(reader->time - ticks / reader->clock->hz, reader->told);
    struct trace_event entry = {TRACE_INTERRUPT_ENTER, TRACE_PROFILER_INTERRUPT};
    if (tell_at(reader, began, &entry, err) != STATUS_OK)
        return STATUS_FAILED;
    return tell(reader, TRACE_INTERRUPT_EXIT, TRACE_PROFILER_INTERRUPT, err);
}

static enum status block(struct packet_reader *reader, struct event_slot *object, uint32_t operand,
                         struct error *err)
{
    enum block_reason reason = operand < BLOCK_REASON_COUNT ? operand : BLOCK_OTHER;
    if (reason == BLOCK_MUTEX && !reader->holder && reader->may_lack_holder) {
        enum status status = tell_gap(reader, TRACE_GAP, 0, err);
        reader->may_lack_holder = false;
        return status;
    }
    reader->may_lack_holder = false;
    if (object && event_slot_label(object, reason, reader->sink, err) != STATUS_OK)
        return STATUS_FAILED;
    struct trace_event trace = {TRACE_BLOCK,
                                .block = {reason, object ? object->id : 0, reader->holder}};
    reader->holder = 0;
    return tell_at(reader, reader->time, &trace, err);
}

static enum status read_task_event(struct packet_reader *reader, unsigned operation, uint32_t task,
                                   uint32_t operand, struct error *err)
{
    if (operation == FWPROF_TAG_BEGIN) {
        if (reader->knows_task && reader->task == task)
            return STATUS_OK;
        reader->may_lack_holder &= !reader->knows_task;
        reader->knows_task = true;
        reader->task = task;
        reader->holder = 0;
        return tell(reader, TRACE_SWITCH, task, err);
    }
    if (!task)
        return STATUS_OK;
    if (operation == FWPROF_TAG_FINISH)
        return tell(reader, TRACE_READY, task, err);
    if (operand == FWPROF_NOTE_HOLDER)
        reader->holder = task;
    if (operand != FWPROF_NOTE_SUSPENDED)
        return STATUS_OK;
    return tell_at(reader, reader->time,
                   &(struct trace_event){TRACE_BLOCK, task, .block = {BLOCK_SUSPENDED}}, err);
}

static bool is_usable(const struct event_slot *slot, unsigned operation)
{
    return slot->is_defined && (slot->kind != FWPROF_KIND_MARK || operation == FWPROF_TAG_BEGIN) &&
           (slot->kind != FWPROF_KIND_OBJECT || operation == FWPROF_TAG_NOTE);
}

static enum status read_slot_event(struct packet_reader *reader, unsigned tag, uint32_t operand,
                                   struct error *err)
{
    struct event_slot *slot = &reader->slots[tag % FWPROF_SLOTS];
    unsigned operation = tag & FWPROF_TAG_NOTE;
    /* An interrupt may use a slot while the target is still emptying its cache. */
    if (!is_usable(slot, operation))
        return tell_gap(reader, TRACE_GAP, 1, err);
    if (slot->kind == FWPROF_KIND_TASK)
        return read_task_event(reader, operation, slot->id, operand, err);
    if (slot->kind == FWPROF_KIND_OBJECT)
        return block(reader, slot, operand, err);
    enum trace_kind kind = slot->kind == FWPROF_KIND_MARK   ? TRACE_MARK
                           : operation == FWPROF_TAG_BEGIN  ? TRACE_SPAN_BEGIN
                           : operation == FWPROF_TAG_FINISH ? TRACE_SPAN_END
                                                            : TRACE_VALUE;
    return tell_at(reader, reader->time, &(struct trace_event){kind, slot->id, (int32_t)operand},
                   err);
}

static enum status read_event(struct packet_reader *reader, unsigned tag, uint32_t operand,
                              struct error *err)
{
    if (tag >= FWPROF_TAG_BEGIN)
        return read_slot_event(reader, tag, operand, err);
    if (tag >= FWPROF_TAG_FIRST_INTERRUPT)
        return enter(reader, tag, err);
    switch (tag) {
    case FWPROF_TAG_INTERRUPT:
        return enter(reader, operand, err);
    case FWPROF_TAG_INTERRUPT_EXIT:
        return leave(reader, err);
    case FWPROF_TAG_TRIGGER:
        return tell(reader, TRACE_TRIGGER, 0, err);
    case FWPROF_TAG_PROFILER:
        return tell_of_profiler(reader, operand, err);
    case FWPROF_TAG_BLOCK:
        return block(reader, NULL, operand, err);
    default:
        return STATUS_OK;
    }
}

/* False for a time that is before the capture, or after its limit of samples. */
static bool move_to(struct packet_reader *reader, uint64_t ticks)
{
    struct event_clock *clock = reader->clock;
    double since = event_clock_since_origin(clock, ticks);
    double time = clock->offset + since;
    if (since < 0 || clock->awaits_sample || (time > clock->latest && sink_room(reader->sink) == 0))
        return false;
    if (time > reader->time)
        reader->time = time;
    if (time > clock->latest)
        clock->latest = time;
    return true;
}

static enum status read_definition(struct packet_reader *reader, const uint8_t *data, size_t size,
                                   size_t *at, struct error *err)
{
    size_t start = (*at + 4) / 4 * 4;
    struct cursor words =
        cursor_over(data + start, start < size ? size - start : 0, reader->sink->meta->big_endian);
    enum status status =
        event_slots_define(reader->slots, &words, reader->sink, reader->tasks, err);
    reader->definitions += !words.failed;
    reader->is_cut |= words.failed;
    *at = words.failed ? size : size - words.left;
    return status;
}

static enum status read_events(struct packet_reader *reader, const uint8_t *data, size_t size,
                               uint64_t ticks, struct error *err)
{
    enum status status = STATUS_OK;
    uint32_t high_operand = 0;
    for (size_t at = HEAD_BYTES; status == STATUS_OK && at < size && data[at] != FWPROF_TAG_END;) {
        unsigned tag = data[at];
        if (tag == FWPROF_TAG_DEFINITION) {
            status = read_definition(reader, data, size, &at, err);
            continue;
        }
        size_t length = fwprof_event_size(tag);
        if (length > size - at) {
            reader->is_cut = true;
            break;
        }
        uint32_t field = data[at + 1] | (uint32_t)data[at + 2] << 8;
        uint32_t operand = high_operand;
        if (length > FWPROF_EVENT_BYTES)
            operand |= data[at + 3] | (uint32_t)data[at + 4] << 8;
        at += length;
        if (tag == FWPROF_TAG_UPPER_HALVES) {
            ticks += (uint64_t)field << 16;
            high_operand = operand << 16;
        } else {
            ticks += field;
            high_operand = 0;
            if (move_to(reader, ticks)) {
                reader->is_early = false;
                status = read_event(reader, tag, operand, err);
            } else if (sink_room(reader->sink)) {
                status = tell_gap(reader, TRACE_GAP, 0, err);
            }
        }
    }
    return status;
}

/* Says what is missing before the packet, and whether its slots can still be trusted. */
static enum status follow(struct packet_reader *reader, const uint32_t *head, struct error *err)
{
    uint32_t flags = head[FWPROF_PACKET_HEAD];
    uint16_t serial = (uint16_t)(flags >> FWPROF_PACKET_SERIAL_SHIFT);
    uint16_t definitions = (uint16_t)(head[FWPROF_PACKET_TIME_HIGH] >> 16);
    bool is_first = serial == 0 && definitions == 0;
    bool follows =
        reader->has_packet ? serial == (uint16_t)(reader->serial + 1) && !reader->is_cut : is_first;
    uint32_t dropped = head[FWPROF_PACKET_LOST] - reader->lost;
    if (!reader->has_packet)
        reader->is_early = !is_first || reader->clock->awaits_sample;
    if (reader->is_early || dropped > INT32_MAX)
        dropped = 0;
    if (definitions != reader->definitions || !reader->has_packet) {
        memset(reader->slots, 0, sizeof reader->slots);
        reader->is_following = false;
    }
    reader->is_following |= (flags & FWPROF_PACKET_RENEWS) != 0;
    reader->dropped += dropped;
    reader->gaps += reader->has_packet && !follows;
    reader->saw_unprivileged |= (flags & FWPROF_PACKET_UNPRIVILEGED) != 0;
    reader->saw_resumption |= (flags & FWPROF_PACKET_RESUMES) != 0;
    reader->has_packet = true;
    reader->serial = serial;
    reader->definitions = definitions;
    reader->lost = head[FWPROF_PACKET_LOST];
    reader->is_cut = false;
    if (follows && !dropped && !(flags & FWPROF_PACKET_RESUMES) && reader->is_following)
        return STATUS_OK;
    return tell_gap(reader, TRACE_GAP, dropped, err);
}

enum status packet_reader_read(struct packet_reader *reader, const uint8_t *data, size_t size,
                               bool is_cut, struct error *err)
{
    if (size < HEAD_BYTES || reader->clock->hz == 0)
        return STATUS_OK;
    uint32_t head[FWPROF_PACKET_HEAD_WORDS];
    for (size_t i = 0; i < ARRAY_COUNT(head); i++)
        head[i] = (uint32_t)bytes_load(data + 4 * i, 4, reader->sink->meta->big_endian);
    if (follow(reader, head, err) != STATUS_OK)
        return STATUS_FAILED;
    uint64_t ticks = event_clock_extend(reader->clock,
                                        (uint64_t)(head[FWPROF_PACKET_TIME_HIGH] & 0xffff) << 32 |
                                            head[FWPROF_PACKET_TIME],
                                        FWPROF_PACKET_TIME_BITS);
    move_to(reader, ticks);
    if (!reader->is_following)
        return STATUS_OK;
    enum status status = read_events(reader, data, size, ticks, err);
    reader->is_cut |= is_cut;
    return status;
}

enum status packet_reader_break(struct packet_reader *reader, struct error *err)
{
    size_t size = reader->partial_size;
    reader->partial_size = 0;
    return packet_reader_read(reader, reader->partial, size, true, err);
}

enum status packet_reader_feed(struct packet_reader *reader, const struct frame *frame,
                               struct error *err)
{
    if (!frame->continued && packet_reader_break(reader, err) != STATUS_OK)
        return STATUS_FAILED;
    if (frame->continued && !reader->partial_size)
        return STATUS_OK;
    if (4 * frame->count > sizeof reader->partial - reader->partial_size)
        return packet_reader_break(reader, err);
    frame_words_to_bytes(frame->words, frame->count, frame->big_endian,
                         reader->partial + reader->partial_size);
    reader->partial_size += 4 * frame->count;
    size_t size = (size_t)4 * reader->partial[frame->big_endian ? 3 : 0];
    if (reader->partial_size < size)
        return STATUS_OK;
    reader->partial_size = 0;
    return packet_reader_read(reader, reader->partial, size, false, err);
}

enum status packet_reader_restart(struct packet_reader *reader, bool was_reset, struct error *err)
{
    enum status status = packet_reader_break(reader, err);
    if (status == STATUS_OK && reader->has_packet)
        status = tell_gap(reader, was_reset ? TRACE_RESET : TRACE_GAP, 0, err);
    reader->has_packet = false;
    reader->lost = 0;
    return status;
}

enum status packet_reader_confirm(struct packet_reader *reader, struct error *err)
{
    if (!reader->is_following || reader->is_cut || reader->in_gap ||
        reader->clock->latest <= reader->told)
        return STATUS_OK;
    /* An exit with no entry changes nothing but the time. */
    struct trace_event trace = {TRACE_INTERRUPT_EXIT, TRACE_PROFILER_INTERRUPT};
    return tell_at(reader, reader->clock->latest, &trace, err);
}

enum status packet_reader_warn(const struct packet_reader *reader, struct error *err)
{
    if (!reader->dropped)
        return STATUS_OK;
    return sink_warn(reader->sink, err, "dropped-events",
                     "the target dropped %s event%s, and the timeline has gaps there; %s",
                     text_count(reader->dropped).text, reader->dropped == 1 ? "" : "s",
                     reader->saw_unprivileged
                         ? "unprivileged code cannot record events, so move them out of it"
                         : "give it more memory, read it more often, or record fewer");
}
