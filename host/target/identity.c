#include "target/identity.h"

#include "event/identity.h"
#include "os/clock.h"

#include <string.h>

/* For all the words that have to be read again, of a whole check and of a short one. */
#define WAKING_PATIENCE 1.0
#define SPOT_PATIENCE 0.02

enum {
    WORD = 4,
    BLOCK_SIZE = 512,
    /* For each executable section. A change in code moves all that follows, so few are needed. */
    MAX_BLOCKS_BY_PROBE = 32,
    MAX_BLOCKS_BY_EMULATOR = 2048,
    MAX_BUILD_ID = 64,
    SPOT_SIZE = 32,
    SPOT_REACH = 4096,
};

struct comparison {
    struct target *target;
    enum identity_verdict verdict;
    bool tried; /* To read any code. */
    double deadline;
    struct error *err;
};

static bool is_zero(const uint8_t *word)
{
    return memcmp(word, (uint8_t[WORD]){0}, WORD) == 0;
}

/* A chip may give zeros while it sleeps. A word that stays hidden so is taken to be right. */
static enum status see_through_sleep(struct comparison *comparison, uint64_t address,
                                     const uint8_t *expected, uint8_t *found, size_t size,
                                     bool *got)
{
    bool any_hidden = false, any_seen = false;
    for (size_t at = (size_t)(-address % WORD); at + WORD <= size; at += WORD) {
        bool hidden = false;
        if (is_zero(found + at) && !is_zero(expected + at)) {
            enum status status = chip_read_again(comparison->target, address + at, found + at,
                                                 comparison->deadline, &hidden, comparison->err);
            /* One true zero is a difference, and spares us the rest. */
            if (status != STATUS_OK || (!hidden && is_zero(found + at)))
                return status;
        }
        any_hidden |= hidden;
        any_seen |= !is_zero(found + at);
        if (hidden)
            memcpy(found + at, expected + at, WORD);
    }
    /* So are the bytes at either end that fill no word. */
    for (size_t at = 0; comparison->target->chip.misreads && at < size; at++) {
        uint64_t word = (address + at) / WORD * WORD;
        if (!found[at] && (word < address || word + WORD > address + size))
            found[at] = expected[at];
    }
    *got = any_seen || !any_hidden;
    return STATUS_OK;
}

/* Memory that cannot be read proves nothing either way. */
static enum status try_read(struct comparison *comparison, uint64_t address,
                            const uint8_t *expected, uint8_t *bytes, size_t size, bool *got)
{
    struct target *target = comparison->target;
    enum status status = target_read(target, address, bytes, size, comparison->err);
    *got = true;
    if (status == STATUS_OK)
        status = see_through_sleep(comparison, address, expected, bytes, size, got);
    *got &= status == STATUS_OK;
    return target->link->broken || target->exited ? status : STATUS_OK;
}

static enum status compare_build_id(struct comparison *comparison, const struct image_info *info)
{
    uint8_t found[MAX_BUILD_ID];
    size_t size = info->build_id_size < sizeof found ? info->build_id_size : sizeof found;
    bool got;
    enum status status =
        try_read(comparison, info->build_id_address, info->build_id, found, size, &got);
    if (!got)
        return status;
    status = identity_compare_build_id(IDENTITY_OF_TARGET, comparison->target->image, found, size,
                                       comparison->err);
    comparison->verdict = status == STATUS_OK ? IDENTITY_SAME : IDENTITY_DIFFERENT;
    return STATUS_OK;
}

/*
 * Tools patch checksums into the tables between functions, and a debugger may have put a
 * breakpoint into one.
 */
static bool difference_counts(const struct target *target, uint64_t start, const uint8_t *found,
                              size_t size, size_t offset)
{
    struct image_symbol function;
    const struct cpu_debug *debug = link_cpu_debug(target->link);
    if (debug->is_breakpoint && (offset | 1) < size &&
        debug->is_breakpoint(found + offset - offset % 2))
        return false;
    return image_function_at(target->image, start + offset, &function);
}

static enum status compare_block(struct comparison *comparison, const struct image_range *range,
                                 uint64_t start, size_t most)
{
    comparison->tried = true;
    uint8_t found[BLOCK_SIZE];
    size_t size = range->end - start < most ? (size_t)(range->end - start) : most;
    bool got;
    const uint8_t *expected = range->bytes + (start - range->start);
    enum status status = try_read(comparison, start, expected, found, size, &got);
    if (!got)
        return status;
    for (size_t i = 0; i < size; i++) {
        if (found[i] != expected[i] &&
            !difference_counts(comparison->target, start, found, size, i))
            found[i] = expected[i];
    }
    status = identity_compare_code(IDENTITY_OF_TARGET, comparison->target->image, range, start,
                                   found, size, comparison->err);
    comparison->verdict = status == STATUS_OK ? IDENTITY_SAME : IDENTITY_DIFFERENT;
    return STATUS_OK;
}

static enum status compare_range(struct comparison *comparison, const struct image_range *range)
{
    bool emulated = comparison->target->link->halts_are_biased;
    uint64_t most = emulated ? MAX_BLOCKS_BY_EMULATOR : MAX_BLOCKS_BY_PROBE;
    uint64_t blocks = (range->end - range->start + BLOCK_SIZE - 1) / BLOCK_SIZE;
    uint64_t count = blocks < most ? blocks : most;
    enum status status = STATUS_OK;
    for (uint64_t i = 0;
         status == STATUS_OK && i < count && comparison->verdict != IDENTITY_DIFFERENT; i++) {
        uint64_t block = count == 1 ? 0 : i * (blocks - 1) / (count - 1);
        status = compare_block(comparison, range, range->start + block * BLOCK_SIZE, BLOCK_SIZE);
    }
    return status;
}

static enum status compare_ranges(struct comparison *comparison, bool extra, bool writable)
{
    const struct image_range *range;
    enum status status = STATUS_OK;
    for (size_t i = 0;
         status == STATUS_OK && (range = image_code_range(comparison->target->image, i)); i++) {
        if (range->bytes && range->extra == extra && range->writable == writable)
            status = compare_range(comparison, range);
    }
    return status;
}

static enum status compare_all(struct target *target, enum identity_verdict *verdict,
                               struct error *err)
{
    const struct image_info *info = image_info(target->image);
    struct comparison comparison = {target, IDENTITY_UNKNOWN,
                                    .deadline = clock_now() + WAKING_PATIENCE, err};
    enum status status = info->build_id_loaded ? compare_build_id(&comparison, info) : STATUS_OK;
    if (status == STATUS_OK && comparison.verdict == IDENTITY_UNKNOWN)
        status = compare_ranges(&comparison, false, false);
    /* Code that start-up copies may not be there yet, so it counts only where there is no other. */
    if (status == STATUS_OK && comparison.verdict == IDENTITY_UNKNOWN && !comparison.tried)
        status = compare_ranges(&comparison, false, true);
    if (status == STATUS_OK && comparison.verdict == IDENTITY_SAME)
        status = compare_ranges(&comparison, true, false);

    *verdict = comparison.verdict;
    if (status == STATUS_OK && *verdict == IDENTITY_UNKNOWN)
        error_write(err,
                    "%s may not be the firmware on the target: none of its code can be read there, "
                    "because %s",
                    info->path,
                    target->chip.misreads
                        ? "it reads as zeros, as on some chips while the core sleeps; have the "
                          "firmware keep the bus clocked for a debugger"
                        : "it is linked for other addresses or the memory is protected");
    return status;
}

enum status identity_check(struct target *target, enum identity_verdict *verdict, struct error *err)
{
    bool misread_before = target->chip.misreads;
    enum status status = compare_all(target, verdict, err);
    if (status != STATUS_OK || misread_before || !target->chip.misreads ||
        !chip_can_keep_readable(target) || target->link->settings.spares_core)
        return status;
    status = chip_keep_readable(target, err);
    return status == STATUS_OK ? compare_all(target, verdict, err) : status;
}

static const struct image_range *largest_range(const struct image *image)
{
    const struct image_range *largest = NULL;
    const struct image_range *range;
    for (size_t i = 0; (range = image_code_range(image, i)); i++) {
        if (range->bytes && !range->extra &&
            (!largest || range->end - range->start > largest->end - largest->start))
            largest = range;
    }
    return largest;
}

/* Constants often follow the last function in its section. */
static uint64_t end_of_functions(const struct image *image, const struct image_range *range)
{
    struct image_symbol function;
    uint64_t end = range->end;
    for (uint64_t step = 2;
         end - range->start > step && !image_function_at(image, end - 1, &function);
         step *= step < SPOT_REACH ? 2 : 1)
        end -= step;
    return end;
}

enum status identity_spot_check(struct target *target, enum identity_verdict *verdict,
                                struct error *err)
{
    const struct image_info *info = image_info(target->image);
    const struct image_range *range = largest_range(target->image);
    struct comparison comparison = {target, IDENTITY_UNKNOWN,
                                    .deadline = clock_now() + SPOT_PATIENCE, err};
    enum status status = info->build_id_loaded ? compare_build_id(&comparison, info) : STATUS_OK;
    if (status == STATUS_OK && comparison.verdict == IDENTITY_UNKNOWN && range) {
        uint64_t end = end_of_functions(target->image, range);
        uint64_t start = end - range->start > SPOT_SIZE ? (end - SPOT_SIZE) & ~UINT64_C(3) : 0;
        status = compare_block(&comparison, range, start > range->start ? start : range->start,
                               SPOT_SIZE);
    }
    *verdict = comparison.verdict;
    return status;
}
