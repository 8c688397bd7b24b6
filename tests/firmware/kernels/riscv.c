/*
 * A software interrupt goes to a handler that the compiler makes. A switch is an ecall, whose
 * handler is in riscv_switch.S.
 */
#include "kernel.h"

#define SOFTWARE_INTERRUPT (*(volatile uint32_t *)0x2000000)

enum {
    FRAME_WORDS = 32, /* The PC, then x1 to x31. */
    SOFTWARE_CAUSE = 3,
    VECTORED = 1,
};

extern char port_vectors[], handler_stack_top[];
void software_handler(void);

uintptr_t port_first_frame(uintptr_t *top, void (*start)(void), void (*argument)(void),
                           uintptr_t link)
{
    uintptr_t *frame = top - FRAME_WORDS;
    frame[0] = (uintptr_t)start;
    frame[1] = link;
    frame[10] = (uintptr_t)argument;
    return (uintptr_t)frame;
}

KEEP void port_yield(void)
{
    __asm__ volatile("ecall\nnop" ::: "memory");
}

KEEP void port_interrupt(void)
{
    SOFTWARE_INTERRUPT = 1;
    while (SOFTWARE_INTERRUPT)
        continue;
}

#ifndef BY_SCRATCH
__attribute__((interrupt))
#endif
void software_handler(void)
{
    SOFTWARE_INTERRUPT = 0;
    interrupt_work();
    __asm__ volatile("");
}

void port_start(void)
{
    __asm__ volatile("csrw mtvec, %0\ncsrs mie, %1" ::"r"(port_vectors + VECTORED),
                     "r"(1 << SOFTWARE_CAUSE));
    __asm__ volatile("csrw mscratch, %0" ::"r"(handler_stack_top));
    for (;;)
        port_yield();
}
