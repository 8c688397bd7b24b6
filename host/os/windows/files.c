#include "os/system.h"

#include "os/clock.h"
#include "os/file.h"
#include "os/signals.h"
#include "os/windows/stop.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* The high half of the offsets of the marks. A lock bars reading, so they lie past any end. */
    MARKS = 0x40000000,
    /* Virus scanners and indexers hold a new file for a moment. */
    RENAME_TRIES = 100,
    LOCK_TRIES = 200,
};

static const double retry_seconds = 0.01;
/* A pipe cannot be waited for. A writer that keeps up refills it within the first of these. */
static const double spin_seconds = 0.0005;
static const double peek_seconds = 0.001;

bool system_is_special(const char *path)
{
    /* NUL, CON, COM3 and named pipes all resolve to the folder of devices. */
    static const char devices[] = "\\\\.\\";
    char full[MAX_PATH];
    DWORD size = GetFullPathNameA(path, sizeof full, full, NULL);
    return size && size < sizeof full && strncmp(full, devices, strlen(devices)) == 0;
}

uv_file system_open_nameless(const char *folder)
{
    (void)folder;
    return UV_ENOTSUP;
}

int system_name_file(uv_file file, const char *path)
{
    (void)file, (void)path;
    return UV_ENOTSUP;
}

/* An open file cannot be replaced, but it can be moved and deleted if its holder allows that. */
static int replace_open_file(const char *from, const char *to)
{
    struct buffer aside = {0};
    buffer_printf(&aside, "%s.%" PRIu64, to, uv_hrtime());
    int result = aside.failed ? UV_ENOMEM : file_rename(to, buffer_text(&aside));
    if (result == 0 && (result = file_rename(from, to)) == 0)
        file_remove(buffer_text(&aside));
    else if (!file_exists(to))
        file_rename(buffer_text(&aside), to);
    buffer_free(&aside);
    return result;
}

int system_replace(const char *from, const char *to)
{
    for (int tries = 1;; tries++) {
        int result = file_rename(from, to);
        if (result == UV_EPERM && file_info_of(to).regular)
            result = replace_open_file(from, to);
        if (result != UV_EBUSY || tries == RENAME_TRIES)
            return result;
        system_sleep(retry_seconds);
    }
}

uv_file system_descriptor_named(const char *path)
{
    (void)path;
    return UV_ENOENT;
}

uv_file system_duplicate(uv_file file)
{
    (void)file;
    return UV_ENOTSUP;
}

/* Each process marks the byte that has its number, and looks at all the others. */
static bool lock_marks(uv_file file, DWORD first, DWORD count, DWORD kind)
{
    OVERLAPPED place = {.Offset = first, .OffsetHigh = MARKS};
    return LockFileEx(uv_get_osfhandle(file), kind | LOCKFILE_FAIL_IMMEDIATELY, 0, count, 0,
                      &place) ||
           GetLastError() != ERROR_LOCK_VIOLATION;
}

void system_mark_in_use(uv_file file)
{
    lock_marks(file, GetCurrentProcessId(), 1, LOCKFILE_EXCLUSIVE_LOCK);
}

bool system_is_in_use(const char *path)
{
    uv_file file = file_open(path, UV_FS_O_RDONLY);
    if (file < 0)
        return false;
    DWORD own = GetCurrentProcessId();
    bool is_free = lock_marks(file, 0, own, 0) && lock_marks(file, own + 1, MAXDWORD - own, 0);
    file_close(file);
    return !is_free;
}

uv_file system_lock_folder(const char *folder)
{
    struct buffer path = {0};
    buffer_printf(&path, "%sfwprof-lock", folder);
    uv_file file = path.failed ? UV_ENOMEM : UV_EBUSY;
    for (int tries = 0; tries < LOCK_TRIES && file == UV_EBUSY; tries++) {
        if (tries)
            system_sleep(retry_seconds);
        file = file_open(buffer_text(&path),
                         UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_EXLOCK | UV_FS_O_TEMPORARY);
    }
    buffer_free(&path);
    return file;
}

bool system_wait_readable(uv_file file, double seconds)
{
    HANDLE handle = uv_get_osfhandle(file);
    if (uv_guess_handle(file) == UV_TTY)
        return stop_or_wait_for(handle, (DWORD)(seconds * 1000));
    double start = clock_now();
    /* Where it cannot be asked, or has ended, the read will tell. */
    for (DWORD ready; PeekNamedPipe(handle, NULL, 0, NULL, &ready, NULL) && !ready;) {
        double waited = clock_now() - start;
        if (waited >= seconds || signals_stop_requested())
            return false;
        if (waited < spin_seconds)
            SwitchToThread();
        else
            system_sleep(peek_seconds);
    }
    return true;
}

bool system_reader_has_gone(void)
{
    return errno == EPIPE || _doserrno == ERROR_NO_DATA || _doserrno == ERROR_PIPE_NOT_CONNECTED;
}
