/* Private to os/: the event loop, and what libuv cannot do, which posix/ and windows/ supply. */
#ifndef OS_SYSTEM_H
#define OS_SYSTEM_H

#include "os/process.h"

#include <unistd.h>

/* On macOS it brings in Mach's function of the same name as ours. */
#define clock_sleep mach_clock_sleep
#include <uv.h>
#undef clock_sleep

#ifdef _WIN32
#define SYSTEM_FOLDER_ENDS "/\\:"
#define SYSTEM_LIST_SEPARATOR ";"
#define SYSTEM_PROGRAM_SUFFIX ".exe"
#else
#define SYSTEM_FOLDER_ENDS "/"
#define SYSTEM_LIST_SEPARATOR ":"
#define SYSTEM_PROGRAM_SUFFIX ""
#endif

/* Like error_system, for a result of libuv. */
#define error_uv(err, result, ...) \
    (error_write(err, __VA_ARGS__), system_explain(err, result), (enum status)STATUS_FAILED)

/* The one loop. It runs only inside the calls of os/, on the main thread. Null if it cannot start.
 */
uv_loop_t *loop_get(void);
/* Handles events, waiting for the first until `deadline`. False once that has passed. */
bool loop_run(double deadline);
/* Closes a handle that stands at the start of an allocation, and frees that. */
void loop_free_handle(void *handle);

/*
 * Makes a named pipe that reads as one stream, however many writers open it. It ends once they
 * have all closed it and `*is_over` holds. Gives libuv's result.
 */
int channel_listen(struct channel *channel, const char *path, const char *name,
                   const bool *is_over);

/* Frees what a finished uv_fs call holds, and passes its result on. */
int file_finish(uv_fs_t *request, int result);
/* These give libuv's results. */
uv_file file_open(const char *path, int flags);
int file_stat(const char *path, uv_stat_t *found);
int file_access(const char *path, int mode);
int file_rename(const char *from, const char *to);
void file_remove(const char *path);
void file_close(uv_file file);

/* system.c */

/* Called once, before the loop starts. */
void system_prepare(void);
/* Appends ": " and the words for a result of libuv. */
void system_explain(struct error *err, int result);
/* Returns early when a signal arrives. libuv's own sleep counts whole milliseconds. */
void system_sleep(double seconds);

/* terminal.c */

/* 0 where it is not known. */
size_t system_terminal_width(uv_file file);
bool system_takes_escapes(uv_file terminal);
bool system_shows_unicode(uv_file file);

/* files.c */

/* Whether the path is written in place: a device or a pipe. */
bool system_is_special(const char *path);
/* A file that leaves nothing behind if we are killed. Negative where the system has none. */
uv_file system_open_nameless(const char *folder);
int system_name_file(uv_file file, const char *path);
/* Renames, even over a file that is open. UV_EBUSY where another program forbids it. */
int system_replace(const char *from, const char *to);
/* The descriptor that a path such as /dev/stdout stands for, or else a negative number. */
uv_file system_descriptor_named(const char *path);
uv_file system_duplicate(uv_file file);
/* Marks a file as being written until it is closed. Only other processes see the mark. */
void system_mark_in_use(uv_file file);
bool system_is_in_use(const char *path);
/* Keeps other fwprofs from naming files in a folder, until the result is closed. May be negative.
 */
uv_file system_lock_folder(const char *folder);
/* Whether a read would not block. Returns early when a signal arrives. */
bool system_wait_readable(uv_file file, double seconds);
/* Whether the C library's last write failed because nothing reads the pipe any more. */
bool system_reader_has_gone(void);

/* children.c */

/*
 * Fills in the process's pipe with that index, and its path. `*theirs` is what the program is to
 * inherit, or negative. Gives libuv's result.
 */
int system_open_pipe(struct process *process, size_t index, const char *name, const bool *ended,
                     uv_file *theirs);
/* uv_spawn, for a program that Ctrl-C is not to reach. */
int system_spawn(uv_process_t *handle, const uv_process_options_t *options);

#endif
