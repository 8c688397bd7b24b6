/* The path functions of os/file.h. */
#include "os/file.h"

#include "os/system.h"

#include <string.h>

enum {
    LONGEST_PROGRAM_PATH = 4096
};

uv_file file_open(const char *path, int flags)
{
    uv_fs_t request;
    return file_finish(&request, uv_fs_open(NULL, &request, path, flags, 0666, NULL));
}

int file_rename(const char *from, const char *to)
{
    uv_fs_t request;
    return file_finish(&request, uv_fs_rename(NULL, &request, from, to, NULL));
}

void file_remove(const char *path)
{
    uv_fs_t request;
    file_finish(&request, uv_fs_unlink(NULL, &request, path, NULL));
}

void file_close(uv_file file)
{
    uv_fs_t request;
    uv_fs_close(NULL, &request, file, NULL);
}

int file_stat(const char *path, uv_stat_t *found)
{
    uv_fs_t request;
    int result = uv_fs_stat(NULL, &request, path, NULL);
    *found = result == 0 ? request.statbuf : (uv_stat_t){0};
    uv_fs_req_cleanup(&request);
    return result;
}

int file_access(const char *path, int mode)
{
    uv_fs_t request;
    return file_finish(&request, uv_fs_access(NULL, &request, path, mode, NULL));
}

int file_finish(uv_fs_t *request, int result)
{
    uv_fs_req_cleanup(request);
    return result;
}

struct file_info file_info_of(const char *path)
{
    uv_stat_t found;
    bool regular = file_stat(path, &found) == 0 && (found.st_mode & S_IFMT) == S_IFREG;
    return (struct file_info){
        .regular = regular,
        .readable = regular && file_access(path, R_OK) == 0,
        .size = found.st_size,
        .modified = (double)found.st_mtim.tv_sec,
    };
}

bool file_exists(const char *path)
{
    return file_access(path, F_OK) == 0;
}

bool file_is_same(const char *one, const char *other)
{
    uv_stat_t first;
    uv_stat_t second;
    return file_stat(one, &first) == 0 && file_stat(other, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

const char *path_base_name(const char *path)
{
    /* Debug information built on Windows has backslashes, on any host. */
    const char *name = path;
    for (const char *next = path; *next; next++) {
        if (*next == '/' || *next == '\\')
            name = next + 1;
    }
    return name;
}

void path_absolute(struct buffer *result, const char *path)
{
    uv_fs_t request;
    buffer_string(result, uv_fs_realpath(NULL, &request, path, NULL) == 0 ? request.ptr : path);
    uv_fs_req_cleanup(&request);
}

enum status path_of_program(struct buffer *folder, struct error *err)
{
    char program[LONGEST_PROGRAM_PATH];
    int result = uv_exepath(program, &(size_t){sizeof program});
    if (result < 0)
        return error_uv(err, result, "cannot find where fwprof is installed");
    buffer_append(folder, program, (size_t)(path_base_name(program) - 1 - program));
    return buffer_status(folder, err);
}
