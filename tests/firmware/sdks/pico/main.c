/* As in the pico-sdk, there is no SystemCoreClock, and no handler has its CMSIS name. */
#include "../project.h"
#include "hardware/irq.h"
#include "hardware/timer.h"

void isr_systick(void) UNLESS_DEFINED;
void isr_irq1(void) UNLESS_DEFINED;

void hardware_alarm_claim(unsigned alarm)
{
    stream.statuses[0] = 1u << alarm;
}

void irq_set_exclusive_handler(unsigned number, void (*handler)(void))
{
    stream.statuses[1] = number == 1 && handler == isr_irq1;
}

static void run(void)
{
    work();
}

VECTORS({[0] = reset, [14] = isr_systick, [16] = isr_irq1})
