/* Takes an Arm board from reset to main, with newlib over semihosting, and back out. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "board.h"

enum {
    SEMIHOSTING_WRITE_CHARACTER = 0x03,
    SEMIHOSTING_EXIT_EXTENDED = 0x20,
    STOPPED_APPLICATION_EXIT = 0x20026,
};

#if __ARM_ARCH_PROFILE == 'M'
#define SEMIHOSTING_TRAP "bkpt 0xab"
#elif defined __thumb__
#define SEMIHOSTING_TRAP "svc 0xab"
#else
#define SEMIHOSTING_TRAP "svc 0x123456"
#endif

extern char board_ramfunc_image[], board_ramfunc_start[], board_ramfunc_end[];
extern char board_data_image[], board_data_start[], board_data_end[];
extern char board_bss_start[], board_bss_end[], board_heap_start[], board_heap_end[];

int main(int count, char **arguments);
void initialise_monitor_handles(void);
void board_start(void);

static void semihost(uintptr_t operation, const void *argument)
{
    register uintptr_t r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile(SEMIHOSTING_TRAP : "+r"(r0) : "r"(r1) : "memory");
}

void board_console_write(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        semihost(SEMIHOSTING_WRITE_CHARACTER, &text[i]);
}

void board_exit(int status)
{
    const uintptr_t reason[] = {STOPPED_APPLICATION_EXIT, (uintptr_t)status};
    for (;;)
        semihost(SEMIHOSTING_EXIT_EXTENDED, reason);
}

/* The following are newlib's names. */
void __libc_init_array(void);
void __libc_fini_array(void);

/* newlib's own takes the stack pointer for the heap's end, which fails on a task's stack. */
BOARD_REPLACEABLE void *_sbrk(ptrdiff_t growth)
{
    static char *end = board_heap_start;
    if (growth > board_heap_end - end) {
        errno = ENOMEM;
        return (void *)-1;
    }
    end += growth;
    return end - growth;
}

/* libstdc++ refers to this, and the boards have no source of entropy. */
BOARD_REPLACEABLE int getentropy(void *bytes, size_t size)
{
    (void)bytes;
    (void)size;
    errno = ENOSYS;
    return -1;
}

static void finish(void)
{
    /* With --keep the hook never returns, so the text must be out first. */
    fflush(NULL);
    board_after_main();
}

void board_start(void)
{
    static char name[] = "firmware";
    static char *arguments[] = {name, NULL};

    memcpy(board_ramfunc_start, board_ramfunc_image,
           (size_t)(board_ramfunc_end - board_ramfunc_start));
    memcpy(board_data_start, board_data_image, (size_t)(board_data_end - board_data_start));
    memset(board_bss_start, 0, (size_t)(board_bss_end - board_bss_start));
    initialise_monitor_handles();
    /* Handlers run last first, so the profiler stops after the program's destructors. */
    atexit(finish);
    atexit(__libc_fini_array);
    __libc_init_array();
    board_before_main();
    exit(main(1, arguments));
}
