#include "decode/stream/stack_unpacker.h"

#include <string.h>

enum {
    /* Of one stack. No frames that the unwinder can follow need more; the rest is cut off. */
    MAX_KEPT_WORDS = 1 << 18,
    FIRST_REGISTER_WORD = FWPROF_BLOCK_WORDS - 1 - FWPROF_STACK_REGISTERS,
};

/* One record's bytes, in the order of the target's memory. */
struct reading {
    struct stack_unpacker *unpacker;
    struct stack_memory *memory;
    const uint32_t *words;
    size_t at;
    size_t size;
    bool failed;
    bool out_of_memory;
};

static unsigned take_byte(struct reading *reading)
{
    reading->failed |= reading->at == reading->size;
    if (reading->failed)
        return 0;
    size_t at = reading->at++;
    size_t place = reading->memory->info->big_endian ? 3 - at % 4 : at % 4;
    return reading->words[at / 4] >> 8 * place & 0xff;
}

static uint64_t take_number(struct reading *reading)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 32; shift += 7) {
        unsigned byte = take_byte(reading);
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    reading->failed = true;
    return 0;
}

static uint64_t append_bytes(struct reading *reading, uint64_t number, unsigned count)
{
    while (count--)
        number = number << 8 | take_byte(reading);
    return number;
}

static uint64_t take_literal(struct reading *reading, unsigned first)
{
    const struct stack_unpacker *unpacker = reading->unpacker;
    unsigned size = reading->memory->info->address_size;
    uint64_t top = unpacker->current.top;
    if (first < FWPROF_VALUE_SMALL)
        return append_bytes(reading, first, 2) ^ unpacker->code;
    switch (first & 0xf0) {
    case FWPROF_VALUE_SMALL:
        return append_bytes(reading, first & 0xf, 1);
    case FWPROF_VALUE_BELOW_TOP:
        return (top - append_bytes(reading, first & 0xf, 1) * size) & UINT64_MAX >> (64 - 8 * size);
    case FWPROF_VALUE_DATA:
        return append_bytes(reading, first & 0xf, 2) ^ unpacker->data;
    default:
        reading->failed |= first >= FWPROF_VALUE_CACHED || (first & 0xf) > size;
        return append_bytes(reading, 0, first & 0xf);
    }
}

static uint64_t take_value(struct reading *reading)
{
    struct stack_unpacker *unpacker = reading->unpacker;
    unsigned first = take_byte(reading);
    if (first >= FWPROF_VALUE_CACHED)
        return unpacker->cache[first & unpacker->cache_mask];
    uint64_t value = take_literal(reading, first);
    uint64_t mixed = value >> 1 ^ (unpacker->folded ? value >> FWPROF_FOLD_SHIFT : 0);
    return unpacker->cache[mixed & unpacker->cache_mask] = value;
}

static void start_series(struct reading *reading, bool folded)
{
    struct stack_unpacker *unpacker = reading->unpacker;
    memset(unpacker, 0, sizeof *unpacker);
    unpacker->in_step = true;
    unpacker->folded = folded;
    unpacker->slot_mask = take_byte(reading);
    unpacker->cache_mask = take_byte(reading) % FWPROF_MOST_CACHED_VALUES;
    unpacker->first_register = take_byte(reading);
    unpacker->register_count = take_byte(reading);
    uint64_t code = take_literal(reading, take_byte(reading));
    unpacker->data = take_literal(reading, take_byte(reading));
    unpacker->code = code;
    reading->failed |= unpacker->register_count > FWPROF_STACK_REGISTERS;
}

/* Values are coded against the top from here on. */
static void take_top(struct reading *reading)
{
    struct stack_extent *current = &reading->unpacker->current;
    current->top = take_value(reading);
    current->base = take_byte(reading);
}

static void begin_piece(struct reading *reading)
{
    struct stack_unpacker *unpacker = reading->unpacker;
    const struct stack_extent *current = &unpacker->current;
    uint64_t depth = current->words * reading->memory->info->address_size;
    unpacker->blocks_left = (current->words + FWPROF_BLOCK_WORDS - 1) / FWPROF_BLOCK_WORDS;
    reading->failed |= depth > current->top ||
                       !stack_memory_add_piece(reading->memory, current->top - depth, current->top);
}

static void begin_sample(struct reading *reading, unsigned fields)
{
    struct stack_unpacker *unpacker = reading->unpacker;
    unpacker->current = unpacker->stack;
    if (fields & FWPROF_STACK_CONTEXT)
        unpacker->context = (uint32_t)take_value(reading);
    if (fields & FWPROF_STACK_PC)
        unpacker->pc = take_literal(reading, take_byte(reading));
    if (fields & FWPROF_STACK_TOP)
        take_top(reading);
    if (fields & FWPROF_STACK_DEPTH)
        unpacker->current.words = take_number(reading);
    unpacker->stack = unpacker->current;
    unpacker->single_registers = (struct stack_block){0};
    unpacker->bytes = 0;
    unpacker->at_registers = true;
    unpacker->closed = unpacker->stack.top == 0;
    stack_memory_clear(reading->memory, reading->memory->info);
    if (!unpacker->closed)
        begin_piece(reading);
}

static struct stack_piece *current_piece(const struct reading *reading)
{
    return &reading->memory->pieces[reading->memory->count - 1];
}

/* Of the next block; null for one that is too far from the top to have any. */
static struct stack_block *next_slot(struct stack_unpacker *unpacker)
{
    if (unpacker->at_registers)
        return &unpacker->registers;
    if (unpacker->blocks_left > unpacker->slot_mask + 1)
        return NULL;
    return &unpacker->slots[(unpacker->current.base - unpacker->blocks_left) & unpacker->slot_mask];
}

/* A slot may be used again within the sample, so its words are taken out at once. */
static void pass_block(struct reading *reading, const struct stack_block *block)
{
    struct stack_unpacker *unpacker = reading->unpacker;
    if (unpacker->at_registers) {
        unpacker->at_registers = false;
        return;
    }
    struct stack_piece *piece = current_piece(reading);
    uint64_t size = reading->memory->info->address_size;
    uint64_t below_top = unpacker->blocks_left-- * FWPROF_BLOCK_WORDS * size;
    if (piece->kept.list.count >= MAX_KEPT_WORDS || piece->singles.list.count >= MAX_KEPT_WORDS)
        return;
    for (unsigned i = 0; i < FWPROF_BLOCK_WORDS; i++, below_top -= size) {
        struct stack_word word = {piece->top - below_top, block ? block->words[i] : 0};
        if (word.value && below_top <= piece->top - piece->sp)
            reading->out_of_memory |= !vector_push(&piece->kept.list, word);
    }
    piece->known_end = piece->top - below_top;
}

static bool has_blocks(const struct stack_unpacker *unpacker)
{
    return unpacker->at_registers || unpacker->blocks_left;
}

static void skip_blocks(struct reading *reading, unsigned count)
{
    for (; count && has_blocks(reading->unpacker); count--)
        pass_block(reading, next_slot(reading->unpacker));
    reading->failed |= count != 0;
}

/* The blocks that are left have not changed. */
static void end_piece(struct reading *reading)
{
    struct stack_unpacker *unpacker = reading->unpacker;
    unpacker->at_registers = false;
    if (unpacker->blocks_left > unpacker->slot_mask + 1)
        unpacker->blocks_left = unpacker->slot_mask + 1;
    skip_blocks(reading, (unsigned)unpacker->blocks_left);
}

static void take_new_block(struct reading *reading, unsigned item, struct stack_block *block)
{
    struct stack_unpacker *unpacker = reading->unpacker;
    uint32_t mask = item >= FWPROF_ITEM_BLOCK
                        ? (uint32_t)append_bytes(reading, item - FWPROF_ITEM_BLOCK, 1)
                        : UINT32_C(1) << (item - FWPROF_ITEM_SPARSE_BLOCK) >> 1;
    uint32_t hash = 0;
    for (unsigned i = 0; i < FWPROF_BLOCK_WORDS; i++) {
        if (mask >> i & 1) {
            block->words[i] = take_value(reading);
            hash = hash * FWPROF_BLOCK_MULTIPLIER + (uint32_t)block->words[i];
        }
    }
    hash = (hash * FWPROF_BLOCK_MULTIPLIER + mask) * FWPROF_BLOCK_MULTIPLIER;
    unpacker->known_blocks[(hash >> FWPROF_KNOWN_BLOCK_SHIFT & unpacker->cache_mask) / 2] = *block;
}

static void take_block(struct reading *reading, unsigned item)
{
    struct stack_block block = {0};
    if (item >= FWPROF_ITEM_KNOWN_BLOCK && item < FWPROF_ITEM_BLOCK)
        block = reading->unpacker->known_blocks[item - FWPROF_ITEM_KNOWN_BLOCK];
    else
        take_new_block(reading, item, &block);
    reading->failed |= !has_blocks(reading->unpacker);
    if (reading->failed)
        return;
    struct stack_block *slot = next_slot(reading->unpacker);
    if (slot)
        *slot = block;
    pass_block(reading, &block);
}

static void take_single_word(struct reading *reading)
{
    struct stack_piece *piece = current_piece(reading);
    struct stack_word word;
    word.address = piece->sp + take_number(reading) * reading->memory->info->address_size;
    word.value = take_value(reading);
    size_t count = piece->singles.list.count;
    reading->failed |= count && piece->singles.list.items[count - 1].address >= word.address;
    if (count < MAX_KEPT_WORDS)
        reading->out_of_memory |= !vector_push(&piece->singles.list, word);
}

static void take_single_register(struct reading *reading)
{
    uint64_t number = take_number(reading);
    uint64_t value = take_value(reading);
    reading->failed |= number > FWPROF_STACK_REGISTERS;
    if (!reading->failed)
        reading->unpacker->single_registers.words[number] = value;
}

static void take_item(struct reading *reading, unsigned item)
{
    struct stack_unpacker *unpacker = reading->unpacker;
    if (unpacker->closed) {
        reading->failed = true;
    } else if (item >= FWPROF_ITEM_SPARSE_BLOCK) {
        take_block(reading, item);
    } else if (item <= FWPROF_LONGEST_SKIP) {
        skip_blocks(reading, item);
    } else if (item == FWPROF_ITEM_WORD) {
        take_single_word(reading);
    } else if (item == FWPROF_ITEM_REGISTER) {
        take_single_register(reading);
    } else if (item == FWPROF_ITEM_TASK_STACK) {
        end_piece(reading);
        take_top(reading);
        unpacker->current.words = take_number(reading);
        begin_piece(reading);
    } else if (item == FWPROF_ITEM_SWITCHING) {
        end_piece(reading);
        unpacker->closed = reading->memory->switching = true;
    } else {
        reading->failed |= item != FWPROF_ITEM_PAST_LIMIT && item != FWPROF_ITEM_NO_ROOM;
        current_piece(reading)->lacked_room = item == FWPROF_ITEM_NO_ROOM;
        unpacker->closed = true;
    }
}

static void give_registers(const struct stack_unpacker *unpacker, struct stack_memory *memory)
{
    const struct cpu *cpu = memory->info->cpu;
    uint64_t values[FWPROF_STACK_REGISTERS + 1];
    for (unsigned i = 0; i < ARRAY_COUNT(values); i++) {
        uint64_t single = unpacker->single_registers.words[i];
        values[i] = single ? single : unpacker->registers.words[FIRST_REGISTER_WORD + i];
    }
    if (!cpu) {
        memory->count = 0;
        return;
    }
    /* A sample that is cut off before them has none. */
    if (unpacker->at_registers)
        return;
    for (unsigned i = 0; i < unpacker->register_count; i++)
        if (unpacker->first_register + i < cpu->general_count)
            registers_set(&memory->registers, unpacker->first_register + i, values[i]);
    if (cpu->link != CPU_NONE)
        registers_set(&memory->registers, (unsigned)cpu->link, values[FWPROF_STACK_REGISTERS]);
}

enum unpack_result stack_unpack(struct stack_unpacker *unpacker, bool begins, unsigned argument,
                                const uint32_t *words, size_t count, struct stack_memory *memory)
{
    struct reading reading = {unpacker, memory, words, .size = 4 * count};
    if (begins && argument & FWPROF_STACK_WHOLE)
        start_series(&reading, argument & FWPROF_STACK_FOLDED);
    reading.failed |= !unpacker->in_step || begins == unpacker->unfinished;
    if (begins && !reading.failed)
        begin_sample(&reading, argument);
    while (reading.at < reading.size && !reading.failed && !reading.out_of_memory) {
        unsigned item = take_byte(&reading);
        if (item)
            take_item(&reading, item);
    }
    unpacker->bytes += reading.size;
    unpacker->unfinished = argument & FWPROF_STACK_MORE;
    if (!reading.failed && !unpacker->unfinished && !unpacker->closed)
        end_piece(&reading);
    if (reading.failed || reading.out_of_memory) {
        stack_unpacker_break(unpacker);
        return reading.out_of_memory ? UNPACK_NO_MEMORY : UNPACK_UNUSABLE;
    }
    if (unpacker->unfinished)
        return UNPACK_UNFINISHED;
    give_registers(unpacker, memory);
    return UNPACK_SAMPLE;
}

void stack_unpacker_break(struct stack_unpacker *unpacker)
{
    unpacker->in_step = unpacker->unfinished = false;
}
