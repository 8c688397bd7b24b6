#include "os/system.h"

#include "os/windows/stop.h"

#include <ctype.h>
#include <mmsystem.h>

enum {
    HIGH_RESOLUTION = 2, /* CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, which older headers lack. */
    TICKS_PER_SECOND = 10000000,
};

void system_prepare(void)
{
    /* Or else each of libuv's waits would be rounded up to 16 ms. */
    timeBeginPeriod(1);
}

void system_explain(struct error *err, int result)
{
    /* The C library has no words for sockets. With a capital, libuv's read as on other systems. */
    const char *text = result == UV_EBUSY    ? "another program has it open; close it there"
                       : result == UV_EPERM  ? "permission denied"
                       : result == UV_EISDIR ? "is a directory"
                                             : uv_strerror(result);
    error_append(err, ": %c%s", toupper((unsigned char)text[0]), text + 1);
}

void system_sleep(double seconds)
{
    static HANDLE timer;
    if (!timer)
        timer = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION, TIMER_ALL_ACCESS);
    /* A negative time counts from now. */
    LARGE_INTEGER due = {.QuadPart = -(LONGLONG)(seconds * TICKS_PER_SECOND) - 1};
    if (SetWaitableTimer(timer, &due, 0, NULL, NULL, FALSE))
        stop_or_wait_for(timer, INFINITE);
}
