/* Long critical sections, as kernels and vendors write them, and code that only looks like one. */
#include <stdint.h>

#define SEPARATE __attribute__((noinline))

#ifdef __riscv
#define MASK() __asm__ volatile("csrci mstatus, 8" : : : "memory")
#define UNMASK() __asm__ volatile("csrsi mstatus, 8" : : : "memory")
#define SAVE_AND_MASK(key) __asm__ volatile("csrrci %0, mstatus, 8" : "=r"(key) : : "memory")
#define RESTORE(key) __asm__ volatile("csrs mstatus, %0" : : "r"((key)&8) : "memory")
#define RAISE_PRIORITY() MASK()
#define LOWER_PRIORITY() UNMASK()
#else
#define MASK() __asm__ volatile("cpsid i" : : : "memory")
#define UNMASK() __asm__ volatile("cpsie i" : : : "memory")
#define SAVE_AND_MASK(key) __asm__ volatile("mrs %0, primask\ncpsid i" : "=r"(key) : : "memory")
#define RESTORE(key) __asm__ volatile("msr primask, %0" : : "r"(key) : "memory")
#define RAISE_PRIORITY() __asm__ volatile("mov r3, #0x50\nmsr basepri, r3" : : : "r3", "memory")
#define LOWER_PRIORITY() __asm__ volatile("msr basepri, %0" : : "r"(0) : "memory")
#endif

volatile uint32_t shared, nesting, never;

SEPARATE void filter(uint32_t rounds)
{
    for (uint32_t i = 0; i < rounds; i++)
        shared = shared * 5 + i;
}

SEPARATE void enter_critical(void)
{
    RAISE_PRIORITY();
    nesting++;
}

SEPARATE void exit_critical(void)
{
    if (--nesting == 0)
        LOWER_PRIORITY();
}

SEPARATE void unmask_and_filter(void)
{
    exit_critical();
    filter(500);
}

SEPARATE void long_in_place(void)
{
    MASK();
    for (uint32_t i = 0; i < 500; i++)
        shared += i;
    UNMASK();
}

SEPARATE void long_by_calls(void)
{
    enter_critical();
    filter(500);
    exit_critical();
}

SEPARATE void long_with_key(void)
{
    uintptr_t key;
    SAVE_AND_MASK(key);
    filter(500);
    RESTORE(key);
    filter(500);
}

SEPARATE void fine_in_many_short_ones(void)
{
    for (int i = 0; i < 50; i++) {
        MASK();
        filter(10);
        UNMASK();
    }
}

SEPARATE void fine_after_a_callee_unmasks(void)
{
    enter_critical();
    unmask_and_filter();
    filter(500);
    UNMASK();
}

SEPARATE void fine_unless_asked(void)
{
    if (never)
        MASK();
    filter(500);
    UNMASK();
}

SEPARATE void fine_once_at_boot(void)
{
    MASK();
    filter(5000);
    UNMASK();
}

SEPARATE void fine_masking_for_good(void)
{
    MASK();
    filter(500);
}

int main(void)
{
    fine_once_at_boot();
    for (int round = 0; round < 10; round++) {
        long_in_place();
        long_by_calls();
        long_with_key();
        fine_in_many_short_ones();
        fine_after_a_callee_unmasks();
        fine_unless_asked();
    }
    for (int round = 0; round < 10; round++)
        fine_masking_for_good();
    return 0;
}
