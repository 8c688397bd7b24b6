#include "hal.h"

#define SYSTICK_CONTROL REGISTER(0xe000e010)
#define SYSTICK_RELOAD REGISTER(0xe000e014)
#define SYSTICK_PRIORITY (*(volatile uint8_t *)0xe000ed23)
#define UART_DATA REGISTER(0x40004000)
#define UART_FULL (REGISTER(0x40004004) & 1)
#define UART_CONTROL REGISTER(0x40004008)
#define UART_DIVIDER REGISTER(0x40004010)

static volatile uint32_t ticks;

void SysTick_Handler(void)
{
    ticks++;
}

void hal_init(void)
{
    UART_DIVIDER = CPU_HZ / 115200;
    UART_CONTROL = 1;        /* Transmit. */
    SYSTICK_PRIORITY = 0xff; /* The lowest. */
    SYSTICK_RELOAD = CPU_HZ / 1000 - 1;
    SYSTICK_CONTROL = 7; /* Count the core's clock, and interrupt. */
}

uint32_t hal_next_tick(void)
{
    static uint32_t handled;
    while (handled == ticks)
        __asm__ volatile("wfi");
    return ++handled;
}

void uart_write(const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        while (UART_FULL)
            continue;
        UART_DATA = ((const uint8_t *)bytes)[i];
    }
}

void log_value(const char *label, uint32_t value)
{
    char text[13];
    size_t start = sizeof text;
    text[--start] = '\n';
    text[--start] = '\r';
    do
        text[--start] = (char)('0' + value % 10);
    while (value /= 10);
    text[--start] = ' ';
    while (*label)
        uart_write(label++, 1);
    uart_write(text + start, sizeof text - start);
}
