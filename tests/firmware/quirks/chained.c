/*
 * Has SysTick's handler find the stack as it is after a non-secure handler that interrupted secure
 * code: r4 to r11 and a signature lie below the frame, and EXC_RETURN says so. The core checks that
 * signature on return.
 */
#include "../sampling/work.h"

#define VECTOR_TABLE BOARD_REGISTER32(0xe000ed08)

enum {
    SYSTICK = 15,
    VECTORS = 32,
};

__attribute__((naked)) static void as_if_chained(void)
{
    __asm__ volatile("push {r4-r11}\n"
                     "ldr r0, =0xfefa125a\n"
                     "ubfx r1, lr, #4, #1\n" /* Its lowest bit tells a basic frame. */
                     "orrs r0, r1\n"
                     "push {r0, r1}\n"
                     "bic lr, #0x20\n"
                     ".irp register, r4, r5, r6, r7, r8, r9, r10, r11\n"
                     "mov \\register, #0\n"
                     ".endr\n"
                     "b SysTick_Handler\n"
                     ".ltorg");
}

/* Only r7 leads out of it. */
__attribute__((noinline)) static void sized(uint32_t size)
{
    volatile char *buffer = __builtin_alloca(size);
    *buffer = 0;
    major(TURNS_PER_MILLISECOND * 7 / 10);
    minor(TURNS_PER_MILLISECOND * 3 / 10);
    *buffer = 1;
}

int main(void)
{
    static uint32_t vectors[VECTORS] __attribute__((aligned(512)));
    for (unsigned i = 0; i < VECTORS; i++)
        vectors[i] = BOARD_REGISTER32(VECTOR_TABLE + 4 * i);
    vectors[SYSTICK] = (uint32_t)as_if_chained;
    VECTOR_TABLE = (uint32_t)vectors;
    for (uint32_t i = 0; i < 400; i++)
        sized(8 + i % 32);
    return 0;
}
