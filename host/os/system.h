/* Private to os/: the event loop, and what libuv cannot do, which each host system supplies. */
#ifndef OS_SYSTEM_H
#define OS_SYSTEM_H

#include "os/channel.h"

#include <uv.h>

/* Like error_system, for a result of libuv. The C library's words are the ones that users know. */
#define error_uv(err, result, ...) error_system(err, system_errno(result), __VA_ARGS__)

/* The one loop. It runs only inside the calls of os/, on the main thread. Null if it cannot start.
 */
uv_loop_t *loop_get(void);
/* Handles events, waiting for the first until `deadline`. False once that has passed. */
bool loop_run(double deadline);
/* Closes a handle that stands at the start of an allocation, and frees that. */
void loop_free_handle(void *handle);

/* Frees what a finished uv_fs call holds, and passes its result on. */
int file_finish(uv_fs_t *request, int result);
/* These give libuv's results. */
int file_stat(const char *path, uv_stat_t *found);
int file_access(const char *path, int mode);
void file_close(uv_file file);

/* Called once, before the loop starts. */
void system_prepare(void);
int system_errno(int result);
/* Returns early when a signal arrives. libuv's own sleep counts whole milliseconds. */
void system_sleep(double seconds);
bool system_ignores_hangup(void);
/* 0 where it is not known. */
size_t system_terminal_width(uv_file file);
bool system_locale_is_utf8(void);
/* A file that leaves nothing behind if we are killed. Negative where the system has none. */
uv_file system_open_nameless(const char *folder);
int system_name_file(uv_file file, const char *path);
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

#endif
