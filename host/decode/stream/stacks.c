#include "decode/stream/stacks.h"

#include "cpu/exceptions.h"
#include "fwprof_wire.h"

#include <inttypes.h>

enum {
    SIZE_STEP = 256,
    MEMORY_STEP = 1024,
    /* A block holds tables and a transport's buffer too, and its ring is often half full. */
    MEMORY_PER_RECORD_BYTE = 6,
    /* The runtime has a slot for each 16 to 32 addresses' worth of its block. */
    MOST_WORDS_PER_SLOT = 32,
    /* An exception frame lies within so many bytes of a stack pointer. */
    FRAME_REACH = 256,
    /* A top that is further from the stack pointer than this belongs to another stack. */
    DEEPEST_STACK = 1 << 20,
    MOST_CAUSES_TOLD = 3,
};

void stream_stacks_close(struct stream_stacks *stacks)
{
    stack_memory_free(&stacks->memory);
    map_free(&stacks->places);
}

void stream_stacks_take_copy(struct stream_stacks *stacks, const uint32_t *words, size_t count,
                             unsigned pieces)
{
    /* It takes the place of any sample that is only half read. */
    if (stacks->unpacker.unfinished)
        stack_unpacker_break(&stacks->unpacker);
    stack_memory_clear(&stacks->memory, image_info(stacks->image));
    stack_memory_take_copy(&stacks->memory, words, count, pieces);
}

enum unpack_result stream_stacks_take_packed(struct stream_stacks *stacks, const uint32_t *record,
                                             uint64_t *lost)
{
    struct stack_unpacker *unpacker = &stacks->unpacker;
    bool begins = (record[0] >> 2 & 0x3f) == FWPROF_RECORD_SAMPLE;
    if (begins && unpacker->unfinished)
        *lost += stream_stacks_break(stacks);
    bool is_of_sample = begins || unpacker->unfinished;
    stacks->memory.info = image_info(stacks->image);
    enum unpack_result result = stack_unpack(unpacker, begins, record[0] >> 8 & 0xff, record + 1,
                                             record[0] >> 16, &stacks->memory);
    stacks->joined |= result == UNPACK_SAMPLE;
    *lost += result == UNPACK_UNUSABLE && is_of_sample && stacks->joined;
    return result;
}

bool stream_stacks_break(struct stream_stacks *stacks)
{
    bool was_unfinished = stacks->unpacker.unfinished;
    stack_unpacker_break(&stacks->unpacker);
    return was_unfinished;
}

static uint64_t round_up(uint64_t size, uint64_t step)
{
    return (size + step - 1) / step * step;
}

/* From what the part that was sent took, and at least the next size that doubles the tables. */
static uint64_t memory_for(const struct stream_stacks *stacks, const struct stack_piece *piece)
{
    const struct stack_unpacker *unpacker = &stacks->unpacker;
    uint64_t word_size = stacks->memory.info->address_size;
    uint64_t least = (unpacker->slot_mask + 1) * word_size * MOST_WORDS_PER_SLOT;
    uint64_t known = piece->known_end - piece->sp;
    double parts = known > SIZE_STEP ? (double)(piece->top - piece->sp) / (double)known : 1;
    double wanted = (double)unpacker->bytes * parts * MEMORY_PER_RECORD_BYTE;
    if (wanted > UINT32_MAX)
        wanted = UINT32_MAX;
    return round_up(wanted > (double)least ? (uint64_t)wanted : least, MEMORY_STEP);
}

/* A whole copy shares its limit between the two stacks, and a packed one has it for each. */
static uint64_t limit_for(const struct stack_memory *memory)
{
    uint64_t bytes = 0;
    for (const struct stack_piece *piece = memory->pieces; piece < memory->pieces + memory->count;
         piece++)
        if (piece->copy)
            bytes += piece->top - piece->sp;
        else if (piece->top - piece->sp > bytes)
            bytes = piece->top - piece->sp;
    return round_up(bytes, SIZE_STEP);
}

/* The unwinder wanted a task's exception frame, and had no stack pointer to find it by. */
static bool lacks_task_stack(const struct stream_stacks *stacks)
{
    return stacks->result.end == UNWIND_NO_MEMORY && stacks->memory.count == 1 &&
           stacks->result.missing_address < FRAME_REACH;
}

/* Zephyr's main thread is entered by a call, from a frame that was on another stack. */
static bool ends_at_task_top(const struct stream_stacks *stacks)
{
    const struct stack_memory *memory = &stacks->memory;
    return stacks->result.end == UNWIND_NO_MEMORY && memory->count > 1 &&
           stacks->result.missing_address - memory->pieces[memory->count - 1].top <
               UNWIND_TOP_SLACK;
}

static enum cut_cause cause_of_missing_word(const struct stream_stacks *stacks, bool in_task,
                                            uint64_t *wanted_bytes)
{
    const struct stack_memory *memory = &stacks->memory;
    uint64_t missing = stacks->result.missing_address;
    for (const struct stack_piece *piece = memory->pieces; piece < memory->pieces + memory->count;
         piece++) {
        bool within = missing - piece->sp < piece->top - piece->sp;
        if (within && piece->top - piece->sp > DEEPEST_STACK)
            return in_task ? CUT_NO_TASK_TOP : CUT_NO_TOP;
        if (piece->lacked_room && (within || lacks_task_stack(stacks))) {
            *wanted_bytes = memory_for(stacks, piece);
            return CUT_NO_ROOM;
        }
        if (within || (piece->known_end < piece->top && lacks_task_stack(stacks))) {
            *wanted_bytes = limit_for(memory);
            return CUT_PAST_LIMIT;
        }
    }
    if (memory->count && !lacks_task_stack(stacks))
        return CUT_PAST_TOP;
    return in_task ? CUT_NO_TASK_TOP : CUT_NO_TOP;
}

static enum status count_cut(struct stream_stacks *stacks, bool in_task, struct error *err)
{
    static const enum cut_cause causes[] = {
        [UNWIND_NO_REGISTER] = CUT_NO_REGISTER,
        [UNWIND_NO_RULE] = CUT_NO_RULE,
        [UNWIND_CORRUPT] = CUT_CORRUPT,
        [UNWIND_TOO_DEEP] = CUT_TOO_DEEP,
    };
    const struct unwind_result *result = &stacks->result;
    uint64_t wanted_bytes = 0;
    enum cut_cause cause = result->end == UNWIND_NO_MEMORY
                               ? cause_of_missing_word(stacks, in_task, &wanted_bytes)
                               : causes[result->end];
    struct cut_stacks *cut = &stacks->cut[cause];
    cut->count++;
    if (wanted_bytes > cut->wanted_bytes)
        cut->wanted_bytes = wanted_bytes;

    uint64_t place = result->addresses[result->depth - 1];
    struct image_symbol function;
    uint64_t key = image_function_at(stacks->image, place, &function) ? function.address : 1;
    uint32_t before = map_get(&stacks->places, cause, key);
    uint32_t count = before == MAP_NONE ? 1 : before + (before < MAP_NONE - 1);
    if (count > cut->at_place) {
        cut->at_place = count;
        cut->place = place;
    }
    return map_put(&stacks->places, cause, key, count) ? STATUS_OK : error_no_memory(err);
}

enum status stream_stacks_unwind(struct stream_stacks *stacks, uint64_t pc, unsigned interrupt,
                                 bool in_task, struct error *err)
{
    struct stack_memory *memory = &stacks->memory;
    struct unwind_result *result = &stacks->result;
    stacks->count++;
    if (memory->count == 0) {
        result->end = UNWIND_NO_MEMORY;
        result->depth = 1;
        result->addresses[0] = pc;
        return count_cut(stacks, in_task, err);
    }
    const struct cpu *cpu = memory->info->cpu;
    const struct stack_piece *pieces = memory->pieces;
    registers_set(&memory->registers, cpu->pc, pc);
    registers_set(&memory->registers, cpu->sp, pieces[0].sp);
    if (cpu->exceptions)
        cpu->exceptions->add_sampled_state(&memory->registers, interrupt,
                                           memory->count > 1 ? pieces[1].sp : 0);
    struct memory_reader source = {memory, stack_memory_read};
    if (unwind_stack(stacks->image, &memory->registers, &source, pieces[0].top, result, err) !=
        STATUS_OK)
        return STATUS_FAILED;
    /* Between two tasks, a handler has no caller. */
    if ((memory->switching && lacks_task_stack(stacks)) || ends_at_task_top(stacks))
        result->end = UNWIND_COMPLETE;
    return result->end == UNWIND_COMPLETE ? STATUS_OK : count_cut(stacks, in_task, err);
}

static enum status append_place(struct error *note, struct image *image,
                                const struct cut_stacks *cut, struct error *err)
{
    struct image_place place;
    if (image_resolve(image, cut->place, &place, err) != STATUS_OK)
        return STATUS_FAILED;
    if (cut->at_place == cut->count)
        error_append(note, ", and end in ");
    else
        error_append(note, ", and %" PRIu32 " of them end in ", cut->at_place);
    if (place.depth)
        error_append(note, "%.60s", place.levels[place.depth - 1].name);
    else
        error_append(note, "unknown code, as at 0x%" PRIx64, cut->place);
    return STATUS_OK;
}

/* Null where the firmware has no kernel's adapter. */
static const char *remedy_for_task_top(const struct image *image)
{
    struct image_symbol symbol;
    if (image_find_symbol(image, "fwprof_zephyr_threads", &symbol) ||
        image_find_symbol(image, "fwprof_threadx", &symbol))
        return "a few are normal, from the middle of a task switch";
    if (image_find_symbol(image, "fwprof_freertos", &symbol))
        return "if they are many, set configRECORD_STACK_HIGH_ADDRESS to 1";
    return NULL;
}

static enum status append_cause(struct error *note, const struct stream_stacks *stacks,
                                enum cut_cause cause, struct error *err)
{
    static const struct {
        const char *what;
        const char *remedy;
    } texts[CUT_CAUSE_COUNT] = {
        [CUT_PAST_LIMIT] = {"were deeper than the runtime reads", "stack_bytes"},
        [CUT_NO_ROOM] = {"did not fit the runtime's memory", "memory_size"},
        [CUT_NO_TOP] = {"were on a stack with no known top",
                        "give stack_top, or for a task's stack set .rtos or call "
                        "fwprof_task_switch"},
        [CUT_NO_TASK_TOP] = {"were on a task's stack with no known top",
                             "give each task's stack to fwprof_task_switch"},
        [CUT_PAST_TOP] = {"lead past the top of their stack",
                          "check stack_top, and the size given for each task's stack"},
        [CUT_NO_RULE] =
            {"lead into code that is outside the ELF, is overlaid, or cannot be unwound",
             "name a ROM with --extra-elf, or describe assembly with .cfi directives"},
        [CUT_NO_REGISTER] = {"need a register that a sample lacks",
                             "if they are many, describe that code with .cfi directives"},
        [CUT_CORRUPT] = {"are corrupt",
                         "look for an overflow, or for assembly that moves the stack pointer"},
        [CUT_TOO_DEEP] = {"are over 1,024 frames deep", "look for runaway recursion"},
    };
    const struct cut_stacks *cut = &stacks->cut[cause];
    error_append(note, "; %" PRIu64 " %s", cut->count, texts[cause].what);
    if (append_place(note, stacks->image, cut, err) != STATUS_OK)
        return STATUS_FAILED;
    const char *remedy = cause == CUT_NO_TASK_TOP ? remedy_for_task_top(stacks->image) : NULL;
    error_append(note, ": %s", remedy ? remedy : texts[cause].remedy);
    if (cause == CUT_PAST_LIMIT || cause == CUT_NO_ROOM)
        error_append(note, " = %" PRIu64 " would do", cut->wanted_bytes);
    return STATUS_OK;
}

enum status stream_stacks_warn(const struct stream_stacks *stacks, struct sink *sink,
                               struct error *err)
{
    uint64_t untold[CUT_CAUSE_COUNT];
    uint64_t total = 0;
    for (enum cut_cause cause = 0; cause < CUT_CAUSE_COUNT; cause++)
        total += untold[cause] = stacks->cut[cause].count;
    if (total == 0)
        return STATUS_OK;
    struct error note;
    error_write(&note,
                "%" PRIu64 " of %" PRIu64 " stacks were cut short, so their outer callers' "
                "totals are low",
                total, stacks->count);
    for (unsigned told = 0; told < MOST_CAUSES_TOLD && total; told++) {
        enum cut_cause commonest = 0;
        for (enum cut_cause cause = 0; cause < CUT_CAUSE_COUNT; cause++)
            commonest = untold[cause] > untold[commonest] ? cause : commonest;
        if (append_cause(&note, stacks, commonest, err) != STATUS_OK)
            return STATUS_FAILED;
        total -= untold[commonest];
        untold[commonest] = 0;
    }
    if (total)
        error_append(&note, "; %" PRIu64 " had other causes", total);
    return sink_warn(sink, err, "short-stacks", "%s", note.text);
}
