#include "port.h"

FWPROF_NO_HOOKS const char *fwprof_status_text(enum fwprof_status status)
{
    switch (status) {
    case FWPROF_OK:
        return "no error";
    case FWPROF_ERROR_NO_MEMORY:
        return "the memory block is missing or too small; give 256 bytes, or more with tables, "
               "stacks or events";
    case FWPROF_ERROR_NO_TIMER:
        return "there is nothing to record; name a timer, tables or events";
    case FWPROF_ERROR_NO_TRANSPORT:
        return "the samples have nowhere to go; name a transport or a histogram";
    case FWPROF_ERROR_RATE:
        return "the timer cannot make that rate; check clock_hz and rate_hz (timed calls take no "
               "timer)";
    case FWPROF_ERROR_TIMER_IN_USE:
        return "something else uses the timer; pick a spare one";
    case FWPROF_ERROR_RUNNING:
        return "the profiler is running already; stop it first";
    case FWPROF_ERROR_UNPRIVILEGED:
        return "unprivileged code cannot set a timer up; start the profiler earlier";
    case FWPROF_ERROR_TRANSPORT:
        return "the host refused the file, or the RTT channel is not free";
    case FWPROF_ERROR_NO_CLOCK:
        return "this CPU's cycle counter does not run; give timed calls or events a clock";
    case FWPROF_ERROR_BAD_CLOCK:
        return "the clock does not run, has not 8 to 32 bits, or wraps within two samples; start "
               "it, or name another";
    case FWPROF_ERROR_TIMER_STOPPED:
        return "the timer was stopped or taken over; pick a spare one";
    case FWPROF_ERROR_UNSENT:
        return "the RTT buffer is full; flush again once the debugger has read it";
#ifdef FWPROF_SEVERAL_CORES
    case FWPROF_ERROR_CORES:
        return "each core needs a number below FWPROF_CORES, its own memory, a transport and no "
               "tables; events need one .clock, with a counter that all cores read";
#else
    case FWPROF_ERROR_CORES:
        break;
#endif
    }
    return "unknown status";
}
