/*
 * Preloaded, this makes the pseudo-terminal in SIMULATED_SERIAL_PORT appear as /dev/ttySIM0, with
 * the driver entry and the modem lines that libserialport insists on. The rest is the real thing.
 */
#include <linux/fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The C library's functions, under the names by which libserialport calls them. */
int __open_2(const char *path, int flags);
int __lxstat(int version, const char *path, void *facts);

static const char device[] = "/dev/ttySIM0";
static const char driver_entry[] = "/sys/class/tty/ttySIM0";
/* Any link will do, if it leads to neither "usb" nor "bluetooth". */
static const char some_link[] = "/proc/self";

static const char *real_path(const char *path)
{
    if (strcmp(path, device) == 0)
        return getenv("SIMULATED_SERIAL_PORT");
    return strcmp(path, driver_entry) == 0 ? some_link : path;
}

int __open_2(const char *path, int flags)
{
    return (int)syscall(SYS_openat, AT_FDCWD, real_path(path), flags);
}

int __lxstat(int version, const char *path, void *facts)
{
    (void)version;
    return (int)syscall(SYS_newfstatat, AT_FDCWD, real_path(path), facts, AT_SYMLINK_NOFOLLOW);
}

ssize_t readlink(const char *path, char *buf, size_t len)
{
    return syscall(SYS_readlinkat, AT_FDCWD, real_path(path), buf, len);
}

int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    int *argument = va_arg(arguments, int *);
    va_end(arguments);
    if (request == TIOCMGET)
        *argument = 0;
    if (request == TIOCMGET || request == TIOCMBIS || request == TIOCMBIC)
        return 0;
    return (int)syscall(SYS_ioctl, fd, request, argument);
}
