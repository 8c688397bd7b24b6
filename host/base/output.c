/* The writing half of base/file.h. */
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static enum status write_error(const struct output *output, struct error *err)
{
    return error_system(err, errno, "cannot write %s",
                        output->stream == stdout ? "standard output" : output->path);
}

static enum status open_temporary(struct output *output, struct error *err)
{
    struct buffer name = {0};
    const char *slash = strrchr(output->path, '/');
    buffer_printf(&name, "%.*s.fwprof-XXXXXX", slash ? (int)(slash + 1 - output->path) : 0,
                  output->path);
    if (name.failed)
        return error_no_memory(err);
    int descriptor = mkstemp((char *)name.data);
    if (descriptor < 0) {
        enum status status = write_error(output, err);
        buffer_free(&name);
        return status;
    }
    output->temporary = (char *)name.data;

    mode_t mask = umask(0);
    umask(mask);
    fchmod(descriptor, 0666 & ~mask);
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    output->stream = fdopen(descriptor, "wb");
    if (output->stream)
        return STATUS_OK;
    enum status status = write_error(output, err);
    close(descriptor);
    return status;
}

static enum status open_stream(struct output *output, struct error *err)
{
    if (strcmp(output->path, "-") == 0) {
        output->stream = stdout;
        return STATUS_OK;
    }
    struct stat facts;
    if (stat(output->path, &facts) != 0)
        return errno == ENOENT && *output->path ? open_temporary(output, err)
                                                : write_error(output, err);
    if (S_ISREG(facts.st_mode))
        return access(output->path, W_OK) == 0 ? open_temporary(output, err)
                                               : write_error(output, err);
    output->stream = fopen(output->path, "wbe");
    return output->stream ? STATUS_OK : write_error(output, err);
}

enum status output_open(struct output *output, const char *path, struct error *err)
{
    /* Write through a link to a file, instead of replacing the link. */
    struct buffer name = {0};
    struct stat link;
    struct stat target;
    if (lstat(path, &link) == 0 && S_ISLNK(link.st_mode) && stat(path, &target) == 0 &&
        S_ISREG(target.st_mode))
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
            return write_error(output, err);
    }
    return STATUS_OK;
}

enum status output_sync(struct output *output, struct error *err)
{
    /* Pipes and terminals have no disk behind them. */
    if (fsync(fileno(output->stream)) != 0 && errno != EINVAL && errno != EROFS && errno != ENOTSUP)
        return write_error(output, err);
    return STATUS_OK;
}

static enum status keep_as_old(const char *path, struct error *err)
{
    struct buffer old = {0};
    buffer_printf(&old, "%s.old", path);
    enum status status = buffer_status(&old, err);
    if (status == STATUS_OK && rename(path, buffer_text(&old)) != 0 && errno != ENOENT)
        status = error_system(err, errno, "cannot keep %s as %s", path, buffer_text(&old));
    buffer_free(&old);
    return status;
}

enum status output_publish(struct output *output, bool keep_old, struct error *err)
{
    enum status status = output_sync(output, err);
    if (status == STATUS_OK && output->temporary && keep_old)
        status = keep_as_old(output->path, err);
    if (status != STATUS_OK || !output->temporary)
        return status;
    if (rename(output->temporary, output->path) != 0)
        return write_error(output, err);
    free(output->temporary);
    output->temporary = NULL;
    return STATUS_OK;
}

void output_close(struct output *output)
{
    if (output->stream && output->stream != stdout)
        fclose(output->stream);
    if (output->temporary)
        unlink(output->temporary);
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
