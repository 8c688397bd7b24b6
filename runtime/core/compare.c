/* The functions of a timer that is described by its registers. */
#include "sampler.h"

FWPROF_NO_HOOKS uint32_t fwprof_compare_elapsed(void)
{
    const struct fwprof_timer_registers *registers = fwprof_sampler.timer->registers;
    if (registers->capture)
        *registers->capture = 1;
    uint32_t ticks = *registers->count;
    if (registers->compare)
        ticks -= *registers->compare;
    return ticks & ~registers->absent_bits;
}

FWPROF_NO_HOOKS uint32_t fwprof_compare_acknowledge(void)
{
    const struct fwprof_timer_registers *registers = fwprof_sampler.timer->registers;
    /* In this order: a counter that stands at the match until it is read would match again. */
    uint32_t elapsed = fwprof_compare_elapsed();
    *registers->clear = registers->clear_value;
    return elapsed;
}

FWPROF_NO_HOOKS void fwprof_compare_set_period(uint32_t ticks)
{
    const struct fwprof_timer_registers *registers = fwprof_sampler.timer->registers;
    if (registers->compare)
        *registers->compare += ticks;
    else
        *registers->count -= ticks;
}
