/* A started program inherits its pipes, and opens them as /dev/fd/N. */
#include "os/system.h"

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
