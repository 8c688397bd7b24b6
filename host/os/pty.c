#include "os/pty.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

bool pty_is_at(const char *path)
{
    /* The names that Linux and macOS give them. */
    char resolved[PATH_MAX];
    return realpath(path, resolved) &&
           (starts_with(resolved, "/dev/pts/") || starts_with(resolved, "/dev/ttys"));
}

static bool make_raw(int descriptor)
{
    struct termios modes;
    if (tcgetattr(descriptor, &modes) != 0)
        return false;
    cfmakeraw(&modes);
    return tcsetattr(descriptor, TCSANOW, &modes) == 0;
}

enum status pty_open(struct channel *channel, const char *path, struct error *err)
{
    *channel = (struct channel){0};
    int descriptor = open(path, O_RDWR | O_NOCTTY | O_NONBLOCK);
    if (descriptor >= 0 && make_raw(descriptor)) {
        channel_adopt(channel, descriptor, path);
        return STATUS_OK;
    }
    int failure = errno;
    if (descriptor >= 0)
        close(descriptor);
    return error_system(err, failure, "cannot open %s", path);
}
