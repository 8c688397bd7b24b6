/* The thermostat's hardware: a millisecond tick on SysTick, and its one UART. */
#ifndef HAL_H
#define HAL_H

#include <stddef.h>
#include <stdint.h>

#define CPU_HZ 25000000U
#define REGISTER(address) (*(volatile uint32_t *)(address))

void hal_init(void);
/* Sleeps until the next tick, and gives its number. */
uint32_t hal_next_tick(void);
void uart_write(const void *bytes, size_t size);
/* Writes "LABEL VALUE" as a line. */
void log_value(const char *label, uint32_t value);

#endif
