/* The port to Blackfin, in supervisor mode. core/port.h states the contract. */
#ifndef FWPROF_CPU_H
#define FWPROF_CPU_H

#define FWPROF_PORT_NARROW_MULTIPLY

#define FWPROF_SYSCFG_COUNT_CYCLES 2u

/* What fwprof_timer_handler saves. */
struct fwprof_saved {
    uintptr_t link;
    uintptr_t frame_pointer;
    uintptr_t others[34];
};

FWPROF_INLINE uintptr_t fwprof_port_mask(void)
{
    uintptr_t enabled;
    __asm__ volatile("cli %0;" : "=d"(enabled)::"memory");
    return enabled;
}

FWPROF_INLINE void fwprof_port_unmask(uintptr_t state)
{
    __asm__ volatile("sti %0;" ::"d"(state) : "memory");
}

FWPROF_INLINE void fwprof_port_clock_start(void)
{
    uint32_t settings;
    __asm__ volatile("%0 = SYSCFG;" : "=d"(settings));
    __asm__ volatile("SYSCFG = %0;" ::"d"(settings | FWPROF_SYSCFG_COUNT_CYCLES));
}

FWPROF_INLINE uint32_t fwprof_port_clock(void)
{
    uint32_t cycles;
    __asm__ volatile("%0 = CYCLES;" : "=d"(cycles));
    return cycles;
}

FWPROF_INLINE void fwprof_port_registers(const void *frame, struct fwprof_registers *registers)
{
    const struct fwprof_saved *saved = (const struct fwprof_saved *)frame;
    registers->sp = (uintptr_t)(saved + 1);
    registers->link = saved->link;
    registers->first = 15; /* FP */
    registers->count = 1;
    registers->general[0] = saved->frame_pointer;
}

FWPROF_INLINE bool fwprof_port_is_privileged(void)
{
    return true;
}

FWPROF_INLINE unsigned fwprof_port_interrupt(void)
{
    return 0;
}

FWPROF_INLINE uintptr_t fwprof_port_stack_top(void)
{
    return 0;
}

#endif
