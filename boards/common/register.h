/* Access to memory-mapped registers. */
#ifndef BOARD_REGISTER_H
#define BOARD_REGISTER_H

#include <stdint.h>

#define BOARD_REGISTER8(address) (*(volatile uint8_t *)(uintptr_t)(address))
#define BOARD_REGISTER16(address) (*(volatile uint16_t *)(uintptr_t)(address))
#define BOARD_REGISTER32(address) (*(volatile uint32_t *)(uintptr_t)(address))

#endif
