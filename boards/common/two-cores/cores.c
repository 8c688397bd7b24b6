/* Runs one function of the program on the second core. */
#include "board.h"

uint64_t board_core_stack[BOARD_CORE_STACK_WORDS];
static void (*volatile core_function)(void);
static volatile int has_returned;

void board_start_core(void (*function)(void))
{
    core_function = function;
    __sync_synchronize();
    board_release_core();
}

void board_core_main(void)
{
    board_before_main();
    core_function();
    board_after_main();
    __sync_synchronize();
    has_returned = 1;
    for (;;)
        __asm__ volatile(BOARD_WAIT_INSTRUCTION);
}

void board_join_core(void)
{
    while (!has_returned)
        continue;
    __sync_synchronize();
}
