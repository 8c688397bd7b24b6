/* The port to Cortex-M: ARMv6-M, ARMv7-M and ARMv8-M. core/port.h states the contract. */
#ifndef FWPROF_CPU_H
#define FWPROF_CPU_H

#define FWPROF_PORT_SEMIHOSTING
#define FWPROF_PORT_PROCESS_STACK
#define FWPROF_PORT_COPIES_RUNS
#define FWPROF_PORT_RECORDS_EVENTS
#define FWPROF_PORT_PASSES_LATENESS
#define FWPROF_PORT_FENCE() __asm__ volatile("dmb" ::: "memory")
#if __ARM_ARCH_ISA_THUMB < 2
#define FWPROF_PORT_NARROW_MULTIPLY
#define FWPROF_PORT_SCAN_LOOPS
#else
#define FWPROF_PORT_DIVIDES
#define FWPROF_PORT_SAMPLES_TASKS
#define FWPROF_PORT_SCAN
#endif
#if defined(__ARM_FEATURE_UNALIGNED) && !defined(__ARM_BIG_ENDIAN)
#define FWPROF_PORT_STORES_UNALIGNED
#define FWPROF_PORT_EVENT_STEP 0x10000
#endif
#define FWPROF_PORT_IS_RETURN_ADDRESS(word) ((word) % 2 == 1 && (word) < 0xe0000000u)
#define FWPROF_PORT_LOWEST_RETURN_ADDRESS() fwprof_port_lowest_return_address()
#define FWPROF_PORT_EXCEPTION_WORDS 8u

#define FWPROF_REGISTER(address) (*(volatile uint32_t *)(address))

/* ARMv7-M Architecture Reference Manual, B1.4.4, C1.6.5 and C1.8. */
#define FWPROF_CONTROL_UNPRIVILEGED 1u
#define FWPROF_DEMCR FWPROF_REGISTER(0xe000edfcu)
#define FWPROF_DEMCR_TRACE_ENABLE 0x01000000u
#define FWPROF_DWT_CONTROL FWPROF_REGISTER(0xe0001000u)
#define FWPROF_DWT_COUNT_CYCLES 1u
#define FWPROF_DWT_CYCLES FWPROF_REGISTER(0xe0001004u)
#define FWPROF_DWT_LOCK FWPROF_REGISTER(0xe0001fb0u)
#define FWPROF_DWT_KEY 0xc5acce55u

FWPROF_INLINE uintptr_t fwprof_port_mask(void)
{
    uintptr_t state;
    __asm__ volatile("mrs %0, primask\n cpsid i" : "=r"(state)::"memory");
    return state;
}

FWPROF_INLINE void fwprof_port_unmask(uintptr_t state)
{
    __asm__ volatile("msr primask, %0" ::"r"(state) : "memory");
}

FWPROF_INLINE unsigned fwprof_port_interrupt(void)
{
    unsigned number;
    __asm__ volatile("mrs %0, ipsr" : "=r"(number));
    return number;
}

FWPROF_INLINE bool fwprof_port_is_privileged(void)
{
    uint32_t control;
    __asm__ volatile("mrs %0, control" : "=r"(control));
    return !(control & FWPROF_CONTROL_UNPRIVILEGED) || fwprof_port_interrupt() != 0;
}

FWPROF_INLINE void fwprof_port_clock_start(void)
{
#if __ARM_ARCH_ISA_THUMB >= 2
    FWPROF_DEMCR |= FWPROF_DEMCR_TRACE_ENABLE;
    FWPROF_DWT_LOCK = FWPROF_DWT_KEY; /* The Cortex-M7 has this lock; the others ignore it. */
    FWPROF_DWT_CONTROL |= FWPROF_DWT_COUNT_CYCLES;
#endif
}

FWPROF_INLINE uint32_t fwprof_port_clock(void)
{
#if __ARM_ARCH_ISA_THUMB >= 2
    return FWPROF_DWT_CYCLES;
#else
    return 0;
#endif
}

FWPROF_INLINE intptr_t fwprof_port_semihost(unsigned operation, const uintptr_t arguments[3])
{
    register uintptr_t result __asm__("r0") = operation;
    register const uintptr_t *block __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xab" : "+r"(result) : "r"(block) : "memory");
    return (intptr_t)result;
}

uintptr_t fwprof_port_lowest_return_address(void);
/*
 * The first word from `at` up to `end`, on the stack at `sp`, that could be needed to get out of an
 * exception, or that points into the `size` bytes of the other stack. Else `end`.
 */
const uintptr_t *fwprof_port_exception_word(const uintptr_t *sp, const uintptr_t *at,
                                            const uintptr_t *end, uintptr_t other, uintptr_t size);
uintptr_t fwprof_port_stack_top(void);
void fwprof_port_registers(const void *frame, struct fwprof_registers *registers);

#endif
