/* Timed calls: the pairs, the calls that are still in progress, and what to tell the user. */
#include "decode/tables/layout.h"

#include "base/numbers.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>

/* Times are in ticks, and may be below zero where the overhead was less than was measured. */
struct pair {
    uint64_t caller;
    uint64_t callee;
    uint64_t count;
    double times[TIME_FIELDS];
};

struct decoder {
    const struct tables *tables;
    struct tables_growth *growth;
    struct sink *sink;
    VECTOR(struct pair) pairs; /* One for each slot, until they are sorted. */
    uint64_t header_address;
    double overhead; /* Of a call. */
};

static double to_ticks(uint64_t time)
{
    return ldexp((double)(int64_t)time, -FWPROF_TICK_SHIFT);
}

static uint64_t time_at(const struct tables *tables, size_t offset)
{
    return bytes_load(tables->data + offset, TIME_SIZE, tables->big_endian);
}

static uint64_t state_count(const struct tables *tables, size_t field)
{
    return tables_field(tables, STATE_REST_AT(tables->word), field);
}

static uint64_t all_ones(const struct tables *tables)
{
    return UINT64_MAX >> (64 - 8 * tables->word);
}

/* The slot that a pointer of the target's leads to; `count` where it leads to none. */
static size_t slot_of(const struct decoder *decoder, uint64_t pointer, size_t first, size_t size,
                      size_t count)
{
    uint64_t offset = pointer - decoder->header_address - first;
    return offset % size == 0 && offset / size < count ? (size_t)(offset / size) : count;
}

static void add_open_call(struct decoder *decoder, size_t frame_at, uint64_t now, bool outermost)
{
    const struct tables *tables = decoder->tables;
    uint64_t times = tables_field(tables, frame_at + FRAME_REST_AT(tables->word), FRAME_TIMES);
    size_t slot = slot_of(decoder, times, tables->calls_at + PAIR_TIMES_AT(tables->word),
                          tables->call_size, decoder->pairs.count);
    double elapsed = to_ticks(now - time_at(tables, frame_at + FRAME_START_AT(tables->word)));
    if (slot == decoder->pairs.count || elapsed < 0)
        return;
    struct pair *pair = &decoder->pairs.items[slot];
    pair->times[TIME_TOTAL] += outermost ? elapsed : 0;
    pair->times[TIME_LONGEST] = fmax(pair->times[TIME_LONGEST], elapsed);
}

static size_t frame_of(const struct decoder *decoder, uint64_t pointer)
{
    const struct tables *tables = decoder->tables;
    return slot_of(decoder, pointer, tables->frames_at, tables->frame_size,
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
        uint64_t now = time_at(tables, STATE_NOW_AT(tables->word)), context = 0;
        size_t frame = frame_of(decoder, tables_field(tables, TABLES_HEADER_SIZE, STATE_TOP));
        for (uint32_t depth = 0; fits && frame < slots && depth < slots; depth++) {
            size_t at = tables->frames_at + frame * tables->frame_size;
            uint64_t callee = tables_field(tables, at, 0);
            if (pass == 0)
                fits = map_put(&seen, callee, context, depth);
            else
                add_open_call(decoder, at, now, map_get(&seen, callee, context) == depth);
            if (tables_field(tables, at, FRAME_SP) == all_ones(tables)) {
                now = time_at(tables, at + FRAME_START_AT(tables->word));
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

static void read_pairs(struct decoder *decoder)
{
    const struct tables *tables = decoder->tables;
    for (size_t i = 0; i < decoder->pairs.count; i++) {
        size_t at = tables->calls_at + i * tables->call_size;
        struct pair *pair = &decoder->pairs.items[i];
        pair->caller = tables_field(tables, at, PAIR_CALLER);
        pair->callee = pair->caller ? tables_field(tables, at, PAIR_CALLEE) : 0;
        pair->count = tables_field(tables, at, PAIR_COUNT);
        for (size_t field = 0; field < TIME_FIELDS; field++)
            pair->times[field] =
                to_ticks(time_at(tables, at + PAIR_TIMES_AT(tables->word) + field * TIME_SIZE));
    }
}

static int compare_pairs(const void *left, const void *right)
{
    const struct pair *one = left, *other = right;
    return one->callee != other->callee ? COMPARE(one->callee, other->callee)
                                        : COMPARE(one->caller, other->caller);
}

static uint64_t address_in(const struct decoder *decoder, uint64_t key)
{
    /* Keys up to 2 stand for no caller, and bit 0 is a mark on every CPU. */
    return key > 2 ? tables_code_address(decoder->sink->image, key & ~UINT64_C(1)) : 0;
}

/* Adds the pairs of one callee. Errors in its pairs' self times cancel in their sum. */
static enum status add_function(const struct decoder *decoder, const struct pair *pairs,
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
    uint64_t callee = address_in(decoder, pairs[0].callee);
    enum status status = STATUS_OK;
    for (size_t i = 0; i < count && status == STATUS_OK; i++) {
        struct call call = {
            .site = address_in(decoder, pairs[i].caller),
            .callee = callee,
            .count = pairs[i].count,
            .self = saturating_round(pairs[i].times[TIME_SELF]),
            .total = saturating_round(pairs[i].times[TIME_TOTAL]),
            .longest = saturating_round(pairs[i].times[TIME_LONGEST]),
            .flags = too_short ? CALL_TOO_SHORT : 0,
        };
        if (call.count || call.total)
            status = tables_growth_add_call(decoder->growth, &call, err);
    }
    if (status != STATUS_OK || !saturating_round(self))
        return status;
    return tables_growth_add_weight(decoder->growth, callee, WEIGHT_OF_CALLS,
                                    saturating_round(self), err);
}

static enum status add_functions(struct decoder *decoder, size_t *live, struct error *err)
{
    vector_sort(&decoder->pairs, compare_pairs);
    const struct pair *pairs = decoder->pairs.items;
    enum status status = STATUS_OK;
    for (size_t first = 0, end = 0; first < decoder->pairs.count && status == STATUS_OK;
         first = end) {
        while (end < decoder->pairs.count && pairs[end].callee == pairs[first].callee)
            end++;
        if (pairs[first].callee) {
            *live += end - first;
            status = add_function(decoder, pairs + first, end - first, err);
        }
    }
    return status;
}

/* Time outside every instrumented function, and in pairs that found no room. */
static enum status add_lost_time(const struct decoder *decoder, struct error *err)
{
    const struct tables *tables = decoder->tables;
    uint64_t lost = saturating_round(
        to_ticks(time_at(tables, STATE_LOST_AT(tables->word) + PAIR_TIMES_AT(tables->word))));
    if (!lost || decoder->growth->calls.count == 0)
        return STATUS_OK;
    return tables_growth_add_weight(decoder->growth, 0, WEIGHT_ELSEWHERE, lost, err);
}

static enum status warn_of_untimed_calls(const struct tables *tables, struct sink *sink,
                                         struct error *err)
{
    struct short_text untimed = text_count(state_count(tables, STATE_UNTIMED));
    double deepest = (double)state_count(tables, STATE_DEEPEST);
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
    if (status == STATUS_OK && state_count(tables, STATE_SWITCHES))
        status = sink_warn(sink, err, "untold-task-switch",
                           "the firmware switched tasks without telling the profiler (%s "
                           "signs), so the counts are right but times and callers are not; call "
                           "fwprof_task_switch from the scheduler",
                           text_count(state_count(tables, STATE_SWITCHES)).text);
    else if (status == STATUS_OK && state_count(tables, STATE_UNWOUND))
        status = sink_warn(sink, err, "abandoned-calls",
                           "%s calls never returned, as after longjmp or a task switch that the "
                           "profiler was not told of; each ends at the next call or return",
                           text_count(state_count(tables, STATE_UNWOUND)).text);
    return status == STATUS_OK ? warn_of_untimed_calls(tables, sink, err) : status;
}

static double overhead_of(const struct tables *tables)
{
    uint64_t sum = tables_field(tables, TABLES_HEADER_SIZE, STATE_EXIT_BIAS) +
                   tables_field(tables, TABLES_HEADER_SIZE, STATE_ENTER_BIAS);
    return to_ticks((0 - sum) & UINT32_MAX);
}

enum status tables_decode_timed(const struct tables *tables, struct tables_growth *growth,
                                struct sink *sink, size_t *live, struct error *err)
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
        .header_address = tables_field(tables, TABLES_HEADER_SIZE, STATE_HEADER_ADDRESS),
        .overhead = overhead_of(tables),
    };
    if (decoder.header_address % TIME_SIZE != 0 || state_count(tables, STATE_UNPRIVILEGED) > 1)
        return error_set(err, "the state of the timed calls is garbage; something has written over "
                              "the profiler's block");
    if (!vector_resize(&decoder.pairs, tables->header.call_slots))
        return error_no_memory(err);
    read_pairs(&decoder);
    add_parked_calls(&decoder);
    enum status status = add_running_calls(&decoder, err);
    if (status == STATUS_OK)
        status = add_functions(&decoder, live, err);
    if (status == STATUS_OK)
        status = add_lost_time(&decoder, err);
    if (status == STATUS_OK && growth->calls.count)
        status = warn(&decoder, err);
    vector_free(&decoder.pairs);
    return status;
}
