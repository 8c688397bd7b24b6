/* Firmware that ends, or fails to end, in the way that a macro selects. For Cortex-M. */
#include <stdio.h>

#include "board.h"

static volatile unsigned sink;

__attribute__((noipa)) void stuck(void)
{
    for (;;)
        continue;
}

__attribute__((noipa)) void busy(void)
{
    for (unsigned i = 0; i < 20000; i++)
        sink++;
}

#ifdef DOZE
void SysTick_Handler(void)
{
    sink++;
}
#endif

#ifdef RESET_ON_FAULT
void HardFault_Handler(void)
{
    BOARD_REGISTER32(0xe000ed0c) = 0x05fa0004; /* AIRCR: the key, and SYSRESETREQ. */
    stuck();
}
#endif

int main(void)
{
    busy();
    puts("to output");
    fputs("to errors\n", stderr);
#if defined(FAIL)
    return 3;
#elif defined(FAULT) || defined(RESET_ON_FAULT)
    __builtin_trap();
#elif defined(LOCK_UP)
    __asm__ volatile("cpsid f");
    __builtin_trap();
#elif defined(HANG)
    __asm__ volatile("cpsid i");
    stuck();
#elif defined(SLEEP)
    for (;;)
        __asm__ volatile("cpsid i\n wfi");
#elif defined(DOZE)
    BOARD_REGISTER32(0xe000e014) = BOARD_CPU_HZ / 100;
    BOARD_REGISTER32(0xe000e010) = 7;
    for (;;)
        __asm__ volatile("wfi");
#elif defined(FOREVER)
    for (;;)
        busy();
#elif defined(RELAY)
    extern volatile uint32_t *volatile fwprof_rtt_control;
    enum {
        BUFFER = 7,
        SIZE,
        WRITE,
        READ
    };
    for (volatile uint32_t *words = fwprof_rtt_control;; busy()) {
        for (; words[READ] != words[WRITE]; words[READ] = (words[READ] + 4) % words[SIZE])
            board_uart_write((const void *)(uintptr_t)(words[BUFFER] + words[READ]), 4);
    }
#elif defined(COPY)
    char line[80];
    FILE *from = fopen("in.txt", "r");
    FILE *to = fopen("out.txt", "w");
    return !from || !to || !fgets(line, sizeof line, from) || fputs(line, to) < 0 || fclose(to);
#endif
}
