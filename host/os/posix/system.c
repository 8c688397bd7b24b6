#include "os/system.h"

#include "os/signals.h"

#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

void system_prepare(void)
{
    /* libuv aborts if it is given a standard descriptor. Opened the wrong way, these still fail. */
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++) {
        if (fcntl(standard, F_GETFD) < 0)
            open("/dev/null", standard == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
    signals_survive_failed_writes();
}

void system_explain(struct error *err, int result)
{
    /* The C library's words are the ones that users know. */
    error_append(err, ": %s", strerror(-result));
}

void system_sleep(double seconds)
{
    struct timespec wait = {.tv_sec = (time_t)seconds};
    wait.tv_nsec = (long)((seconds - (double)wait.tv_sec) * 1e9);
    nanosleep(&wait, NULL);
}
