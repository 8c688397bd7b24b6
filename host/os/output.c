/* The writing half of os/file.h. */
#define _GNU_SOURCE /* For O_TMPFILE. */
#include "os/file.h"

#include "os/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWN_DESCRIPTORS "/proc/self/fd"

static enum status write_error(const struct output *output, struct error *err)
{
    return error_system(err, errno, "cannot write %s",
                        output->stream == stdout ? "standard output" : output->path);
}

/* Hidden, in the folder of the real name, and this process's own. */
static char *temporary_name(const char *path, size_t folder_length)
{
    struct buffer name = {0};
    buffer_printf(&name, "%.*s.fwprof-%ld-%.0f", (int)folder_length, path, (long)getpid(),
                  clock_now() * 1e9);
    return (char *)name.data;
}

/* A file with no name leaves nothing behind when the process is killed. -1 where there is none. */
static int open_nameless(char *temporary, size_t folder_length)
{
    int descriptor = -1;
#ifdef O_TMPFILE
    /* The name starts with a dot, so cutting it there leaves "FOLDER/.". */
    char cut = temporary[folder_length + 1];
    temporary[folder_length + 1] = '\0';
    if (file_exists(OWN_DESCRIPTORS))
        descriptor = open(temporary, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    temporary[folder_length + 1] = cut;
#endif
    return descriptor;
}

static bool give_temporary_name(struct output *output)
{
    char own[64];
    snprintf(own, sizeof own, OWN_DESCRIPTORS "/%d", fileno(output->stream));
    return !output->nameless ||
           linkat(AT_FDCWD, own, AT_FDCWD, output->temporary, AT_SYMLINK_FOLLOW) == 0;
}

static enum status open_temporary(struct output *output, struct error *err)
{
    const char *slash = strrchr(output->path, '/');
    size_t folder_length = slash ? (size_t)(slash + 1 - output->path) : 0;
    output->temporary = temporary_name(output->path, folder_length);
    if (!output->temporary)
        return error_no_memory(err);
    int descriptor = open_nameless(output->temporary, folder_length);
    output->nameless = descriptor >= 0;
    if (descriptor < 0)
        descriptor = open(output->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    output->stream = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    if (output->stream)
        return STATUS_OK;
    enum status status = write_error(output, err);
    if (descriptor >= 0)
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
    if (status != STATUS_OK || !output->temporary)
        return status;
    if (!give_temporary_name(output))
        return write_error(output, err);
    if (keep_old && keep_as_old(output->path, err) != STATUS_OK)
        return STATUS_FAILED;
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
