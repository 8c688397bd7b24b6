#include "os/temporary_file.h"

#include "os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum status temporary_file_create(struct temporary_file *scratch, const void *data, size_t size,
                                  struct error *err)
{
    *scratch = (struct temporary_file){0};
    FILE *file = tmpfile();
    int descriptor = -1;
    /* A started program's pipes take the low descriptors. */
    if (file && fwrite(data, 1, size, file) == size && fseek(file, 0, SEEK_SET) == 0)
        descriptor = fcntl(fileno(file), F_DUPFD, PROCESS_MAX_PIPES + 1);
    int failure = errno;
    if (file)
        fclose(file);
    if (descriptor < 0)
        return error_system(err, failure, "cannot write a temporary file");
    *scratch = (struct temporary_file){.open = true, .descriptor = descriptor};
    snprintf(scratch->path, sizeof scratch->path, "/dev/fd/%d", descriptor);
    return STATUS_OK;
}

void temporary_file_close(struct temporary_file *scratch)
{
    if (scratch->open)
        close(scratch->descriptor);
    scratch->open = false;
}
