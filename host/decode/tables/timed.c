/* Timed calls: the pairs, the calls that are still in progress, and what to tell the user. */
#include "decode/tables/timed_pairs.h"

#include "base/numbers.h"
#include "base/text.h"
#include "image/image.h"

#include <inttypes.h>
#include <math.h>

struct decoder {
    const struct tables *tables;
    struct tables_growth *growth;
    struct sink *sink;
    struct timed_pairs pairs; /* Its slots end up sorted. */
    double overhead;          /* Of a call. */
};

static uint64_t state_count(const struct tables *tables, size_t field)
{
    return tables_field(tables, STATE_REST_AT(tables->word), field);
}

static uint64_t all_ones(const struct tables *tables)
{
    return tables->word == 8 ? UINT64_MAX : UINT32_MAX;
}

static void add_open_call(struct decoder *decoder, size_t frame_at, uint64_t now, bool outermost)
{
    const struct tables *tables = decoder->tables;
    uint64_t times = tables_field(tables, frame_at + FRAME_REST_AT(tables->word), FRAME_TIMES);
    size_t slot = timed_slot_of(tables, times, tables->calls_at + PAIR_TIMES_AT(tables->word),
                                tables->call_size, decoder->pairs.slots.count);
    double elapsed =
        timed_ticks(now - timed_time_at(tables, frame_at + FRAME_START_AT(tables->word)));
    if (slot == decoder->pairs.slots.count || !decoder->pairs.slots.items[slot].in_use ||
        elapsed < 0)
        return;
    struct timed_pair *pair = &decoder->pairs.slots.items[slot];
    pair->times[TIME_TOTAL] += outermost ? elapsed : 0;
    pair->times[TIME_LONGEST] = fmax(pair->times[TIME_LONGEST], elapsed);
}

static size_t frame_of(const struct decoder *decoder, uint64_t pointer)
{
    const struct tables *tables = decoder->tables;
    return timed_slot_of(tables, pointer, tables->frames_at, tables->frame_size,
                         tables->header.frame_slots);
}

/*
 * Of the running task's calls to one function in one context, the outermost is the last on the way
 * down. `seen` says, for each function and context, which frame that is so far.
 */
static enum status add_running_calls(struct decoder *decoder, struct error *err)
{
    const struct tables *tables = decoder->tables;
    size_t slots = tables->header.frame_slots;
    struct map seen = {0};
    bool fits = true;
    for (int pass = 0; pass < 2 && fits; pass++) {
        uint64_t now = timed_time_at(tables, STATE_NOW_AT(tables->word)), context = 0;
        size_t frame = frame_of(decoder, tables_field(tables, TABLES_HEADER_SIZE, STATE_TOP));
        for (uint32_t depth = 0; fits && frame < slots && depth < slots; depth++) {
            size_t at = tables->frames_at + frame * tables->frame_size;
            uint64_t callee = tables_field(tables, at, 0);
            if (pass == 0)
                fits = map_put(&seen, callee, context, depth);
            else
                add_open_call(decoder, at, now, map_get(&seen, callee, context) == depth);
            if (tables_field(tables, at, FRAME_SP) == all_ones(tables)) {
                now = timed_time_at(tables, at + FRAME_START_AT(tables->word));
                context++;
            }
            frame = frame_of(decoder, tables_field(tables, at, FRAME_PARENT));
        }
    }
    map_free(&seen);
    return fits ? STATUS_OK : error_no_memory(err);
}

static void add_parked_calls(struct decoder *decoder)
{
    const struct tables *tables = decoder->tables;
    for (size_t at = tables->frames_at; at < tables->calls_at; at += tables->frame_size) {
        uint64_t outer = tables_field(tables, at + FRAME_REST_AT(tables->word), FRAME_OUTER);
        if (outer == FWPROF_PARKED_OUTERMOST || outer == FWPROF_PARKED_RECURSIVE)
            add_open_call(decoder, at, 0, outer == FWPROF_PARKED_OUTERMOST);
    }
}

static int compare_pairs(const void *left, const void *right)
{
    const struct timed_pair *one = left, *other = right;
    if (one->callee != other->callee)
        return COMPARE(one->callee, other->callee);
    if (one->context.task != other->context.task)
        return COMPARE(one->context.task, other->context.task);
    return one->context.interrupt != other->context.interrupt
               ? COMPARE(one->context.interrupt, other->context.interrupt)
               : COMPARE(one->site, other->site);
}

/* Adds the calls of one callee. */
static enum status add_calls(const struct decoder *decoder, const struct timed_pair *pairs,
                             size_t count, struct error *err)
{
    double self = 0, total = 0, calls = 0;
    for (size_t i = 0; i < count; i++) {
        self += pairs[i].times[TIME_SELF];
        total += pairs[i].times[TIME_TOTAL];
        calls += (double)pairs[i].count;
    }
    /* A compiler moves about that much work across the hooks. */
    bool too_short = fmax(self, total) < calls * decoder->overhead / 2;
    enum status status = STATUS_OK;
    for (size_t i = 0; i < count && status == STATUS_OK; i++) {
        struct call call = {
            .site = pairs[i].site,
            .callee = pairs[i].callee,
            .count = pairs[i].count,
            .self = saturating_round(pairs[i].times[TIME_SELF]),
            .total = saturating_round(pairs[i].times[TIME_TOTAL]),
            .longest = saturating_round(pairs[i].times[TIME_LONGEST]),
            .flags = too_short ? CALL_TOO_SHORT : 0,
        };
        if (call.count || call.total)
            status = tables_growth_add_call(decoder->growth, &call, err);
    }
    return status;
}

/* Adds one callee's self time in each context. Errors in its pairs' times cancel in their sum. */
static enum status add_self_times(const struct decoder *decoder, const struct timed_pair *pairs,
                                  size_t count, struct error *err)
{
    enum status status = STATUS_OK;
    double self = 0;
    for (size_t i = 0; i < count && status == STATUS_OK; i++) {
        struct sample_context context = pairs[i].context;
        self += pairs[i].times[TIME_SELF];
        if (i + 1 < count && pairs[i + 1].context.task == context.task &&
            pairs[i + 1].context.interrupt == context.interrupt)
            continue;
        if (saturating_round(self))
            status = tables_growth_add_weight(decoder->growth, pairs->callee,
                                              pairs->callee ? WEIGHT_OF_CALLS : WEIGHT_ELSEWHERE,
                                              context, saturating_round(self), err);
        self = 0;
    }
    return status;
}

static enum status add_functions(struct decoder *decoder, size_t *live, struct error *err)
{
    vector_sort(&decoder->pairs.slots, compare_pairs);
    const struct timed_pair *pairs = decoder->pairs.slots.items;
    size_t count = decoder->pairs.slots.count;
    enum status status = STATUS_OK;
    for (size_t first = 0, end = 0; first < count && status == STATUS_OK; first = end) {
        while (end < count && pairs[end].callee == pairs[first].callee)
            *live += pairs[end++].in_use;
        status = add_calls(decoder, pairs + first, end - first, err);
        if (status == STATUS_OK)
            status = add_self_times(decoder, pairs + first, end - first, err);
    }
    return status;
}

/* Time outside every task and instrumented function, and in pairs that found no room. */
static enum status add_lost_time(const struct decoder *decoder, struct error *err)
{
    const struct tables *tables = decoder->tables;
    uint64_t lost = saturating_round(timed_ticks(
        timed_time_at(tables, STATE_LOST_AT(tables->word) + PAIR_TIMES_AT(tables->word))));
    if (!lost || decoder->growth->calls.count == 0)
        return STATUS_OK;
    return tables_growth_add_weight(decoder->growth, 0, WEIGHT_ELSEWHERE,
                                    (struct sample_context){0}, lost, err);
}

static enum status warn_of_untimed_calls(const struct tables *tables, struct sink *sink,
                                         struct error *err)
{
    struct short_text untimed = text_count(state_count(tables, STATE_UNTIMED));
    double deepest = (double)state_count(tables, STATE_MAX_OVERFLOW_DEPTH);
    if (!state_count(tables, STATE_UNTIMED))
        return STATUS_OK;
    if (state_count(tables, STATE_UNPRIVILEGED))
        return sink_warn(sink, err, "untimed-calls",
                         "timing ended when unprivileged code ran, and %s calls were only "
                         "counted; run the code privileged, or sample it",
                         untimed.text);
    if (deepest == 0)
        return sink_warn(sink, err, "untimed-calls",
                         "%s calls came in an NMI or a fault while interrupts were masked, and "
                         "were only counted; their time went to the code that they interrupted",
                         untimed.text);
    return sink_warn(
        sink, err, "shadow-stack-full",
        "calls nested deeper than the shadow stack's %" PRIu32 " frames, so %s were only counted, "
        "and their time went to a caller; give it %" PRIu64 " bytes (.memory_size, now %" PRIu32
        ")",
        tables->header.frame_slots, untimed.text,
        tables_larger_block(tables, 1.25 + deepest / fmax(1, tables->header.frame_slots)),
        tables->header.block_size);
}

static enum status warn(const struct decoder *decoder, struct error *err)
{
    const struct tables *tables = decoder->tables;
    struct sink *sink = decoder->sink;
    struct error amount;
    error_write(&amount, "%.1f ticks", decoder->overhead);
    if (tables->header.clock_hz)
        error_append(&amount, " (%s)",
                     text_seconds(decoder->overhead / tables->header.clock_hz).text);
    enum status status = sink_warn(sink, err, "overhead-subtracted",
                                   "the hooks' own overhead, measured at %s a call, has been "
                                   "subtracted from all times",
                                   amount.text);
    struct image_symbol handler;
    if (status == STATUS_OK && decoder->pairs.untold_handler &&
        image_function_at(sink->image, decoder->pairs.untold_handler, &handler))
        status = sink_warn(sink, err, "untold-interrupt",
                           "%s handles an interrupt, but was timed as a part of the code that it "
                           "interrupted; mark it FWPROF_NO_HOOKS, and have it call "
                           "fwprof_interrupt_enter first and fwprof_interrupt_leave last",
                           handler.name);
    if (status == STATUS_OK && state_count(tables, STATE_UNREPORTED_SWITCHES))
        status = sink_warn(sink, err, "untold-task-switch",
                           "the firmware switched tasks without telling the profiler (%s "
                           "signs), so the counts are right but times and callers are not; call "
                           "fwprof_task_switch from the scheduler, or in FreeRTOS "
                           "fwprof_freertos_switched from traceTASK_SWITCHED_IN",
                           text_count(state_count(tables, STATE_UNREPORTED_SWITCHES)).text);
    else if (status == STATUS_OK && state_count(tables, STATE_ABANDONED))
        status = sink_warn(
            sink, err, "abandoned-calls",
            "%s calls never returned, as after longjmp, or after a task switch or an interrupt "
            "that the profiler was not told of; each ends at the next call or return",
            text_count(state_count(tables, STATE_ABANDONED)).text);
    return status == STATUS_OK ? warn_of_untimed_calls(tables, sink, err) : status;
}

static double overhead_of(const struct tables *tables)
{
    uint64_t sum = tables_field(tables, TABLES_HEADER_SIZE, STATE_EXIT_BIAS) +
                   tables_field(tables, TABLES_HEADER_SIZE, STATE_ENTER_BIAS);
    return timed_ticks((0 - sum) & UINT32_MAX);
}

enum status tables_decode_timed(const struct tables *tables, struct tables_growth *growth,
                                bool last, struct sink *sink, size_t *live, struct error *err)
{
    struct capture_metadata *meta = sink->meta;
    meta->unit = UNIT_TICKS;
    meta->has_call_times = true;
    meta->rate = tables->header.clock_hz;
    meta->seconds = 0;

    struct decoder decoder = {
        .tables = tables,
        .growth = growth,
        .sink = sink,
        .pairs = {tables, growth, sink, last},
        .overhead = overhead_of(tables),
    };
    if (tables_field(tables, TABLES_HEADER_SIZE, STATE_HEADER_ADDRESS) % TIME_SIZE != 0 ||
        state_count(tables, STATE_UNPRIVILEGED) > 1)
        return error_set(err, "the state of the timed calls is garbage; something has written over "
                              "the profiler's block");
    enum status status = timed_pairs_read(&decoder.pairs, err);
    if (status == STATUS_OK) {
        add_parked_calls(&decoder);
        status = add_running_calls(&decoder, err);
    }
    if (status == STATUS_OK)
        status = add_functions(&decoder, live, err);
    if (status == STATUS_OK)
        status = add_lost_time(&decoder, err);
    /* The times are net of the hooks, which the run's duration is not. */
    double in_hooks = (double)sink->calls * decoder.overhead;
    meta->has_overhead = in_hooks > 0 && meta->rate > 0;
    if (meta->has_overhead) {
        meta->unseen_overhead = in_hooks / (in_hooks + (double)sink->weight);
        meta->seconds = (in_hooks + (double)sink->weight) / meta->rate;
    }
    if (status == STATUS_OK && growth->calls.count)
        status = warn(&decoder, err);
    vector_free(&decoder.pairs.slots);
    return status;
}
