#include "os/process.h"

#include "os/clock.h"
#include "os/file.h"
#include "os/system.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_QUOTED = 400
};

struct process_child {
    uv_process_t handle;
    bool ended;
    int exit_code;
    int signal;
};

static bool is_program(const char *path)
{
    return file_info_of(path).regular && file_access(path, X_OK) == 0;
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

static void note_exit(uv_process_t *handle, int64_t exit_code, int signal)
{
    struct process_child *child = (struct process_child *)handle;
    child->ended = true;
    child->exit_code = (int)exit_code;
    child->signal = signal;
}

/* Not libuv's UV_CREATE_PIPE: that makes sockets, which a program cannot open by their path. */
static enum status add_pipe(struct channel *ours, const char *program,
                            uv_process_options_t *options, struct error *err)
{
    uv_file ends[2];
    int result = uv_pipe(ends, 0, 0);
    if (result < 0)
        return error_uv(err, result, "cannot start %s", program);
    options->stdio[options->stdio_count++] =
        (uv_stdio_container_t){.flags = UV_INHERIT_FD, .data.fd = ends[1]};
    return channel_adopt(ours, ends[0], path_base_name(program), err);
}

enum status process_start(struct process *process, const struct process_settings *settings,
                          struct error *err)
{
    *process = (struct process){0};
    const char *program = settings->words[0];
    bool shares_input = settings->shares_input && uv_guess_handle(0) != UV_TTY;
    uv_stdio_container_t files[1 + PROCESS_MAX_PIPES] = {
        {.flags = shares_input ? UV_INHERIT_FD : UV_IGNORE, .data.fd = 0}};
    uv_process_options_t options = {.exit_cb = note_exit,
                                    .file = program,
                                    .args = (char **)settings->words,
                                    .stdio = files,
                                    .stdio_count = 1};
    enum status status = loop_get() ? STATUS_OK : error_no_memory(err);
    for (size_t i = 0; i < settings->pipe_count && status == STATUS_OK; i++)
        status = add_pipe(&process->pipes[i], program, &options, err);
    if (status == STATUS_OK && !(process->child = calloc(1, sizeof *process->child)))
        status = error_no_memory(err);
    if (status == STATUS_OK) {
        int result = uv_spawn(loop_get(), &process->child->handle, &options);
        process->running = result == 0;
        if (result < 0)
            status = error_uv(err, result, "cannot start %s", program);
    }
    for (int i = 1; i < options.stdio_count; i++)
        file_close(files[i].data.fd);
    if (status != STATUS_OK)
        process_close(process);
    return status;
}

bool process_wait(struct process *process, double timeout)
{
    if (!process->running)
        return true;
    const struct process_child *child = process->child;
    double deadline = clock_now() + timeout;
    while (!child->ended && loop_run(deadline))
        continue;
    process->running = !child->ended;
    process->exit_code = child->exit_code;
    process->signal = child->signal;
    return child->ended;
}

static void send_signal(struct process *process, int number)
{
    /* Once it has ended, its number may be another's. */
    if (process->running && !process->child->ended)
        uv_process_kill(&process->child->handle, number);
}

void process_ask_to_stop(struct process *process)
{
    send_signal(process, SIGTERM);
}

void process_kill(struct process *process)
{
    send_signal(process, SIGKILL);
    process_wait(process, INFINITY);
}

void process_close(struct process *process)
{
    process_kill(process);
    if (process->child)
        loop_free_handle(process->child);
    process->child = NULL;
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

enum status process_run(const char *const *words, double timeout, size_t limit,
                        struct buffer *output, struct error *err)
{
    struct buffer path = {0};
    bool found = process_find(words[0], &path);
    buffer_free(&path);
    if (!found)
        return error_set(err, "cannot find the program %s", words[0]);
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
