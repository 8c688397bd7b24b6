/* The nRF51's TIMER0, the one with 32 bits. It counts up, and is read by capture. */
#include "board_profile.h"
#include "nvic.h"

#define TIMER(offset) BOARD_REGISTER32(BOARD_TIMER1_BASE + (offset))
#define TIMER_START TIMER(0x000)
#define TIMER_STOP TIMER(0x004)
#define TIMER_CLEAR TIMER(0x00c)
#define TIMER_CAPTURE TIMER(0x044)
#define TIMER_EXPIRED TIMER(0x140)
#define TIMER_INTERRUPT_ON TIMER(0x304)
#define TIMER_WIDTH TIMER(0x508)
#define TIMER_PRESCALER TIMER(0x510)
#define TIMER_COMPARE TIMER(0x540)
#define TIMER_CAPTURED TIMER(0x544)

enum {
    WIDTH_32_BITS = 3,
    INTERRUPT_ON_COMPARE = 1 << 16
};

static uint32_t timer_now(void)
{
    TIMER_CAPTURE = 1;
    return TIMER_CAPTURED;
}

static void timer_stop(void)
{
    TIMER_STOP = 1;
    TIMER_EXPIRED = 0;
    nvic_disable(BOARD_TIMER1_IRQ);
}

void board_clock_start(void)
{
    TIMER_WIDTH = WIDTH_32_BITS;
    TIMER_PRESCALER = 0;
    TIMER_CLEAR = 1;
    TIMER_START = 1;
}

static void timer_start(uint32_t ticks)
{
    timer_stop();
    TIMER_COMPARE = ticks;
    TIMER_INTERRUPT_ON = INTERRUPT_ON_COMPARE;
    nvic_enable_urgent(BOARD_TIMER1_IRQ);
    board_clock_start();
}

const struct fwprof_timer_registers board_timer_registers = {
    .clear = &TIMER_EXPIRED,
    .capture = &TIMER_CAPTURE,
    .count = &TIMER_CAPTURED,
    .compare = &TIMER_COMPARE,
};

const struct fwprof_timer board_timer = {
    .start = timer_start,
    .stop = timer_stop,
    FWPROF_COMPARE_TIMER(board_timer_registers),
};

const struct fwprof_clock board_clock = {.read = timer_now, .hz = BOARD_TIMER_HZ, .bits = 32};

/* TIMER2, to which QEMU gives 32 bits too. */
#define OF_TIMER2(name) (*(&(name) + (BOARD_TIMER2_BASE - BOARD_TIMER1_BASE) / sizeof(uint32_t)))

void board_event_clock_start(void)
{
    OF_TIMER2(TIMER_WIDTH) = WIDTH_32_BITS;
    OF_TIMER2(TIMER_PRESCALER) = 0;
    OF_TIMER2(TIMER_START) = 1;
}

const struct fwprof_clock board_event_clock = {.counter = &OF_TIMER2(TIMER_CAPTURED),
                                               .capture = &OF_TIMER2(TIMER_CAPTURE),
                                               .hz = BOARD_TIMER_HZ,
                                               .bits = 32};
