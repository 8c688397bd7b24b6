/*
 * The timer for a project of the pico-sdk. The SDK takes alarm 3, and its examples 0 and 2. Its own
 * start-up, which sets the clocks and copies the vector table, comes before any constructor.
 */
#ifndef FWPROF_PICO_SDK_H
#define FWPROF_PICO_SDK_H

#ifdef __riscv
#error "fwprof's AUTOSTART serves the RP2350's Arm cores, and not its RISC-V ones"
#endif

/* The SDK panics when it finds another's handler in the table where it would put one. */
#ifdef FWPROF_IRQS
#error "with the pico-sdk, use FWPROF_RECORD_INTERRUPTS in main, once every handler has been set"
#endif

#include "../timers/fwprof_rp2.h"
#include "hardware/irq.h"
#include "hardware/timer.h"

#ifndef FWPROF_ALARM
#define FWPROF_ALARM 1
#endif

#define FWPROF_ALARM_HANDLER(alarm) FWPROF_RP2_HANDLER(alarm)

#if defined(PICO_RP2350) && PICO_RP2350
FWPROF_RP2350_TIMER(fwprof_autostart_timer, FWPROF_ALARM)
#else
FWPROF_RP2040_TIMER(fwprof_autostart_timer, FWPROF_ALARM)
#endif

/* The SDK then hands the alarm to nobody else, and panics if the program asks for it by number. */
FWPROF_CHIP_INLINE void claim_alarm(void)
{
#if defined(PICO_RP2350) && PICO_RP2350
    timer_hardware_alarm_claim(timer_get_instance(FWPROF_ALARM / FWPROF_RP2_ALARMS),
                               FWPROF_ALARM % FWPROF_RP2_ALARMS);
#else
    hardware_alarm_claim(FWPROF_ALARM);
#endif
    /* The table in flash may stop short of the interrupts. */
#if !defined(PICO_NO_RAM_VECTOR_TABLE) || !PICO_NO_RAM_VECTOR_TABLE
    irq_set_exclusive_handler(FWPROF_ALARM, FWPROF_ALARM_HANDLER(FWPROF_ALARM));
#endif
}
#define FWPROF_CLAIM_TIMER claim_alarm

#endif
