/* A started program inherits its pipes and files, and opens them as /dev/fd/N. */
#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

int system_open_pipe(struct process *process, size_t index, const char *name, const bool *ended,
                     uv_file *theirs)
{
    (void)ended;
    /* Not libuv's UV_CREATE_PIPE: that makes sockets, which a program cannot open by their path. */
    uv_file ends[2];
    int result = uv_pipe(ends, 0, 0);
    if (result < 0)
        return result;
    *theirs = ends[1];
    snprintf(process->pipe_paths[index], sizeof process->pipe_paths[index], "/dev/fd/%zu",
             index + 1);
    struct error ignored;
    return channel_adopt(&process->pipes[index], ends[0], name, &ignored) == STATUS_OK ? 0
                                                                                       : UV_ENOMEM;
}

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

int system_spawn(uv_process_t *handle, const uv_process_options_t *options)
{
#ifdef __APPLE__
    /* There libuv does not fork, and a session of its own is what keeps Ctrl-C away. */
    uv_process_options_t detached = *options;
    detached.flags |= UV_PROCESS_DETACHED;
    options = &detached;
#endif
    static bool is_hooked;
    is_hooked = is_hooked || pthread_atfork(NULL, NULL, prepare_child) == 0;
    return uv_spawn(loop_get(), handle, options);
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
