/* What every emulated board gives to a program, and to the code that starts the profiler. */
#ifndef BOARD_H
#define BOARD_H

#include <stddef.h>
#include <stdint.h>

#include "hardware.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The status with which a board exits after a fault or an interrupt that has no handler. */
#define BOARD_FAULT_STATUS 70

/* On a library function: firmware often brings its own, which then takes its place. */
#define BOARD_REPLACEABLE __attribute__((weak))

/* A hardware.h may name an instruction that sleeps until the next interrupt. */
#ifndef BOARD_WAIT_INSTRUCTION
#define BOARD_WAIT_INSTRUCTION "nop"
#endif

/* Start-up code calls these around main. They are empty unless a profiler is linked in. */
void board_before_main(void);
void board_after_main(void);

/* Prints text by semihosting, or on the UART where the CPU has none. Needs no C library. */
void board_console_write(const char *text, size_t size);

/* Sends bytes over the console UART, and waits until it has taken them. */
void board_uart_write(const void *bytes, size_t size);

/* Stops the emulator at once. exit() ends here, after board_after_main. */
void board_exit(int status) __attribute__((noreturn));

/* For a board_exit whose emulator drops the status: `fwprof run` reads it from this line. */
void board_print_status(int status);

/* Prints the kind of exception and where it struck, and exits with BOARD_FAULT_STATUS. */
void board_fault(uintptr_t exception, uintptr_t pc) __attribute__((noreturn));

/*
 * Where BOARD_CORES is defined: has the second core call the function, once, with its own profiler
 * if one is linked in.
 */
void board_start_core(void (*function)(void));
/* Waits until that has returned, and the second core has sent its last samples. */
void board_join_core(void);
/* Of the calling core: 0 or 1. */
unsigned board_core(void);

/* For the boards themselves: the first lets the second core run the other, on this stack. */
void board_release_core(void);
void board_core_main(void) __attribute__((noreturn));
#define BOARD_CORE_STACK_WORDS 8192
#define BOARD_CORE_STACK_TOP (board_core_stack + BOARD_CORE_STACK_WORDS)
extern uint64_t board_core_stack[BOARD_CORE_STACK_WORDS] __attribute__((aligned(16)));

/* From the linker script. The stack grows down from its top. */
extern char board_stack_top[];

#ifdef __cplusplus
}
#endif

#endif
