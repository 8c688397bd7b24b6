#include "link/openocd/memory.h"

#include "base/cursor.h"
#include "link/cortex_m.h"
#include "link/openocd/tcl.h"

#include <inttypes.h>
#include <string.h>

enum {
    WORD = 4,
    MAX_PIECE = 2048,
};

/* The next piece of an access: bytes up to a word's edge, whole words, or the last bytes. */
static size_t next_piece(uint64_t address, size_t left, size_t *width)
{
    size_t to_edge = (size_t)(-address % WORD);
    *width = to_edge || left < WORD ? 1 : WORD;
    if (*width == 1)
        return to_edge && to_edge < left ? to_edge : left;
    return left > MAX_PIECE ? MAX_PIECE : left - left % WORD;
}

enum status openocd_read_memory(struct link *link, uint64_t address, void *data, size_t size,
                                struct error *err)
{
    struct openocd_link *openocd = (struct openocd_link *)link;
    enum status status = STATUS_OK;
    for (size_t done = 0; status == STATUS_OK && done < size;) {
        size_t width;
        size_t end = done + next_piece(address + done, size - done, &width);
        status = openocd_call(openocd, err, "read_memory 0x%" PRIx64 " %zu %zu", address + done,
                              8 * width, (end - done) / width);
        if (status != STATUS_OK && !link->broken)
            error_prefix(err, "cannot read the memory at 0x%08" PRIx64, address + done);
        for (; status == STATUS_OK && done < end; done += width) {
            uint64_t value = 0;
            status = openocd_take_number(openocd, &value, err);
            bytes_store((uint8_t *)data + done, value, width, link->settings.big_endian);
        }
    }
    return status;
}

enum status openocd_write_memory(struct link *link, uint64_t address, const void *data, size_t size,
                                 struct error *err)
{
    struct openocd_link *openocd = (struct openocd_link *)link;
    enum status status = STATUS_OK;
    for (size_t done = 0; status == STATUS_OK && done < size;) {
        size_t width;
        size_t end = done + next_piece(address + done, size - done, &width);
        buffer_printf(&openocd->script, "write_memory 0x%" PRIx64 " %zu {", address + done,
                      8 * width);
        for (; done < end; done += width)
            buffer_printf(
                &openocd->script, " 0x%" PRIx64,
                bytes_load((const uint8_t *)data + done, width, link->settings.big_endian));
        status = openocd_call(openocd, err, "}");
    }
    return status;
}

/*
 * Each step is a round trip to the probe, so neighbouring words make one step. Gives the number of
 * accesses in the step. Reading the write-only DCRSR is harmless, and joins its two neighbours.
 */
static size_t step_size(const struct link_access *accesses, size_t count)
{
    size_t size = 1;
    while (size < count && accesses[0].kind != ACCESS_EXPECT &&
           accesses[size].kind == accesses[0].kind) {
        uint32_t last = accesses[size - 1].address;
        bool bridged = accesses[0].kind == ACCESS_READ && last == CORTEX_M_DHCSR &&
                       accesses[size].address == CORTEX_M_DCRDR;
        if (accesses[size].address != last + WORD && !bridged)
            break;
        size++;
    }
    return size;
}

static void append_step(struct buffer *script, const struct link_access *step, size_t size)
{
    if (step->kind == ACCESS_READ) {
        buffer_printf(script, " r 0x%" PRIx32 " %" PRIu32 " -", step->address,
                      (step[size - 1].address - step->address) / WORD + 1);
    } else if (step->kind == ACCESS_EXPECT) {
        buffer_printf(script, " e 0x%" PRIx32 " %" PRIu32 " %" PRIu32, step->address, step->mask,
                      step->value);
    } else {
        buffer_printf(script, " w 0x%" PRIx32 " {", step->address);
        for (size_t i = 0; i < size; i++)
            buffer_printf(script, " 0x%" PRIx32, step[i].value);
        buffer_string(script, "} -");
    }
}

static enum status take_words(struct openocd_link *openocd, struct link_access *step, size_t size,
                              struct error *err)
{
    uint32_t address = step->address;
    for (size_t i = 0; i < size; address += WORD) {
        uint64_t value;
        enum status status = openocd_take_number(openocd, &value, err);
        if (status != STATUS_OK)
            return status;
        if (step[i].address == address)
            step[i++].value = (uint32_t)value;
    }
    return STATUS_OK;
}

enum status openocd_transfer(struct link *link, struct link_access *accesses, size_t count,
                             size_t *done, struct error *err)
{
    struct openocd_link *openocd = (struct openocd_link *)link;
    buffer_string(&openocd->script, "fwprof_transfer {");
    for (size_t i = 0, size; i < count; i += size) {
        size = step_size(accesses + i, count - i);
        append_step(&openocd->script, accesses + i, size);
    }
    uint64_t steps = 0;
    enum status status = openocd_call(openocd, err, "}");
    if (status == STATUS_OK)
        status = openocd_take_number(openocd, &steps, err);
    for (*done = 0; status == STATUS_OK && steps > 0 && *done < count; steps--) {
        size_t size = step_size(accesses + *done, count - *done);
        if (accesses[*done].kind == ACCESS_READ)
            status = take_words(openocd, accesses + *done, size, err);
        *done += size;
    }
    return status;
}

/* Each read is still a round trip to the probe, but OpenOCD polls only once for all. */
enum status openocd_read_repeated(struct link *link, uint32_t address, uint32_t *words,
                                  size_t count, struct error *err)
{
    struct openocd_link *openocd = (struct openocd_link *)link;
    enum status status = openocd_call(
        openocd, err, "lmap turn [range %zu] {read_memory 0x%" PRIx32 " 32 1}", count, address);
    for (size_t i = 0; status == STATUS_OK && i < count; i++) {
        uint64_t value = 0;
        status = openocd_take_number(openocd, &value, err);
        words[i] = (uint32_t)value;
    }
    return status;
}

/* OpenOCD's own view, because it serves semihosting calls as it polls. */
