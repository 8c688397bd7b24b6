/*
 * Publishes the test scheduler's tasks as FreeRTOS would, or with THREADX as that would, and tells
 * the profiler nothing. TASKS tasks take turns for TICKS ticks, the first with twice the others'
 * share. Their blocks then go to new tasks, until there have been GENERATIONS of them. The stream
 * of a pull transport is saved as fwprof.stream, with no wait for a wire.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../sampling/work.h"
#include "../scheduler.h"
#include "board_profile.h"

#ifndef TASKS
#define TASKS 4
#endif
#ifndef GENERATIONS
#define GENERATIONS 1
#endif
#ifndef TICKS
#define TICKS 300
#endif
#ifndef TICK_HZ
#define TICK_HZ 1000
#endif
#ifndef RATE
#define RATE 10000
#endif
#ifndef TURNS
#define TURNS (TURNS_PER_MILLISECOND / 20)
#endif
#ifndef STACK_BYTES
#define STACK_BYTES 0
#endif
#ifndef TRANSPORT
#define TRANSPORT fwprof_semihosting
#endif

static struct task tasks[TASKS];
static uint64_t stacks[TASKS][64];
static char names[GENERATIONS][TASKS][12];

#ifdef THREADX
#include "tx_api.h"
#define RTOS fwprof_threadx

static TX_THREAD blocks[TASKS];
TX_THREAD *_tx_thread_current_ptr;

void scheduler_on_switch(struct task *task)
{
#ifdef IDLES
    _tx_thread_current_ptr = NULL;
    minor(TURNS_PER_MILLISECOND / 4);
#endif
    _tx_thread_current_ptr = task ? &blocks[task - tasks] : NULL;
}

static void publish(unsigned index, char *name)
{
    blocks[index] = (TX_THREAD){.tx_thread_stack_start = stacks[index],
                                .tx_thread_stack_size = sizeof stacks[index],
                                .tx_thread_name = name};
}
#else
#include "FreeRTOS.h"
#include "task.h"
#define RTOS fwprof_freertos

static StaticTask_t blocks[TASKS];
#ifdef configNUMBER_OF_CORES
TaskHandle_t volatile pxCurrentTCBs[configNUMBER_OF_CORES];
#define pxCurrentTCB pxCurrentTCBs[portGET_CORE_ID()]
#else
TaskHandle_t volatile pxCurrentTCB;
#endif

void scheduler_on_switch(struct task *task)
{
    pxCurrentTCB = task ? (TaskHandle_t)&blocks[task - tasks] : NULL;
}

static void publish(unsigned index, char *name)
{
    static unsigned created;
    StaticTask_t *block = &blocks[index];
    block->pxDummy6 = stacks[index];
    block->pxDummy8 = (StackType_t *)(stacks + index + 1) - 1;
    strncpy((char *)block->ucDummy7, name, sizeof block->ucDummy7);
#if configUSE_TRACE_FACILITY == 1
    block->uxDummy10[0] = created + 1;
#endif
    /* The kernel has a current task from the first creation on. */
    if (created++ == 0)
        pxCurrentTCB = (TaskHandle_t)block;
}
#endif

#ifdef DISPATCHER
/* As behind a kernel's dispatcher, which gives the PC and no frame. */
__attribute__((used)) static void dispatch(uint32_t exception_return, const uint32_t *main_sp,
                                           const uint32_t *process_sp)
{
    fwprof_sample((exception_return & 4 ? process_sp : main_sp)[6], 0, NULL);
}

__attribute__((naked)) void BOARD_TIMER1_HANDLER(void)
{
    __asm__ volatile("mov r0, lr\n mov r1, sp\n mrs r2, psp\n b dispatch");
}
#else
BOARD_SAMPLING_HANDLER()
#endif

static uint32_t memory[1024];
static const struct fwprof_config config = {
    .memory = memory,
    .memory_size = sizeof memory,
    .timer = &board_timer,
    .clock_hz = BOARD_TIMER_HZ,
    .rate_hz = RATE,
    .transport = &TRANSPORT,
    .stacks = STACK_BYTES ? &fwprof_stacks : NULL,
    .stack_bytes = STACK_BYTES,
    .rtos = &RTOS,
};
extern struct task *scheduler_current;
static int file;

static void serve_wire(void)
{
    static uint32_t chunk[64];
    for (size_t size; (size = fwprof_read(chunk, sizeof chunk)) != 0;)
        write(file, chunk, size);
}

#ifdef SYSTEM_CALLS
__attribute__((noipa)) static void request(void)
{
    MPU_serve(TURNS / 2);
    __asm__ volatile("");
}
#else
#define request()
#endif

__attribute__((noipa)) static void entry(uint32_t last_tick)
{
    static uint32_t served;
    while (scheduler_ticks < last_tick) {
        major(TURNS);
        request();
        if (file && scheduler_current == tasks && scheduler_ticks - served >= TICK_HZ / 50) {
            served = scheduler_ticks;
            serve_wire();
        }
    }
}

int main(void)
{
    if (config.transport == &fwprof_pull)
        file = open("fwprof.stream", O_WRONLY | O_CREAT | O_TRUNC);
    for (unsigned i = 0; i < GENERATIONS * TASKS; i++)
        siprintf(names[i / TASKS][i % TASKS], "worker %u", i);
#ifdef LAST_IS_IDLE
    strcpy(names[0][TASKS - 1], "IDLE");
#endif
    board_yield_to_profiler();
    if (fwprof_start(&config) != FWPROF_OK)
        return 1;
    for (unsigned generation = 0; generation < GENERATIONS; generation++) {
        for (unsigned i = 0; i < TASKS; i++) {
            scheduler_create(&tasks[i], NULL, entry, scheduler_ticks + TICKS, i == 0 ? 2 : 1,
                             stacks[i], sizeof stacks[i]);
            publish(i, names[generation][i]);
        }
        if (generation == 0)
            minor(5 * TURNS_PER_MILLISECOND);
        scheduler_run(TICK_HZ);
    }
    fwprof_stop();
    serve_wire();
    return 0;
}
