/* The machine timer. */
#include "timer.h"
#include "../../core/offsets.h"

#define TIME ((volatile uint32_t *)(uintptr_t)FWPROF_RISCV_MTIME)
#define COMPARE (*(volatile uint64_t *)compare_address())
#define COMPARE_LOW (*(volatile uint32_t *)compare_address())
#define MIE_TIMER 0x80u

FWPROF_INLINE uintptr_t compare_address(void)
{
    uintptr_t hart = 0;
#ifdef FWPROF_SEVERAL_CORES
    __asm__ volatile(FWPROF_CSR("csrr %0, mhartid") : "=r"(hart));
#endif
    return FWPROF_RISCV_MTIMECMP + hart * sizeof(uint64_t);
}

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
