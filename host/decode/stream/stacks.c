#include "decode/stream/stacks.h"

#include "cpu/exceptions.h"
#include "decode/stream/framing.h"

#include <inttypes.h>

enum {
    MAX_PIECES = 2,
    SIZE_STEP = 256,
};

struct piece {
    uint64_t address;
    uint32_t depth; /* Bytes from `address` to the stack's top. */
    uint32_t count;
    const uint32_t *words;
};

struct copied_memory {
    bool big_endian;
    unsigned count;
    struct piece pieces[MAX_PIECES];
};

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

static void take_registers(struct word_reader *reader, const struct cpu *cpu, unsigned interrupt,
                           struct registers *registers)
{
    uint32_t run = take_word(reader);
    uint64_t sp = take_address(reader);
    uint64_t link = take_address(reader);
    uint64_t process_sp = take_address(reader);
    for (unsigned i = 0; i < (run & 0xff); i++) {
        uint64_t value = take_address(reader);
        unsigned number = (run >> 8 & 0xff) + i;
        if (number < cpu->general_count)
            registers_set(registers, number, value);
    }
    registers_set(registers, cpu->sp, sp);
    if (cpu->link != CPU_NONE)
        registers_set(registers, (unsigned)cpu->link, link);
    if (cpu->exceptions)
        cpu->exceptions->add_sampled_state(registers, interrupt, process_sp);
}

static void take_pieces(struct word_reader *reader, unsigned count, struct copied_memory *memory)
{
    for (; memory->count < count && memory->count < MAX_PIECES; memory->count++) {
        struct piece *piece = &memory->pieces[memory->count];
        piece->address = take_address(reader);
        piece->depth = take_word(reader);
        piece->count = take_word(reader);
        piece->words = take_words(reader, piece->count);
    }
}

static bool read_copy(void *context, uint64_t address, void *data, size_t size)
{
    const struct copied_memory *memory = context;
    for (unsigned i = 0; i < memory->count; i++) {
        const struct piece *piece = &memory->pieces[i];
        uint64_t offset = address - piece->address;
        uint64_t length = UINT64_C(4) * piece->count;
        if (offset > length || size > length - offset)
            continue;
        for (size_t done = 0; done < size; done++, offset++) {
            uint64_t place = memory->big_endian ? 3 - offset % 4 : offset % 4;
            ((uint8_t *)data)[done] = (uint8_t)(piece->words[offset / 4] >> 8 * place);
        }
        return true;
    }
    return false;
}

static void count_end(struct stream_stacks *stacks, const struct copied_memory *memory)
{
    const struct unwind_result *result = &stacks->result;
    uint64_t bytes = 0;
    bool within = false;
    for (unsigned i = 0; i < memory->count; i++) {
        bytes += memory->pieces[i].depth;
        within |= result->missing_address - memory->pieces[i].address < memory->pieces[i].depth;
    }
    if (result->end == UNWIND_NO_MEMORY && within) {
        stacks->too_deep++;
        if (bytes > stacks->wanted_bytes)
            stacks->wanted_bytes = bytes;
    } else if (result->end != UNWIND_COMPLETE) {
        stacks->stuck++;
        stacks->reason = result->end;
    }
}

enum status stream_stacks_unwind(struct stream_stacks *stacks, uint64_t pc, unsigned interrupt,
                                 struct stack_copy copy, struct error *err)
{
    const struct image_info *info = image_info(stacks->image);
    struct word_reader reader = {copy.words, copy.count, info->address_size > 4, false};
    struct copied_memory memory = {.big_endian = info->big_endian};
    struct registers registers = {0};
    stacks->count++;
    if (info->cpu) {
        take_registers(&reader, info->cpu, interrupt, &registers);
        take_pieces(&reader, copy.pieces, &memory);
    }
    if (reader.failed || memory.count == 0) {
        stacks->without_top++;
        stacks->result.end = UNWIND_NO_MEMORY;
        stacks->result.depth = 1;
        stacks->result.addresses[0] = pc;
        return STATUS_OK;
    }
    registers_set(&registers, info->cpu->pc, pc);
    struct memory_reader source = {&memory, read_copy};
    uint64_t top = memory.pieces[0].address + memory.pieces[0].depth;
    enum status status =
        unwind_stack(stacks->image, &registers, &source, top, &stacks->result, err);
    if (status == STATUS_OK)
        count_end(stacks, &memory);
    return status;
}

enum status stream_stacks_warn(const struct stream_stacks *stacks, struct sink *sink,
                               struct error *err)
{
    uint64_t cut = stacks->too_deep + stacks->without_top + stacks->stuck;
    if (cut == 0)
        return STATUS_OK;
    struct error note;
    error_write(&note,
                "%" PRIu64 " of %" PRIu64 " stacks were cut short, so their outer callers' "
                "totals are low",
                cut, stacks->count);
    if (stacks->too_deep)
        error_append(
            &note, "; %" PRIu64 " were deeper than the copy: stack_bytes = %" PRIu64 " would do",
            stacks->too_deep, (stacks->wanted_bytes + SIZE_STEP - 1) / SIZE_STEP * SIZE_STEP);
    if (stacks->without_top)
        error_append(&note,
                     "; %" PRIu64 " were on a stack with no known top: give stack_top, or "
                     "each task's stack to fwprof_task_switch (with FreeRTOS, set "
                     "configRECORD_STACK_HIGH_ADDRESS to 1)",
                     stacks->without_top);
    if (stacks->stuck)
        error_append(&note, "; %" PRIu64 " could not be unwound, the last because %s",
                     stacks->stuck, unwind_end_text(stacks->reason));
    return sink_warn(sink, err, "short-stacks", "%s", note.text);
}
