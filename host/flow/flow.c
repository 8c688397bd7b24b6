#include "flow/flow.h"

#include "base/numbers.h"
#include "flow/call_stack.h"

#include <string.h>

enum {
    WORD = sizeof(uint32_t),
    KIND_MASK = (1 << BLOCKS_KIND_BITS) - 1,
    MAX_CORES = UINT8_MAX + 1,
    NO_BLOCK = BLOCKS_MAX_COUNT,
};

struct block {
    struct arrival start;
    struct departure end; /* When it runs whole. */
    size_t first_size;    /* In the decoder's `sizes`. */
    uint32_t length;
    uint32_t last_tally; /* Most likely the next one too. */
};

/* How often the first `length` instructions of a block ran on one stack, since the last flush. */
struct tally {
    uint64_t runs;
    uint32_t stack;
    uint32_t block;
    uint32_t length;
    uint32_t successor; /* The tally that came after it last time. */
    uint16_t interrupt;
    uint8_t core;
};

struct core {
    struct follower follower;
    bool has_left;
    struct departure left_by; /* The end of the last block that ran on it. */
    bool in_delay_slot;       /* Of `left_by`. */
};

struct blocks_decoder {
    struct blocks_settings settings;
    struct blocks_progress progress;
    struct buffer unread;
    uint64_t counted;
    uint64_t limit;

    VECTOR(struct block) blocks;
    VECTOR(uint8_t) sizes;
    VECTOR(struct tally) tallies;
    VECTOR(uint32_t) unflushed;
    struct map tally_index;
    uint32_t last_tally;

    struct core *cores[MAX_CORES];
    uint8_t core;
    uint32_t running;
    uint32_t running_length;
};

static enum status damaged(struct error *err)
{
    return error_set(err, "the QEMU plugin's trace makes no sense; reinstall fwprof, so that the "
                          "plugin and the program match");
}

static enum status select_core(struct blocks_decoder *decoder, uint32_t number, struct error *err)
{
    if (number >= MAX_CORES)
        return error_set(err, "the machine has more than %d cores", MAX_CORES);
    decoder->core = (uint8_t)number;
    if (decoder->cores[number])
        return STATUS_OK;
    struct core *core = calloc(1, sizeof *core);
    if (!core)
        return error_no_memory(err);
    decoder->cores[number] = core;
    const struct blocks_settings *settings = &decoder->settings;
    return settings->stacks
               ? follower_start(&core->follower, settings->image, settings->profile, err)
               : STATUS_OK;
}

static void set_limit(struct blocks_decoder *decoder)
{
    const struct blocks_settings *settings = &decoder->settings;
    double slept = settings->ignores_sleep ? 0 : (double)decoder->progress.clock.slept * 1e-9;
    double awake = settings->duration - slept;
    bool limited = settings->duration > 0 && settings->rate > 0;
    decoder->limit = limited ? saturating_round(awake * settings->rate) : UINT64_MAX;
}

enum status blocks_decoder_create(const struct blocks_settings *settings,
                                  struct blocks_decoder **decoder, struct error *err)
{
    *decoder = calloc(1, sizeof **decoder);
    if (!*decoder)
        return error_no_memory(err);
    (*decoder)->settings = *settings;
    (*decoder)->running = NO_BLOCK;
    (*decoder)->last_tally = MAP_NONE;
    set_limit(*decoder);
    enum status status = select_core(*decoder, 0, err);
    if (status != STATUS_OK) {
        blocks_decoder_free(*decoder);
        *decoder = NULL;
    }
    return status;
}

void blocks_decoder_free(struct blocks_decoder *decoder)
{
    if (!decoder)
        return;
    for (size_t i = 0; i < MAX_CORES; i++) {
        if (decoder->cores[i])
            follower_free(&decoder->cores[i]->follower);
        free(decoder->cores[i]);
    }
    buffer_free(&decoder->unread);
    vector_free(&decoder->blocks);
    vector_free(&decoder->sizes);
    vector_free(&decoder->tallies);
    vector_free(&decoder->unflushed);
    map_free(&decoder->tally_index);
    free(decoder);
}

const struct blocks_progress *blocks_decoder_progress(const struct blocks_decoder *decoder)
{
    return &decoder->progress;
}

static struct departure departure_of(const struct blocks_decoder *decoder,
                                     const struct block *block, uint32_t length)
{
    return blocks_departure(decoder->settings.image, block->start.address,
                            decoder->sizes.items + block->first_size, length);
}

static enum status define_block(struct blocks_decoder *decoder, const uint8_t *data,
                                uint32_t length, struct error *err)
{
    if (decoder->blocks.count == BLOCKS_MAX_COUNT)
        return damaged(err);
    struct block block = {
        .first_size = decoder->sizes.count, .length = length, .last_tally = MAP_NONE};
    memcpy(&block.start.address, data, sizeof(uint64_t));
    for (uint32_t i = 0; i < length; i++) {
        uint32_t size;
        memcpy(&size, data + sizeof(uint64_t) + (size_t)i * WORD, WORD);
        if (!vector_push(&decoder->sizes, (uint8_t)size))
            return error_no_memory(err);
    }
    if (decoder->settings.stacks) {
        block.start = blocks_arrival(decoder->settings.image, block.start.address);
        block.end = departure_of(decoder, &block, length);
    }
    return vector_push(&decoder->blocks, block) ? STATUS_OK : error_no_memory(err);
}

/* Gives MAP_NONE when memory runs out. */
static uint32_t find_tally(struct blocks_decoder *decoder, const struct tally *wanted)
{
    uint64_t place = map_pack(wanted->stack, wanted->block);
    uint64_t manner = map_pack((uint32_t)wanted->core << 16 | wanted->interrupt, wanted->length);
    uint32_t index = map_get(&decoder->tally_index, place, manner);
    if (index != MAP_NONE)
        return index;
    index = (uint32_t)decoder->tallies.count;
    bool added = vector_push(&decoder->tallies, *wanted) &&
                 map_put(&decoder->tally_index, place, manner, index);
    return added ? index : MAP_NONE;
}

static bool is_tally(const struct blocks_decoder *decoder, uint32_t index,
                     const struct tally *wanted)
{
    if (index == MAP_NONE)
        return false;
    const struct tally *tally = &decoder->tallies.items[index];
    return tally->block == wanted->block && tally->stack == wanted->stack &&
           tally->length == wanted->length && tally->interrupt == wanted->interrupt &&
           tally->core == wanted->core;
}

/* The index is too large for any cache, and programs repeat themselves: so guess first. */
static bool count_run(struct blocks_decoder *decoder, struct block *block, uint32_t length)
{
    const struct strand *strand = &decoder->cores[decoder->core]->follower.running;
    struct tally wanted = {.stack = strand->stack,
                           .block = decoder->running,
                           .length = length,
                           .successor = MAP_NONE,
                           .interrupt = strand->interrupt,
                           .core = decoder->core};
    uint32_t previous = decoder->last_tally;
    uint32_t index = previous == MAP_NONE ? MAP_NONE : decoder->tallies.items[previous].successor;
    if (!is_tally(decoder, index, &wanted)) {
        index = is_tally(decoder, block->last_tally, &wanted) ? block->last_tally
                                                              : find_tally(decoder, &wanted);
        if (index == MAP_NONE)
            return false;
        if (previous != MAP_NONE)
            decoder->tallies.items[previous].successor = index;
    }
    decoder->last_tally = block->last_tally = index;
    return decoder->tallies.items[index].runs++ > 0 || vector_push(&decoder->unflushed, index);
}

static void note_departure(struct blocks_decoder *decoder, const struct block *block,
                           uint32_t length)
{
    struct core *core = decoder->cores[decoder->core];
    core->has_left = true;
    if (core->in_delay_slot && length == 1)
        core->left_by.awaits_slot = false;
    else
        core->left_by = length == block->length ? block->end : departure_of(decoder, block, length);
}

static enum status end_block(struct blocks_decoder *decoder, struct error *err)
{
    if (decoder->running == NO_BLOCK)
        return STATUS_OK;
    struct block *block = &decoder->blocks.items[decoder->running];
    uint32_t length = decoder->running_length;
    uint64_t allowed = decoder->limit > decoder->counted ? decoder->limit - decoder->counted : 0;
    if (length >= allowed) {
        length = (uint32_t)allowed;
        decoder->progress.reached_duration = true;
    }
    decoder->counted += length;
    bool counted = length == 0 || count_run(decoder, block, length);
    if (length > 0 && decoder->settings.stacks)
        note_departure(decoder, block, length);
    decoder->running = NO_BLOCK;
    return counted ? STATUS_OK : error_no_memory(err);
}

static enum status begin_block(struct blocks_decoder *decoder, uint32_t number, struct error *err)
{
    if (number >= decoder->blocks.count)
        return damaged(err);
    enum status status = end_block(decoder, err);
    if (status != STATUS_OK || decoder->progress.reached_duration)
        return status;
    const struct block *block = &decoder->blocks.items[number];
    decoder->running = number;
    decoder->running_length = block->length;

    struct core *core = decoder->cores[decoder->core];
    if (!core->has_left)
        return STATUS_OK;
    core->has_left = false;
    const struct departure *from = &core->left_by;
    core->in_delay_slot = from->awaits_slot && block->start.address > from->address &&
                          block->start.address < from->next;
    return core->in_delay_slot ? STATUS_OK
                               : follower_step(&core->follower, from, &block->start, err);
}

static enum status take_access(struct blocks_decoder *decoder, enum blocks_kind kind,
                               const uint8_t *data, struct error *err)
{
    struct follower *follower = &decoder->cores[decoder->core]->follower;
    uint32_t address;
    memcpy(&address, data, sizeof address);
    if (kind == BLOCKS_STORE)
        return follower_store(follower, address, err);
    follower_load(follower, address);
    return STATUS_OK;
}

static enum status take_record(struct blocks_decoder *decoder, enum blocks_kind kind,
                               uint32_t value, const uint8_t *data, struct error *err)
{
    switch (kind) {
    case BLOCKS_RUN:
        return begin_block(decoder, value, err);
    case BLOCKS_CUT:
        if (decoder->running == NO_BLOCK || value > decoder->running_length)
            return damaged(err);
        decoder->running_length = value;
        return STATUS_OK;
    case BLOCKS_DEFINE:
        return define_block(decoder, data, value, err);
    case BLOCKS_CORE: {
        enum status status = end_block(decoder, err);
        return status == STATUS_OK ? select_core(decoder, value, err) : status;
    }
    case BLOCKS_CLOCK:
        memcpy(&decoder->progress.clock, data, sizeof decoder->progress.clock);
        decoder->progress.asleep = value != 0;
        set_limit(decoder);
        return STATUS_OK;
    case BLOCKS_HELLO:
        decoder->progress.began = true;
        return value == BLOCKS_VERSION ? STATUS_OK : damaged(err);
    default:
        return take_access(decoder, kind, data, err);
    }
}

/* The bytes that follow a record's first word. */
static size_t size_of_data(enum blocks_kind kind, uint32_t value)
{
    switch (kind) {
    case BLOCKS_DEFINE:
        return sizeof(uint64_t) + (size_t)value * WORD;
    case BLOCKS_STORE:
    case BLOCKS_LOAD:
        return WORD;
    case BLOCKS_CLOCK:
        return sizeof(struct blocks_clock);
    default:
        return 0;
    }
}

enum status blocks_decoder_feed(struct blocks_decoder *decoder, const uint8_t *data, size_t size,
                                struct error *err)
{
    if (decoder->progress.reached_duration)
        return STATUS_OK;
    buffer_append(&decoder->unread, data, size);
    enum status status = buffer_status(&decoder->unread, err);
    const uint8_t *next = decoder->unread.data;
    size_t left = decoder->unread.size;
    while (status == STATUS_OK && left >= WORD && !decoder->progress.reached_duration) {
        uint32_t word;
        memcpy(&word, next, WORD);
        enum blocks_kind kind = (enum blocks_kind)(word & KIND_MASK);
        uint32_t value = word >> BLOCKS_KIND_BITS;
        if (kind == BLOCKS_DEFINE && (value == 0 || value > BLOCKS_MAX_LENGTH))
            return damaged(err);
        size_t record_size = WORD + size_of_data(kind, value);
        if (record_size > left)
            break;
        status = take_record(decoder, kind, value, next + WORD, err);
        next += record_size;
        left -= record_size;
    }
    buffer_drop_front(&decoder->unread, decoder->unread.size - left);
    return status;
}

static enum status flush_tally(struct blocks_decoder *decoder, struct tally *tally,
                               struct error *err)
{
    struct profile *profile = decoder->settings.profile;
    const struct block *block = &decoder->blocks.items[tally->block];
    struct sample_context context = {.interrupt = tally->interrupt, .core = tally->core};
    uint64_t address = block->start.address;
    enum status status = STATUS_OK;
    uint32_t stack = STACK_FIRST - 1;
    for (uint32_t i = 0; i < tally->length && status == STATUS_OK; i++) {
        /* A block's frames were most likely added one after the other. */
        if (++stack >= profile->frames.count || profile->frames.items[stack].address != address ||
            profile->frames.items[stack].parent != tally->stack)
            status = profile_add_frame(profile, tally->stack, address, &stack, err);
        if (status == STATUS_OK)
            status = profile_add_sample(profile, stack, context, tally->runs, err);
        address += decoder->sizes.items[block->first_size + i];
    }
    tally->runs = 0;
    return status;
}

enum status blocks_decoder_flush(struct blocks_decoder *decoder, bool last, struct error *err)
{
    enum status status = last ? end_block(decoder, err) : STATUS_OK;
    for (size_t i = 0; i < decoder->unflushed.count && status == STATUS_OK; i++)
        status = flush_tally(decoder, &decoder->tallies.items[decoder->unflushed.items[i]], err);
    decoder->unflushed.count = 0;
    return status;
}
