/* Takes a board with no C library from its reset code to main, and back out. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "board.h"

enum {
    MOST_EXIT_HANDLERS = 32,
    ABORT_STATUS = 134
};

typedef void action(void);

extern char board_bss_start[], board_bss_end[];
extern action *board_constructors[], *board_destructors[], *board_destructors_end[];

int main(int count, char **arguments);
void board_start(void);

static struct {
    void (*run)(void *);
    void *argument;
} exit_handlers[MOST_EXIT_HANDLERS];
static size_t exit_handler_count;

/* The following are the C++ ABI's names. */
void *__dso_handle;

int __cxa_atexit(void (*run)(void *), void *argument, void *library)
{
    (void)library;
    if (exit_handler_count == MOST_EXIT_HANDLERS)
        return -1;
    exit_handlers[exit_handler_count].run = run;
    exit_handlers[exit_handler_count++].argument = argument;
    return 0;
}

BOARD_REPLACEABLE void __cxa_pure_virtual(void)
{
    abort();
}

int atexit(action *handler)
{
    return __cxa_atexit((void (*)(void *))handler, NULL, NULL);
}

void exit(int status)
{
    while (exit_handler_count) {
        exit_handler_count--;
        exit_handlers[exit_handler_count].run(exit_handlers[exit_handler_count].argument);
    }
    for (action **destructor = board_destructors_end; destructor > board_destructors;)
        (*--destructor)();
    board_after_main();
    board_exit(status);
}

BOARD_REPLACEABLE void abort(void)
{
    board_exit(ABORT_STATUS);
}

BOARD_REPLACEABLE int abs(int value)
{
    return value < 0 ? -value : value;
}

/* GCC calls this for __builtin_ffs on RV64. */
BOARD_REPLACEABLE int ffs(int value)
{
    return value ? __builtin_ctz((unsigned)value) + 1 : 0;
}

void board_console_write(const char *text, size_t size)
{
    board_uart_write(text, size);
}

void board_print_status(int status)
{
    if (status)
        printf("firmware exited with status %d\n", status);
}

void board_start(void)
{
    static char name[] = "firmware";
    static char *arguments[] = {name, NULL};

    memset(board_bss_start, 0, (size_t)(board_bss_end - board_bss_start));
    for (action **constructor = board_constructors; constructor < board_destructors; constructor++)
        (*constructor)();
    board_before_main();
    exit(main(1, arguments));
}
