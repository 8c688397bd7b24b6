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
    size_t pipe_count;
    uv_file their_ends[PROCESS_MAX_PIPES]; /* Negative once it has them. */
};

static bool is_program(const char *path)
{
    return file_info_of(path).regular && file_access(path, X_OK) == 0;
}

/* The path from `start` on, or that with the system's suffix. */
static bool complete_program(struct buffer *path, size_t start)
{
    size_t size = path->size;
    buffer_string(path, SYSTEM_PROGRAM_SUFFIX);
    if (path->failed || is_program(buffer_text(path) + start))
        return true;
    buffer_truncate(path, size);
    return *SYSTEM_PROGRAM_SUFFIX && is_program(buffer_text(path) + start);
}

bool process_find(const char *name, struct buffer *path)
{
    size_t start = path->size;
    const char *folders = getenv("PATH");
    if (strpbrk(name, SYSTEM_FOLDER_ENDS))
        folders = "";
    else if (!folders)
        folders = "/usr/bin:/bin";
    do {
        int size = (int)strcspn(folders, SYSTEM_LIST_SEPARATOR);
        buffer_printf(path, "%.*s%s%s", size, folders, size ? "/" : "", name);
        if (complete_program(path, start))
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

static enum status judge_start(struct process *process, const char *program, int result,
                               struct error *err)
{
    if (result >= 0)
        return STATUS_OK;
    process_close(process);
    return result == UV_ENOMEM ? error_no_memory(err)
                               : error_uv(err, result, "cannot start %s", program);
}

enum status process_open_pipes(struct process *process, const char *program, size_t count,
                               struct error *err)
{
    struct process_child *child = loop_get() ? calloc(1, sizeof *child) : NULL;
    *process = (struct process){0};
    int result = child ? 0 : UV_ENOMEM;
    for (size_t i = 0; i < count && result >= 0; i++) {
        child->their_ends[child->pipe_count++] = -1;
        result = system_open_pipe(process, i, path_base_name(program), &child->ended,
                                  &child->their_ends[i]);
    }
    process->child = child;
    return judge_start(process, program, result, err);
}

static void close_their_ends(struct process_child *child)
{
    for (size_t i = 0; i < child->pipe_count; i++) {
        if (child->their_ends[i] >= 0)
            file_close(child->their_ends[i]);
        child->their_ends[i] = -1;
    }
}

enum status process_launch(struct process *process, const char *const *words, bool shares_input,
                           struct error *err)
{
    struct process_child *child = process->child;
    shares_input = shares_input && uv_guess_handle(0) != UV_TTY;
    uv_stdio_container_t files[1 + PROCESS_MAX_PIPES] = {
        {.flags = shares_input ? UV_INHERIT_FD : UV_IGNORE, .data.fd = 0}};
    /* On Windows, libuv's own search would begin in the current folder. */
    struct buffer path = {0};
    uv_process_options_t options = {.exit_cb = note_exit,
                                    .file = process_find(words[0], &path) ? buffer_text(&path)
                                                                          : words[0],
                                    .args = (char **)words,
                                    .stdio = files,
                                    .stdio_count = 1};
    for (size_t i = 0; i < child->pipe_count && child->their_ends[i] >= 0; i++)
        files[options.stdio_count++] =
            (uv_stdio_container_t){.flags = UV_INHERIT_FD, .data.fd = child->their_ends[i]};
    int result = path.failed ? UV_ENOMEM : system_spawn(&child->handle, &options);
    process->running = result == 0;
    buffer_free(&path);
    close_their_ends(child);
    return judge_start(process, words[0], result, err);
}

enum status process_start(struct process *process, const struct process_settings *settings,
                          struct error *err)
{
    enum status status = process_open_pipes(process, settings->words[0], settings->pipe_count, err);
    return status == STATUS_OK
               ? process_launch(process, settings->words, settings->shares_input, err)
               : status;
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
    for (size_t i = 0; i < PROCESS_MAX_PIPES; i++)
        channel_close(&process->pipes[i]);
    struct process_child *child = process->child;
    process->child = NULL;
    if (child)
        close_their_ends(child);
    if (child && child->handle.loop)
        loop_free_handle(child);
    else
        free(child);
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
