/* What timed.c needs of a RISC-V core. timed_cortex_m.h describes the functions. */
#include "core/port.h"

#define CALL "jal"
#define MTIME REGISTER(0x0200bff8)
#define MTIME_HZ 10000000

typedef void *jmp_buf[5];
#define setjmp(buffer) __builtin_setjmp(buffer)
#define longjmp(buffer, value) __builtin_longjmp(buffer, value)

static const struct fwprof_clock counter_clock = {.counter = &MTIME, .hz = MTIME_HZ};
#ifdef BY_MTIME
#define CLOCK (&counter_clock)
#else
#define CLOCK NULL
#endif

REAL void serve_trap(void)
{
    spin(2500);
}

FWPROF_NO_HOOKS INLINED void skip_ecall(void)
{
    __asm__ volatile(FWPROF_CSR("csrr t0, mepc\n addi t0, t0, 4\n csrw mepc, t0")::: "t0");
}

FWPROF_NO_HOOKS __attribute__((interrupt, aligned(4))) void trap_handler(void)
{
    fwprof_interrupt_enter();
    spin(4000);
    serve_trap();
    fwprof_interrupt_leave();
    skip_ecall();
}

REAL __attribute__((interrupt, aligned(4))) void untold_handler(void)
{
    spin(4000);
    skip_ecall();
}

FWPROF_NO_HOOKS INLINED void raise_interrupts(void)
{
#ifdef UNTOLD
    void (*handler)(void) = untold_handler;
#else
    void (*handler)(void) = trap_handler;
#endif
    __asm__ volatile(FWPROF_CSR("csrrw %0, mtvec, %0\n ecall\n csrw mtvec, %0")
                     : "+r"(handler)::"memory");
}

#if __riscv_xlen == 64
#define EACH_SAVED(operation) #operation "d \\register, at(sp)"
#else
#define EACH_SAVED(operation) #operation "w \\register, at(sp)"
#endif
#define TRANSFER(operation)                                                         \
    ".set at, 0\n .irp register, ra, s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, " \
    "s11\n" EACH_SAVED(operation) "\n .set at, at + 8\n .endr\n"
#define SWAP_FRAME_SIZE 112

FWPROF_NO_HOOKS __attribute__((naked, noipa)) static void swap(void **save, void *next)
{
    __asm__ volatile(
        "addi sp, sp, -112\n" TRANSFER(s)
#if __riscv_xlen == 64
            "sd sp, 0(a0)\n"
#else
            "sw sp, 0(a0)\n"
#endif
            "mv sp, a1\n" TRANSFER(l) "addi sp, sp, 112\n mv t1, ra\n mv ra, s0\n jr t1");
}

FWPROF_NO_HOOKS static void *first_frame(void *top, void (*entry)(void), void (*returns_to)(void))
{
    uint64_t *frame = (uint64_t *)((char *)top - SWAP_FRAME_SIZE);
    frame[0] = (uintptr_t)entry;
    frame[1] = (uintptr_t)returns_to;
    return frame;
}

FWPROF_NO_HOOKS static uint32_t prepare_cpu(void)
{
    return BOARD_CYCLE_HZ;
}

FWPROF_NO_HOOKS INLINED uint32_t ticks_upwards(void)
{
    return MTIME;
}

FWPROF_NO_HOOKS static void make_counter_wrap_soon(void)
{
    MTIME = 0x1000000 - 30000;
}

FWPROF_NO_HOOKS static const struct fwprof_timer *sampling_timer(void)
{
    return &fwprof_cpu_timer;
}
