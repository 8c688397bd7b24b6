/* Counted calls. Each scenario prints one dump. */
#include <stdio.h>

#include "core/tables.h"
#include "scenario.h"

#define MEMORY 4096

#define MEMORY 4096

/* Timed hooks take so much longer, and the interrupts must leave them room. */
#ifdef FWPROF_TIMED
#define SLOWNESS 10
#else
#define SLOWNESS 1
#endif

static uint32_t memory[MEMORY / 4];
static struct fwprof_config config = {.memory = memory, .tables = &fwprof_counted_calls};
static volatile uint32_t ticks, nested, unmaskable;

REAL void leaf(void)
{
    spin(1);
}

/* Arguments in r0 to r3, on the stack, and with hard floating point in s0 to s15. */
REAL bool arguments(int a, int b, long long c, int d, float e, float f, double g, double h,
                    double i, double j, double k, double l, double m)
{
    return a == 1 && b == 2 && c == 0x300000004 && d == 5 && e == 6 && f == 7 && g == 8 && h == 9 &&
           i == 10 && j == 11 && k == 12 && l == 13 && m == 14;
}

REAL void plain(void)
{
    for (int i = 0; i < 3; i++)
        require(arguments(1, 2, 0x300000004, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14), "arguments");
    for (int i = 0; i < 1000; i++)
        leaf();
    fwprof_count(false);
    leaf();
    fwprof_count(true);
}

#define FOUR(work) work work work work

/* 64 pairs. */
REAL void many_sites(void)
{
    FOUR(FOUR(FOUR(leaf();)))
    spin(1);
}

void __cyg_profile_func_enter(void *callee, void *site);

/* The hash is of site + (callee << 9), so these two pairs have the same. */
FWPROF_NO_HOOKS static void collide(void)
{
    char *callee = (char *)(uintptr_t)leaf, *site = (char *)(uintptr_t)plain + 0x402;
    require(fwprof_hash((uintptr_t)site, (uintptr_t)callee) ==
                fwprof_hash((uintptr_t)site - 0x400, (uintptr_t)callee + 2),
            "one hash");
    for (int i = 0; i < 5; i++)
        __cyg_profile_func_enter(callee, site);
    for (int i = 0; i < 7; i++)
        __cyg_profile_func_enter(callee + 2, site - 0x400);
}

FWPROF_NO_HOOKS static void fill_a_counter(void)
{
    for (int i = 0; i < 11; i++) {
        leaf();
        struct fwprof_arc *arcs = fwprof_root.table;
        for (uintptr_t slot = 0; i == 0 && slot < fwprof_root.slots; slot++)
            if (arcs[slot].count)
                arcs[slot].count = UINT32_MAX - 4;
    }
}

/* The same pair from every context, so that they all fight over one count. */
REAL void shared(void)
{
    leaf();
    spin(1);
}

void SysTick_Handler(void)
{
    SYSTICK_RELOAD = 600 * SLOWNESS + ticks++ % 97;
    shared();
    if (ticks % 3 == 0)
        pend(PEND_PENDSV);
}

void PendSV_Handler(void)
{
    nested++;
    shared();
}

#if __ARM_ARCH_ISA_THUMB >= 2
void NMI_Handler(void)
{
    board_nmi_timer.acknowledge();
    board_nmi_timer.set_period(500 * SLOWNESS + unmaskable++ % 89);
    shared();
}
#endif

FWPROF_NO_HOOKS static void interrupted(void)
{
    SYSTEM_PRIORITIES = 0x80000000;
    SYSTICK_RELOAD = 500;
    SYSTICK_CONTROL = 7;
#if __ARM_ARCH_ISA_THUMB >= 2
    board_nmi_timer.start(300);
#endif
    for (int i = 0; i < 20000; i++)
        shared();
    SYSTICK_CONTROL = 0;
#if __ARM_ARCH_ISA_THUMB >= 2
    board_nmi_timer.stop();
#endif
    printf("interrupts: %lu %lu %lu\n", (unsigned long)ticks, (unsigned long)nested,
           (unsigned long)unmaskable);
    fflush(stdout);
}

FWPROF_NO_HOOKS static void cleared(void)
{
    many_sites();
    fwprof_clear();
    leaf();
}

FWPROF_NO_HOOKS static void scenario(void (*run)(void), size_t size)
{
    config.memory_size = size;
    start(&config);
    run();
    fwprof_stop();
    fwprof_dump(print);
}

FWPROF_NO_HOOKS int main(void)
{
#ifdef FWPROF_TIMED
    board_clock_start();
    config.tables = &fwprof_timed_calls;
    config.clock = &board_clock;
    scenario(interrupted, MEMORY);
    board_exit(0);
#endif
    scenario(plain, MEMORY);
    scenario(collide, MEMORY);
    scenario(fill_a_counter, MEMORY);
    scenario(interrupted, MEMORY);
    scenario(cleared, MEMORY);
    scenario(many_sites, 256);
    scenario(many_sites, MEMORY);
    return 0;
}
