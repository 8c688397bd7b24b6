/* The port's own clock, for the boards whose CPU has one. */
#include "board_profile.h"
#include "core/port.h"

void board_clock_start(void)
{
    fwprof_port_clock_start();
}

static uint32_t read_clock(void)
{
    return fwprof_port_clock();
}

const struct fwprof_clock board_clock = {
    .read = read_clock, .hz = BOARD_CYCLE_HZ, .bits = FWPROF_PORT_CLOCK_BITS};

#ifdef BOARD_CORES
const struct fwprof_clock board_event_clock = {
    .counter = &BOARD_SHARED_COUNTER, .hz = BOARD_TIMER_HZ, .bits = 32};
#else
const struct fwprof_clock board_event_clock = {.hz = BOARD_CYCLE_HZ};
#endif
