/* The start-up code of a project that has no C library, for any Cortex-M under QEMU. */
#include <stdint.h>

typedef void (*function)(void);

extern function constructors[], destructors[], destructors_end[];
extern uint32_t data_image[], data_start[], data_end[], bss_end[], stack_top[];

int main(void);
void reset(void);
void SysTick_Handler(void);

extern uint32_t SystemCoreClock;
uint32_t SystemCoreClock = 25000000;

static void leave(int status)
{
    const uintptr_t reason[] = {0x20026, (uintptr_t)status};
    register uintptr_t operation __asm__("r0") = 0x20;
    register const void *argument __asm__("r1") = reason;
    __asm__ volatile("bkpt 0xab" : "+r"(operation) : "r"(argument) : "memory");
}

void reset(void)
{
    const uint32_t *from = data_image;
    for (volatile uint32_t *to = data_start; to != bss_end; to++)
        *to = (uintptr_t)to < (uintptr_t)data_end ? *from++ : 0;
#ifdef __ARM_FP
    *(volatile uint32_t *)0xe000ed88 = 0xf00000;
#endif
    for (function *next = constructors; next != destructors; next++)
        (*next)();
    int status = main();
    for (function *next = destructors; next != destructors_end; next++)
        (*next)();
    leave(status);
}

__attribute__((used, section(".vectors"))) static const struct {
    uint32_t *stack;
    function handlers[15];
} vectors = {stack_top, {[0] = reset, [14] = SysTick_Handler}};
