/* Records every interrupt, through a vector table in RAM whose entries lead to one wrapper. */
#include "../../core/port.h"

/* ARMv7-M Architecture Reference Manual, B3.2.5. */
#define VECTOR_TABLE FWPROF_REGISTER(0xe000ed08u)
#define FIRST_IRQ 16
#define SYSTICK 15

const volatile uint32_t *fwprof_wrapped_handlers;

/* With the prefix, the host would count the handlers that it calls as the profiler's time. */
FWPROF_NO_HOOKS static void recorded_interrupt(void)
{
    unsigned number = fwprof_port_interrupt();
    (fwprof_event_interrupt_enter)(number);
    ((void (*)(void))fwprof_wrapped_handlers[number])();
    (fwprof_event_interrupt_exit)();
}

FWPROF_SMALL void(fwprof_record_interrupts)(uint32_t *vectors, size_t count, int except)
{
    if (VECTOR_TABLE == (uint32_t)vectors)
        return;
    const volatile uint32_t *handlers = (const volatile uint32_t *)VECTOR_TABLE;
    for (size_t number = 0; number < count; number++) {
        bool stays = number < SYSTICK || (int)number == FIRST_IRQ + except;
        vectors[number] = stays ? handlers[number] : (uint32_t)recorded_interrupt;
    }
    fwprof_wrapped_handlers = handlers;
    __asm__ volatile("dsb" ::: "memory");
    VECTOR_TABLE = (uint32_t)vectors;
    __asm__ volatile("dsb\n isb" ::: "memory");
}
