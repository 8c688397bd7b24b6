#include "decode/tables/tables.h"

#include "base/numbers.h"
#include "base/text.h"
#include "decode/events/flight.h"
#include "decode/tables/layout.h"
#include "event/identity.h"
#include "fwprof_events_format.h"
#include "unwind/call_site.h"

#include <inttypes.h>
#include <math.h>

/* With 16 random probes, a table this full turns away one new pair in 65,000. */
#define COMFORTABLE_LOAD 0.5
/* The sketch's standard error is 26%. */
#define SKETCH_SAFETY 1.5

static struct fwprof_code_check read_code_check(struct cursor *cursor)
{
    struct fwprof_code_check check;
    check.address = cursor_u32(cursor);
    check.address_high = cursor_u32(cursor);
    check.code = cursor_u32(cursor);
    return check;
}

static void read_header(struct fwprof_tables_header *header, const uint8_t *data, bool big_endian)
{
    uint32_t *const words[] = {
        &header->magic,       &header->format,     &header->size,          &header->block_size,
        &header->frame_slots, &header->call_slots, &header->bin_slots,     &header->clock_hz,
        &header->period,      &header->clears,     &header->clear_request, &header->dropped_calls,
        &header->merged_bins, &header->snapshots,
    };
    struct cursor cursor = cursor_over(data, TABLES_HEADER_SIZE, big_endian);
    for (size_t i = 0; i < ARRAY_COUNT(words); i++)
        *words[i] = cursor_u32(&cursor);
    for (size_t i = 0; i < FWPROF_SKETCH_REGISTERS; i++)
        header->sketch[i] = cursor_u8(&cursor);
    header->runtime = read_code_check(&cursor);
    header->highest = read_code_check(&cursor);
}

/* False unless the tables that the header tells of fill its size. */
static bool lay_out(struct tables *tables)
{
    const struct fwprof_tables_header *header = &tables->header;
    unsigned word = tables->word;
    tables->frame_size = FRAME_SIZE(word);
    tables->call_size = tables->timed ? PAIR_SIZE(word) : ARC_FIELDS * word;
    uint64_t frames = (uint64_t)header->frame_slots * tables->frame_size;
    uint64_t calls = (uint64_t)header->call_slots * tables->call_size;
    uint64_t bins = (uint64_t)header->bin_slots * BIN_FIELDS * word;
    if (header->size > FWPROF_TABLES_MAX_SIZE || header->size > header->block_size)
        return false;
    if (tables->is_flight_recorder)
        return header->size > sizeof(struct fwprof_flight_header) && frames + calls + bins == 0;
    if (TABLES_HEADER_SIZE + frames + calls + bins > header->size || calls + bins == 0)
        return false;
    tables->bins_at = header->size - (size_t)bins;
    tables->calls_at = tables->bins_at - (size_t)calls;
    tables->frames_at = tables->calls_at - (size_t)frames;
    if (tables->timed)
        return !bins && tables->frames_at >= STATE_LOST_AT(word) + PAIR_SIZE(word);
    return !frames && tables->frames_at == TABLES_HEADER_SIZE;
}

enum status tables_parse_header(struct tables *tables, const uint8_t *header,
                                const struct capture_metadata *meta, struct error *err)
{
    *tables = (struct tables){.big_endian = meta->big_endian};
    read_header(&tables->header, header, meta->big_endian);
    if (bytes_load(header, sizeof(uint32_t), !meta->big_endian) == FWPROF_TABLES_MAGIC)
        return error_set(err, "the tables are of a CPU with another byte order than the ELF's");
    if (tables->header.magic != FWPROF_TABLES_MAGIC)
        return error_set(err, "the tables' header has been overwritten; look for a stack overflow, "
                              "or for another use of the profiler's block");

    tables->version = tables->header.format & 0xff;
    tables->word = tables->header.format >> 8 & 0xff;
    tables->timed = tables->header.format & FWPROF_TABLES_TIMED;
    tables->is_flight_recorder = tables->header.format & FWPROF_TABLES_FLIGHT;
    int newest = tables->is_flight_recorder ? FWPROF_TABLES_FLIGHT_VERSION : FWPROF_TABLES_VERSION;
    if (tables->version == 0 || tables->version > (unsigned)newest)
        return error_set(err,
                         "the tables are of format %u, and this fwprof reads up to %d; use the "
                         "fwprof that came with the runtime",
                         tables->version, newest);
    if (tables->word != meta->address_size || (tables->word != 4 && tables->word != 8))
        return error_set(err, "the tables have addresses of %u bytes, and the ELF of %u",
                         tables->word, meta->address_size);
    if (!lay_out(tables) || tables->header.clear_request > FWPROF_CLEAR_BEGUN)
        return error_set(err,
                         "the tables' header is garbage (%" PRIu32 " calls and %" PRIu32
                         " addresses in %" PRIu32 " bytes); something has written over the "
                         "profiler's block",
                         tables->header.call_slots, tables->header.bin_slots, tables->header.size);
    return STATUS_OK;
}

uint64_t tables_code_address(const struct image *image, uint64_t pointer)
{
    const struct cpu *cpu = image_info(image)->cpu;
    if (cpu && cpu->code_limit && pointer >= cpu->code_limit)
        return 0;
    return cpu ? pointer & cpu->code_mask : pointer;
}

enum status tables_find_site(struct tables_growth *growth, struct image *image, uint64_t pointer,
                             uint64_t callee, uint64_t *site, struct error *err)
{
    uint64_t returns_to = pointer == FWPROF_NO_CALLER ? 0 : tables_code_address(image, pointer);
    enum call_site_verdict verdict;
    enum status status = call_site_judge(image, returns_to, callee, &verdict, err);
    *site = returns_to && verdict == CALL_SITE_PLAUSIBLE ? returns_to - 1 : 0;
    if (verdict == CALL_SITE_NOT_PASSED)
        growth->without_site = callee;
    return status;
}

enum status tables_add_arc(struct tables_growth *growth, struct image *image, uint64_t site,
                           uint64_t callee, uint64_t count, struct error *err)
{
    struct call call = {.callee = tables_code_address(image, callee), .count = count};
    if (tables_find_site(growth, image, site, call.callee, &call.site, err) != STATUS_OK)
        return STATUS_FAILED;
    struct image_symbol function;
    if (image_function_at(image, call.callee, &function))
        call.callee = function.address;
    return tables_growth_add_call(growth, &call, err);
}

enum status tables_check_callees(const struct tables_growth *growth, struct sink *sink,
                                 double tolerated, struct error *err)
{
    size_t count = growth->calls.count, outside = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t callee = growth->calls.items[i].now.callee;
        struct image_symbol function;
        outside += !image_function_at(sink->image, callee, &function) &&
                   !(callee && image_code_range_at(sink->image, callee));
    }
    if ((double)outside <= tolerated * (double)count)
        return STATUS_OK;
    identity_differs(IDENTITY_OF_TABLES, image_info(sink->image)->path, err,
                     "or they are garbage: %zu of %zu call pairs lead to none of its code", outside,
                     count);
    return identity_excuse_in(sink, IDENTITY_OF_TABLES, err);
}

static enum status verify_code(struct sink *sink, const struct fwprof_code_check *check,
                               bool must_be_code, struct error *err)
{
    uint64_t address = ((uint64_t)check->address_high << 32 | check->address) & ~UINT64_C(3);
    if (!check->address)
        return STATUS_OK;
    enum status status =
        must_be_code && !image_code_range_at(sink->image, address)
            ? identity_differs(IDENTITY_OF_TABLES, image_info(sink->image)->path, err,
                               "the ELF has no code at 0x%08" PRIx64, address)
            : identity_compare_word(IDENTITY_OF_TABLES, sink->image, address, check->code, err);
    return status == STATUS_OK ? status : identity_excuse_in(sink, IDENTITY_OF_TABLES, err);
}

uint64_t tables_larger_block(const struct tables *tables, double factor)
{
    const double kilobyte = 1024;
    return saturating_round(ceil(tables->header.block_size * factor / kilobyte) * kilobyte);
}

/* Flajolet et al., "HyperLogLog", 2007, with its correction for small numbers. */
static double sketch_estimate(const uint8_t *registers)
{
    const double count = FWPROF_SKETCH_REGISTERS, alpha = 0.673;
    double sum = 0;
    unsigned zeros = 0;
    for (size_t i = 0; i < FWPROF_SKETCH_REGISTERS; i++) {
        sum += ldexp(1, -(registers[i] < 32 ? registers[i] : 32));
        zeros += registers[i] == 0;
    }
    double estimate = alpha * count * count / sum;
    return zeros && estimate <= 2.5 * count ? count * log(count / zeros) : estimate;
}

static enum status warn_of_overflow(const struct tables *tables, struct tables_growth *growth,
                                    struct sink *sink, size_t live, struct error *err)
{
    const struct fwprof_tables_header *header = &tables->header;
    if (!header->dropped_calls)
        return STATUS_OK;
    if (header->dropped_calls > growth->dropped_calls) {
        if (sink_loss(sink, UNSTAMPED, LOSS_CALLS, header->dropped_calls - growth->dropped_calls,
                      err) != STATUS_OK)
            return STATUS_FAILED;
        growth->dropped_calls = header->dropped_calls;
    }
    if (growth->without_site)
        return sink_warn(sink, err, "dropped-calls",
                         "false call sites filled the call table, and %s calls were not counted",
                         text_count(sink->lost[LOSS_CALLS]).text);
    double pairs = (double)live + SKETCH_SAFETY * sketch_estimate(header->sketch);
    double factor = fmax(1.5, pairs / COMFORTABLE_LOAD / header->call_slots);
    return sink_warn(sink, err, "dropped-calls",
                     "the call table overflowed, and %s%s calls were not counted; give it "
                     "%" PRIu64 " bytes (.memory_size, now %" PRIu32 ")",
                     header->dropped_calls == UINT32_MAX ? "at least " : "",
                     text_count(sink->lost[LOSS_CALLS]).text, tables_larger_block(tables, factor),
                     header->block_size);
}

static enum status decode_arcs(const struct tables *tables, struct tables_growth *growth,
                               struct image *image, size_t *live, struct error *err)
{
    enum status status = STATUS_OK;
    for (size_t at = tables->calls_at; at < tables->bins_at && status == STATUS_OK;
         at += tables->call_size) {
        uint64_t site = tables_field(tables, at, ARC_CALLER);
        uint64_t callee = tables_field(tables, at, ARC_CALLEE);
        uint64_t count = tables_field(tables, at, ARC_COUNT);
        if (site && callee && count) {
            ++*live;
            status = tables_add_arc(growth, image, site, callee, count, err);
        }
    }
    return status;
}

static enum status warn_of_missing_sites(const struct tables_growth *growth, struct sink *sink,
                                         struct error *err)
{
    struct image_symbol function;
    if (!growth->without_site || !image_function_at(sink->image, growth->without_site, &function))
        return STATUS_OK;
    return sink_warn(sink, err, "no-call-sites",
                     "functions such as %s have no callers, because their -pg does not pass the "
                     "call site to mcount, as with Clang for RISC-V; compile them with "
                     "-finstrument-functions-after-inlining in its place",
                     function.name);
}

static enum status decode_calls(const struct tables *tables, struct tables_growth *growth,
                                bool last, struct sink *sink, struct error *err)
{
    size_t live = 0;
    sink->meta->has_calls = true;
    enum status status = tables->timed ? tables_decode_timed(tables, growth, last, sink, &live, err)
                                       : decode_arcs(tables, growth, sink->image, &live, err);
    /* Whatever calls the hooks was linked with them, so one stray callee is a sign of damage. */
    if (status == STATUS_OK)
        status = tables_check_callees(growth, sink, 0, err);
    if (status == STATUS_OK)
        status = warn_of_missing_sites(growth, sink, err);
    return status == STATUS_OK ? warn_of_overflow(tables, growth, sink, live, err) : status;
}

/*
 * The merged bins are all of about one size, near the median's, and each is like one sample of that
 * weight. The margin is widest for a function that has half of them.
 */
static enum status warn_of_merging(const struct tables *tables, struct sink *sink, uint64_t total,
                                   struct error *err)
{
    double typical = (double)total / tables->header.bin_slots, merged = 0;
    for (size_t at = tables->bins_at; at < tables->header.size; at += BIN_FIELDS * tables->word) {
        double count = (double)tables_field(tables, at, BIN_COUNT);
        merged += count <= 2 * typical ? count * (count - 1) : 0;
    }
    return sink_warn(
        sink, err, "histogram-full",
        "the histogram had room for %s addresses, and the rarest were merged; shares are not "
        "biased, but may be off by %.1f points more than the margins say, and cold code may be "
        "missing; for exact addresses give it %" PRIu64 " bytes or more (.memory_size)",
        text_count(tables->header.bin_slots).text, fmax(0.1, 100 * sqrt(merged) / (double)total),
        tables_larger_block(tables, 4));
}

static enum status decode_bins(const struct tables *tables, struct tables_growth *growth,
                               struct sink *sink, struct error *err)
{
    const struct fwprof_tables_header *header = &tables->header;
    sink->meta->rate = header->period ? (double)header->clock_hz / header->period : 0;
    sink->meta->seconds = 0;
    uint64_t total = 0;
    for (size_t at = tables->bins_at; at < header->size; at += BIN_FIELDS * tables->word) {
        uint64_t address = tables_field(tables, at, BIN_ADDRESS);
        uint64_t count = tables_field(tables, at, BIN_COUNT);
        uint64_t pc = address & ~(uint64_t)FWPROF_BIN_LATE;
        if (!count)
            continue;
        total = saturating_add(total, count);
        enum status status = tables_growth_add_weight(
            growth, pc, address & FWPROF_BIN_LATE ? WEIGHT_LATE : WEIGHT_ON_TIME,
            (struct sample_context){0}, count, err);
        if (status != STATUS_OK)
            return status;
    }
    return header->merged_bins && total ? warn_of_merging(tables, sink, total, err) : STATUS_OK;
}

enum status tables_decode_growth(const struct tables *tables, struct tables_growth *growth,
                                 bool last, struct sink *sink, struct error *err)
{
    const struct fwprof_tables_header *header = &tables->header;
    enum status status = verify_code(sink, &header->runtime, true, err);
    if (status == STATUS_OK)
        status = verify_code(sink, &header->highest, false, err);
    if (status != STATUS_OK || header->clear_request)
        return status;
    if (header->call_slots)
        status = decode_calls(tables, growth, last, sink, err);
    if (status == STATUS_OK && header->bin_slots)
        status = decode_bins(tables, growth, sink, err);
    return status == STATUS_OK ? tables_growth_send(growth, last, sink, err) : status;
}

enum status tables_decode(const struct tables *tables, struct sink *sink, struct error *err)
{
    if (tables->is_flight_recorder) {
        const struct fwprof_tables_header *header = &tables->header;
        if (header->format & FWPROF_TABLES_HAS_CODE &&
            verify_code(sink, &header->runtime, true, err) != STATUS_OK)
            return STATUS_FAILED;
        return header->clear_request || header->clears ? STATUS_OK
                                                       : flight_decode(tables, sink, err);
    }
    struct tables_growth growth = {0};
    enum status status = tables_decode_growth(tables, &growth, true, sink, err);
    tables_growth_free(&growth);
    return status;
}

enum status tables_nothing_since_clear(struct error *err)
{
    return error_set(err, "nothing has been recorded since the last clear; let the firmware run, "
                          "and fetch again");
}

enum status tables_decode_some(const struct tables *tables, struct sink *sink, struct error *err)
{
    enum status status = tables_decode(tables, sink, err);
    return status == STATUS_OK && sink_is_empty(sink) ? tables_explain_empty(tables, err) : status;
}

enum status tables_explain_empty(const struct tables *tables, struct error *err)
{
    if (tables->header.clears || tables->header.clear_request)
        return tables_nothing_since_clear(err);
    if (tables->is_flight_recorder)
        return error_set(err, "the flight recorder has started, but holds no event or sample; let "
                              "the firmware run, and fetch again");
    if (tables->header.call_slots)
        return error_set(err,
                         "the profiler has started, but has counted no calls; compile the code "
                         "with %s",
                         tables->timed ? "-finstrument-functions"
                                       : "-pg (Clang: -Xclang -pg -meabi gnu) or "
                                         "-finstrument-functions");
    return error_set(err, "the profiler has started, but has taken no samples; let the firmware "
                          "run, and check that the timer's interrupt reaches the profiler");
}
