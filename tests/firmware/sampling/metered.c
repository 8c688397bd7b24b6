/*
 * For benchmarks: runs for MILLISECONDS, and saves the stream of a PULL or RTT transport as
 * fwprof.stream. With TASKS it switches between two tasks, with STACK_BYTES it has that much on
 * its stack, and with CLASSIC it samples itself into a histogram, as the gprof ports do.
 */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "fwprof.h"
#include "rtt_reader.h"
#include "work.h"

#ifndef MILLISECONDS
#define MILLISECONDS 1500
#endif
#ifndef STACK_BYTES
#define STACK_BYTES 4
#endif

#ifdef CLASSIC
static struct {
    volatile bool running;
    uintptr_t low;
    uintptr_t high;
    uint32_t scale;
    uint16_t *bins;
} histogram;
static uint16_t bins[4096];

__attribute__((used)) static void classic_tick(const uint32_t *frame)
{
    uintptr_t pc = frame[6];
    if (!histogram.running || pc < histogram.low || pc >= histogram.high)
        return;
    uint16_t *bin = &histogram.bins[(uint64_t)(pc - histogram.low) / 2 * histogram.scale >> 16];
    if (*bin != UINT16_MAX)
        ++*bin;
}

__attribute__((naked)) void SysTick_Handler(void)
{
    __asm__ volatile("tst lr, #4\n ite eq\n mrseq r0, msp\n mrsne r0, psp\n b classic_tick");
}

__attribute__((constructor)) static void classic_start(void)
{
    histogram.low = 4;
    histogram.high = 4 * sizeof bins;
    histogram.scale = 0x4000;
    histogram.bins = bins;
    histogram.running = true;
    SYSTICK_RELOAD = BOARD_CPU_HZ / 10000 - 1;
    SYSTICK_CONTROL = 7;
}
#endif

static bool serve_wire(void)
{
    size_t size = 0;
#if defined(PULL) || defined(RTT)
    static int file;
    static uint32_t chunk[64];
    if (!file)
        file = open("fwprof.stream", O_WRONLY | O_CREAT | O_TRUNC);
#ifdef PULL
    size = fwprof_read(chunk, sizeof chunk);
#else
    size = read_rtt(0, (uint8_t *)chunk, sizeof chunk);
#endif
    write(file, chunk, size);
#endif
    return size;
}

int main(void)
{
    volatile uint8_t ballast[STACK_BYTES];
    ballast[0] = 0;
    for (unsigned i = 0; i < MILLISECONDS; i++) {
#ifdef TASKS
        static struct fwprof_task tasks[2] = {{.name = "one"}, {.name = "two"}};
        fwprof_task_switch(&tasks[i % 2]);
#endif
        major(TURNS_PER_MILLISECOND);
        while (i % 8 == 0 && serve_wire())
            continue;
    }
#if defined(PULL) || defined(RTT)
    fwprof_stop();
    while (serve_wire())
        fwprof_flush();
#endif
    return ballast[0];
}
