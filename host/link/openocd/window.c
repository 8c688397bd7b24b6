/* One batch of OpenOCD's `profile` command, which hands its samples over as a gmon.out. */
#include "base/cursor.h"
#include "link/openocd/tcl.h"
#include "os/clock.h"

#include <inttypes.h>
#include <string.h>

#define LONGEST_BATCH 0.25
#define LONG_BATCH_TIMEOUT 1.0

enum {
    LONG_BATCH_SIZE = 10000, /* In OpenOCD 0.12. */
    TRIAL_BATCHES = 4,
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
    if (!bins || tag != GMON_TAG_HISTOGRAM || low < window->low || high > window->high ||
        high < low || high - low != bin_count * BYTES_A_BIN)
        return unusable(link, err);

    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < bin_count; i++) {
        /* OpenOCD 0.12 writes bins in this order whatever the target's. */
        uint64_t count = bytes_load(bins + i * BIN_SIZE, BIN_SIZE, false);
        if (count == 0)
            continue;
        window->seen += count;
        status = window->seen > MAX_BATCH
                     ? unusable(link, err)
                     : window->sink(window->context, low + i * BYTES_A_BIN, count, err);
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
    if (!header || memcmp(header, "gmon", 4) != 0)
        return unusable(link, err);
    enum status status = STATUS_OK;
    while (status == STATUS_OK && file.left)
        status = take_histogram(link, &file, window, err);
    return status;
}

/*
 * Each call costs some round trips to the probe, which on a fast one is much of a short batch. The
 * choice is made early and kept, because a rate that changes would weigh times unequally.
 */
static void learn_from_batch(struct openocd_link *openocd, bool is_long, double seconds,
                             uint64_t *taken)
{
    if (is_long && seconds >= LONG_BATCH_TIMEOUT) {
        /* It may have been ended by the clock, and so be smaller than the size that we assumed. */
        openocd->long_batches_pay = false;
        if (openocd->batch_sizes[is_long])
            *taken = 0;
        return;
    }
    openocd->batch_sizes[is_long] = *taken;
    if (!is_long && openocd->short_batches < TRIAL_BATCHES) {
        openocd->short_batches++;
        openocd->long_batches_pay |= seconds * LONG_BATCH_SIZE < LONGEST_BATCH * (double)*taken;
    }
}

enum status openocd_sample_window(struct link *link, uint32_t low, uint32_t high, bool may_be_long,
                                  link_count_sink *sink, void *context, uint64_t *taken,
                                  struct error *err)
{
    struct openocd_link *openocd = (struct openocd_link *)link;
    bool is_long = may_be_long && openocd->long_batches_pay;
    double began = clock_now();
    enum status status =
        openocd_call(openocd, err, "fwprof_window %d 0x%" PRIx32 " 0x%" PRIx32 " %" PRIu64, is_long,
                     low, high, openocd->batch_sizes[is_long]);
    if (status == STATUS_OK)
        status = openocd_take_number(openocd, taken, err);
    if (status != STATUS_OK || (*taken == 0 && openocd->result_size <= 1))
        return status;
    if (*taken)
        learn_from_batch(openocd, is_long, clock_now() - began, taken);

    struct window window = {.low = low, .high = high, .sink = sink, .context = context};
    status = take_file(openocd, &window, err);
    if (status == STATUS_OK && *taken && (window.seen > *taken || *taken > MAX_BATCH))
        return unusable(link, err);
    return status;
}
