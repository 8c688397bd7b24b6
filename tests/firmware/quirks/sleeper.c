/* Works a fifth of the time, and sleeps until a timer. -DHANDLER=NAME stands for a vendor's
 * start-up. */
#include "../sampling/work.h"

void HANDLER(void) __attribute__((weak, alias("default_handler")));
void default_handler(void);
void BOARD_TIMER0_HANDLER(void);

static volatile uint32_t ticks;

void default_handler(void)
{
    ticks = 0;
}

void BOARD_TIMER0_HANDLER(void)
{
    ticker_acknowledge();
    ticks++;
}

int main(void)
{
    HANDLER();
    ticker_start(1000);
    for (;;) {
        major(BOARD_TIMER_HZ / 1000 / 10);
        for (uint32_t seen = ticks; ticks == seen;)
            __asm__ volatile("wfi");
    }
}
