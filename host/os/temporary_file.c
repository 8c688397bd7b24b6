/* The temporary files of os/process.h. */
#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#ifdef __linux__
/* It has no name, and so is gone even if we are killed. A started program inherits it. */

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

#else
/*
 * It has a name. On macOS, libuv lets a program inherit only its pipes, and all who open /dev/fd/N
 * share one position in the file.
 */

enum status temporary_file_create(struct temporary_file *file, const void *data, size_t size,
                                  struct error *err)
{
    *file = (struct temporary_file){0};
    char folder[sizeof file->path / 2] = "";
    int result = uv_os_tmpdir(folder, &(size_t){sizeof folder});
#ifdef _WIN32
    /* QEMU takes its arguments in the system's code page, and the short form is ASCII. */
    GetShortPathNameA(folder, folder, sizeof folder);
#endif
    snprintf(file->path, sizeof file->path, "%s/fwprof-%d-%" PRIu64, folder, uv_os_getpid(),
             uv_hrtime());
    /* It is closed at once, because few programs open a file that is to be deleted on closing. */
    uv_file opened =
        result < 0 ? result : file_open(file->path, UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_EXCL);
    file->open = opened >= 0;
    uv_fs_t request;
    uv_buf_t content = uv_buf_init((char *)data, (unsigned)size);
    result = opened < 0 ? opened
                        : file_finish(&request,
                                      uv_fs_write(NULL, &request, opened, &content, 1, -1, NULL));
    if (file->open)
        file_close(opened);
    if (result >= 0)
        return STATUS_OK;
    temporary_file_close(file);
    return error_uv(err, result, "cannot write a temporary file in %s", folder);
}

void temporary_file_close(struct temporary_file *file)
{
    if (file->open)
        file_remove(file->path);
    file->open = false;
}
#endif
