/* Other programs, started without a shell. */
#ifndef OS_PROCESS_H
#define OS_PROCESS_H

#include "base/buffer.h"
#include "os/channel.h"

enum {
    PROCESS_OUTPUT, /* Index of the pipe from its standard output. */
    PROCESS_ERRORS,
    PROCESS_MAX_PIPES = 6,
    PROCESS_LONGEST_PIPE_PATH = 13,
};

struct process_settings {
    const char *const
        *words; /* The program's path or name in PATH, then its arguments, then null. */
    /* Pipes from it: 2 for its output and errors, and more that it opens by `pipe_paths`. */
    size_t pipe_count;
    bool shares_input; /* It reads our standard input, unless that is a terminal. */
};

/* All zeros is one that never started. Ctrl-C does not reach it, and it does not outlive us. */
struct process {
    bool running;
    struct process_child *child;
    int exit_code; /* These two are set once it has ended. */
    int signal;    /* The one that ended it, or 0. */
    struct channel pipes[PROCESS_MAX_PIPES];
    /* The program may open these for writing, as often as it likes. */
    char pipe_paths[PROCESS_MAX_PIPES][PROCESS_LONGEST_PIPE_PATH + 1];
};

/*
 * Appends the path of a program, looked for in PATH unless the name has a folder. False only where
 * there is none: check the buffer for lack of memory.
 */
bool process_find(const char *name, struct buffer *path);

enum status process_start(struct process *process, const struct process_settings *settings,
                          struct error *err);
/* The same in two steps, for words that name the pipes. A failure of either closes the process. */
enum status process_open_pipes(struct process *process, const char *program, size_t count,
                               struct error *err);
enum status process_launch(struct process *process, const char *const *words, bool shares_input,
                           struct error *err);
/* Waits up to `timeout` seconds, and says whether it has ended. */
bool process_wait(struct process *process, double timeout);
/* Windows has no way to ask, so there it kills. */
void process_ask_to_stop(struct process *process);
void process_kill(struct process *process);
/* Kills it if it still runs, and closes the pipes. */
void process_close(struct process *process);

/*
 * Runs `words`, whose first is looked for in PATH, and appends its standard output. It is an error,
 * which quotes the program's own message, if it fails, takes over `timeout` seconds or writes more
 * than `limit` bytes.
 */
enum status process_run(const char *const *words, double timeout, size_t limit,
                        struct buffer *output, struct error *err);

/* Input for another program, to be kept open while that runs. All zeros is closed. */
struct temporary_file {
    bool open;
    int descriptor;
    char path[1024]; /* Valid in this program, and in those that it starts. */
};

enum status temporary_file_create(struct temporary_file *file, const void *data, size_t size,
                                  struct error *err);
void temporary_file_close(struct temporary_file *file);

#endif
