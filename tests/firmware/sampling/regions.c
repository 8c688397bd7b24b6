/*
 * Stops and flushes while the stream is being read. SCENARIO names the way. It saves the stream as
 * wire.bin, and prints how often the timer fired.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "board_profile.h"
#include "fwprof_wire.h"
#include "work.h"

enum {
    PASSES = 3000,
    TURNS_PER_BYTE = TURNS_PER_MILLISECOND * 1000 / 11520,
};

WORK(last)
FWPROF_TIMER_HANDLER(BOARD_TIMER1_HANDLER)

static uint32_t memory[512];
static struct fwprof_timer counting_timer;
static const struct fwprof_config config = {
    .memory = memory,
    .memory_size = sizeof memory,
    .timer = &counting_timer,
    .clock_hz = BOARD_TIMER_HZ,
    .rate_hz = 2000,
    .transport = &fwprof_pull,
};
static volatile unsigned fired;
static volatile unsigned passes;
static uint8_t wire[1 << 20] __attribute__((section(".noinit")));
static size_t wire_size;

static uint32_t count_and_acknowledge(void)
{
    fired++;
    return board_timer.acknowledge();
}

static size_t take_bytes(size_t most)
{
    if (wire_size + most > sizeof wire)
        abort();
    size_t size = fwprof_read(wire + wire_size, most);
    wire_size += size;
    return size;
}

void BOARD_TIMER0_HANDLER(void)
{
    ticker_acknowledge();
    if (passes == PASSES)
        return;
    passes++;
    if (fwprof_start(&config) != FWPROF_OK)
        abort();
    major(TURNS_PER_MILLISECOND / 20);
    minor(TURNS_PER_MILLISECOND / 20);
    last(TURNS_PER_MILLISECOND / 20);
    if (fwprof_stop() != FWPROF_OK)
        abort();
}

/*
 * The region takes a third of a period. Its handler stands in for an urgent task, so the starts and
 * stops land anywhere in fwprof_read.
 */
void regions(void)
{
    BOARD_REGISTER32(0xe000e400 + BOARD_TIMER0_IRQ / 4 * 4) |= 0x80u << BOARD_TIMER0_IRQ % 4 * 8;
    ticker_start(5500);
    while (passes < PASSES)
        take_bytes(1 + passes % 80);
}

/* At 115,200 baud, a new sample comes while even the shortest frame goes out. */
void flushing(void)
{
    fwprof_start(&config);
    for (unsigned i = 0; i < 20; i++) {
        major(10 * TURNS_PER_MILLISECOND);
        fwprof_flush();
        unsigned reads = 0;
        for (size_t size; (size = take_bytes(256)) != 0; minor(size * TURNS_PER_BYTE)) {
            if (++reads > 10)
                abort();
        }
    }
    fwprof_stop();
}

/* Wherever a stop falls among the repeated headers, the last frame tells of it. */
void stopping(void)
{
    for (unsigned i = 0; i < 40; i++) {
        fwprof_start(&config);
        major(TURNS_PER_MILLISECOND);
        fwprof_stop();
        while (take_bytes(256))
            continue;
        uint32_t format;
        memcpy(&format, wire + wire_size - 4 * (FWPROF_HEADER_SEED + 2), sizeof format);
        if (!(format & FWPROF_HEADER_STOPPED))
            abort();
    }
}

#ifndef SCENARIO
#define SCENARIO regions
#endif

int main(void)
{
    counting_timer = board_timer;
    counting_timer.acknowledge = count_and_acknowledge;
    /* Without it, the runtime must not fall back on acknowledging again. */
    counting_timer.elapsed = NULL;
    SCENARIO();
    while (take_bytes(256))
        continue;
    FILE *file = fopen("wire.bin", "wb");
    fwrite(wire, 1, wire_size, file);
    fclose(file);
    printf("%u\n", fired);
    return 0;
}
