#include "capture/samplers/pcsr_windows.h"

#include "image/image.h"
#include "link/cortex_m.h"

enum {
    ALIGNMENT = 4,
    SINGLE_READS = 8,
    SMALLEST_USEFUL_BATCH = 64,
    ROUNDS_FOR_EACH_SPOILT = 20,
};

/* The lowest address of code at or above `floor`; UINT64_MAX where there is none. */
static uint64_t code_from(const struct image *image, uint64_t floor)
{
    uint64_t lowest = UINT64_MAX;
    const struct image_range *range;
    for (size_t i = 0; (range = image_code_range(image, i)); i++) {
        uint64_t start = range->start > floor ? range->start : floor;
        if (start < range->end && start < lowest)
            lowest = start;
    }
    return lowest;
}

/* The end of the highest code below `ceiling`. */
static uint64_t code_until(const struct image *image, uint64_t ceiling)
{
    uint64_t highest = 0;
    const struct image_range *range;
    for (size_t i = 0; (range = image_code_range(image, i)); i++) {
        uint64_t end = range->end < ceiling ? range->end : ceiling;
        if (range->start < end && end > highest)
            highest = end;
    }
    return highest;
}

void pcsr_windows_plan(struct pcsr_windows *windows, const struct image *image)
{
    *windows = (struct pcsr_windows){0};
    for (uint64_t low, high = 0; (low = code_from(image, high)) != UINT64_MAX;) {
        low -= low % ALIGNMENT;
        high = code_until(image, low + LINK_WINDOW_SIZE);
        high += -high % ALIGNMENT;
        if (windows->count == PCSR_MAX_WINDOWS || high > UINT32_MAX || high <= low) {
            windows->count = 1;
            windows->incomplete = true;
            return;
        }
        windows->windows[windows->count++] = (struct pcsr_window){(uint32_t)low, (uint32_t)high};
    }
}

static enum status add_copies(void *context, uint64_t address, uint64_t count, struct error *err)
{
    struct pcsr_values *values = context;
    if (!vector_reserve(&values->words, values->words.count + (size_t)count))
        return error_no_memory(err);
    while (count-- > 0)
        values->words.items[values->words.count++] = (uint32_t)address;
    return STATUS_OK;
}

static bool is_covered(const struct pcsr_windows *windows, uint32_t address)
{
    for (size_t i = 0; i < windows->count; i++) {
        if (address >= windows->windows[i].low && address < windows->windows[i].high)
            return true;
    }
    return false;
}

/*
 * Samples outside every window, as in a ROM, are seen only by single reads. With one window their
 * number is known, and those reads only lend them addresses. With more, each read stands for its
 * part of a batch.
 */
static enum status take_strays(struct pcsr_windows *windows, struct link *link, uint64_t batch,
                               struct pcsr_values *values, struct error *err)
{
    uint32_t strays[SINGLE_READS];
    size_t count = 0;
    enum status status = link_read_repeated(link, CORTEX_M_DWT_PCSR, strays, SINGLE_READS, err);
    for (size_t i = 0; status == STATUS_OK && i < SINGLE_READS; i++) {
        if (!is_covered(windows, strays[i]))
            strays[count++] = strays[i];
    }
    for (; status == STATUS_OK && count > 0; count--) {
        uint64_t share = windows->count == 1 ? windows->unplaced / count : batch / SINGLE_READS;
        windows->unplaced -= windows->count == 1 ? share : 0;
        status = add_copies(values, strays[count - 1], share, err);
    }
    return status;
}

static void shuffle(struct pcsr_windows *windows, struct random *random)
{
    for (size_t left = windows->count; left > 1; left--) {
        struct pcsr_window *other = &windows->windows[random_below(random, left)];
        struct pcsr_window last = windows->windows[left - 1];
        windows->windows[left - 1] = *other;
        *other = last;
    }
}

static enum status take_round(struct pcsr_windows *windows, struct link *link,
                              struct pcsr_values *values, uint64_t *batch, struct error *err)
{
    enum status status = STATUS_OK;
    bool whole = true;
    for (size_t i = 0; status == STATUS_OK && i < windows->count; i++) {
        const struct pcsr_window *window = &windows->windows[i];
        status = link->operations->sample_window(link, window->low, window->high, add_copies,
                                                 values, batch, err);
        whole = whole && *batch > 0;
        if (link->needs_no_windows) {
            windows->count = 1;
            windows->incomplete = false;
        }
    }
    if (!whole)
        *batch = 0;
    return status;
}

enum status pcsr_windows_take(struct pcsr_windows *windows, struct sampling *sampling,
                              struct pcsr_values *values, struct error *err)
{
    struct link *link = sampling->target->link;
    size_t before = values->words.count;
    uint64_t batch = 0;
    shuffle(windows, &sampling->random);
    enum status status = take_round(windows, link, values, &batch, err);
    if (status != STATUS_OK)
        return status;
    windows->rounds++;
    if (windows->incomplete || (batch > 0 && batch < SMALLEST_USEFUL_BATCH)) {
        values->words.count = before;
        windows->count = 0;
        return STATUS_OK;
    }
    if (batch == 0) {
        /* It would favour the windows whose turn came while the core ran. */
        if (windows->count > 1)
            values->words.count = before;
        if (windows->spoilt_rounds++ * ROUNDS_FOR_EACH_SPOILT > windows->rounds)
            windows->count = 0;
        sampling->look_now = true;
        return STATUS_OK;
    }
    uint64_t seen = values->words.count - before;
    if (link->needs_no_windows)
        return add_copies(values, PCSR_NO_ADDRESS, batch - seen, err);
    if (windows->count == 1 && seen == batch)
        return STATUS_OK;
    if (windows->count == 1)
        windows->unplaced += batch - seen;
    return take_strays(windows, link, batch, values, err);
}
