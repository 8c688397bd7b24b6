/* The machine timer. */
#include "timer.h"
#include "../../core/offsets.h"

#define TIME ((volatile uint32_t *)(uintptr_t)FWPROF_RISCV_MTIME)
#define COMPARE (*(volatile uint64_t *)(uintptr_t)FWPROF_RISCV_MTIMECMP)
#define COMPARE_LOW (*(volatile uint32_t *)(uintptr_t)FWPROF_RISCV_MTIMECMP)
#define MIE_TIMER 0x80u

FWPROF_NO_HOOKS static void stop(void)
{
    __asm__ volatile(FWPROF_CSR("csrc mie, %0")::"r"(MIE_TIMER) : "memory");
}

FWPROF_NO_HOOKS static void start(uint32_t ticks)
{
    uint32_t low, high;
    stop();
    do {
        high = TIME[1];
        low = TIME[0];
    } while (high != TIME[1]);
    COMPARE = ((uint64_t)high << 32 | low) + ticks;
    __asm__ volatile(FWPROF_CSR("csrs mie, %0")::"r"(MIE_TIMER) : "memory");
}

/* The interrupt ends by itself, once the comparison lies ahead again. */
FWPROF_NO_HOOKS static uint32_t acknowledge(void)
{
    return TIME[0] - COMPARE_LOW;
}

FWPROF_NO_HOOKS static void set_period(uint32_t ticks)
{
    COMPARE += ticks;
}

FWPROF_NO_HOOKS static bool is_running(void)
{
    uintptr_t enabled;
    __asm__ volatile(FWPROF_CSR("csrr %0, mie") : "=r"(enabled));
    return (enabled & MIE_TIMER) != 0;
}

const struct fwprof_timer fwprof_cpu_timer = {
    .start = start,
    .stop = stop,
    .acknowledge = acknowledge,
    .set_period = set_period,
    .elapsed = acknowledge,
    .is_running = is_running,
    .is_taken = is_running,
};
