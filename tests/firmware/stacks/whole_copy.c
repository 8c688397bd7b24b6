/*
 * Linked with --wrap=fwprof_stacks, this sends each sample twice: first with a plain copy of every
 * register and stack word, in the record of the format's version 1, and then packed.
 *
 * TABLES_FOR is the size of the block for which the packer makes its tables.
 */
#include "core/sampler.h"

#ifndef COPY_BYTES
#define COPY_BYTES 16384
#endif
#define HEAD_WORDS 48

extern const struct fwprof_stacks __real_fwprof_stacks; /* NOLINT */

static uint32_t *at;
static uint32_t written;

static void put(uint32_t word)
{
    at = fwprof_ring_put(at, word);
    written++;
}

static void put_address(uintptr_t address)
{
    put((uint32_t)address);
    if (sizeof address > 4)
        put(fwprof_high_word(address));
}

static unsigned put_piece(uintptr_t sp, uintptr_t top)
{
    if (top < sp)
        return 0;
    if (4 * written + (top - sp) > COPY_BYTES)
        __builtin_trap();
    put_address(sp);
    put((uint32_t)(top - sp));
    put((uint32_t)(top - sp) / 4);
    for (; sp < top; sp += 4)
        put(*(const uint32_t *)sp);
    return 1;
}

static uintptr_t task_top(uintptr_t sp)
{
    const struct fwprof_task *task = fwprof_current_task;
    bool inside = task && sp - (uintptr_t)task->stack <= task->stack_size;
    return inside ? (uintptr_t)task->stack + task->stack_size : 0;
}

static void record_twice(const struct fwprof_event *event)
{
    struct fwprof_registers registers;
    registers.link = registers.process_sp = 0;
    fwprof_port_registers(event->frame, &registers);
    at = fwprof_ring_put(fwprof_sampler.head, 0);
    written = 0;
    put(event->context);
    put(1);
    put((uint32_t)event->pc);
    put(fwprof_high_word(event->pc));
    put(registers.first << 8 | registers.count);
    put_address(registers.sp);
    put_address(registers.link);
    put_address(registers.process_sp);
    for (unsigned i = 0; i < registers.count; i++)
        put_address(registers.general[i]);
    unsigned pieces = put_piece(registers.sp, task_top(registers.sp));
    if (!pieces && registers.sp != registers.process_sp) {
        pieces = put_piece(registers.sp, (uintptr_t)fwprof_sampler.config->stack_top);
        if (task_top(registers.process_sp))
            pieces += put_piece(registers.process_sp, task_top(registers.process_sp));
    }
    *fwprof_sampler.head = FWPROF_RECORD_HEAD(FWPROF_RECORD_SAMPLE, pieces, written);
    fwprof_ring_publish(at);
    __real_fwprof_stacks.record(event);
}

static size_t open_for_both(uint32_t *memory, size_t words)
{
#ifdef TABLES_FOR
    static struct fwprof_config smaller;
    const struct fwprof_config *config = fwprof_sampler.config;
    smaller.memory_size = TABLES_FOR;
    fwprof_sampler.config = &smaller;
    words = __real_fwprof_stacks.open(memory, words);
    fwprof_sampler.config = config;
#else
    words = __real_fwprof_stacks.open(memory, words);
#endif
    fwprof_sampler.reserve += COPY_BYTES / 4 * 3 / 2 + HEAD_WORDS;
    return words;
}

const struct fwprof_stacks __wrap_fwprof_stacks = {open_for_both, record_twice}; /* NOLINT */
