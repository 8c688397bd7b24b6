#include "os/file_facts.h"

#include <sys/stat.h>
#include <unistd.h>

struct file_facts file_facts_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return (struct file_facts){0};
    return (struct file_facts){
        .readable = S_ISREG(status.st_mode) && access(path, R_OK) == 0,
        .size = (uint64_t)status.st_size,
        .modified = (double)status.st_mtime,
    };
}
