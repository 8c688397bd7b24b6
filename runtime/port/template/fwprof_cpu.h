/*
 * A port to copy; docs/internals/porting.md goes through it. core/port.h states the contract. As it
 * stands it compiles for any CPU, and each "PORT:" marks something to fill in.
 */
#ifndef FWPROF_CPU_H
#define FWPROF_CPU_H

/* PORT: remove this if the CPU multiplies 32 by 32 bits into 64 without calling libgcc. */
#define FWPROF_PORT_NARROW_MULTIPLY

/* PORT: what the handler leaves on the stack, from the lowest address up to the interrupted SP. */
struct fwprof_saved {
    uintptr_t link;
    uintptr_t frame_pointer;
};

FWPROF_INLINE uintptr_t fwprof_port_mask(void)
{
    /* PORT: mask interrupts, with a "memory" clobber, and give the state before. */
    return 0;
}

FWPROF_INLINE void fwprof_port_unmask(uintptr_t state)
{
    /* PORT: put that state back. Calls nest, so do not simply enable interrupts. */
    (void)state;
}

FWPROF_INLINE void fwprof_port_clock_start(void)
{
    /* PORT: start the cycle counter, if there is one. */
}

FWPROF_INLINE uint32_t fwprof_port_clock(void)
{
    /* PORT: read it, as a number that counts up. */
    return 0;
}

FWPROF_INLINE void fwprof_port_registers(const void *frame, struct fwprof_registers *registers)
{
    const struct fwprof_saved *saved = (const struct fwprof_saved *)frame;
    registers->sp = (uintptr_t)(saved + 1);
    registers->link = saved->link;
    registers->first = 0; /* PORT: the frame pointer's DWARF number. */
    registers->count = 1;
    registers->general[0] = saved->frame_pointer;
}

/* These three are right for any CPU that cannot tell more. */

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
