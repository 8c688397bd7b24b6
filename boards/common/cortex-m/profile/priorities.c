/* Every exception starts at the highest priority, where no timer could sample its handler. */
#include "board_profile.h"
#include "nvic.h"

#define SVC_PRIORITY BOARD_REGISTER32(0xe000ed1c)
#define PENDSV_AND_SYSTICK_PRIORITIES BOARD_REGISTER32(0xe000ed20)

enum {
    INTERRUPTS = 32,
    PREEMPTING_BITS = 0xfe
};

void board_yield_to_profiler(void)
{
    NVIC_PRIORITIES(0) = PREEMPTING_BITS;
    uint32_t implemented = NVIC_PRIORITIES(0);
    uint32_t step = implemented & -implemented;

    for (unsigned irq = 0; irq < INTERRUPTS; irq += 4)
        NVIC_PRIORITIES(irq) = step * 0x01010101u;
    SVC_PRIORITY = step << 24;
    PENDSV_AND_SYSTICK_PRIORITIES = step << 24 | step << 16;
}
