/* Writes a sample's record: what has changed in the registers and the stack since the last. */
#include "sampler.h"
#include "stack_scan.h"
#include "system_calls.h"

#define WORD_BYTES ((uint32_t)sizeof(uintptr_t))
/* The most that is written between two looks at the limit, with the end of a record. */
#define MARGIN_BYTES ((FWPROF_BLOCK_WORDS * (WORD_BYTES + 1) + 45) & ~3u)
/* The most that comes before the registers. */
#define FIELD_WORDS (5 + WORD_BYTES)
/* So that a record's length fits its field. */
#define MOST_UNCHECKED_BYTES 0x10000u
#define DEFAULT_STACK_BYTES 0x10000u
#define ANY_DEPTH_BYTES 2048u
/* Below this, the ring needs nearly all of it. */
#define SMALL_BLOCK_BYTES (256u * WORD_BYTES)
#define FEWEST_SLOTS 4u
/* Transports count on so many. */
#define FEWEST_WORDS_LEFT 62u
#define MOST_SPARE_WORDS 64u
/* The samples between two whole ones grow with the size of those, which so cost little. */
#define SERIES_PER_WORD 6u
#define SHORTEST_SERIES 32u
#define LONGEST_SERIES 256u
#define GOLDEN_RATIO 0x9e37u

struct stack {
    uintptr_t top; /* 0 where unknown. */
    uint32_t words;
    uint32_t base; /* The slot after that of the block at the top. */
};

static struct {
    struct fwprof_scan scan;
    struct fwprof_block_slot registers;
    struct fwprof_block_slot *slots;
    uint32_t slot_count; /* A power of two. */
    uint32_t most_words;
    uint32_t head; /* Of the record that is being written, but for its length. */
    /* As the host knows them. */
    uint32_t context;
    uintptr_t pc;
    struct stack stack;
} FWPROF_EACH(packer);
#define packer FWPROF_OWN(packer)

/* The tables take a third of the memory at most. Below them is room to write past the ring. */
FWPROF_SMALL static size_t open_stacks(uint32_t *memory, size_t words)
{
    const struct fwprof_config *config = fwprof_sampler.config;
    size_t size = config->memory_size;
    if (size < ANY_DEPTH_BYTES && size <= config->stack_bytes)
        return 0;
    uint32_t slots = size < SMALL_BLOCK_BYTES ? FEWEST_SLOTS : FWPROF_MOST_BLOCK_SLOTS;
    while (slots > FEWEST_SLOTS && slots * 16 * WORD_BYTES > size)
        slots >>= 1;
    intptr_t cached =
        2 * slots < FWPROF_MOST_CACHED_VALUES ? 2 * (intptr_t)slots : FWPROF_MOST_CACHED_VALUES;
    struct fwprof_scan *scan = &packer.scan;
    scan->cache_end = (uintptr_t *)((uintptr_t)(memory + words) & -sizeof(uintptr_t)) - cached / 2;
    scan->cache_bits = -cached;
    scan->floor = FWPROF_PORT_LOWEST_RETURN_ADDRESS();
    packer.slots = (struct fwprof_block_slot *)(scan->cache_end - cached) - slots;
    packer.slot_count = slots;
    size_t bytes = config->stack_bytes ? config->stack_bytes : DEFAULT_STACK_BYTES;
    packer.most_words = (uint32_t)(bytes < INT32_MAX ? bytes : INT32_MAX) / WORD_BYTES;
    uint32_t spare = words / 16 < MOST_SPARE_WORDS ? (uint32_t)words / 16 : MOST_SPARE_WORDS;
    fwprof_sampler.header_flags = FWPROF_HEADER_HAS_STACKS;
    fwprof_sampler.reserve =
        MARGIN_BYTES / 4 + FIELD_WORDS + (size < SMALL_BLOCK_BYTES ? 0 : spare);
    ptrdiff_t left = (uint32_t *)packer.slots - memory - (ptrdiff_t)MARGIN_BYTES / 4;
    return left > (ptrdiff_t)FEWEST_WORDS_LEFT ? (size_t)left : 0;
}

FWPROF_INLINE void set_limit(uint8_t *out)
{
    const struct fwprof_sampler_state *sampler = &fwprof_sampler;
    uintptr_t end = (uintptr_t)sampler->end;
    uintptr_t limit = (uintptr_t)sampler->tail;
    if (limit < (uintptr_t)out)
        limit += end - (uintptr_t)sampler->start;
    limit -= MARGIN_BYTES;
    if (limit > end)
        limit = end;
    if (limit > (uintptr_t)out + MOST_UNCHECKED_BYTES)
        limit = (uintptr_t)out + MOST_UNCHECKED_BYTES;
    packer.scan.limit = (uint8_t *)limit;
}

FWPROF_INLINE uint8_t *begin_record(void)
{
    uint8_t *out = (uint8_t *)(fwprof_sampler.head + 1);
    set_limit(out);
    return out;
}

/* Moves what was written past the ring's end to its start. */
FWPROF_SMALL static uint8_t *wrap(const uint8_t *out)
{
    volatile uint8_t *to = (uint8_t *)fwprof_sampler.start;
    for (const uint8_t *from = (uint8_t *)fwprof_sampler.end; from != out; from++)
        *to++ = *from;
    return (uint8_t *)(uintptr_t)to;
}

/* Gives its words. */
FWPROF_INLINE uint32_t end_record(uint8_t *out, uint32_t head)
{
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    uint32_t *first = sampler->head;
    out[0] = out[1] = out[2] = 0;
    uint32_t *next = (uint32_t *)(((uintptr_t)out + 3) & ~(uintptr_t)3);
    ptrdiff_t words = next - first - 1;
    if (words < 0)
        words += sampler->end - sampler->start;
    if (next >= sampler->end)
        next = (uint32_t *)(uintptr_t)wrap((uint8_t *)next);
    *first = head | FWPROF_RECORD_HEAD(0, 0, words);
    fwprof_ring_publish(next);
    return (uint32_t)words;
}

FWPROF_SMALL static void put_item(unsigned item)
{
    struct fwprof_scan *scan = &packer.scan;
    fwprof_put_skipped(scan);
    *scan->out++ = (uint8_t)item;
}

/*
 * At the limit. If the ring has no more room, sends the sample's first part ahead, which is how a
 * stack can be larger than the ring. If that does not help either, cuts the stack short.
 */
FWPROF_SMALL static bool make_room(void)
{
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    struct fwprof_scan *scan = &packer.scan;
    if (scan->out >= (uint8_t *)sampler->end) {
        scan->out = wrap(scan->out);
        set_limit(scan->out);
        if (scan->out < scan->limit)
            return true;
    }
    end_record(scan->out, packer.head | FWPROF_STACK_MORE << 8);
    bool (*drain)(void) = sampler->transport->drain;
    if (drain && !sampler->busy)
        drain();
    packer.head = FWPROF_RECORD_HEAD(FWPROF_RECORD_MORE_STACK, 0, 0);
    scan->out = (uint8_t *)fwprof_ring_put(sampler->head, 0);
    set_limit(scan->out);
    if (scan->out < scan->limit)
        return true;
    put_item(FWPROF_ITEM_NO_ROOM);
    return false;
}

FWPROF_INLINE bool has_room(void)
{
    return packer.scan.out < packer.scan.limit || make_room();
}

/* Seven bits to a byte, the lowest first. */
FWPROF_INLINE uint8_t *put_number(uint8_t *out, uint32_t number)
{
    for (; number >= 0x80; number >>= 7)
        *out++ = (uint8_t)(number | 0x80);
    *out = (uint8_t)number;
    return out + 1;
}

/* Both sides forget everything, so that a reader who has lost a frame can go on from here. */
FWPROF_SMALL static uint8_t *start_series(uint8_t *out, const struct fwprof_registers *registers)
{
    struct fwprof_scan *scan = &packer.scan;
    const uintptr_t *end = scan->cache_end - scan->cache_bits / 2;
    for (volatile uintptr_t *word = &packer.slots->words; word != end; word += 2) {
        word[0] = 0;
        word[1] = 0;
    }
    packer.registers.kept = 0;
    packer.context = 0;
    packer.pc = packer.stack.top = scan->top = scan->code = scan->data = 0;
    packer.stack.words = packer.stack.base = 0;

    *out++ = (uint8_t)(packer.slot_count - 1);
    *out++ = (uint8_t)~scan->cache_bits;
    *out++ = (uint8_t)registers->first;
    *out++ = (uint8_t)registers->count;
    uintptr_t code = (uintptr_t)start_series >> FWPROF_CODE_BITS << FWPROF_CODE_BITS;
    uintptr_t data = (uintptr_t)&packer >> FWPROF_DATA_BITS << FWPROF_DATA_BITS;
    out = fwprof_put_literal(scan, fwprof_put_literal(scan, out, code), data);
    scan->code = code;
    scan->data = data;
    return out;
}

FWPROF_NO_HOOKS static uint8_t *put_top(uint8_t *out, uintptr_t top, uint32_t base)
{
    out = fwprof_put_value(&packer.scan, out, top);
    *out = (uint8_t)base;
    packer.scan.top = top;
    return out + 1;
}

/* A top below `sp` is not that stack's. */
FWPROF_INLINE void set_extent(struct stack *stack, uintptr_t sp, uintptr_t top)
{
    top &= -sizeof(uintptr_t);
    sp &= -sizeof(uintptr_t);
    bool known = top >= sp && top && !fwprof_high_word(top - sp);
    stack->top = known ? top : 0;
    stack->words = known ? (uint32_t)(top - sp) / WORD_BYTES : 0;
}

/*
 * In the middle of a switch, the stack pointer may belong to another task than the current one.
 * Tasks are numbered in turn, and the golden ratio spreads any run of numbers over the slots.
 */
FWPROF_INLINE void find_task_stack(struct stack *stack, uintptr_t sp, uint32_t context)
{
    const struct fwprof_task *task = fwprof_current_task;
    stack->top = stack->words = stack->base = 0;
    if (!task || !task->stack || sp - (uintptr_t)task->stack > task->stack_size)
        return;
    set_extent(stack, sp, (uintptr_t)task->stack + task->stack_size);
    uint32_t turn = (context >> FWPROF_CONTEXT_TASK_SHIFT) * GOLDEN_RATIO & 0xffffu;
    stack->base = turn * packer.slot_count >> 16;
}

/* True for the main stack. */
FWPROF_INLINE bool find_stack(struct stack *stack, const struct fwprof_registers *registers,
                              uint32_t context)
{
    find_task_stack(stack, registers->sp, context);
#ifdef FWPROF_PORT_PROCESS_STACK
    if (stack->top || registers->sp == registers->process_sp)
        return false;
#else
    if (fwprof_current_task)
        return false;
#endif
    const void *given = fwprof_sampler.config->stack_top;
    set_extent(stack, registers->sp, given ? (uintptr_t)given : fwprof_port_stack_top());
    return true;
}

FWPROF_INLINE uint32_t whole_blocks(uint32_t words)
{
#ifndef FWPROF_PORT_DIVIDES
    /* 2^19 / 15, rounded up. */
    if (words <= 0xffffu)
        return words * 0x8889u >> 19;
#endif
    return fwprof_divide(words, FWPROF_BLOCK_WORDS);
}

/*
 * Unless the user has set the limit, a stack that exceeds it is not read at all. Its top is more
 * likely another stack's, and what lies between the two may be no memory.
 */
FWPROF_INLINE uint32_t words_to_read(const struct stack *stack)
{
    if (stack->words <= packer.most_words)
        return stack->words;
    return fwprof_sampler.config->stack_bytes ? packer.most_words : 0;
}

/* From the innermost block out, so that a cut spares the nearest callers. False after a cut. */
FWPROF_NO_HOOKS static bool put_blocks(const struct stack *stack)
{
    struct fwprof_scan *scan = &packer.scan;
    const uintptr_t *top = (const uintptr_t *)stack->top;
    const uintptr_t *from = top - stack->words;
    uint32_t left = whole_blocks(stack->words + FWPROF_BLOCK_WORDS - 1);
    uint32_t unread = 0;
    if (stack->words > packer.most_words)
        unread = words_to_read(stack) ? whole_blocks(stack->words - packer.most_words) : left;
    unsigned first = left * FWPROF_BLOCK_WORDS - stack->words;
    scan->high = stack->top;
    while (left > unread) {
        if (!has_room())
            return false;
        /* A block that is too far from the top to have a slot is empty unless it is sent. */
        struct fwprof_block_slot none;
        struct fwprof_block_slot *slot = &none;
        uint32_t run = 1;
        none.kept = 0;
        if (left <= packer.slot_count) {
            uint32_t index = (stack->base - left) & (packer.slot_count - 1);
            slot = packer.slots + index;
            run = packer.slot_count - index;
            if (run > left - unread)
                run = left - unread;
        }
        /* Few enough are left pending that the margin holds their count. */
        if (scan->skipped >= FWPROF_LONGEST_SKIP) {
            fwprof_put_skipped(scan);
            continue;
        }
        scan->low = (uintptr_t)from;
        scan->end = top - (size_t)(left - run) * FWPROF_BLOCK_WORDS;
        left -= (uint32_t)(fwprof_scan_blocks(scan, from, first, slot) - slot);
        from = top - (size_t)left * FWPROF_BLOCK_WORDS;
        first = 0;
    }
    if (unread)
        put_item(FWPROF_ITEM_PAST_LIMIT);
    return !unread;
}

#ifdef FWPROF_PORT_EXCEPTION_WORDS

/* Exception frames hold words that blocks leave out. They go with every sample of a handler. */
FWPROF_NO_HOOKS static bool put_exception_words(unsigned item, const uintptr_t *words,
                                                uint32_t count, const struct stack *other)
{
    struct fwprof_scan *scan = &packer.scan;
    const uintptr_t *end = words + count;
    uintptr_t size = other->words * WORD_BYTES;
    for (const uintptr_t *at = words;
         (at = fwprof_port_exception_word(words, at, end, other->top - size, size)) != end; at++) {
        if (!has_room())
            return false;
        *scan->out = (uint8_t)item;
        scan->out = fwprof_put_value(scan, put_number(scan->out + 1, (uint32_t)(at - words)), *at);
    }
    return true;
}

FWPROF_INLINE bool put_with_frames(const struct stack *stack, uint32_t most_words,
                                   const struct stack *other)
{
    return put_exception_words(FWPROF_ITEM_WORD, (const uintptr_t *)stack->top - stack->words,
                               stack->words < most_words ? stack->words : most_words, other) &&
           put_blocks(stack);
}

/* The margin has room for this, so a lack of room is told of the stack that it hits. */
FWPROF_INLINE void begin_next_stack(const struct stack *stack)
{
    struct fwprof_scan *scan = &packer.scan;
    *scan->out = FWPROF_ITEM_TASK_STACK;
    scan->out = put_number(put_top(scan->out + 1, stack->top, stack->base), stack->words);
}

/* The call's stack holds the caller's SP, and may hold its frame pointer, as a register may. */
FWPROF_NO_HOOKS void fwprof_stacks_put_call(const struct stack *stack,
                                            const struct fwprof_registers *registers,
                                            uintptr_t caller_sp)
{
    struct stack caller;
    find_task_stack(&caller, caller_sp, packer.context);
    if (!put_exception_words(FWPROF_ITEM_REGISTER, registers->general, FWPROF_STACK_REGISTERS,
                             &caller) ||
        !put_with_frames(stack, stack->words, &caller) || !caller.top)
        return;
    packer.scan.skipped = 0;
    begin_next_stack(&caller);
    put_blocks(&caller);
    packer.scan.top = stack->top;
}

#pragma weak fwprof_put_system_call

FWPROF_INLINE bool put_system_call(const struct stack *stack,
                                   const struct fwprof_registers *registers)
{
    return fwprof_put_system_call && fwprof_put_system_call(stack, registers);
}

/* A handler's stack, and that of the task which it interrupted. */
FWPROF_NO_HOOKS __attribute__((noinline)) static void
put_handler(const struct stack *stack, const struct fwprof_registers *registers)
{
    struct fwprof_scan *scan = &packer.scan;
    struct stack task;
    find_task_stack(&task, registers->process_sp, packer.context);
    if (!put_exception_words(FWPROF_ITEM_REGISTER, registers->general, FWPROF_STACK_REGISTERS + 1,
                             &task) ||
        !put_with_frames(stack, words_to_read(stack) + FWPROF_BLOCK_WORDS, &task))
        return;
    scan->skipped = 0;
    if (!task.top) {
        /* A kernel with no task may be idle inside its switch, as ThreadX is. */
        const struct fwprof_task *current = fwprof_current_task;
        if ((current ? current->stack != NULL : fwprof_sampler.config->rtos != NULL) && has_room())
            put_item(FWPROF_ITEM_SWITCHING);
        return;
    }
    begin_next_stack(&task);
    if (!put_system_call(&task, registers))
        put_with_frames(&task, FWPROF_PORT_EXCEPTION_WORDS, &task);
    scan->top = stack->top;
}

#endif

/* Gives the record's argument. */
FWPROF_INLINE uint32_t put_fields(const struct fwprof_event *event,
                                  const struct fwprof_registers *registers,
                                  const struct stack *stack)
{
    uint8_t *out = begin_record();
    uint32_t fields = FWPROF_STACK_PACKED;
    if (!fwprof_sampler.until_whole) {
        out = start_series(out, registers);
        fields |= FWPROF_STACK_WHOLE | (FWPROF_SCAN_FOLDS ? FWPROF_STACK_FOLDED : 0);
    }
    if (event->context != packer.context) {
        out = fwprof_put_value(&packer.scan, out, packer.context = event->context);
        fields |= FWPROF_STACK_CONTEXT;
    }
    if (event->pc != packer.pc) {
        out = fwprof_put_literal(&packer.scan, out, packer.pc = event->pc);
        fields |= FWPROF_STACK_PC;
    }
    if (stack->top != packer.stack.top || stack->base != packer.stack.base) {
        out = put_top(out, packer.stack.top = stack->top, packer.stack.base = stack->base);
        fields |= FWPROF_STACK_TOP;
    }
    if (stack->words != packer.stack.words) {
        out = put_number(out, packer.stack.words = stack->words);
        fields |= FWPROF_STACK_DEPTH;
    }
    packer.scan.out = out;
    return fields;
}

FWPROF_INLINE void put_registers(struct fwprof_registers *registers)
{
    struct fwprof_scan *scan = &packer.scan;
    for (unsigned i = registers->count; i < FWPROF_STACK_REGISTERS; i++)
        ((volatile uintptr_t *)registers->general)[i] = 0;
    registers->general[FWPROF_STACK_REGISTERS] = registers->link;
    scan->low = registers->sp & -sizeof(uintptr_t);
    scan->high = scan->top;
    scan->end = registers->general + FWPROF_STACK_REGISTERS + 1;
    fwprof_scan_blocks(scan, registers->general, FWPROF_BLOCK_WORDS - FWPROF_STACK_REGISTERS - 1,
                       &packer.registers);
}

FWPROF_NO_HOOKS static void record_stack(const struct fwprof_event *event)
{
    struct fwprof_registers registers;
    struct stack stack;
    bool in_handler = false;
    registers.sp = registers.link = registers.process_sp = 0;
    registers.first = registers.count = 0;
    if (event->frame) {
        fwprof_port_registers(event->frame, &registers);
        in_handler =
            find_stack(&stack, &registers, event->context) &&
            event->context >> FWPROF_CONTEXT_INTERRUPT_SHIFT & FWPROF_CONTEXT_INTERRUPT_MASK;
    } else {
        stack.top = stack.words = stack.base = 0;
    }
    uint32_t fields = put_fields(event, &registers, &stack);
    packer.head = FWPROF_RECORD_HEAD(FWPROF_RECORD_SAMPLE, fields, 0);
    packer.scan.skipped = 0;
    if (stack.top && has_room()) {
        put_registers(&registers);
#ifdef FWPROF_PORT_EXCEPTION_WORDS
        if (in_handler)
            put_handler(&stack, &registers);
        else if (!put_system_call(&stack, &registers))
            put_blocks(&stack);
#else
        (void)in_handler;
        put_blocks(&stack);
#endif
    }
    uint32_t words = end_record(packer.scan.out, packer.head);
    /* Toward the next code word, a sample counts as one word, whatever its size. */
    fwprof_sampler.counted = fwprof_sampler.head;
    fwprof_sampler.unchecked++;
    if (fwprof_sampler.until_whole) {
        fwprof_sampler.until_whole--;
    } else if (event->frame) {
        /* Without a frame the run of registers is not known, and so the next is whole too. */
        bool in_parts = !(packer.head & FWPROF_STACK_PACKED << 8);
        words = SHORTEST_SERIES + SERIES_PER_WORD * words;
        fwprof_sampler.until_whole =
            (in_parts || words > LONGEST_SERIES ? LONGEST_SERIES : words) - 1;
    }
}

const struct fwprof_stacks fwprof_stacks = {open_stacks, record_stack};
