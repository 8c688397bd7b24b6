/*
 * A system call that runs on a stack in the task's control block, of SYSTEM_CALLS words. The trap's
 * handler moves the task there and back by rewriting its exception frame.
 */
#ifndef SYSTEM_CALLS
#define SYSTEM_CALLS 64
#endif

#include "../sampling/work.h"
#include "../scheduler.h"
#include "FreeRTOS.h"
#include "task.h"

enum {
    FRAME_LR = 5,
    FRAME_PC,
    FRAME_WORDS = 8
};

extern TaskHandle_t volatile pxCurrentTCB;

/* Another stub follows the trap at once. */
__asm__(".pushsection .text.stubs, \"ax\"\n"
        ".syntax unified\n"
        ".macro function name\n"
        ".global \\name\n .type \\name, %function\n .thumb_func\n \\name:\n"
        ".endm\n"
        "function MPU_serve\n push {r0, r1}\n cmp r0, #0\n pop {r0, r1}\n bne 1f\n"
        "b.w MPU_serveImpl\n 1: svc 1\n .size MPU_serve, . - MPU_serve\n"
        "function MPU_unused\n svc 2\n .size MPU_unused, 2\n"
        "function vRequestSystemCallExit\n svc 0\n nop\n .size vRequestSystemCallExit, 4\n"
        ".popsection");
void vRequestSystemCallExit(void);

/* Now and then it blocks, and so other tasks are in system calls meanwhile. */
__attribute__((noipa)) void MPU_serveImpl(uint32_t turns)
{
    static unsigned calls;
    minor(turns);
    if (++calls % 64 == 0)
        scheduler_yield();
    __asm__ volatile("");
}

static void move(volatile uint32_t *to, const uint32_t *from)
{
    for (unsigned i = 0; i < FRAME_WORDS; i++)
        to[i] = from[i];
    __asm__ volatile("msr psp, %0" ::"r"(to) : "memory");
}

__attribute__((used)) static void on_trap(uint32_t *frame)
{
    volatile xSYSTEM_CALL_STACK_INFO *call =
        &((StaticTask_t *)pxCurrentTCB)->xDummy2.xSystemCallStackInfo;
    call->top = (uint32_t *)((uintptr_t)&call->stack[SYSTEM_CALLS - 1] & ~7U);
#ifdef __ARM_ARCH_8M_MAIN__
    call->limit = (uint32_t *)(uintptr_t)call->stack;
#endif
    bool enters = !call->pulTaskStack;
    volatile uint32_t *moved = (enters ? call->top : call->pulTaskStack) - FRAME_WORDS;
    move(moved, frame);
    if (enters) {
        call->return_address = frame[FRAME_LR];
        moved[FRAME_LR] = (uintptr_t)vRequestSystemCallExit;
    }
    call->pulTaskStack = enters ? frame + FRAME_WORDS : NULL;
    moved[FRAME_PC] = (enters ? (uintptr_t)MPU_serveImpl : call->return_address) & ~1U;
}

__attribute__((naked)) void SVC_Handler(void)
{
    __asm__ volatile("mrs r0, psp\n b on_trap");
}
