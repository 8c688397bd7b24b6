/*
 * Works or sleeps at the bottom of a recursion, and saves its stream as fwprof.stream. A pulled or
 * RTT wire is emptied every quarter of a millisecond.
 */
#include <stdio.h>

#include "../sampling/rtt_reader.h"
#include "../sampling/work.h"
#include "fwprof.h"

#ifndef TRANSPORT
#define TRANSPORT fwprof_pull
#endif
#ifndef DEPTH
#define DEPTH 20
#endif
#ifndef MEMORY
#define MEMORY 2048
#endif
#ifndef MILLISECONDS
#define MILLISECONDS 300
#endif

FWPROF_SYSTICK_HANDLER(SysTick_Handler)

static uint32_t memory[MEMORY / 4];
static uint8_t wire[3 << 20] __attribute__((aligned(4), section(".noinit")));
static size_t wire_size;
static const struct fwprof_config config = {
    .memory = memory,
    .memory_size = sizeof memory,
    .timer = &fwprof_systick,
    .clock_hz = BOARD_CPU_HZ,
    .rate_hz = 500,
    .transport = &TRANSPORT,
    .stacks = &fwprof_stacks,
#ifdef STACK_TOP
    .stack_top = (const void *)STACK_TOP,
#endif
};

static void serve_wire(void)
{
    for (size_t size = 1; size; wire_size += size)
        size = config.transport == &fwprof_rtt ? read_rtt(0, wire + wire_size, 256)
                                               : fwprof_read(wire + wire_size, 256);
}

__attribute__((noinline)) static uint32_t descend(uint32_t depth)
{
    volatile uint32_t room[24];
    room[0] = depth;
    if (depth)
        descend(depth - 1);
#ifdef SLEEP
    static volatile unsigned wakings;
    while (!depth && wakings++ < MILLISECONDS / 2)
        __asm__ volatile("wfi");
#else
    for (unsigned i = 0; !depth && i < 4 * MILLISECONDS; i++) {
        major(TURNS_PER_MILLISECOND / 4);
        serve_wire();
    }
#endif
    return room[0];
}

int main(void)
{
    if (fwprof_start(&config) != FWPROF_OK || descend(DEPTH) != DEPTH)
        return 1;
    for (fwprof_stop(); fwprof_flush() == FWPROF_ERROR_UNSENT;)
        serve_wire();
    serve_wire();
    if (wire_size) {
        FILE *file = fopen("fwprof.stream", "wb");
        fwrite(wire, 1, wire_size, file);
        fclose(file);
    }
    return 0;
}
