/* The port to ColdFire, in supervisor mode. core/port.h states the contract. */
#ifndef FWPROF_CPU_H
#define FWPROF_CPU_H

#define FWPROF_PORT_SEMIHOSTING
#define FWPROF_PORT_NARROW_MULTIPLY

#define FWPROF_SR_ALL_LEVELS_MASKED 0x2700u
#define FWPROF_FORMAT_PADDING(format) ((format) >> 28 & 3u)

/* The semihosting calls, which follow GDB's File-I/O. */
#define FWPROF_HOSTED_OPEN 2u
#define FWPROF_HOSTED_WRITE 5u
#define FWPROF_HOSTED_CREATE_FOR_WRITING 0x601u
#define FWPROF_HOSTED_FILE_MODE 0644u

/* What fwprof_timer_handler saves, and above it what the CPU does. */
struct fwprof_saved {
    uintptr_t scratch[4];
    uintptr_t a6;
    uintptr_t format;
    uintptr_t pc;
};

FWPROF_INLINE uintptr_t fwprof_port_mask(void)
{
    uintptr_t status;
    __asm__ volatile("move.w %%sr, %0\n move.w %1, %%sr"
                     : "=d"(status)
                     : "i"(FWPROF_SR_ALL_LEVELS_MASKED)
                     : "cc", "memory");
    return status;
}

FWPROF_INLINE void fwprof_port_unmask(uintptr_t state)
{
    __asm__ volatile("move.w %0, %%sr" ::"d"(state) : "cc", "memory");
}

FWPROF_INLINE bool fwprof_port_is_privileged(void)
{
    return true; /* Asking is itself privileged. */
}

/* The core has neither a cycle counter nor a timer; a PIT serves as either. */
FWPROF_INLINE void fwprof_port_clock_start(void)
{
}

FWPROF_INLINE uint32_t fwprof_port_clock(void)
{
    return 0;
}

/* The result takes the place of the first argument. */
FWPROF_INLINE intptr_t fwprof_hosted(unsigned operation, uintptr_t a, uintptr_t b, uintptr_t c)
{
    uintptr_t arguments[4] = {a, b, c, FWPROF_HOSTED_FILE_MODE};
    register unsigned code __asm__("d0") = operation;
    register uintptr_t *block __asm__("d1") = arguments;
    __asm__ volatile(".balignw 4, 0x4e71\n nop\n halt\n .long 0x4e7bf000"
                     : "+d"(code), "+d"(block)
                     :
                     : "memory");
    return (intptr_t)arguments[0];
}

FWPROF_INLINE intptr_t fwprof_port_semihost(unsigned operation, const uintptr_t arguments[3])
{
    if (operation == FWPROF_SEMIHOSTING_OPEN)
        return fwprof_hosted(FWPROF_HOSTED_OPEN, arguments[0], arguments[2] + 1,
                             FWPROF_HOSTED_CREATE_FOR_WRITING);
    intptr_t written = fwprof_hosted(FWPROF_HOSTED_WRITE, arguments[0], arguments[1], arguments[2]);
    return (intptr_t)arguments[2] - (written < 0 ? 0 : written);
}

FWPROF_INLINE void fwprof_port_registers(const void *frame, struct fwprof_registers *registers)
{
    const struct fwprof_saved *saved = (const struct fwprof_saved *)frame;
    registers->sp = (uintptr_t)(saved + 1) + FWPROF_FORMAT_PADDING(saved->format);
    registers->first = 14; /* a6 */
    registers->count = 1;
    registers->general[0] = saved->a6;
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
