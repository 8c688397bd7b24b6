/*
 * For benchmarks: rounds of a task switch, an interrupt, a span and a 16-bit value, with no timer.
 * It prints the bytes that a pull wire took, or with RTT that channel. With BARE it only works out
 * the arguments, and with AWKWARD it has the longest names, ticks and values.
 */
#include <stdio.h>

#include "board_profile.h"
#include "core/recorder.h"
#include "sampling/rtt_reader.h"

#ifndef ROUNDS
#define ROUNDS 16000
#endif
#ifndef MEMORY
#define MEMORY 16384
#endif
#define ROUNDS_PER_VISIT 100

#ifdef BARE
#define USE(argument) __asm__ volatile("" ::"r"(argument))
#define fwprof_task_switch(task) USE(task)
#undef FWPROF_VALUE
#define FWPROF_VALUE(name, value) USE(value)
#endif

#ifdef AWKWARD
#define NAME(name) name " and more, to well past the limit"
#define VALUE(round) -(int32_t)(round)
#define STEPS(round) ((round) % 50 ? 1 : 20000)
#else
#define NAME(name) name
#define VALUE(round) (uint16_t)(77 * (round))
#define STEPS(round) 3
#endif

static struct fwprof_task tasks[4] = {
    {.name = NAME("control")}, {.name = NAME("radio")}, {.name = NAME("log")}, {.name = "idle"}};

__attribute__((noinline)) static void spin(uint32_t steps)
{
    for (volatile uint32_t step = 0; step < steps; step++)
        continue;
}

__attribute__((noinline)) static void play_round(uint32_t round)
{
    fwprof_task_switch(&tasks[round % 4]);
    fwprof_event_interrupt_enter(24);
    fwprof_event_interrupt_exit();
    FWPROF_SPAN_BEGIN("pass");
    FWPROF_VALUE("depth", VALUE(round));
    FWPROF_SPAN_END("pass");
    spin(STEPS(round));
    __asm__ volatile("");
}

#ifdef BARE
#define start() 0
#define serve_wire() 0
#else
static int start(void)
{
    __attribute__((section(".noinit"))) static uint32_t memory[MEMORY / 4];
    static const struct fwprof_config config = {.memory = memory,
                                                .memory_size = sizeof memory,
#ifdef RTT
                                                .transport = &fwprof_rtt,
#else
                                                .transport = &fwprof_pull,
#endif
                                                .clock = &board_event_clock,
                                                .events = &fwprof_events};
    board_event_clock_start();
    return (int)fwprof_start(&config);
}

static uint32_t serve_wire(void)
{
    uint32_t size = 0;
#ifdef RTT
    struct rtt_channel *up = fwprof_rtt_control->up;
    size = up->write - up->read + (up->write < up->read ? up->size : 0);
    up->read = up->write;
#else
    static uint32_t chunk[64];
    for (size_t more; (more = fwprof_read(chunk, sizeof chunk)) != 0;)
        size += more;
#endif
    return size;
}
#endif

int main(void)
{
    uint32_t bytes = 0;
    if (start())
        return 1;
    for (uint32_t visit = 0; visit < ROUNDS / ROUNDS_PER_VISIT; visit++) {
        for (uint32_t round = 0; round < ROUNDS_PER_VISIT; round++)
            play_round(visit * ROUNDS_PER_VISIT + round);
        bytes += serve_wire();
    }
#ifndef BARE
    fwprof_stop();
    for (uint32_t more; (more = serve_wire()) != 0; fwprof_flush())
        bytes += more;
    if (fwprof_recorder.lost)
        return 2;
#endif
    printf("%u bytes\n", (unsigned)bytes);
    return 0;
}
