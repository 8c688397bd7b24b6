/*
 * Wanders at random through frames that are hard on a packed stack: they grow by alloca over what
 * earlier calls have left, hold noise, and lie in far code that no sample ever hits.
 *
 * FAR puts a function in the section .far. On Cortex-M, TRAPS adds nested exceptions, and TASKS
 * runs on that many process stacks in turn.
 */
#include <stdarg.h>
#include <stdint.h>

#include "board.h"
#include "fwprof.h"

#define KEEP __attribute__((noipa))
#ifndef ROUNDS
#define ROUNDS 400
#endif
#ifndef DEPTH
#define DEPTH 9
#endif
#ifndef ROOM
#define ROOM 40
#endif

typedef void step(unsigned depth);

static uint32_t seed = 1;
static volatile unsigned sink;
static void wander(unsigned depth);

KEEP static unsigned draw(unsigned count)
{
    seed = seed * 1664525 + 1013904223;
    return (seed >> 16) * count >> 16;
}

/* It calls nothing, so it saves the frame pointer far above SP, and no return address beside it. */
KEEP static void wide_leaf(unsigned depth)
{
    volatile unsigned room[ROOM];
    unsigned a = sink, b = sink, c = sink, d = sink, e = sink, f = sink, g = sink;
    room[0] = depth;
    for (unsigned i = 0; i < 30; i++) {
        a += b ^ room[0];
        b += c ^ d;
        c += d ^ e;
        d += e ^ f;
        e += f ^ g;
        f += g ^ a;
        g += a ^ b;
    }
    sink = a + b + c + d + e + f + g;
}

KEEP static void grown(unsigned depth)
{
    volatile char *bytes = __builtin_alloca(8 + 8 * draw(ROOM / 2));
    bytes[0] = 1;
    wander(depth);
    wide_leaf(depth);
    sink += bytes[0];
}

KEEP static void noisy(unsigned depth)
{
    volatile uintptr_t noise[ROOM / 4];
    for (unsigned i = 0; i < ROOM / 4; i++)
        noise[i] = i % 4 ? seed * (i + depth) >> draw(32) : (uintptr_t)&noise[i] + 4 * draw(64);
    wander(depth);
    sink++;
}

KEEP static void unwritten(unsigned depth)
{
    volatile unsigned room[ROOM];
    room[0] = depth;
    wander(depth);
    sink += room[0];
}

KEEP static void variadic(unsigned depth, ...)
{
    va_list arguments;
    va_start(arguments, depth);
    sink += va_arg(arguments, unsigned);
    wander(depth);
    va_end(arguments);
    sink++;
}

KEEP static void with_arguments(unsigned depth)
{
    variadic(depth, 1U, 2U, 3U, 4U, 5U, 6U, 7U, 8U);
    sink++;
}

#ifdef FAR
__attribute__((section(".far")))
#endif
KEEP static void
far_away(step *next, unsigned depth)
{
    next(depth);
    __asm__ volatile("");
}

#ifdef __arm__
__attribute__((section(".ramfunc")))
#endif
KEEP static void
in_ram(step *next, unsigned depth)
{
    next(depth);
    __asm__ volatile("");
}

KEEP static void by_detour(unsigned depth)
{
    static void (*volatile const detours[])(step *, unsigned) = {far_away, in_ram};
    detours[draw(2)](wander, depth);
    sink++;
}

#ifdef TRAPS
#define INTERRUPT_STATE BOARD_REGISTER32(0xe000ed04)
#define SVC_PRIORITY BOARD_REGISTER32(0xe000ed1c)
#define PEND_PENDSV (1U << 28)

static unsigned trap_depth;

void SVC_Handler(void)
{
    wander(trap_depth);
    sink++;
}

void PendSV_Handler(void)
{
    wander(trap_depth);
    sink--;
}

KEEP static void trapping(unsigned depth)
{
    unsigned exception;
    __asm__ volatile("mrs %0, ipsr" : "=r"(exception));
    trap_depth = depth;
#ifdef __ARM_FP
    static volatile float real;
    real += 1.0F;
#endif
    if (exception == 0) {
        __asm__ volatile("svc 0" ::: "memory");
    } else if (exception == 11) {
        INTERRUPT_STATE = PEND_PENDSV;
        __asm__ volatile("dsb\n isb" ::: "memory");
    }
    sink++;
}
#else
#define trapping grown
#endif

KEEP static void wander(unsigned depth)
{
    static step *const steps[] = {grown, noisy, unwritten, with_arguments, by_detour, trapping};
    if (depth)
        steps[draw(6)](depth - 1);
    else
        wide_leaf(depth);
    if (depth && draw(3) == 0)
        steps[draw(6)](depth - 1);
    sink++;
}

#ifdef TASKS
static uint64_t task_stacks[TASKS][DEPTH * ROOM];
static struct fwprof_task tasks[TASKS];

KEEP static void task_main(void)
{
    wander(draw(DEPTH));
    sink++;
}

__attribute__((naked, used)) static void task_exit(void)
{
    __asm__ volatile("movs r1, #0\n msr control, r1\n isb\n pop {r4, pc}");
}

/* r0 is the function, r1 the top of its stack, and r2 where it returns to. */
__attribute__((naked)) static void run_on(void (*entry)(void), void *top, void (*leave)(void))
{
    __asm__ volatile(".syntax unified\n push {r4, lr}\n mov lr, r2\n msr psp, r1\n"
                     "mrs r1, control\n movs r2, #2\n orrs r1, r2\n msr control, r1\n isb\n bx r0");
}

static void run_round(void)
{
    unsigned number = draw(TASKS);
    tasks[number].name = "task";
    tasks[number].stack = task_stacks[number];
    tasks[number].stack_size = sizeof task_stacks[number];
    fwprof_task_switch(&tasks[number]);
    run_on(task_main, task_stacks[number + 1], task_exit);
}
#else
static void run_round(void)
{
    wander(draw(DEPTH));
}
#endif

int main(void)
{
#ifdef TRAPS
    SVC_PRIORITY = 0xc0000000;
#endif
    for (unsigned round = 0; round < ROUNDS; round++)
        run_round();
    return 0;
}
