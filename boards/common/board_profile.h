/* The board's timers, clock and wire, for a program that is linked with the runtime. */
#ifndef BOARD_PROFILE_H
#define BOARD_PROFILE_H

#include "board.h"
#include "fwprof.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A spare timer of BOARD_TIMER_HZ. On Cortex-M it is TIMER1, and raises BOARD_TIMER1_HANDLER. */
extern const struct fwprof_timer board_timer;
/* On Cortex-M: its registers, and the definition of its fastest handler. */
extern const struct fwprof_timer_registers board_timer_registers;
#ifdef BOARD_TIMER1_CAPTURES
#define BOARD_SAMPLING_HANDLER() FWPROF_CAPTURE_HANDLER(BOARD_TIMER1_HANDLER, board_timer_registers)
#else
#define BOARD_SAMPLING_HANDLER() FWPROF_COMPARE_HANDLER(BOARD_TIMER1_HANDLER, board_timer_registers)
#endif
/* The watchdog of the MPS2 boards, also of BOARD_TIMER_HZ. It raises NMI_Handler. */
extern const struct fwprof_timer board_nmi_timer;

/* For timed calls. On Cortex-M it is TIMER1 too, so it cannot run beside board_timer. */
extern const struct fwprof_clock board_clock;
void board_clock_start(void);

/* For events. On Cortex-M it is a further timer, which can. */
#if defined __ARM_ARCH_PROFILE && __ARM_ARCH_PROFILE == 'M'
extern const struct fwprof_clock board_event_clock;
void board_event_clock_start(void);
#elif defined BOARD_CYCLE_HZ
extern const struct fwprof_clock board_event_clock;
#define board_event_clock_start board_clock_start
#else
#define board_event_clock board_clock
#define board_event_clock_start board_clock_start
#endif

/* Sends the stream over the console UART, and stops the program meanwhile. */
extern const struct fwprof_transport board_uart_transport;

/* On Cortex-M: lowers every priority by one step, for a timer to be raised above the others. */
void board_yield_to_profiler(void);

/* Where a program built with --keep spends the time after main. */
void board_idle(void) __attribute__((noreturn));

#ifdef __cplusplus
}
#endif

#endif
