/* Temporary files that cannot be left behind, because they have no name. */
#ifndef OS_TEMPORARY_FILE_H
#define OS_TEMPORARY_FILE_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

/* All zeros is a closed one. */
struct temporary_file {
    bool open;
    int descriptor;
    char path[32]; /* Valid in this program, and in those that it starts while the file is open. */
};

enum status temporary_file_create(struct temporary_file *scratch, const void *data, size_t size,
                                  struct error *err);
void temporary_file_close(struct temporary_file *scratch);

#endif
