/* What the programs that test the tables share. They start the runtime themselves. */
#ifndef SCENARIO_H
#define SCENARIO_H

#include <string.h>

#include "board_profile.h"

/* Stays a function of its own, under its own name, that is really called. */
#ifdef __clang__
#define REAL __attribute__((noinline, used))
#else
#define REAL __attribute__((noipa))
#endif
#define INLINED __attribute__((always_inline)) static inline

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define SYSTICK_CONTROL REGISTER(0xe000e010)
#define SYSTICK_RELOAD REGISTER(0xe000e014)
#define SYSTICK_VALUE REGISTER(0xe000e018)
#define INTERRUPT_CONTROL REGISTER(0xe000ed04)
#define SYSTEM_PRIORITIES REGISTER(0xe000ed20)
#define PEND_NMI (1u << 31)
#define PEND_PENDSV (1u << 28)
#define PEND_SYSTICK (1u << 26)

/* Takes twice `rounds` instructions, in its caller. */
FWPROF_NO_HOOKS INLINED void spin(uint32_t rounds)
{
#ifdef __riscv
    __asm__ volatile("1: addi %0, %0, -1\n bnez %0, 1b" : "+r"(rounds)::"memory");
#else
    __asm__ volatile(".syntax unified\n1: subs %0, #1\n bne 1b" : "+l"(rounds)::"cc", "memory");
#endif
}

FWPROF_NO_HOOKS INLINED void pend(uint32_t exception)
{
    INTERRUPT_CONTROL = exception;
    __asm__ volatile("dsb\n isb" ::: "memory");
}

FWPROF_NO_HOOKS static inline void print(const char *text)
{
    board_console_write(text, strlen(text));
}

FWPROF_NO_HOOKS static inline void require(bool condition, const char *what)
{
    if (condition)
        return;
    print(what);
    print(": failed\n");
    board_exit(1);
}

FWPROF_NO_HOOKS static inline void start(const struct fwprof_config *config)
{
    enum fwprof_status status = fwprof_start(config);
    require(status == FWPROF_OK, fwprof_status_text(status));
}

#endif
