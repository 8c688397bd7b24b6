/*
 * Starts the profiler itself, and saves what a wire would carry as wire.bin. It prints how often
 * the timer fired. The defaults below say what can vary.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "board_profile.h"
#include "rtt_reader.h"
#include "work.h"

#ifndef MILLISECONDS
#define MILLISECONDS 500
#endif
#ifndef RATE
#define RATE 10000
#endif
#ifndef MEMORY
#define MEMORY 2048
#endif
#ifndef TRANSPORT
#define TRANSPORT fwprof_pull
#endif
#ifndef READ_SIZE
#define READ_SIZE 256
#endif
#ifndef READ_OFFSET
#define READ_OFFSET 0
#endif
#ifndef BYTES_PER_SECOND
#define BYTES_PER_SECOND 10000000
#endif
/* The work between two visits to the wire. */
#ifndef CYCLE_TURNS
#define CYCLE_TURNS (TURNS_PER_MILLISECOND / 4)
#endif
/* How long the wire is unplugged at first. */
#ifndef DEAF_MILLISECONDS
#define DEAF_MILLISECONDS 0
#endif
#ifndef CONTROL
#define CONTROL 2
#endif
#ifndef STACK_BYTES
#define STACK_BYTES 0
#endif

#ifdef NMI
#define TIMER board_nmi_timer
FWPROF_TIMER_HANDLER(NMI_Handler)
#else
#define TIMER board_timer
FWPROF_TIMER_HANDLER(BOARD_TIMER1_HANDLER)
#endif

/* As SEGGER's code leaves it, with the terminal on channel 0. */
static struct rtt_control segger = {
    "SEGGER RTT", 3, 0, {{"Terminal", (const uint8_t *)"log", 4, 0, 0, 0}}};

static uint32_t memory[MEMORY / 4];
static struct fwprof_timer counting_timer;
static volatile uint32_t fired;
static uint8_t wire[1 << 20] __attribute__((aligned(4), section(".noinit")));
static size_t wire_size;
static struct fwprof_task tasks[2] = {{.name = "reading"}, {.name = "working"}};

static struct fwprof_config config = {
    .memory = memory,
    .memory_size = sizeof memory,
    .timer = &counting_timer,
    .clock_hz = BOARD_TIMER_HZ,
    .rate_hz = RATE,
    .transport = &TRANSPORT,
    .stacks = STACK_BYTES ? &fwprof_stacks : NULL,
    .stack_bytes = STACK_BYTES,
#ifdef SEGGER
    .rtt_control = &segger,
    .rtt_channel = 2,
#endif
};

static uint32_t count_and_acknowledge(void)
{
    fired++;
    return TIMER.acknowledge();
}

static size_t take_bytes(void)
{
    static uint32_t chunk[READ_SIZE / 4 + 2];
    uint8_t *bytes = (uint8_t *)chunk + READ_OFFSET;
    size_t size = config.transport == &fwprof_rtt ? read_rtt(config.rtt_channel, bytes, READ_SIZE)
                                                  : fwprof_read(bytes, READ_SIZE);
    if (wire_size + size + 32 > sizeof wire)
        abort();
    memcpy(wire + wire_size, bytes, size);
    wire_size += size;
#ifdef LOG
    static unsigned lines;
    if (size)
        wire_size += (size_t)siprintf((char *)wire + wire_size, "line %u\n", lines++);
#endif
    return size;
}

static void serve_wire(uint32_t turns)
{
    static int64_t allowance; /* In 65,536ths of a byte. */
    allowance += turns * (((int64_t)BYTES_PER_SECOND << 32) / (1000 * TURNS_PER_MILLISECOND)) >> 16;
    for (size_t size = 1; size && allowance > 0; allowance -= (int64_t)size << 16)
        size = take_bytes();
    if (allowance > 0)
        allowance = 0;
#ifdef FLUSH
    fwprof_flush();
#endif
}

static void tell_task(unsigned task)
{
#ifdef TASKS
    fwprof_task_switch(&tasks[task]);
#else
    (void)tasks[task];
#endif
}

static void save(uint32_t fired_before)
{
    FILE *file = fopen("wire.bin", "wb");
    fwrite(wire, 1, wire_size, file);
    fclose(file);
    printf("%u %u\n", (unsigned)fired_before, (unsigned)(fired - fired_before));
    exit(segger.up[0].write != 0);
}

static void finish(void)
{
    fwprof_stop();
    uint32_t ticks = stopwatch_ticks();
    FILE *file = fopen("seconds.txt", "w");
    fiprintf(file, "%ue-6\n", (unsigned)(ticks / (BOARD_TIMER_HZ / 1000000)));
    fclose(file);
    uint32_t fired_before = fired;
    while (fwprof_flush() == FWPROF_ERROR_UNSENT || take_bytes())
        take_bytes();
    major(TURNS_PER_MILLISECOND);
    save(fired_before);
}

static void run(void)
{
    if (DEAF_MILLISECONDS)
        minor(DEAF_MILLISECONDS * TURNS_PER_MILLISECOND);
    for (uint32_t i = 0; i < (uint64_t)MILLISECONDS * TURNS_PER_MILLISECOND / CYCLE_TURNS; i++) {
        tell_task(1);
        minor(CYCLE_TURNS * 3 / 10);
        major(CYCLE_TURNS * 7 / 10);
        tell_task(0);
        serve_wire(CYCLE_TURNS);
    }
#ifdef LOSE_TIMER
    /* The program never flushes, and only reads on. */
    TIMER.stop();
    for (unsigned i = 0; i < 1000; i++)
        take_bytes();
    save(fired);
#endif
    finish();
}

int main(void)
{
    counting_timer = TIMER;
    counting_timer.acknowledge = count_and_acknowledge;
    stopwatch_start();
    if (fwprof_start(&config) != FWPROF_OK)
        return 1;
    if (STACK_BYTES)
        run();
    run_on_process_stack(run, CONTROL);
}
