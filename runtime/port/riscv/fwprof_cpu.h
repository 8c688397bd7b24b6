/* The port to RV32 and RV64, in machine mode. core/port.h states the contract. */
#ifndef FWPROF_CPU_H
#define FWPROF_CPU_H

#define FWPROF_PORT_SEMIHOSTING
#define FWPROF_PORT_SCAN_LOOPS
#define FWPROF_PORT_FENCE() __asm__ volatile("fence w, w" ::: "memory")
#ifndef __riscv_mul
#error "fwprof needs RISC-V's M extension"
#endif

#define FWPROF_MSTATUS_MIE 8u
#define FWPROF_MCOUNTINHIBIT 0x320

/* Newer assemblers want the CSR instructions named as an extension, which -march may leave out. */
#ifdef __clang__
#define FWPROF_CSR(instruction) instruction
#else
#define FWPROF_CSR(instruction) \
    ".option push\n .option arch, +zicsr\n " instruction "\n .option pop"
#endif

/* The start of what fwprof_timer_handler saves. */
struct fwprof_saved {
    uintptr_t ra;
    uintptr_t s0;
    uintptr_t arguments[8];
    uintptr_t t0;
    uintptr_t others[9];
};

FWPROF_INLINE uintptr_t fwprof_port_mask(void)
{
    uintptr_t status;
    __asm__ volatile(FWPROF_CSR("csrrci %0, mstatus, %1")
                     : "=r"(status)
                     : "i"(FWPROF_MSTATUS_MIE)
                     : "memory");
    return status;
}

FWPROF_INLINE void fwprof_port_unmask(uintptr_t state)
{
    __asm__ volatile(FWPROF_CSR("csrw mstatus, %0")::"r"(state) : "memory");
}

FWPROF_INLINE bool fwprof_port_is_privileged(void)
{
    return true; /* No register tells. */
}

FWPROF_INLINE uint32_t fwprof_port_clock(void)
{
    uintptr_t cycles;
    __asm__ volatile(FWPROF_CSR("csrr %0, mcycle") : "=r"(cycles));
    return (uint32_t)cycles;
}

/* The RP2350 starts with mcycle inhibited. Older cores, whose mcycle runs, lack that register. */
FWPROF_INLINE void fwprof_port_clock_start(void)
{
    uint32_t first = fwprof_port_clock();
    if (fwprof_port_clock() == first)
        __asm__ volatile(FWPROF_CSR("csrci %0, 1")::"i"(FWPROF_MCOUNTINHIBIT));
}

FWPROF_INLINE intptr_t fwprof_port_semihost(unsigned operation, const uintptr_t arguments[3])
{
    register uintptr_t result __asm__("a0") = operation;
    register const uintptr_t *block __asm__("a1") = arguments;
    /* The debugger knows the call by these three, which must be uncompressed and on one page. */
    __asm__ volatile(".balign 16\n .option push\n .option norvc\n"
                     "slli zero, zero, 0x1f\n ebreak\n srai zero, zero, 7\n .option pop"
                     : "+r"(result)
                     : "r"(block)
                     : "memory");
    return (intptr_t)result;
}

FWPROF_INLINE void fwprof_port_registers(const void *frame, struct fwprof_registers *registers)
{
    const struct fwprof_saved *saved = (const struct fwprof_saved *)frame;
    registers->sp = (uintptr_t)(saved + 1);
    registers->link = saved->ra;
    /* Millicode returns through t0. Nothing needs the two between it and s0. */
    registers->first = 5;
    registers->count = 4;
    registers->general[0] = saved->t0;
    registers->general[1] = registers->general[2] = 0;
    registers->general[3] = saved->s0;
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
