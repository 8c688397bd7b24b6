/* The writing half of os/file.h. */
#include "os/file.h"

#include "os/system.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *name_of(const struct output *output)
{
    return output->stream == stdout ? "standard output" : output->path;
}

static enum status write_error(const struct output *output, int number, struct error *err)
{
    return error_system(err, number, "cannot write %s", name_of(output));
}

/* The status for a result of libuv. */
static enum status judge(const struct output *output, int result, struct error *err)
{
    return result < 0 ? error_uv(err, result, "cannot write %s", name_of(output)) : STATUS_OK;
}

/* Appends "FOLDER/.". */
static void append_folder(struct buffer *name, const char *path)
{
    size_t size = strlen(path);
    while (size && !strchr(SYSTEM_FOLDER_ENDS, path[size - 1]))
        size--;
    buffer_printf(name, "%.*s.", (int)size, path);
}

/* Its name is hidden, in the folder of the real one, and this process's own. */
static uv_file open_temporary(struct output *output)
{
    struct buffer name = {0};
    append_folder(&name, output->path);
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
    output->is_file = true;
    return file >= 0 ? file
                     : file_open(output->temporary, UV_FS_O_RDWR | UV_FS_O_CREAT | UV_FS_O_EXCL);
}

/* Inode numbers are used again, so the time counts too. All zeros where there is no file. */
static void identify(const char *path, uint64_t identity[3])
{
    uv_stat_t found;
    file_stat(path, &found);
    identity[0] = found.st_ino;
    identity[1] = (uint64_t)found.st_mtim.tv_sec;
    identity[2] = (uint64_t)found.st_mtim.tv_nsec;
}

static uv_file open_file(struct output *output)
{
    uv_stat_t found;
    if (file_stat(output->path, &found) == 0 && (found.st_mode & S_IFMT) == S_IFDIR)
        return UV_EISDIR;
    if (system_is_special(output->path))
        return file_open(output->path, UV_FS_O_WRONLY | UV_FS_O_NOCTTY);
    identify(output->path, output->earlier);
    int result = file_access(output->path, W_OK);
    return result == 0 || (result == UV_ENOENT && *output->path) ? open_temporary(output) : result;
}

static enum status use_file(struct output *output, uv_file file, struct error *err)
{
    if (file >= 0 && !(output->stream = fdopen(file, "wb"))) {
        int failure = errno;
        file_close(file);
        return write_error(output, failure, err);
    }
    return file == UV_ENOMEM ? error_no_memory(err) : judge(output, file, err);
}

bool output_is_standard(const char *path)
{
    return strcmp(path, "-") == 0 || system_descriptor_named(path) == fileno(stdout);
}

enum status output_open(struct output *output, const char *path, struct error *err)
{
    /* Opening /dev/fd/N anew would lose its position, and replacing its file would lose more. */
    uv_file given = system_descriptor_named(path);
    bool is_standard = output_is_standard(path);
    bool is_file = !is_standard && given < 0 && file_info_of(path).regular;
    /* Write through a link to a file, instead of replacing the link. */
    struct buffer name = {0};
    uv_fs_t request;
    if (is_file && file_finish(&request, uv_fs_readlink(NULL, &request, path, NULL)) == 0)
        path_absolute(&name, path);
    else
        buffer_string(&name, path);

    *output = (struct output){.path = (char *)name.data};
    enum status status = buffer_status(&name, err);
    if (is_standard)
        output->stream = stdout;
    else if (status == STATUS_OK)
        status = use_file(output, given >= 0 ? system_duplicate(given) : open_file(output), err);
    if (status == STATUS_OK && is_file && system_is_in_use(path))
        status =
            error_set(err, "another fwprof is writing %s; wait for it, or name another file", path);
    if (status != STATUS_OK)
        output_close(output);
    return status;
}

enum status output_write(struct output *output, const void *data, size_t size, struct error *err)
{
    if ((size && fwrite(data, 1, size, output->stream) != size) || fflush(output->stream) != 0) {
        /* A reader that has seen enough, such as `head`, is no failure. */
        if (!system_reader_has_gone() || output->stream != stdout)
            return write_error(output, errno, err);
    }
    return STATUS_OK;
}

enum status output_sync(struct output *output, struct error *err)
{
    if (!output->is_file)
        return STATUS_OK;
    uv_fs_t request;
    int result = file_finish(&request, uv_fs_fsync(NULL, &request, fileno(output->stream), NULL));
    /* Not every file system has a disk behind it. */
    bool has_no_disk = result == UV_EINVAL || result == UV_EROFS || result == UV_ENOTSUP;
    return has_no_disk ? STATUS_OK : judge(output, result, err);
}

/* Sets `*is_held` where another program keeps either file from being renamed. */
static enum status keep_as_old(const char *path, bool *is_held, struct error *err)
{
    struct buffer old = {0};
    buffer_printf(&old, "%s.old", path);
    enum status status = buffer_status(&old, err);
    int result = status == STATUS_OK ? system_replace(path, buffer_text(&old)) : 0;
    *is_held = result == UV_EBUSY;
    if (result < 0 && result != UV_ENOENT && !*is_held)
        status = error_uv(err, result, "cannot keep %s as %s", path, buffer_text(&old));
    buffer_free(&old);
    return status;
}

/* Changes the path to the first free one of PATH.1, PATH.2 and so on. */
static enum status choose_free_name(struct output *output, struct error *err)
{
    struct buffer name = {0};
    for (unsigned i = 1; i == 1 || (!name.failed && file_exists(buffer_text(&name))); i++) {
        buffer_truncate(&name, 0);
        buffer_printf(&name, "%s.%u", output->path, i);
    }
    if (name.failed) {
        buffer_free(&name);
        return error_no_memory(err);
    }
    free(output->path);
    output->path = (char *)name.data;
    return STATUS_OK;
}

static enum status take_name(struct output *output, bool keep_old, struct error *err)
{
    uint64_t present[3];
    identify(output->path, present);
    bool taken = file_exists(output->path) && memcmp(present, output->earlier, sizeof present) != 0;
    system_mark_in_use(fileno(output->stream));
    enum status status = taken ? choose_free_name(output, err) : STATUS_OK;
    if (status == STATUS_OK && output->nameless)
        status = judge(output, system_name_file(fileno(output->stream), output->temporary), err);
    bool is_held = false;
    if (status == STATUS_OK && keep_old)
        status = keep_as_old(output->path, &is_held, err);
    if (is_held)
        status = choose_free_name(output, err);
    if (status == STATUS_OK)
        status = judge(output, system_replace(output->temporary, output->path), err);
    if (status != STATUS_OK)
        return status;
    free(output->temporary);
    output->temporary = NULL;
    if (taken && !keep_old)
        return error_set(err,
                         "another run wrote a file of the same name meanwhile, so this one's is %s",
                         output->path);
    return STATUS_OK;
}

/* A file that has been deleted cannot be given a name again, but a copy of it can. */
static enum status copy_to_temporary(struct output *output, struct error *err)
{
    FILE *lost = output->stream;
    output->stream = NULL;
    memset(output->earlier, 0, sizeof output->earlier);
    enum status status = use_file(output, open_temporary(output), err);
    char block[16 * 1024];
    uv_buf_t room = uv_buf_init(block, sizeof block);
    for (int64_t at = 0, got = 1; status == STATUS_OK && got > 0; at += got) {
        uv_fs_t request;
        got = file_finish(&request, uv_fs_read(NULL, &request, fileno(lost), &room, 1, at, NULL));
        status =
            got < 0 ? judge(output, (int)got, err) : output_write(output, block, (size_t)got, err);
    }
    fclose(lost);
    return status;
}

enum status output_publish(struct output *output, bool keep_old, struct error *err)
{
    bool is_lost = output->is_file && !output->temporary && !output_keeps_name(output);
    enum status status = is_lost ? copy_to_temporary(output, err) : STATUS_OK;
    if (status == STATUS_OK)
        status = output_sync(output, err);
    if (status != STATUS_OK || !output->temporary)
        return status;
    struct buffer folder = {0};
    append_folder(&folder, output->path);
    uv_file lock = folder.failed ? UV_ENOMEM : system_lock_folder(buffer_text(&folder));
    status = folder.failed ? error_no_memory(err) : take_name(output, keep_old, err);
    if (lock >= 0)
        file_close(lock);
    buffer_free(&folder);
    return status;
}

bool output_keeps_name(const struct output *output)
{
    uv_fs_t request;
    uv_stat_t named;
    int result = uv_fs_fstat(NULL, &request, fileno(output->stream), NULL);
    uv_stat_t own = request.statbuf;
    /* Not the device too: Wine forgets that of an open file once it is renamed. */
    return file_finish(&request, result) == 0 && output->is_file &&
           file_stat(output->path, &named) == 0 && named.st_ino == own.st_ino;
}

void output_close(struct output *output)
{
    if (output->stream && output->stream != stdout)
        fclose(output->stream);
    if (output->temporary)
        file_remove(output->temporary);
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
