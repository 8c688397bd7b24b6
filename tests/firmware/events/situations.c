/*
 * For an MPS2 board: starts the profiler itself, runs the function that SITUATION names, and saves
 * a pulled stream as fwprof.stream. A "stopwatch" value is the time by a timer of its own.
 */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "../sampling/work.h"
#include "script.h"

#ifndef SITUATION
#define SITUATION pulled
#endif
#ifndef CHUNK
#define CHUNK 256
#endif
#ifndef MEMORY
#define MEMORY 8192
#endif

#define WATCHDOG(offset) BOARD_REGISTER32(BOARD_WATCHDOG_BASE + (offset))
#define CLOCK_LOAD BOARD_REGISTER32(BOARD_DUAL_TIMER_BASE)
#define RESET_CONTROL BOARD_REGISTER32(0xe000ed0c)
#define RESET_REQUEST 0x05fa0004u

/* Outside the ELF's sections, since QEMU loads those anew at a reset. */
#define KEPT_RAM ((uint32_t *)0x20200000)

BOARD_SAMPLING_HANDLER()

static struct fwprof_config config = {
    .memory = KEPT_RAM,
    .memory_size = MEMORY,
    .timer = &board_timer,
    .clock_hz = BOARD_TIMER_HZ,
    .rate_hz = 1000,
    .transport = &fwprof_pull,
    .clock = &board_event_clock,
    .events = &fwprof_events,
};

static void start(void)
{
    if (fwprof_start(&config) != FWPROF_OK)
        board_exit(1);
}

static void serve_wire(void)
{
    static int file;
    static uint32_t chunk[64];
    if (config.transport != &fwprof_pull)
        return;
    if (!file)
        file = open("fwprof.stream", O_WRONLY | O_CREAT | O_TRUNC);
    for (size_t size; (size = fwprof_read(chunk, CHUNK)) != 0;)
        write(file, chunk, size);
}

static void play(uint32_t first, uint32_t end)
{
    for (uint32_t round = first; round < end; round++) {
        play_round(round);
        serve_wire();
    }
}

void pulled(void)
{
    config.stacks = &fwprof_stacks;
    start();
    play(0, ROUNDS);
}

void without_timer(void)
{
    config.timer = NULL;
    config.events = &fwprof_streamed_events;
    config.transport = CHUNK ? &fwprof_pull : &fwprof_semihosting;
    start();
    play(0, ROUNDS);
}

void beside_tables(void)
{
    config.tables = &fwprof_histogram;
    start();
    play(0, ROUNDS);
}

/* The reader stays away twice, the second time to the end. */
void neglected(void)
{
    start();
    for (uint32_t count = 0; count < 6000; count++) {
        FWPROF_VALUE("count", count);
        major(100);
        if (count < 1000 || (count > 3000 && count < 4000))
            serve_wire();
    }
}

/* Nobody reads for the first second. */
void joined_late(void)
{
    config.memory_size = 2048;
    start();
    for (uint32_t count = 0; count < 5000; count++) {
        FWPROF_VALUE("count", count);
        major(TURNS_PER_MILLISECOND / 2);
        if (count > 2000)
            serve_wire();
    }
}

void with_a_pause(void)
{
    start();
    play(0, 30);
    fwprof_stop();
    play(30, 60);
    start();
    play(60, 90);
}

void with_many_names(void)
{
#define TEN(text)                                                                             \
    text "0", text "1", text "2", text "3", text "4", text "5", text "6", text "7", text "8", \
        text "9"
    static const char *const names[] = {TEN("0"), TEN("1"), TEN("2"), TEN("3"), TEN("4"),
                                        TEN("5"), TEN("6"), TEN("7"), TEN("8"), TEN("9")};
    start();
    for (uint32_t count = 0; count < 1000; count++) {
        tasks[0] = (struct fwprof_task){.name = names[count / 10]};
        fwprof_task_switch(&tasks[0]);
        FWPROF_VALUE(names[count * 7 % 100], count);
        serve_wire();
    }
}

/* Phases of 30 ms in two tasks, with ever longer silences between them. */
static void keep_time(void)
{
    tasks[0].name = "major";
    tasks[1].name = "minor";
    stopwatch_start();
    start();
    for (uint32_t phase = 0; phase < 8; phase++) {
        fwprof_task_switch(&tasks[phase % 2]);
        FWPROF_VALUE("stopwatch", stopwatch_ticks());
        for (uint32_t left = 30 * phase; left; left--) {
            major(TURNS_PER_MILLISECOND);
            serve_wire();
        }
    }
    FWPROF_VALUE("stopwatch", stopwatch_ticks());
}

void as_the_clock_wraps(void)
{
    CLOCK_LOAD = BOARD_TIMER_HZ / 10;
    keep_time();
}

static uint32_t read_16_bits(void)
{
    return ~*board_event_clock.counter & 0xffff;
}

void by_16_bits(void)
{
    static const struct fwprof_clock clock = {
        .read = read_16_bits, .hz = BOARD_TIMER_HZ, .bits = 16};
    config.clock = &clock;
    config.rate_hz = 100;
    if (fwprof_start(&config) != FWPROF_ERROR_BAD_CLOCK)
        board_exit(2);
    config.rate_hz = 2000;
    keep_time();
}

void by_systick_with_no_timer(void)
{
    static const struct fwprof_clock clock = {
        .counter = &SYSTICK_VALUE, .hz = BOARD_CPU_HZ, .bits = 18, .counts_down = true};
    SYSTICK_RELOAD = (1 << 18) - 1;
    SYSTICK_CONTROL = 5;
    config.clock = &clock;
    config.timer = NULL;
    keep_time();
}

/* An event that does not capture leaves the word at 0. */
void by_a_captured_clock(void)
{
    static volatile uint32_t capture;
    static struct fwprof_clock clock;
    clock = board_event_clock;
    clock.capture = &capture;
    config.clock = &clock;
    config.timer = NULL;
    start();
    for (uint32_t count = 0; count < 1000; count++) {
        capture = 0;
        FWPROF_VALUE("count", count);
        fwprof_event_interrupt_enter(capture ? 20 + count % 80 : 1);
        capture = 0;
        fwprof_event_interrupt_exit();
        if (!capture)
            board_exit(2);
        serve_wire();
    }
}

void by_a_clock_of_another_rate(void)
{
    static struct fwprof_clock clock;
    clock = board_event_clock;
    clock.hz /= 4;
    config.clock = &clock;
    keep_time();
}

static uint32_t in_systick;
static uint32_t in_nmi;

void SysTick_Handler(void)
{
    FWPROF_VALUE("systick", in_systick++);
}

void NMI_Handler(void)
{
    WATCHDOG(0xc) = 1;
    FWPROF_VALUE("nmi", in_nmi++);
}

void at_every_priority(void)
{
    uint32_t in_thread = 0;
    start();
    SYSTICK_RELOAD = 1009;
    SYSTICK_CONTROL = 7;
    WATCHDOG(0xc00) = 0x1acce551;
    WATCHDOG(0) = 5003;
    WATCHDOG(8) = 1;
    while (in_thread < 20000) {
        FWPROF_VALUE("thread", in_thread++);
        major(in_thread % 37 + 1);
        if (in_thread % 16 == 0)
            serve_wire();
    }
    SYSTICK_CONTROL = WATCHDOG(8) = 0;
    printf("made %u\n", (unsigned)(in_thread + in_systick + in_nmi));
}

static void mark_and_leave(void)
{
    FWPROF_MARK("unprivileged");
    __asm__ volatile("svc 0");
}

void SVC_Handler(void)
{
    FWPROF_MARK("privileged again");
    fwprof_stop();
    serve_wire();
    board_exit(0);
}

void unprivileged(void)
{
    start();
    FWPROF_MARK("unprivileged");
    run_on_process_stack(mark_and_leave, 3);
}

static void print(const char *line)
{
    fputs(line, stdout);
}

static void take_off(void)
{
    config.transport = NULL;
    config.stacks = &fwprof_stacks;
    config.memory_size = 2 * MEMORY;
    start();
}

void triggered(void)
{
    take_off();
    play(0, 3000);
    fwprof_trigger();
    play(3000, 4000);
    if (!fwprof_is_frozen())
        board_exit(2);
    fwprof_dump(print);
    fwprof_clear();
    if (fwprof_is_frozen())
        board_exit(3);
    play(4000, 4020);
    fwprof_dump(print);
}

void HardFault_Handler(void)
{
    fwprof_dump(print);
    fflush(stdout);
    board_exit(0);
}

void faulting(void)
{
    take_off();
    play(0, 1000);
    __builtin_trap();
}

void hanging(void)
{
    take_off();
    play(0, 10);
    FWPROF_SPAN_BEGIN("pass");
    for (volatile unsigned i = 0; i < 100000; i++)
        continue;
    __builtin_trap();
}

void resetting(void)
{
    take_off();
    if (!fwprof_is_frozen()) {
        play(0, 1000);
        RESET_CONTROL = RESET_REQUEST;
        for (;;)
            continue;
    }
    play(5000, 6000);
    fwprof_dump(print);
}

int main(void)
{
    board_yield_to_profiler();
    board_event_clock_start();
    SITUATION();
    fwprof_stop();
    serve_wire();
    return 0;
}
