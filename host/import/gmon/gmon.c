#include "import/gmon/gmon.h"

#include "base/cursor.h"
#include "image/image.h"
#include "import/gmon/layout.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    LONGEST_SIGNATURE = 24,
    BINS_AT_ONCE = 2048,
    /* Wider bins hold several instructions on any CPU. */
    WIDEST_FINE_BIN = 4,
};

struct histogram {
    uint64_t low;
    uint64_t high;
    uint32_t bins;
    /* Each bin is `bytes` / `parts` wide. */
    uint64_t bytes;
    uint64_t parts;
};

/* A function's part of a bin. */
struct share {
    uint64_t address;
    uint64_t size;
};

struct reader {
    struct import *import;
    struct sink *sink;
    const char *name;
    size_t address_size;
    uint64_t offset;
    uint8_t bytes[BINS_AT_ONCE * GMON_BIN_SIZE];

    bool is_glibc, is_ecos; /* By the ELF. */
    bool is_own;            /* fwprof wrote the file. */
    uint8_t factor;         /* By which it multiplied the counts. */
    struct map rest;        /* By address, what dividing by that factor has left over so far. */
    bool has_rate;
    uint64_t widest_bin;
    uint64_t full_bins;
    bool has_blocks;
    VECTOR(struct share) shares;
};

/* Whether the start of a file has the BSD form's version, where such a target would put it. */
static bool is_bsd(const uint8_t *data, size_t size, size_t address_size, bool big_endian)
{
    struct cursor cursor = cursor_over(data, size, big_endian);
    cursor_take(&cursor, 2 * address_size + 4);
    return cursor_u32(&cursor) == GMON_BSD_VERSION;
}

static bool is_gnu(const uint8_t *data, size_t size)
{
    return size >= GMON_SIGNATURE_SIZE && memcmp(data, GMON_SIGNATURE, GMON_SIGNATURE_SIZE) == 0;
}

static enum likelihood probe(const uint8_t *data, size_t size)
{
    bool found = is_gnu(data, size);
    for (size_t address_size = 4; address_size <= 8; address_size += 4)
        found = found || is_bsd(data, size, address_size, false) ||
                is_bsd(data, size, address_size, true);
    return found ? LIKELIHOOD_CERTAIN : LIKELIHOOD_NONE;
}

static enum status damaged(const struct reader *reader, const char *what, struct error *err)
{
    return error_set(err,
                     "%s has %s before byte %" PRIu64 "; it is damaged, or is not from a %zu-bit "
                     "%s-endian program like this ELF",
                     reader->name, what, reader->offset, 8 * reader->address_size,
                     reader->sink->meta->big_endian ? "big" : "little");
}

static enum status take(struct reader *reader, size_t size, const char *what, struct cursor *cursor,
                        struct error *err)
{
    size_t got = 0;
    enum status status = input_read(reader->import->input, reader->bytes, size, &got, err);
    reader->offset += got;
    *cursor = cursor_over(reader->bytes, got, reader->sink->meta->big_endian);
    if (status == STATUS_OK && got < size && reader->import->input->stopped)
        return STATUS_END;
    if (status == STATUS_OK && got < size)
        return error_set(err,
                         "%s ends in the middle of %s, at byte %" PRIu64 "; it was cut short, or "
                         "is not from this ELF",
                         reader->name, what, reader->offset);
    return status;
}

/* STATUS_END at the end of the file. */
static enum status expect_more(struct reader *reader, struct error *err)
{
    const uint8_t *data;
    size_t size;
    enum status status = input_peek(reader->import->input, 1, &data, &size, err);
    if (status != STATUS_OK)
        return status;
    return size ? STATUS_OK : STATUS_END;
}

static enum status add_own_bin(struct reader *reader, uint64_t address, uint32_t count,
                               struct error *err)
{
    if (reader->factor > 1) {
        uint32_t rest = map_get(&reader->rest, address, 0);
        count += rest == MAP_NONE ? 0 : rest;
        if (!map_put(&reader->rest, address, 0, count % reader->factor))
            return error_no_memory(err);
        count /= reader->factor;
    }
    const struct capture_metadata *meta = reader->sink->meta;
    bool asleep = address == gmon_reserved_address(meta, GMON_BIN_ASLEEP);
    struct raw_sample sample = {
        .weight = count,
        .addresses = &address,
        .depth = address < gmon_reserved_address(meta, GMON_BIN_NO_ADDRESS),
        .activity = asleep ? ACTIVITY_ASLEEP : ACTIVITY_AWAKE,
        .late = address == gmon_reserved_address(meta, GMON_BIN_MASKED),
    };
    return sink_sample(reader->sink, UNSTAMPED, &sample, err);
}

/* Lists the pieces of functions from `start` to `end`. Only code is looked at: bins can be huge. */
static bool find_shares(struct reader *reader, uint64_t start, uint64_t end)
{
    const struct image *image = reader->sink->image;
    const struct image_range *range;
    reader->shares.count = 0;
    for (size_t i = 0; image && (range = image_code_range(image, i)); i++) {
        uint64_t previous = UINT64_MAX;
        for (uint64_t at = start > range->start ? start : range->start; at < end && at < range->end;
             at++) {
            struct image_symbol function;
            if (!image_function_at(image, at, &function) || image_code_range_at(image, at) != range)
                continue;
            if (function.address != previous && !vector_push(&reader->shares, (struct share){at}))
                return false;
            reader->shares.items[reader->shares.count - 1].size++;
            previous = function.address;
        }
    }
    return reader->shares.count || vector_push(&reader->shares, ((struct share){start, 1}));
}

/* Shares a count between the functions in a bin, by the room that each takes of it. */
static enum status add_shared_bin(struct reader *reader, uint64_t start, uint64_t width,
                                  uint32_t count, struct error *err)
{
    if (!find_shares(reader, start, saturating_add(start, width)))
        return error_no_memory(err);
    uint64_t room = 0;
    for (size_t i = 0; i < reader->shares.count; i++)
        room += reader->shares.items[i].size;

    enum status status = STATUS_OK;
    for (uint64_t i = 0, passed = 0, given = 0; status == STATUS_OK && passed < room; i++) {
        const struct share *share = &reader->shares.items[i];
        passed += share->size;
        uint64_t due = (count * passed + room / 2) / room;
        /* A bin's first address says nothing of sleep. */
        struct raw_sample sample = {due - given, &share->address, 1, .activity = ACTIVITY_AWAKE};
        if (due > given)
            status = sink_sample(reader->sink, UNSTAMPED, &sample, err);
        given = due;
    }
    return status;
}

/* The file gives only the range and the number of bins, and writers differ in how they meant it. */
static void find_bin_width(const struct reader *reader, struct histogram *histogram)
{
    enum {
        PROFIL_ONE_TO_ONE = 0x10000
    };
    uint64_t span = histogram->high - histogram->low;
    uint64_t bins = histogram->bins;
    /* Most, like OpenOCD, cut the range into equal parts. */
    histogram->bytes = span;
    histogram->parts = bins;
    if (reader->is_own)
        return;
    /* eCos shifts: its count is rounded up, and `high` is the last byte. */
    uint64_t width = 1;
    while (span / width >= bins && width <= UINT64_MAX / 2)
        width *= 2;
    uint64_t scale = bins * GMON_BIN_SIZE * PROFIL_ONE_TO_ONE / span;
    if (reader->is_glibc && scale > 0 && scale <= PROFIL_ONE_TO_ONE) {
        /* glibc hands profil() a scale that is rounded down. */
        histogram->bytes = (uint64_t)GMON_BIN_SIZE * PROFIL_ONE_TO_ONE;
        histogram->parts = scale;
    } else if (span / width == bins - 1 && (span % bins || reader->is_ecos)) {
        histogram->bytes = width;
        histogram->parts = 1;
    }
}

/* The first address that falls in a bin, rounded up to an instruction. */
static uint64_t bin_start(const struct histogram *histogram, uint64_t index)
{
    uint64_t parts = histogram->parts;
    uint64_t offset = index * (histogram->bytes / parts) +
                      (index * (histogram->bytes % parts) + parts - 1) / parts;
    return histogram->low + offset + (histogram->bytes > parts ? offset % GMON_BIN_SIZE : 0);
}

static enum status add_bin(struct reader *reader, const struct histogram *histogram, uint64_t index,
                           uint16_t count, struct error *err)
{
    uint64_t start = bin_start(histogram, index);
    uint64_t width = bin_start(histogram, index + 1) - start;
    if (reader->is_own)
        return add_own_bin(reader, start, count, err);
    if (width > reader->widest_bin)
        reader->widest_bin = width;
    reader->full_bins += count == GMON_BIN_MAX;
    return add_shared_bin(reader, start, width ? width : 1, count, err);
}

static enum status read_bins(struct reader *reader, struct histogram *histogram, struct error *err)
{
    if (histogram->bins && histogram->high <= histogram->low)
        return damaged(reader, "a histogram that ends before it starts", err);
    histogram->low -= histogram->low % GMON_BIN_SIZE;
    if (histogram->bins)
        find_bin_width(reader, histogram);
    enum status status = STATUS_OK;
    for (uint64_t index = 0; status == STATUS_OK && index < histogram->bins;) {
        uint64_t left = histogram->bins - index;
        size_t size = GMON_BIN_SIZE * (size_t)(left < BINS_AT_ONCE ? left : BINS_AT_ONCE);
        struct cursor cursor;
        status = take(reader, size, "a histogram", &cursor, err);
        for (; status == STATUS_OK && cursor.left; index++) {
            uint16_t count = cursor_u16(&cursor);
            if (count)
                status = add_bin(reader, histogram, index, count, err);
        }
    }
    return status;
}

static enum status read_histogram(struct reader *reader, struct error *err)
{
    static const char seconds[] = "seconds";
    struct cursor cursor;
    size_t size = 2 * reader->address_size + 4 + 4 + GMON_DIMENSION_SIZE + 1;
    enum status status = take(reader, size, "a histogram's header", &cursor, err);
    if (status != STATUS_OK)
        return status;
    struct histogram histogram;
    histogram.low = cursor_uint(&cursor, reader->address_size);
    histogram.high = cursor_uint(&cursor, reader->address_size);
    histogram.bins = cursor_u32(&cursor);
    uint32_t rate = cursor_u32(&cursor);
    /* As in gprof, the first histogram's rate counts for all. Some writers name no dimension. */
    if (!reader->has_rate && (!*cursor.data || memcmp(cursor.data, seconds, strlen(seconds)) == 0))
        reader->sink->meta->rate = rate;
    reader->has_rate = true;
    return read_bins(reader, &histogram, err);
}

/* An address inside the caller, from what another program recorded of a call. */
static uint64_t site_of(const struct image *image, uint64_t from, uint64_t code_mask)
{
    /* glibc and BSD round the return address down, which can bring it to the caller's entry. */
    struct image_symbol function;
    if (image && image_function_at(image, from, &function) && function.address == from)
        return from;
    return from & code_mask ? (from & code_mask) - 1 : 0;
}

static enum status read_arc(struct reader *reader, size_t count_size, struct error *err)
{
    struct cursor cursor;
    enum status status =
        take(reader, 2 * reader->address_size + count_size, "an arc", &cursor, err);
    if (status != STATUS_OK)
        return status;
    struct call call = {0};
    call.site = cursor_uint(&cursor, reader->address_size);
    call.callee = cursor_uint(&cursor, reader->address_size);
    call.count = cursor_uint(&cursor, count_size);
    if (!reader->is_own) {
        const struct image *image = reader->import->sink->image;
        const struct cpu *cpu = image ? image_info(image)->cpu : NULL;
        uint64_t code_mask = cpu ? cpu->code_mask : UINT64_MAX;
        call.site = site_of(image, call.site, code_mask);
        call.callee &= code_mask;
    }
    reader->sink->meta->has_calls = true;
    return call.count ? sink_call(reader->sink, UNSTAMPED, &call, err) : STATUS_OK;
}

static enum status skip_blocks(struct reader *reader, struct error *err)
{
    static const char what[] = "the basic-block counts";
    struct cursor cursor;
    enum status status = take(reader, 4, what, &cursor, err);
    for (uint32_t left = cursor_u32(&cursor); status == STATUS_OK && left; left--)
        status = take(reader, 2 * reader->address_size, what, &cursor, err);
    reader->has_blocks = true;
    return status;
}

static enum status read_record(struct reader *reader, struct error *err)
{
    struct cursor cursor;
    enum status status = take(reader, 1, "a record", &cursor, err);
    if (status != STATUS_OK)
        return status;
    switch (cursor_u8(&cursor)) {
    case GMON_TAG_HISTOGRAM:
        return read_histogram(reader, err);
    case GMON_TAG_ARC:
        return read_arc(reader, 4, err);
    case GMON_TAG_BLOCKS:
        return skip_blocks(reader, err);
    default:
        return damaged(reader, "a record of an unknown kind", err);
    }
}

/* Other programs may leave anything in the spare bytes. */
static void read_spare_bytes(struct reader *reader, struct cursor *cursor)
{
    const uint8_t *mark = cursor_take(cursor, GMON_OWN_MARK_SIZE);
    uint8_t unit = cursor_u8(cursor);
    uint8_t factor = cursor_u8(cursor);
    uint64_t rate_bits = cursor_uint(cursor, sizeof rate_bits);
    double rate;
    memcpy(&rate, &rate_bits, sizeof rate);
    if (memcmp(mark, GMON_OWN_MARK, GMON_OWN_MARK_SIZE) != 0 || unit > UNIT_TICKS || !factor ||
        !isfinite(rate) || rate < 0)
        return;
    reader->is_own = true;
    reader->has_rate = true;
    reader->factor = factor;
    reader->sink->meta->unit = (enum weight_unit)unit;
    reader->sink->meta->rate = rate;
}

static enum status read_gnu(struct reader *reader, struct error *err)
{
    struct cursor cursor;
    enum status status =
        take(reader, GMON_SIGNATURE_SIZE + 4 + GMON_SPARE_SIZE, "its header", &cursor, err);
    if (status != STATUS_OK)
        return status;
    cursor_take(&cursor, GMON_SIGNATURE_SIZE);
    if (cursor_u32(&cursor) != GMON_VERSION)
        return damaged(reader, "a version other than 1", err);
    read_spare_bytes(reader, &cursor);
    while (status == STATUS_OK && (status = expect_more(reader, err)) == STATUS_OK)
        status = read_record(reader, err);
    return status;
}

static enum status read_bsd(struct reader *reader, struct error *err)
{
    struct cursor cursor;
    size_t header_size = 2 * reader->address_size + 4 + 4 + 4 + GMON_SPARE_SIZE;
    enum status status = take(reader, header_size, "its header", &cursor, err);
    if (status != STATUS_OK)
        return status;
    struct histogram histogram;
    histogram.low = cursor_uint(&cursor, reader->address_size);
    histogram.high = cursor_uint(&cursor, reader->address_size);
    uint32_t size = cursor_u32(&cursor);
    if (cursor_u32(&cursor) != GMON_BSD_VERSION || size < header_size)
        return damaged(reader, "a header that makes no sense", err);
    reader->sink->meta->rate = cursor_u32(&cursor);
    histogram.bins = (uint32_t)((size - header_size) / GMON_BIN_SIZE);

    status = read_bins(reader, &histogram, err);
    if (status == STATUS_OK)
        status = take(reader, size % GMON_BIN_SIZE, "a histogram", &cursor, err);
    while (status == STATUS_OK && (status = expect_more(reader, err)) == STATUS_OK)
        status = read_arc(reader, reader->address_size, err);
    return status;
}

static enum status add_warnings(const struct reader *reader, struct error *err)
{
    enum status status = STATUS_OK;
    if (reader->widest_bin > WIDEST_FINE_BIN)
        status = sink_warn(reader->sink, err, "coarse-bins",
                           "each bin of the histogram covers up to %" PRIu64 " bytes of code, so "
                           "lines, and the shares of small functions, are estimates",
                           reader->widest_bin);
    if (status == STATUS_OK && reader->full_bins)
        status = sink_warn(reader->sink, err, "full-bins",
                           "the histogram reaches its limit of 65,535 in %" PRIu64 " of its "
                           "bins, so the hottest code may be undercounted; capture for less time",
                           reader->full_bins);
    if (status == STATUS_OK && reader->has_blocks)
        status = sink_warn(reader->sink, err, "block-counts",
                           "the file's basic-block counts were left out; gprof -l shows them");
    return status;
}

static bool has_symbol(const struct reader *reader, const char *name)
{
    struct image_symbol symbol;
    return reader->sink->image && image_find_symbol(reader->sink->image, name, &symbol);
}

enum status gmon_read(struct import *import, struct error *err)
{
    const uint8_t *data;
    size_t size;
    enum status status = input_peek(import->input, LONGEST_SIGNATURE, &data, &size, err);
    if (status != STATUS_OK)
        return status;
    if (probe(data, size) == LIKELIHOOD_NONE)
        return error_set(err, "%s is not a gmon.out: it has neither the GNU nor the 4.4BSD header",
                         import->input->name);

    struct reader reader = {import, import->sink, import->input->name,
                            gmon_address_size(import->sink->meta)};
    reader.is_glibc = has_symbol(&reader, "__gmon_start__");
    reader.is_ecos = has_symbol(&reader, "profile_hist_data");
    status = is_gnu(data, size) ? read_gnu(&reader, err) : read_bsd(&reader, err);
    map_free(&reader.rest);
    vector_free(&reader.shares);
    return status == STATUS_END ? add_warnings(&reader, err) : status;
}

const struct importer importer_gmon = {"gmon", probe, gmon_read};
