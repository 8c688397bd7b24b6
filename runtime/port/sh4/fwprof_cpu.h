/* The port to SH-4, in privileged mode. core/port.h states the contract. */
#ifndef FWPROF_CPU_H
#define FWPROF_CPU_H

#define FWPROF_SR_ALL_LEVELS_MASKED 0xf0u

/* Clang has no SH-4, and reads this file only as a linter. */
#ifdef __clang__
#define FWPROF_T_FLAG "cc"
#else
#define FWPROF_T_FLAG "t"
#endif

/* The timer unit. Channel 0 is the timer and channel 1 the clock, both at a quarter of Pck. */
#define FWPROF_TMU_START (*(volatile uint8_t *)0xffd80004u)
#define FWPROF_TMU_TIMER 0
#define FWPROF_TMU_CLOCK 1
#define FWPROF_TMU(channel) ((volatile struct fwprof_tmu_channel *)0xffd80008u + (channel))

struct fwprof_tmu_channel {
    uint32_t reload;
    uint32_t count;
    uint16_t control;
};

/* What fwprof_timer_handler saves. */
struct fwprof_saved {
    uintptr_t r14;
    uintptr_t macl;
    uintptr_t mach;
    uintptr_t pr;
};

FWPROF_INLINE void fwprof_port_unmask(uintptr_t state)
{
    __asm__ volatile("ldc %0, sr" ::"r"(state) : FWPROF_T_FLAG, "memory");
}

FWPROF_INLINE uintptr_t fwprof_port_mask(void)
{
    uintptr_t status;
    __asm__ volatile("stc sr, %0" : "=r"(status));
    fwprof_port_unmask(status | FWPROF_SR_ALL_LEVELS_MASKED);
    return status;
}

FWPROF_INLINE bool fwprof_port_is_privileged(void)
{
    return true; /* Asking is itself privileged. */
}

FWPROF_INLINE void fwprof_port_clock_start(void)
{
    FWPROF_TMU(FWPROF_TMU_CLOCK)->control = 0;
    FWPROF_TMU(FWPROF_TMU_CLOCK)->reload = UINT32_MAX;
    FWPROF_TMU_START |= 1u << FWPROF_TMU_CLOCK;
}

FWPROF_INLINE uint32_t fwprof_port_clock(void)
{
    return ~FWPROF_TMU(FWPROF_TMU_CLOCK)->count;
}

FWPROF_INLINE void fwprof_port_registers(const void *frame, struct fwprof_registers *registers)
{
    const struct fwprof_saved *saved = (const struct fwprof_saved *)frame;
    registers->sp = (uintptr_t)(saved + 1);
    registers->link = saved->pr;
    registers->first = 14;
    registers->count = 1;
    registers->general[0] = saved->r14;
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
