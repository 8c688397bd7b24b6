#include "view/html/intervals.h"

#include "timeline/names.h"
#include "view/html/facts.h"
#include "view/html/packed.h"
#include "view/json.h"

/* After those of intervals. */
enum moment_kind {
    MOMENT_VALUE = INTERVAL_KIND_COUNT,
    MOMENT_MARK,
    MOMENT_TRIGGER,
    SHAPE_KIND_COUNT,
};

static const char *const kind_names[SHAPE_KIND_COUNT] = {
    [INTERVAL_RUN] = "run",         [INTERVAL_READY] = "ready",
    [INTERVAL_BLOCKED] = "blocked", [INTERVAL_INTERRUPT] = "interrupt",
    [INTERVAL_SPAN] = "span",       [INTERVAL_FUNCTION] = "function",
    [INTERVAL_GAP] = "gap",         [MOMENT_VALUE] = "value",
    [MOMENT_MARK] = "mark",         [MOMENT_TRIGGER] = "trigger",
};

/* All that an interval is, but for its times. Few differ, so the page has each once. */
struct shape {
    unsigned kind;
    uint32_t actor;
    uint32_t id; /* A label, a stack, or whether a gap is a reset. */
    uint32_t depth;
    uint8_t core;
    bool cut;
    bool woken;
    struct blocking block;
};

struct writer {
    struct buffer *out;
    const struct profile *profile;
    struct actors *actors;
    struct map shapes;
    struct buffer name;
    struct buffer numbers;
    uint64_t last_end;
};

static const char *name_of(struct writer *writer, const struct shape *shape)
{
    const struct function *function;
    switch (shape->kind) {
    case INTERVAL_READY:
        return shape->woken ? "ready" : "preempted";
    case INTERVAL_BLOCKED:
        buffer_truncate(&writer->name, 0);
        timeline_describe_block(&writer->name, writer->profile, shape->block);
        return buffer_text(&writer->name);
    case INTERVAL_FUNCTION:
        function = profile_function_of(writer->profile, shape->id);
        return function ? function->name : "[unknown]";
    case INTERVAL_GAP:
        return shape->id ? "Reset" : "Gap";
    case MOMENT_TRIGGER:
        return "trigger";
    default:
        return shape->id ? timeline_label_name(writer->profile, shape->id) : "";
    }
}

static void write_shape(struct writer *writer, const struct shape *shape)
{
    struct buffer *out = writer->out;
    json_open(out, NULL, '{');
    json_text(out, "kind", shape->block.reason == BLOCK_MUTEX ? "mutex" : kind_names[shape->kind]);
    html_text(out, "name", name_of(writer, shape));
    if (shape->actor != MAP_NONE)
        json_count(out, "actor", shape->actor, true);
    json_count(out, "core", shape->core, true);
    json_count(out, "depth", shape->depth, true);
    if (shape->block.holder)
        json_count(out, "holder", actors_find(writer->actors, (struct actor){shape->block.holder}),
                   true);
    if (shape->cut)
        json_flag(out, "isPartial", true);
    buffer_u8(out, '}');
}

static enum status add(struct writer *writer, const struct shape *shape, double begin, double end,
                       int64_t extra, struct error *err)
{
    bool waits = shape->kind == INTERVAL_BLOCKED;
    uint32_t small = shape->kind << 16 | (uint32_t)shape->core << 8 | shape->block.reason << 2 |
                     (uint32_t)shape->woken << 1 | shape->cut;
    uint64_t first = map_pack(small, shape->actor);
    uint64_t second = waits ? map_pack(shape->block.object, shape->block.holder)
                            : map_pack(shape->id, shape->depth);
    uint32_t number = map_get(&writer->shapes, first, second);
    if (number == MAP_NONE) {
        number = (uint32_t)writer->shapes.count;
        if (!map_put(&writer->shapes, first, second, number))
            return error_no_memory(err);
        write_shape(writer, shape);
    }
    uint64_t end_time = packed_time(end);
    packed_add(&writer->numbers, number);
    packed_add_signed(&writer->numbers, (int64_t)(end_time - writer->last_end));
    packed_add(&writer->numbers, end_time - packed_time(begin));
    packed_add_signed(&writer->numbers, extra);
    writer->last_end = end_time;
    return STATUS_OK;
}

static enum status take_interval(void *context, const struct interval *interval, struct error *err)
{
    struct writer *writer = context;
    struct shape shape = {interval->kind, MAP_NONE, .core = interval->core, .cut = interval->cut};
    struct actor actor = {interval->id};
    if (interval->kind == INTERVAL_READY) {
        shape.woken = interval->woken;
    } else if (interval->kind == INTERVAL_BLOCKED) {
        shape.block = interval->block;
    } else if (interval->kind == INTERVAL_INTERRUPT) {
        actor = (struct actor){0, (uint16_t)interval->id, interval->core};
        shape.depth = interval->depth;
    } else if (interval->kind != INTERVAL_RUN) {
        actor = (struct actor){interval->task, interval->interrupt, interval->core};
        shape.id = interval->id;
        shape.depth = interval->depth;
    }
    if (interval->kind != INTERVAL_GAP)
        shape.actor = actors_find(writer->actors, actor);
    bool has_cpu = interval->cpu >= 0 && !interval->cut && interval->kind != INTERVAL_READY &&
                   interval->kind != INTERVAL_BLOCKED && interval->kind != INTERVAL_GAP;
    uint64_t elsewhere = has_cpu ? packed_time(interval->end - interval->begin - interval->cpu) : 0;
    return add(writer, &shape, interval->begin, interval->end, (int64_t)elsewhere, err);
}

static enum status take_moment(void *context, const struct event *event, uint32_t task,
                               struct error *err)
{
    struct writer *writer = context;
    const struct trace_event *trace = &event->trace;
    unsigned kind = trace->kind == TRACE_VALUE  ? MOMENT_VALUE
                    : trace->kind == TRACE_MARK ? MOMENT_MARK
                                                : MOMENT_TRIGGER;
    struct shape shape = {kind, task ? actors_find(writer->actors, (struct actor){task}) : MAP_NONE,
                          trace->id, .core = event->stamp.core};
    return add(writer, &shape, event->stamp.time, event->stamp.time,
               kind == MOMENT_VALUE ? trace->value : 0, err);
}

enum status html_intervals(struct buffer *out, const struct profile *profile, struct actors *actors,
                           struct error *err)
{
    struct writer writer = {out, profile, actors};
    struct interval_consumer consumer = {&writer, 0, take_interval, take_moment};
    for (unsigned kind = 0; kind < INTERVAL_KIND_COUNT; kind++)
        consumer.kinds |= kind_names[kind] ? 1U << kind : 0;
    json_open(out, "shapes", '[');
    enum status status = intervals_replay(profile, profile->range, &consumer, NULL, err);
    buffer_u8(out, ']');
    packed_finish(out, "intervals", &writer.numbers);
    out->failed |= writer.name.failed;
    buffer_free(&writer.name);
    map_free(&writer.shapes);
    return status;
}
