/* Copies the registers and the live top of the stack into a sample's record. */
#include "sampler.h"

#define ADDRESS_WORDS (UINTPTR_MAX > UINT32_MAX ? 2u : 1u)
#define REGISTER_WORDS (1 + (3 + FWPROF_MAX_GENERAL_REGISTERS) * ADDRESS_WORDS)
#define PIECE_HEAD_WORDS (ADDRESS_WORDS + 2)
#define FIXED_WORDS (FWPROF_SAMPLE_WORDS + REGISTER_WORDS + 2 * PIECE_HEAD_WORDS)

struct stack_record {
    uint32_t *at;
    uint32_t budget; /* Words of stack that may still be copied. */
    unsigned pieces;
};

FWPROF_INLINE uint32_t most_stack_words(void)
{
    size_t words = fwprof_sampler.config->stack_bytes / sizeof(uint32_t);
    size_t most = FWPROF_RECORD_MAX_WORDS - FIXED_WORDS;
    return (uint32_t)(words < most ? words : most);
}

FWPROF_NO_HOOKS static size_t open_stacks(void)
{
    return FIXED_WORDS + most_stack_words();
}

FWPROF_NO_HOOKS static uint32_t *put_address(uint32_t *at, uintptr_t value)
{
    at = fwprof_ring_put(at, (uint32_t)value);
    return ADDRESS_WORDS > 1 ? fwprof_ring_put(at, fwprof_high_word(value)) : at;
}

FWPROF_NO_HOOKS static uint32_t *put_words(uint32_t *at, const volatile uint32_t *from,
                                           uint32_t words)
{
    while (words) {
        uint32_t run = (uint32_t)(fwprof_sampler.end - at);
        if (run > words)
            run = words;
        words -= run;
        for (; run >= 4; run -= 4, at += 4, from += 4) {
            at[0] = from[0];
            at[1] = from[1];
            at[2] = from[2];
            at[3] = from[3];
        }
        for (; run; run--)
            *at++ = *from++;
        if (at == fwprof_sampler.end)
            at = fwprof_sampler.start;
    }
    return at;
}

/* Copies from `sp` toward `top`. A top of 0, or one below `sp`, is not that stack's. */
FWPROF_NO_HOOKS static void put_piece(struct stack_record *record, uintptr_t sp, uintptr_t top)
{
    sp &= ~(uintptr_t)3;
    if (top == 0 || top < sp || fwprof_high_word(top - sp))
        return;
    uint32_t depth = (uint32_t)(top - sp);
    uint32_t words = depth / 4 < record->budget ? depth / 4 : record->budget;
    uint32_t *at = fwprof_ring_put(fwprof_ring_put(put_address(record->at, sp), depth), words);
    record->at = put_words(at, (const volatile uint32_t *)sp, words);
    record->budget -= words;
    record->pieces++;
}

/* In the middle of a switch, the stack pointer may belong to another task than the current one. */
FWPROF_INLINE uintptr_t task_top(const struct fwprof_task *task, uintptr_t sp)
{
    if (!task || !task->stack || sp - (uintptr_t)task->stack > task->stack_size)
        return 0;
    return (uintptr_t)task->stack + task->stack_size;
}

FWPROF_INLINE void put_stacks(struct stack_record *record, const struct fwprof_registers *registers,
                              bool in_interrupt)
{
    const struct fwprof_task *task = fwprof_current_task;
    uintptr_t top = task_top(task, registers->sp);
#ifdef FWPROF_PORT_PROCESS_STACK
    bool on_main_stack = top == 0 && registers->sp != registers->process_sp;
#else
    bool on_main_stack = !task;
#endif
    if (on_main_stack) {
        const void *given = fwprof_sampler.config->stack_top;
        top = given ? (uintptr_t)given : fwprof_port_stack_top();
    }
    put_piece(record, registers->sp, top);
    if (on_main_stack && in_interrupt)
        put_piece(record, registers->process_sp, task_top(task, registers->process_sp));
}

FWPROF_NO_HOOKS static void record_stack(const struct fwprof_event *event)
{
    uint32_t *head = fwprof_sampler.head;
    struct stack_record record;
    record.at = fwprof_ring_put_sample(0, event);
    record.budget = most_stack_words();
    record.pieces = 0;
    if (event->frame) {
        struct fwprof_registers registers;
        registers.sp = registers.link = registers.process_sp = 0;
        registers.first = registers.count = 0;
        fwprof_port_registers(event->frame, &registers);
        uint32_t *at = fwprof_ring_put(record.at, registers.first << 8 | registers.count);
        at = put_address(put_address(at, registers.sp), registers.link);
        record.at = put_address(at, registers.process_sp);
        for (unsigned i = 0; i < registers.count; i++)
            record.at = put_address(record.at, registers.general[i]);
        put_stacks(&record, &registers,
                   event->context >> FWPROF_CONTEXT_INTERRUPT_SHIFT &
                       FWPROF_CONTEXT_INTERRUPT_MASK);
    }
    ptrdiff_t words = record.at - head - 1;
    if (words < 0)
        words += fwprof_sampler.end - fwprof_sampler.start;
    *head = FWPROF_RECORD_HEAD(FWPROF_RECORD_SAMPLE, record.pieces, words);
    fwprof_ring_publish(record.at);
}

const struct fwprof_stacks fwprof_stacks = {open_stacks, record_stack};
