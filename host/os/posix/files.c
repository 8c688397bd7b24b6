#define _GNU_SOURCE /* For O_TMPFILE. */
#include "os/system.h"

#include "base/text.h"
#include "base/vector.h"
#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/select.h>
#include <unistd.h>

#define OWN_DESCRIPTORS "/proc/self/fd"

bool system_is_special(const char *path)
{
    return file_exists(path) && !file_info_of(path).regular;
}

uv_file system_open_nameless(const char *folder)
{
#ifdef O_TMPFILE
    if (file_exists(OWN_DESCRIPTORS))
        return open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
#else
    (void)folder;
#endif
    return UV_ENOTSUP;
}

int system_name_file(uv_file file, const char *path)
{
    char own[64];
    snprintf(own, sizeof own, OWN_DESCRIPTORS "/%d", file);
    return linkat(AT_FDCWD, own, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0 ? 0 : -errno;
}

int system_replace(const char *from, const char *to)
{
    return file_rename(from, to);
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

uv_file system_descriptor_named(const char *path)
{
    enum {
        MOST_LINKS = 8
    };
    static const char *const folders[] = {"/dev/fd/", OWN_DESCRIPTORS "/"};
    char names[2][PATH_MAX];
    for (size_t links = 0; links < MOST_LINKS; links++) {
        for (size_t i = 0; i < ARRAY_COUNT(folders); i++) {
            uint64_t number;
            if (starts_with(path, folders[i]) && text_to_uint(path + strlen(folders[i]), &number))
                return number <= INT_MAX ? (uv_file)number : UV_EBADF;
        }
        char *target = names[links % 2];
        ssize_t size = readlink(path, target, PATH_MAX - 1);
        if (size < 0)
            break;
        target[size] = '\0';
        /* Where macOS's /dev/stdout leads. */
        if (starts_with(path, "/dev/std") && starts_with(target, "fd/"))
            return (uv_file)strtol(target + strlen("fd/"), NULL, 10);
        path = target;
    }
    return UV_ENOENT;
}

uv_file system_duplicate(uv_file file)
{
    int copy = fcntl(file, F_DUPFD_CLOEXEC, 0);
    return copy < 0 ? -errno : copy;
}

void system_mark_in_use(uv_file file)
{
    fcntl(file, F_SETLK, &(struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET});
}

bool system_is_in_use(const char *path)
{
    struct flock lock = {.l_type = F_RDLCK, .l_whence = SEEK_SET};
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;
    bool in_use = fcntl(file, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(file);
    return in_use;
}

uv_file system_lock_folder(const char *folder)
{
    /* We hold it only for a few renames. Whoever holds it for long is some other program. */
    int file = open(folder, O_RDONLY | O_CLOEXEC);
    for (int tries = 200; tries && flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
         tries--)
        system_sleep(0.01);
    return file;
}

bool system_wait_readable(uv_file file, double seconds)
{
    /*
     * libuv would make it non-blocking, also for the shell that shares it, and macOS cannot poll a
     * terminal.
     */
    if (file >= FD_SETSIZE)
        return true;
    fd_set files;
    FD_ZERO(&files);
    FD_SET(file, &files);
    struct timeval wait = {.tv_sec = (time_t)seconds};
    wait.tv_usec = (suseconds_t)((seconds - (double)wait.tv_sec) * 1e6);
    int result = select(file + 1, &files, NULL, NULL, &wait);
    /* The read will say what is wrong. */
    return result > 0 || (result < 0 && errno != EINTR);
}

bool system_reader_has_gone(void)
{
    return errno == EPIPE;
}
