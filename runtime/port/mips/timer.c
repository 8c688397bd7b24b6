/* Count and Compare, on the interrupt line that IntCtl names. Writing Compare ends the interrupt.
 */
#include "../../core/offsets.h"

#define CP0_COMPARE "$11"
#define CP0_INTERRUPT_CONTROL "$12, 1"
#define INTERRUPT_CONTROL_TIMER_LINE_SHIFT 29
#define STATUS_LINE_0 0x100u

FWPROF_INLINE uint32_t status_bit(void)
{
    uint32_t control;
    FWPROF_READ_CP0(CP0_INTERRUPT_CONTROL, control);
    return STATUS_LINE_0 << (control >> INTERRUPT_CONTROL_TIMER_LINE_SHIFT);
}

FWPROF_INLINE uint32_t compare(void)
{
    uint32_t value;
    FWPROF_READ_CP0(CP0_COMPARE, value);
    return value;
}

FWPROF_NO_HOOKS static void start(uint32_t ticks)
{
    uintptr_t status = fwprof_port_mask();
    FWPROF_WRITE_CP0(CP0_COMPARE, fwprof_port_clock() + ticks);
    FWPROF_WRITE_CP0(FWPROF_CP0_STATUS, status | status_bit());
}

FWPROF_NO_HOOKS static void stop(void)
{
    FWPROF_WRITE_CP0(FWPROF_CP0_STATUS, fwprof_port_mask() & ~status_bit());
}

FWPROF_NO_HOOKS static uint32_t acknowledge(void)
{
    return fwprof_port_clock() - compare();
}

FWPROF_NO_HOOKS static void set_period(uint32_t ticks)
{
    FWPROF_WRITE_CP0(CP0_COMPARE, compare() + ticks);
}

FWPROF_NO_HOOKS static bool is_running(void)
{
    uint32_t status;
    FWPROF_READ_CP0(FWPROF_CP0_STATUS, status);
    return (status & status_bit()) != 0;
}

const struct fwprof_timer fwprof_cpu_timer = {
    .start = start,
    .stop = stop,
    .acknowledge = acknowledge,
    .set_period = set_period,
    .elapsed = acknowledge,
    .is_running = is_running,
    .is_taken = is_running,
};
