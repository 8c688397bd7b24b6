/* One batch of OpenOCD's `profile` command, which hands its samples over as a gmon.out. */
#include "base/cursor.h"
#include "link/openocd/tcl.h"

#include <inttypes.h>
#include <string.h>

/* No code can be here, and the register never reads so. */
#define EMPTY_RANGE "0xffffff00 0xffffff04"

enum {
    GMON_HEADER_SIZE = 20,
    GMON_TAG_HISTOGRAM = 0,
    GMON_RATE_AND_UNIT_SIZE = 20,
    BYTES_A_BIN = 2,
    BIN_SIZE = 2,
    MAX_BATCH = 1024 * 1024,
};

struct window {
    uint32_t low;
    uint32_t high;
    link_count_sink *sink;
    void *context;
    uint64_t seen;
};

static enum status unusable(const struct link *link, struct error *err)
{
    return error_set(err, "%s wrote a profile that has no exact addresses", link->name);
}

static enum status take_histogram(struct link *link, struct cursor *file, struct window *window,
                                  struct error *err)
{
    uint8_t tag = cursor_u8(file);
    uint32_t low = cursor_u32(file);
    uint32_t high = cursor_u32(file);
    uint64_t bin_count = cursor_u32(file);
    cursor_take(file, GMON_RATE_AND_UNIT_SIZE);
    const uint8_t *bins = cursor_take(file, (size_t)bin_count * BIN_SIZE);
    /* The histogram of the reads that gave no address wraps around. */
    bool inside =
        link->needs_no_windows || (window->low <= low && low <= high && high <= window->high);
    if (!bins || tag != GMON_TAG_HISTOGRAM || !inside || high - low != bin_count * BYTES_A_BIN)
        return unusable(link, err);

    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < bin_count; i++) {
        /* OpenOCD writes bins in this order whatever the target's. */
        uint64_t count = bytes_load(bins + i * BIN_SIZE, BIN_SIZE, false);
        if (count == 0)
            continue;
        window->seen += count;
        status = window->seen > MAX_BATCH
                     ? unusable(link, err)
                     : window->sink(window->context, (uint32_t)(low + i * BYTES_A_BIN), count, err);
    }
    return status;
}

static enum status take_file(struct openocd_link *openocd, struct window *window, struct error *err)
{
    struct link *link = &openocd->link;
    struct cursor file =
        cursor_over(openocd->result, openocd->result_size, link->settings.big_endian);
    cursor_u8(&file); /* The space after the count. */
    const uint8_t *header = cursor_take(&file, GMON_HEADER_SIZE);
    if (!header)
        return error_set(err, "%s could not write a temporary file; check its disk", link->name);
    if (memcmp(header, "gmon", 4) != 0)
        return unusable(link, err);
    enum status status = STATUS_OK;
    while (status == STATUS_OK && file.left)
        status = take_histogram(link, &file, window, err);
    return status;
}

/*
 * An OpenOCD that writes one histogram for the whole range does so even for a range with no
 * samples. One that writes none there has a histogram for each cluster of addresses, and is exact
 * with no range.
 */
static enum status try_batch(struct openocd_link *openocd, struct error *err)
{
    enum status status = openocd_call(openocd, err, "fwprof_batch 0 " EMPTY_RANGE);
    if (status == STATUS_OK)
        status = openocd_take_number(openocd, &openocd->batch_size, err);
    if (status != STATUS_OK || openocd->batch_size == 0)
        return status;
    openocd->link.needs_no_windows = openocd->result_size <= 1 + GMON_HEADER_SIZE;
    return openocd->batch_size > MAX_BATCH ? unusable(&openocd->link, err) : STATUS_OK;
}

enum status openocd_sample_window(struct link *link, uint32_t low, uint32_t high,
                                  link_count_sink *sink, void *context, uint64_t *taken,
                                  struct error *err)
{
    struct openocd_link *openocd = (struct openocd_link *)link;
    *taken = 0;
    enum status status = openocd->batch_size ? STATUS_OK : try_batch(openocd, err);
    uint64_t size = openocd->batch_size;
    if (status != STATUS_OK || size == 0)
        return status;

    buffer_printf(&openocd->script, "fwprof_batch %" PRIu64, size);
    if (!link->needs_no_windows)
        buffer_printf(&openocd->script, " 0x%" PRIx32 " 0x%" PRIx32, low, high);
    status = openocd_run(openocd, err);
    uint64_t whole = 0;
    if (status == STATUS_OK)
        status = openocd_take_number(openocd, &whole, err);
    if (status != STATUS_OK || (!whole && openocd->result_size <= 1))
        return status;

    struct window window = {.low = low, .high = high, .sink = sink, .context = context};
    status = take_file(openocd, &window, err);
    /* Newer ones go on to the next tick of a millisecond clock, which may be a block later. */
    if (whole)
        *taken = window.seen > size ? window.seen + (size - window.seen % size) % size : size;
    return status;
}
