/* The port to 32-bit PowerPC Book E. core/port.h states the contract. */
#ifndef FWPROF_CPU_H
#define FWPROF_CPU_H

#define FWPROF_PORT_IS_RETURN_ADDRESS(word) ((word) % 4 == 0)
#define FWPROF_PORT_FENCE() __asm__ volatile("sync" ::: "memory")

/* The start of what fwprof_timer_handler saves. */
struct fwprof_saved {
    uintptr_t back_chain;
    uintptr_t callee_lr;
    uintptr_t lr;
    uintptr_t r31;
};

FWPROF_INLINE uintptr_t fwprof_port_mask(void)
{
    uintptr_t state;
    __asm__ volatile("mfmsr %0\n wrteei 0" : "=r"(state)::"memory");
    return state;
}

FWPROF_INLINE void fwprof_port_unmask(uintptr_t state)
{
    __asm__ volatile("wrtee %0" ::"r"(state) : "memory");
}

FWPROF_INLINE bool fwprof_port_is_privileged(void)
{
    return true; /* Asking is itself privileged. */
}

/* Each chip has its own switch for the time base, which its boot code turns on. */
FWPROF_INLINE void fwprof_port_clock_start(void)
{
}

FWPROF_INLINE uint32_t fwprof_port_clock(void)
{
    uint32_t ticks;
    __asm__ volatile("mfspr %0, 268" : "=r"(ticks)); /* TBL */
    return ticks;
}

FWPROF_INLINE void fwprof_port_registers(const void *frame, struct fwprof_registers *registers)
{
    const struct fwprof_saved *saved = (const struct fwprof_saved *)frame;
    registers->sp = saved->back_chain;
    registers->link = saved->lr;
    registers->first = 31;
    registers->count = 1;
    registers->general[0] = saved->r31;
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
