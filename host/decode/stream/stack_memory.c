#include "decode/stream/stack_memory.h"

#include <stdlib.h>

void stack_memory_free(struct stack_memory *memory)
{
    for (unsigned i = 0; i < STACK_MAX_PIECES; i++) {
        vector_free(&memory->pieces[i].kept.list);
        vector_free(&memory->pieces[i].singles.list);
    }
}

void stack_memory_clear(struct stack_memory *memory, const struct image_info *info)
{
    memory->info = info;
    memory->registers.known = 0;
    memory->count = 0;
    memory->switching = false;
}

struct stack_piece *stack_memory_add_piece(struct stack_memory *memory, uint64_t sp, uint64_t top)
{
    if (memory->count == STACK_MAX_PIECES)
        return NULL;
    struct stack_piece *piece = &memory->pieces[memory->count++];
    piece->sp = piece->known_end = sp;
    piece->top = top;
    piece->lacked_room = false;
    piece->copy = NULL;
    piece->kept.list.count = piece->singles.list.count = 0;
    return piece;
}

struct word_reader {
    const uint32_t *words;
    size_t left;
    bool wide;
    bool failed;
};

static const uint32_t *take_words(struct word_reader *reader, size_t count)
{
    const uint32_t *words = reader->words;
    reader->failed |= count > reader->left;
    if (reader->failed)
        return NULL;
    reader->words += count;
    reader->left -= count;
    return words;
}

static uint32_t take_word(struct word_reader *reader)
{
    const uint32_t *word = take_words(reader, 1);
    return word ? *word : 0;
}

static uint64_t take_address(struct word_reader *reader)
{
    uint64_t low = take_word(reader);
    return reader->wide ? (uint64_t)take_word(reader) << 32 | low : low;
}

static void take_registers(struct word_reader *reader, const struct cpu *cpu,
                           struct registers *registers)
{
    uint32_t run = take_word(reader);
    take_address(reader); /* The pieces have this stack pointer too, and the process's below. */
    uint64_t link = take_address(reader);
    take_address(reader);
    for (unsigned i = 0; i < (run & 0xff); i++) {
        uint64_t value = take_address(reader);
        unsigned number = (run >> 8 & 0xff) + i;
        if (number < cpu->general_count)
            registers_set(registers, number, value);
    }
    if (cpu->link != CPU_NONE)
        registers_set(registers, (unsigned)cpu->link, link);
}

void stack_memory_take_copy(struct stack_memory *memory, const uint32_t *words, size_t count,
                            unsigned pieces)
{
    struct word_reader reader = {words, count, memory->info->address_size > 4, false};
    if (!memory->info->cpu)
        return;
    take_registers(&reader, memory->info->cpu, &memory->registers);
    while (memory->count < pieces && memory->count < STACK_MAX_PIECES) {
        uint64_t sp = take_address(&reader);
        struct stack_piece *piece = stack_memory_add_piece(memory, sp, sp + take_word(&reader));
        uint32_t copied = take_word(&reader);
        piece->known_end = sp + UINT64_C(4) * copied;
        piece->copy = take_words(&reader, copied);
    }
    if (reader.failed)
        memory->count = 0;
}

static int compare_address(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct stack_word *word = item;
    return (address > word->address) - (address < word->address);
}

static const struct stack_word *find_word(const struct stack_words *words, uint64_t address)
{
    if (words->list.count == 0)
        return NULL;
    return bsearch(&address, words->list.items, words->list.count, sizeof *words->list.items,
                   compare_address);
}

/* The word of `size` bytes at a multiple of that from the piece's start. */
static uint64_t word_at(const struct stack_piece *piece, uint64_t offset, unsigned size)
{
    if (piece->copy)
        return piece->copy[offset / size];
    const struct stack_word *word = find_word(&piece->kept, piece->sp + offset);
    if (!word)
        word = find_word(&piece->singles, piece->sp + offset);
    return word ? word->value : 0;
}

bool stack_memory_read(void *context, uint64_t address, void *data, size_t size)
{
    const struct stack_memory *memory = context;
    for (unsigned i = 0; i < memory->count; i++) {
        const struct stack_piece *piece = &memory->pieces[i];
        uint64_t offset = address - piece->sp;
        uint64_t length = piece->known_end - piece->sp;
        if (offset > length || size > length - offset)
            continue;
        unsigned unit = piece->copy ? 4 : memory->info->address_size;
        uint64_t word = 0;
        for (size_t done = 0; done < size; done++, offset++) {
            unsigned place = (unsigned)(offset % unit);
            if (done == 0 || place == 0)
                word = word_at(piece, offset - place, unit);
            place = memory->info->big_endian ? unit - 1 - place : place;
            ((uint8_t *)data)[done] = (uint8_t)(word >> 8 * place);
        }
        return true;
    }
    return false;
}
