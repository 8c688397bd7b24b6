/* All of os/ that libuv cannot do, for Linux and other POSIX systems. */
#define _GNU_SOURCE /* For O_TMPFILE. */
#include "os/system.h"

#include "base/text.h"
#include "base/vector.h"
#include "os/file.h"
#include "os/process.h"
#include "os/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#define OWN_DESCRIPTORS "/proc/self/fd"

/* Runs between libuv's fork and its exec, where it offers no hook of its own. */
static void prepare_child(void)
{
    setpgid(0, 0);
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    /* QEMU aborts when its guest locks up, which is no reason to leave a core file. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

void system_prepare(void)
{
    /* libuv aborts if it is given a standard descriptor. Opened the wrong way, these still fail. */
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++) {
        if (fcntl(standard, F_GETFD) < 0)
            open("/dev/null", standard == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
    signals_survive_failed_writes();
    pthread_atfork(NULL, NULL, prepare_child);
}

int system_errno(int result)
{
    return -result;
}

void system_sleep(double seconds)
{
    struct timespec wait = {.tv_sec = (time_t)seconds};
    wait.tv_nsec = (long)((seconds - (double)wait.tv_sec) * 1e9);
    nanosleep(&wait, NULL);
}

bool system_ignores_hangup(void)
{
    struct sigaction action;
    return sigaction(SIGHUP, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

void signals_survive_failed_writes(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static void mask_suspend(int how)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTSTP);
    pthread_sigmask(how, &signals, NULL);
}

void signals_block_suspend(void)
{
    mask_suspend(SIG_BLOCK);
}

void signals_allow_suspend(void)
{
    mask_suspend(SIG_UNBLOCK);
}

size_t system_terminal_width(uv_file file)
{
    /* libuv can tell only by taking the terminal over. */
    struct winsize size;
    return ioctl(file, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

bool system_locale_is_utf8(void)
{
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

uv_file system_open_nameless(const char *folder)
{
#ifdef O_TMPFILE
    if (file_exists(OWN_DESCRIPTORS))
        return open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
#endif
    return UV_ENOTSUP;
}

int system_name_file(uv_file file, const char *path)
{
    char own[64];
    snprintf(own, sizeof own, OWN_DESCRIPTORS "/%d", file);
    return linkat(AT_FDCWD, own, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0 ? 0 : -errno;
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
    /* libuv would make it non-blocking, also for the shell that shares it. */
    return poll(&(struct pollfd){.fd = file, .events = POLLIN}, 1, (int)(seconds * 1000)) > 0;
}

void process_pipe_path(size_t index, struct buffer *path)
{
    buffer_printf(path, "/dev/fd/%zu", index + 1);
}

enum status temporary_file_create(struct temporary_file *file, const void *data, size_t size,
                                  struct error *err)
{
    *file = (struct temporary_file){0};
    FILE *stream = tmpfile();
    int descriptor = -1;
    /* A started program's pipes take the low descriptors. */
    if (stream && fwrite(data, 1, size, stream) == size && fseek(stream, 0, SEEK_SET) == 0)
        descriptor = fcntl(fileno(stream), F_DUPFD, PROCESS_MAX_PIPES + 1);
    int failure = errno;
    if (stream)
        fclose(stream);
    if (descriptor < 0)
        return error_system(err, failure, "cannot write a temporary file");
    *file = (struct temporary_file){.open = true, .descriptor = descriptor};
    snprintf(file->path, sizeof file->path, "/dev/fd/%d", descriptor);
    return STATUS_OK;
}

void temporary_file_close(struct temporary_file *file)
{
    if (file->open)
        close(file->descriptor);
    file->open = false;
}

bool channel_is_pty(const char *path)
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

enum status channel_open_pty(struct channel *channel, const char *path, struct error *err)
{
    *channel = (struct channel){0};
    int descriptor = open(path, O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor >= 0 && make_raw(descriptor))
        return channel_adopt(channel, descriptor, path, err);
    int failure = errno;
    if (descriptor >= 0)
        close(descriptor);
    return error_system(err, failure, "cannot open %s", path);
}
