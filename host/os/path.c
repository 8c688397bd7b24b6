/* The path functions of os/file.h. */
#include "os/file.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct file_info file_info_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return (struct file_info){0};
    return (struct file_info){
        .readable = S_ISREG(status.st_mode) && access(path, R_OK) == 0,
        .size = (uint64_t)status.st_size,
        .modified = (double)status.st_mtime,
    };
}

bool file_exists(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0;
}

bool file_is_same(const char *one, const char *other)
{
    struct stat first;
    struct stat second;
    return stat(one, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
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
    char resolved[PATH_MAX];
    buffer_string(result, realpath(path, resolved) ? resolved : path);
}

enum status path_of_program(struct buffer *folder, struct error *err)
{
    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return error_system(err, errno, "cannot find where fwprof is installed");
    buffer_append(folder, program, (size_t)(strrchr(program, '/') - program));
    return buffer_status(folder, err);
}
