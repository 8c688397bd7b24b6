/*
 * For versatilepb and virt-a15: `main` takes software interrupts.
 * With -DSUPERVISOR it runs in that mode, and not in System mode.
 * The handler is the compiler's, unless -DNESTING makes it one that leaves IRQ mode to call C.
 * With -DBY_RESULT, it restores the frame that C returns.
 */
#include "board.h"

#define KEEP __attribute__((noipa))

#if __ARM_ARCH >= 7
#define GIC_DISTRIBUTOR(offset) BOARD_REGISTER32(0x08000000 + (offset))
#define GIC_INTERFACE(offset) BOARD_REGISTER32(0x08010000 + (offset))
#define ENABLE() (GIC_INTERFACE(4) = 0xff, GIC_INTERFACE(0) = 1, GIC_DISTRIBUTOR(0) = 1)
#define RAISE() (GIC_DISTRIBUTOR(0xf00) = 2U << 24)
#define CLEAR() (GIC_INTERFACE(0x10) = GIC_INTERFACE(0xc))
#else
#define ENABLE() (BOARD_REGISTER32(BOARD_VIC_BASE + 0x10) = 2)
#define RAISE() (BOARD_REGISTER32(BOARD_VIC_BASE + 0x18) = 2)
#define CLEAR() (BOARD_REGISTER32(BOARD_VIC_BASE + 0x1c) = 2)
#endif

static volatile unsigned served;
static uint64_t supervisor_stack[64];

void interrupt_work(void);
void board_timer_interrupt(void);

KEEP static void work(void)
{
    served++;
}

KEEP void interrupt_work(void)
{
    CLEAR();
    work();
    __asm__ volatile("");
}

#ifdef BY_RESULT
void *dispatch(void *frame);

KEEP void *dispatch(void *frame)
{
    interrupt_work();
    return frame;
}

__asm__(".text\n"
        ".arm\n"
        ".global board_timer_interrupt\n"
        "board_timer_interrupt:\n"
        "    sub lr, lr, #4\n"
        "    push {r0-r12, lr}\n"
        "    mov r0, sp\n"
        "    bl dispatch\n"
        "    ldm r0!, {r1}\n"
        "    add sp, r0, #52\n"
        "    sub r0, r0, #4\n"
        "    ldm r0, {r0-r12, pc}^\n");
#elif !defined NESTING
__attribute__((interrupt("IRQ"))) void board_timer_interrupt(void)
{
    interrupt_work();
}
#else
__asm__(".text\n"
        ".arm\n"
        ".global board_timer_interrupt\n"
        "board_timer_interrupt:\n"
        "    sub lr, lr, #4\n"
#if __ARM_ARCH >= 7
        "    srsdb sp!, #0x13\n"
        "    cps #0x13\n"
#else
        "    push {r0, lr}\n"
        "    mrs lr, spsr\n"
        "    push {lr}\n"
        "    mrs r0, cpsr\n"
        "    orr r0, r0, #1\n"
        "    msr cpsr_c, r0\n"
#endif
        "    push {r0-r4, r12, lr}\n"
        "    and r4, sp, #4\n"
        "    sub sp, sp, r4\n"
        "    bl interrupt_work\n"
        "    add sp, sp, r4\n"
        "    pop {r0-r4, r12, lr}\n"
#if __ARM_ARCH >= 7
        "    rfeia sp!\n"
#else
        "    msr cpsr_c, #0x92\n"
        "    pop {lr}\n"
        "    msr spsr_cxsf, lr\n"
        "    ldm sp!, {r0, pc}^\n"
#endif
);
#endif

KEEP static void port_interrupt(void)
{
    unsigned before = served;
    RAISE();
    while (served == before)
        continue;
}

KEEP static void job(void)
{
    port_interrupt();
    __asm__ volatile("");
}

int main(void)
{
    register uint64_t *top __asm__("r0") = supervisor_stack + 64;
#ifdef SUPERVISOR
    /* System mode keeps a stack that looks real. */
    __asm__ volatile("mov r0, sp\nadd sp, sp, #8\nmsr cpsr_c, #0x13\nmov sp, r0" : "+r"(top)::"lr");
#elif defined NESTING
    __asm__ volatile("msr cpsr_c, #0x13\nmov sp, r0\nmsr cpsr_c, #0x1f" ::"r"(top));
#endif
    (void)top;
    ENABLE();
    for (;;)
        job();
}
