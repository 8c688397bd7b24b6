/* Temporary files that cannot be left behind, because they have no name. */
#ifndef OS_SCRATCH_H
#define OS_SCRATCH_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

/* All zeros is a closed one. */
struct scratch {
    bool open;
    int descriptor;
    char path[32]; /* Valid in this program, and in those that it starts while the file is open. */
};

enum status scratch_create(struct scratch *scratch, const void *data, size_t size,
                           struct error *err);
void scratch_close(struct scratch *scratch);

#endif
