/* The port to MIPS32 release 2, of either byte order, in kernel mode. core/port.h states the
 * contract. */
#ifndef FWPROF_CPU_H
#define FWPROF_CPU_H

#define FWPROF_PORT_SEMIHOSTING
#define FWPROF_PORT_IS_RETURN_ADDRESS(word) ((word) % 4 == 0)
#define FWPROF_PORT_FENCE() __asm__ volatile("sync" ::: "memory")

#define FWPROF_CP0_COUNT "$9"
#define FWPROF_CP0_STATUS "$12"

#define FWPROF_READ_CP0(name, value) __asm__ volatile("mfc0 %0, " name : "=r"(value))
#define FWPROF_WRITE_CP0(name, value) \
    __asm__ volatile("mtc0 %0, " name "\n ehb" ::"r"(value) : "memory")

/* The Unified Hosting Interface. */
#define FWPROF_UHI_OPEN 2u
#define FWPROF_UHI_WRITE 5u
#define FWPROF_UHI_CREATE_FOR_WRITING 0x601u
#define FWPROF_UHI_FILE_MODE 0644u

/* What fwprof_timer_handler saves. */
struct fwprof_saved {
    uintptr_t arguments[4];
    uintptr_t ra;
    uintptr_t fp;
    uintptr_t others[20];
};

FWPROF_INLINE uintptr_t fwprof_port_mask(void)
{
    uintptr_t status;
    __asm__ volatile("di %0\n ehb" : "=r"(status)::"memory");
    return status;
}

FWPROF_INLINE void fwprof_port_unmask(uintptr_t state)
{
    __asm__ volatile("mtc0 %0, " FWPROF_CP0_STATUS::"r"(state) : "memory");
}

FWPROF_INLINE bool fwprof_port_is_privileged(void)
{
    return true; /* Asking is itself privileged. */
}

FWPROF_INLINE void fwprof_port_clock_start(void)
{
}

FWPROF_INLINE uint32_t fwprof_port_clock(void)
{
    uint32_t count;
    FWPROF_READ_CP0(FWPROF_CP0_COUNT, count);
    return count;
}

FWPROF_INLINE intptr_t fwprof_uhi(unsigned operation, uintptr_t a, uintptr_t b, uintptr_t c)
{
    register uintptr_t result __asm__("$2") = 1;
    register uintptr_t first __asm__("$4") = a;
    register uintptr_t second __asm__("$5") = b;
    register uintptr_t third __asm__("$6") = c;
    register unsigned code __asm__("$25") = operation;
    __asm__ volatile("sdbbp 1"
                     : "+r"(result), "+r"(first), "+r"(second)
                     : "r"(third), "r"(code)
                     : "$3", "memory");
    return (intptr_t)result;
}

FWPROF_INLINE intptr_t fwprof_port_semihost(unsigned operation, const uintptr_t arguments[3])
{
    if (operation == FWPROF_SEMIHOSTING_OPEN)
        return fwprof_uhi(FWPROF_UHI_OPEN, arguments[0], FWPROF_UHI_CREATE_FOR_WRITING,
                          FWPROF_UHI_FILE_MODE);
    intptr_t written = fwprof_uhi(FWPROF_UHI_WRITE, arguments[0], arguments[1], arguments[2]);
    return (intptr_t)arguments[2] - (written < 0 ? 0 : written);
}

FWPROF_INLINE void fwprof_port_registers(const void *frame, struct fwprof_registers *registers)
{
    const struct fwprof_saved *saved = (const struct fwprof_saved *)frame;
    registers->sp = (uintptr_t)(saved + 1);
    registers->link = saved->ra;
    registers->first = 30;
    registers->count = 1;
    registers->general[0] = saved->fp;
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
