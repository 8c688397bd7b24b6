
#include "base/numbers.h"
#include "base/text.h"
#include "export/exporter.h"
#include "import/gmon/layout.h"

#include <math.h>
#include <string.h>

enum {
    /* gprof's time grows with the square of the number of histograms, so short gaps are filled. */
    LONGEST_GAP = 128,
    LARGEST_FILE = 256 * 1024 * 1024,
    SMALLEST_HISTOGRAM = 35,
};

static const double rate_tolerance = 0.005;

struct bin {
    uint64_t address;
    uint64_t count;
};

struct writer {
    struct buffer *out;
    const struct profile *profile;
    size_t address_size;
    const char *dimension;
    uint32_t rate;
    uint8_t factor;
    VECTOR(struct bin) bins;
    bool too_large;
};

/* The file's rate is an integer, so a low one is multiplied, and every count with it. */
static void choose_scale(struct writer *writer)
{
    const struct capture_metadata *meta = &writer->profile->meta;
    writer->dimension = profile_unit_name(meta->unit);
    writer->rate = 1;
    writer->factor = 1;
    if (meta->unit == UNIT_INSTRUCTIONS || !(meta->rate > 0 && meta->rate < INT32_MAX))
        return;
    for (unsigned factor = 1; factor <= UINT8_MAX; factor++) {
        double rate = meta->rate * factor;
        if (fabs(round(rate) - rate) <= rate_tolerance * rate) {
            writer->dimension = "seconds";
            writer->rate = (uint32_t)round(rate);
            writer->factor = (uint8_t)factor;
            return;
        }
    }
}

static void write_header(const struct writer *writer)
{
    uint64_t rate_bits;
    memcpy(&rate_bits, &writer->profile->meta.rate, sizeof rate_bits);
    buffer_string(writer->out, GMON_SIGNATURE);
    buffer_uint(writer->out, GMON_VERSION, 4);
    buffer_string(writer->out, GMON_OWN_MARK);
    buffer_u8(writer->out, (uint8_t)writer->profile->meta.unit);
    buffer_u8(writer->out, writer->factor);
    buffer_uint(writer->out, rate_bits, sizeof rate_bits);
}

static uint64_t bin_address(const struct profile *profile, const struct sample *sample)
{
    uint64_t no_address = gmon_reserved_address(&profile->meta, GMON_BIN_NO_ADDRESS);
    uint64_t pc = profile->frames.items[sample->stack].address;
    if (sample->context.flags & SAMPLE_ASLEEP)
        return gmon_reserved_address(&profile->meta, GMON_BIN_ASLEEP);
    if (sample->context.flags & SAMPLE_MASKED)
        return gmon_reserved_address(&profile->meta, GMON_BIN_MASKED);
    return sample->stack < STACK_FIRST || pc >= no_address ? no_address : pc - pc % GMON_BIN_SIZE;
}

static int compare_bins(const void *left, const void *right)
{
    return COMPARE(((const struct bin *)left)->address, ((const struct bin *)right)->address);
}

/* Leaves one bin for each address, in order. */
static bool collect_bins(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct sample *sample = &profile->samples.items[i];
        struct bin bin = {bin_address(profile, sample), sample->weight};
        bin.count =
            bin.count > UINT64_MAX / writer->factor ? UINT64_MAX : bin.count * writer->factor;
        if (bin.count && !vector_push(&writer->bins, bin))
            return false;
    }
    /* gprof refuses arcs that come with no histogram. */
    if (!writer->bins.count && !vector_push(&writer->bins, ((struct bin){0})))
        return false;
    vector_sort(&writer->bins, compare_bins);

    struct bin *last = writer->bins.items;
    for (size_t i = 1; i < writer->bins.count; i++) {
        if (writer->bins.items[i].address == last->address)
            last->count = saturating_add(last->count, writer->bins.items[i].count);
        else
            *++last = writer->bins.items[i];
    }
    writer->bins.count = (size_t)(last - writer->bins.items) + 1;
    return true;
}

/* Bins of one magnitude need about as many repeats of their histogram. */
static unsigned magnitude(uint64_t count)
{
    unsigned result = 0;
    for (; count > GMON_BIN_MAX; count /= 16)
        result++;
    return result;
}

static size_t run_length(const struct bin *bins, size_t count)
{
    size_t length = 1;
    while (length < count && bins[length].address - bins[length - 1].address <= LONGEST_GAP &&
           magnitude(bins[length].count) == magnitude(bins[0].count))
        length++;
    return length;
}

/* Moves up to 16 bits' worth out of each bin, into a histogram. Says whether any is left. */
static bool write_histogram(const struct writer *writer, struct bin *bins, size_t count)
{
    struct buffer *out = writer->out;
    uint64_t address = bins[0].address;
    uint64_t end = bins[count - 1].address + GMON_BIN_SIZE;
    buffer_u8(out, GMON_TAG_HISTOGRAM);
    buffer_uint(out, address, writer->address_size);
    buffer_uint(out, end, writer->address_size);
    buffer_uint(out, (end - address) / GMON_BIN_SIZE, 4);
    buffer_uint(out, writer->rate, 4);
    buffer_string(out, writer->dimension);
    buffer_repeat(out, 0, GMON_DIMENSION_SIZE - strlen(writer->dimension));
    buffer_u8(out, (uint8_t)writer->dimension[0]);

    bool more = false;
    for (struct bin *bin = bins; bin < bins + count; bin++) {
        uint64_t part = bin->count < GMON_BIN_MAX ? bin->count : GMON_BIN_MAX;
        buffer_repeat(out, 0, (size_t)(bin->address - address));
        buffer_uint(out, part, GMON_BIN_SIZE);
        address = bin->address + GMON_BIN_SIZE;
        bin->count -= part;
        more = more || bin->count;
    }
    return more;
}

/* Whether the file can take that many more bytes. */
static bool has_room(struct writer *writer, uint64_t size)
{
    writer->too_large |= writer->out->size + size > LARGEST_FILE;
    return !writer->too_large && !writer->out->failed;
}

/* Histograms of the same range add up, which is how a count passes 16 bits. */
static void write_histograms(struct writer *writer)
{
    for (size_t first = 0, length; first < writer->bins.count; first += length) {
        struct bin *bins = &writer->bins.items[first];
        length = run_length(bins, writer->bins.count - first);
        bool more = true;
        while (more && has_room(writer, bins->count / GMON_BIN_MAX * SMALLEST_HISTOGRAM))
            more = write_histogram(writer, bins, length);
    }
}

/* The site goes in as it is: a return address may lie past the end of the caller. */
static void write_arcs(struct writer *writer)
{
    for (size_t i = 0; i < writer->profile->calls.count; i++) {
        const struct call *call = &writer->profile->calls.items[i];
        for (uint64_t left = call->count, part; left && has_room(writer, left / UINT32_MAX);
             left -= part) {
            part = left < UINT32_MAX ? left : UINT32_MAX;
            buffer_u8(writer->out, GMON_TAG_ARC);
            buffer_uint(writer->out, call->site, writer->address_size);
            buffer_uint(writer->out, call->callee, writer->address_size);
            buffer_uint(writer->out, part, 4);
        }
    }
}

/* Stacks, tasks and call times have no place in it. */
static enum status gmon_write(struct buffer *out, const struct profile *profile, struct error *err)
{
    struct writer writer = {out, profile, gmon_address_size(&profile->meta)};
    out->big_endian = profile->meta.big_endian;
    choose_scale(&writer);
    bool collected = collect_bins(&writer);
    if (collected) {
        write_header(&writer);
        write_histograms(&writer);
        write_arcs(&writer);
    }
    vector_free(&writer.bins);
    if (!collected || out->failed)
        return error_no_memory(err);
    if (writer.too_large)
        return error_set(err,
                         "these counts would make a gmon.out of more than %s bytes, as its bins "
                         "have only 16 bits; export to pprof or callgrind instead",
                         text_count(LARGEST_FILE).text);
    return STATUS_OK;
}

static enum status write_gmon(struct buffer *out, const struct export_request *request,
                              struct error *err)
{
    return gmon_write(out, request->profile, err);
}

const struct exporter exporter_gmon = {
    "gmon", {"gmon.out", ".gmon"}, EXPORT_ONE_ELF, true, write_gmon};
