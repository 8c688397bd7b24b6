/* The port to Arm's A and R profiles and to classic Arm, from ARMv4T. core/port.h states the
 * contract. */
#ifndef FWPROF_CPU_H
#define FWPROF_CPU_H

#define FWPROF_PORT_SEMIHOSTING
#define FWPROF_PORT_IS_RETURN_ADDRESS(word) ((word) % 4 != 2)
#define FWPROF_PORT_LOWEST_RETURN_ADDRESS() 32u /* Just past the vectors. */
#if __ARM_ARCH >= 7
#define FWPROF_PORT_FENCE() __asm__ volatile("dmb" ::: "memory")
#endif

#define FWPROF_CPSR_MODE 0x1fu
#define FWPROF_CPSR_USER 0x10u
#define FWPROF_CPSR_INTERRUPTS_OFF 0xc0u

/* What fwprof_timer_handler saves. */
struct fwprof_saved {
    uintptr_t r0_to_r3[4];
    uintptr_t r6_to_r11[6];
    uintptr_t r12;
    uintptr_t pc;
};

/* Stores the SP and LR of the mode that the running exception interrupted. */
void fwprof_arm_banked_registers(uintptr_t *sp, uintptr_t *lr);

#if defined(__thumb__) && !defined(__thumb2__)
/* The first Thumb has no long multiplication, and cannot reach the CPSR. */
#define FWPROF_PORT_NARROW_MULTIPLY
uintptr_t fwprof_arm_status(void);
void fwprof_arm_set_control(uintptr_t status);
#else
FWPROF_INLINE uintptr_t fwprof_arm_status(void)
{
    uintptr_t status;
    __asm__ volatile("mrs %0, cpsr" : "=r"(status));
    return status;
}

FWPROF_INLINE void fwprof_arm_set_control(uintptr_t status)
{
    __asm__ volatile("msr cpsr_c, %0" ::"r"(status) : "memory");
}
#endif

FWPROF_INLINE uintptr_t fwprof_port_mask(void)
{
    uintptr_t status = fwprof_arm_status();
    fwprof_arm_set_control(status | FWPROF_CPSR_INTERRUPTS_OFF);
    return status;
}

FWPROF_INLINE void fwprof_port_unmask(uintptr_t state)
{
    fwprof_arm_set_control(state);
}

FWPROF_INLINE bool fwprof_port_is_privileged(void)
{
    return (fwprof_arm_status() & FWPROF_CPSR_MODE) != FWPROF_CPSR_USER;
}

/* The cycle counter came with ARMv7: PMCR.E, PMCNTENSET.C and PMCCNTR. */
FWPROF_INLINE void fwprof_port_clock_start(void)
{
#if __ARM_ARCH >= 7
    uint32_t control;
    __asm__ volatile("mrc p15, 0, %0, c9, c12, 0" : "=r"(control));
    __asm__ volatile("mcr p15, 0, %0, c9, c12, 0" ::"r"(control | 1u));
    __asm__ volatile("mcr p15, 0, %0, c9, c12, 1" ::"r"(1u << 31));
#endif
}

FWPROF_INLINE uint32_t fwprof_port_clock(void)
{
    uint32_t cycles = 0;
#if __ARM_ARCH >= 7
    __asm__ volatile("mrc p15, 0, %0, c9, c13, 0" : "=r"(cycles));
#endif
    return cycles;
}

FWPROF_INLINE intptr_t fwprof_port_semihost(unsigned operation, const uintptr_t arguments[3])
{
    register uintptr_t result __asm__("r0") = operation;
    register const uintptr_t *block __asm__("r1") = arguments;
    /* In Supervisor mode, a debugger that catches the vector costs the caller its LR. */
#ifdef __thumb__
    __asm__ volatile("svc 0xab" : "+r"(result) : "r"(block) : "lr", "memory");
#else
    __asm__ volatile("svc 0x123456" : "+r"(result) : "r"(block) : "lr", "memory");
#endif
    return (intptr_t)result;
}

FWPROF_INLINE void fwprof_port_registers(const void *frame, struct fwprof_registers *registers)
{
    const struct fwprof_saved *saved = (const struct fwprof_saved *)frame;
    fwprof_arm_banked_registers(&registers->sp, &registers->link);
    registers->first = 6; /* The frame pointer is r7 in Thumb code, and r11 in Arm code. */
    registers->count = 6;
    for (unsigned i = 0; i < 6; i++)
        registers->general[i] = ((const volatile uintptr_t *)saved->r6_to_r11)[i];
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
