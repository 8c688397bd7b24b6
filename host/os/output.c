/* The writing half of os/file.h. */
#include "os/file.h"

#include "os/system.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static enum status write_error(const struct output *output, int number, struct error *err)
{
    return error_system(err, number, "cannot write %s",
                        output->stream == stdout ? "standard output" : output->path);
}

/* The status for a result of libuv. */
static enum status judge(const struct output *output, int result, struct error *err)
{
    return result < 0 ? write_error(output, system_errno(result), err) : STATUS_OK;
}

static uv_file open_for_writing(const char *path, int flags)
{
    uv_fs_t request;
    return file_finish(&request,
                       uv_fs_open(NULL, &request, path, UV_FS_O_WRONLY | flags, 0666, NULL));
}

/* Its name is hidden, in the folder of the real one, and this process's own. */
static uv_file open_temporary(struct output *output)
{
    struct buffer name = {0};
    const char *slash = strrchr(output->path, '/');
    buffer_printf(&name, "%.*s.", slash ? (int)(slash + 1 - output->path) : 0, output->path);
    uv_file file = name.failed ? UV_ENOMEM : system_open_nameless(buffer_text(&name));
    buffer_printf(&name, "fwprof-%ld-%" PRIu64, (long)uv_os_getpid(), uv_hrtime());
    if (name.failed) {
        if (file >= 0)
            file_close(file);
        buffer_free(&name);
        return UV_ENOMEM;
    }
    output->temporary = (char *)name.data;
    output->nameless = file >= 0;
    return file >= 0 ? file : open_for_writing(output->temporary, UV_FS_O_CREAT | UV_FS_O_EXCL);
}

static uv_file open_file(struct output *output)
{
    uv_stat_t found;
    int result = file_stat(output->path, &found);
    if (result == UV_ENOENT && *output->path)
        return open_temporary(output);
    if (result == 0 && (found.st_mode & S_IFMT) != S_IFREG)
        return open_for_writing(output->path, 0);
    result = file_access(output->path, W_OK);
    return result == 0 ? open_temporary(output) : result;
}

static enum status open_stream(struct output *output, struct error *err)
{
    if (strcmp(output->path, "-") == 0) {
        output->stream = stdout;
        return STATUS_OK;
    }
    uv_file file = open_file(output);
    if (file >= 0 && !(output->stream = fdopen(file, "wb"))) {
        file_close(file);
        file = UV_ENOMEM;
    }
    return file == UV_ENOMEM ? error_no_memory(err) : judge(output, file, err);
}

enum status output_open(struct output *output, const char *path, struct error *err)
{
    /* Write through a link to a file, instead of replacing the link. */
    struct buffer name = {0};
    uv_fs_t request;
    if (file_finish(&request, uv_fs_readlink(NULL, &request, path, NULL)) == 0 &&
        file_info_of(path).regular)
        path_absolute(&name, path);
    else
        buffer_string(&name, path);

    *output = (struct output){.path = (char *)name.data};
    enum status status = name.failed ? error_no_memory(err) : open_stream(output, err);
    if (status != STATUS_OK)
        output_close(output);
    return status;
}

enum status output_write(struct output *output, const void *data, size_t size, struct error *err)
{
    if ((size && fwrite(data, 1, size, output->stream) != size) || fflush(output->stream) != 0) {
        /* A reader that has seen enough, such as `head`, is no failure. */
        if (errno != EPIPE || output->stream != stdout)
            return write_error(output, errno, err);
    }
    return STATUS_OK;
}

enum status output_sync(struct output *output, struct error *err)
{
    uv_fs_t request;
    int result = file_finish(&request, uv_fs_fsync(NULL, &request, fileno(output->stream), NULL));
    /* Pipes and terminals have no disk behind them. */
    bool has_no_disk = result == UV_EINVAL || result == UV_EROFS || result == UV_ENOTSUP;
    return has_no_disk ? STATUS_OK : judge(output, result, err);
}

static int rename_file(const char *from, const char *to)
{
    uv_fs_t request;
    return file_finish(&request, uv_fs_rename(NULL, &request, from, to, NULL));
}

static enum status keep_as_old(const char *path, struct error *err)
{
    struct buffer old = {0};
    buffer_printf(&old, "%s.old", path);
    enum status status = buffer_status(&old, err);
    int result = status == STATUS_OK ? rename_file(path, buffer_text(&old)) : 0;
    if (result < 0 && result != UV_ENOENT)
        status = error_uv(err, result, "cannot keep %s as %s", path, buffer_text(&old));
    buffer_free(&old);
    return status;
}

enum status output_publish(struct output *output, bool keep_old, struct error *err)
{
    enum status status = output_sync(output, err);
    if (status != STATUS_OK || !output->temporary)
        return status;
    if (output->nameless)
        status = judge(output, system_name_file(fileno(output->stream), output->temporary), err);
    if (status == STATUS_OK && keep_old)
        status = keep_as_old(output->path, err);
    if (status == STATUS_OK)
        status = judge(output, rename_file(output->temporary, output->path), err);
    if (status == STATUS_OK) {
        free(output->temporary);
        output->temporary = NULL;
    }
    return status;
}

bool output_keeps_name(const struct output *output)
{
    uv_fs_t request;
    uv_stat_t named;
    int result = uv_fs_fstat(NULL, &request, fileno(output->stream), NULL);
    uv_stat_t own = request.statbuf;
    return file_finish(&request, result) == 0 && output->stream != stdout &&
           (own.st_mode & S_IFMT) == S_IFREG && file_stat(output->path, &named) == 0 &&
           named.st_dev == own.st_dev && named.st_ino == own.st_ino;
}

void output_close(struct output *output)
{
    if (output->stream && output->stream != stdout)
        fclose(output->stream);
    uv_fs_t request;
    if (output->temporary)
        file_finish(&request, uv_fs_unlink(NULL, &request, output->temporary, NULL));
    free(output->temporary);
    free(output->path);
    *output = (struct output){0};
}

enum status file_write(const char *path, const void *data, size_t size, struct error *err)
{
    struct output output;
    enum status status = output_open(&output, path, err);
    if (status == STATUS_OK)
        status = output_write(&output, data, size, err);
    if (status == STATUS_OK)
        status = output_publish(&output, false, err);
    output_close(&output);
    return status;
}
