#include "os/process.h"

#include "os/clock.h"
#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

enum {
    /* Pipe N becomes descriptor N + 1, so the pipes are made above all of those. */
    FIRST_SPARE_DESCRIPTOR = PROCESS_MAX_PIPES + 1,
    EXIT_CANNOT_START = 127,
    MAX_QUOTED = 400,
};

static bool is_program(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && access(path, X_OK) == 0;
}

bool process_find(const char *name, struct buffer *path)
{
    size_t start = path->size;
    const char *folders = getenv("PATH");
    if (strchr(name, '/'))
        folders = "";
    else if (!folders)
        folders = "/usr/bin:/bin";
    do {
        int size = (int)strcspn(folders, ":");
        buffer_printf(path, "%.*s%s%s", size, folders, size ? "/" : "", name);
        if (path->failed || is_program(buffer_text(path) + start))
            return true;
        buffer_truncate(path, start);
        folders += size;
    } while (*folders++);
    return false;
}

void process_pipe_path(size_t index, struct buffer *path)
{
    buffer_printf(path, "/dev/fd/%zu", index + 1);
}

/* Makes a pipe whose ends close at exec. Gives an errno, or 0. */
static int make_pipe(int ends[2])
{
    int made[2];
    if (pipe(made) != 0)
        return errno;
    int failure = 0;
    for (size_t i = 0; i < 2; i++) {
        ends[i] = fcntl(made[i], F_DUPFD_CLOEXEC, FIRST_SPARE_DESCRIPTOR);
        if (ends[i] < 0)
            failure = errno;
        close(made[i]);
    }
    return failure;
}

static void become(const struct process_settings *settings, int (*pipes)[2], int verdict)
{
    setpgid(0, 0);
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    /* QEMU aborts when its guest locks up, which is no reason to leave a core file. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(SIGPIPE, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    if (!settings->shares_input || isatty(STDIN_FILENO))
        dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    for (size_t i = 0; i < settings->pipe_count; i++)
        dup2(pipes[i][1], (int)i + 1);
    execv(settings->words[0], (char *const *)settings->words);
    int failure = errno;
    _exit(write(verdict, &failure, sizeof failure) < 0 ? EXIT_FAILURE : EXIT_CANNOT_START);
}

/* The last pipe closes at a good exec, and otherwise carries the cause. Gives an errno, or 0. */
static int launch(struct process *process, const struct process_settings *settings, int (*pipes)[2])
{
    int *verdict = pipes[settings->pipe_count];
    pid_t id = fork();
    if (id < 0)
        return errno;
    if (id == 0)
        become(settings, pipes, verdict[1]);
    process->id = id;
    process->running = true;
    close(verdict[1]);
    verdict[1] = -1;
    int failure = 0;
    while (read(verdict[0], &failure, sizeof failure) < 0 && errno == EINTR)
        continue;
    return failure;
}

enum status process_start(struct process *process, const struct process_settings *settings,
                          struct error *err)
{
    *process = (struct process){0};
    int pipes[PROCESS_MAX_PIPES + 1][2];
    memset(pipes, -1, sizeof pipes);
    int failure = 0;
    for (size_t i = 0; i <= settings->pipe_count && !failure; i++)
        failure = make_pipe(pipes[i]);
    if (!failure)
        failure = launch(process, settings, pipes);
    for (size_t i = 0; i <= settings->pipe_count; i++) {
        if (!failure && i < settings->pipe_count)
            channel_adopt(&process->pipes[i], pipes[i][0], path_base_name(settings->words[0]));
        else if (pipes[i][0] >= 0)
            close(pipes[i][0]);
        if (pipes[i][1] >= 0)
            close(pipes[i][1]);
    }
    if (!failure)
        return STATUS_OK;
    process_close(process);
    return error_system(err, failure, "cannot start %s", settings->words[0]);
}

static void reap(struct process *process, int options)
{
    int result = 0;
    pid_t found = waitpid((pid_t)process->id, &result, options);
    if (found == 0 || (found < 0 && errno == EINTR))
        return;
    process->running = false;
    process->exit_code = WIFEXITED(result) ? WEXITSTATUS(result) : 0;
    process->signal = WIFSIGNALED(result) ? WTERMSIG(result) : 0;
}

bool process_wait(struct process *process, double timeout)
{
    double deadline = clock_now() + timeout;
    while (process->running) {
        reap(process, WNOHANG);
        if (!process->running || clock_now() >= deadline)
            break;
        clock_sleep(0.002);
    }
    return !process->running;
}

void process_ask_to_stop(struct process *process)
{
    if (process->running)
        kill((pid_t)process->id, SIGTERM);
}

void process_kill(struct process *process)
{
    if (process->running)
        kill((pid_t)process->id, SIGKILL);
    while (process->running)
        reap(process, 0);
}

void process_close(struct process *process)
{
    process_kill(process);
    for (size_t i = 0; i < PROCESS_MAX_PIPES; i++)
        channel_close(&process->pipes[i]);
}

static enum status collect(struct process *process, double timeout, size_t limit,
                           struct buffer *const texts[2], struct error *err)
{
    struct channel *pipes[] = {&process->pipes[PROCESS_OUTPUT], &process->pipes[PROCESS_ERRORS]};
    double deadline = clock_now() + timeout;
    while ((pipes[0]->open || pipes[1]->open) && clock_now() < deadline) {
        channel_wait_any(pipes, 2, deadline - clock_now());
        for (size_t i = 0; i < 2; i++) {
            uint8_t data[16384];
            size_t got;
            enum status status = channel_read(pipes[i], data, sizeof data, &got, 0, err);
            if (status == STATUS_FAILED)
                return status;
            if (status == STATUS_END)
                channel_close(pipes[i]);
            buffer_append(texts[i], data, got);
            if (texts[i]->failed)
                return error_no_memory(err);
            if (texts[i]->size > limit)
                return error_set(err, "%s wrote more than %zu bytes", pipes[i]->name, limit);
        }
    }
    if (!process_wait(process, deadline - clock_now()))
        return error_set(err, "%s did not finish within %.3g s", pipes[0]->name, timeout);
    return STATUS_OK;
}

static enum status run_found(const char *const *words, double timeout, size_t limit,
                             struct buffer *output, struct error *err)
{
    struct process process;
    struct buffer errors = {0};
    struct process_settings settings = {.words = words, .pipe_count = 2};
    enum status status = process_start(&process, &settings, err);
    if (status == STATUS_OK)
        status = collect(&process, timeout, limit, (struct buffer *[]){output, &errors}, err);
    if (status == STATUS_OK && (process.exit_code || process.signal)) {
        const char *text = buffer_text(&errors);
        size_t size = strcspn(text, "\r\n");
        status = error_set(err, "%s failed%s%.*s", words[0], size ? ": " : "",
                           (int)(size < MAX_QUOTED ? size : MAX_QUOTED), text);
    }
    process_close(&process);
    buffer_free(&errors);
    return status;
}

enum status process_run(const char *const *words, double timeout, size_t limit,
                        struct buffer *output, struct error *err)
{
    size_t count = 1;
    while (words[count])
        count++;
    struct buffer path = {0};
    const char **found = calloc(count + 1, sizeof *found);
    enum status status;
    if (!process_find(words[0], &path)) {
        status = error_set(err, "cannot find the program %s", words[0]);
    } else if (!found || path.failed) {
        status = error_no_memory(err);
    } else {
        memcpy(found, words, count * sizeof *found);
        found[0] = buffer_text(&path);
        status = run_found(found, timeout, limit, output, err);
    }
    free(found);
    buffer_free(&path);
    return status;
}
