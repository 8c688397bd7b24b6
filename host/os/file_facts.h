/* What the system knows of a file, without opening it. */
#ifndef OS_FILE_FACTS_H
#define OS_FILE_FACTS_H

#include <stdbool.h>
#include <stdint.h>

struct file_facts {
    bool readable; /* And a regular file: reading it cannot block, or go on for ever. */
    uint64_t size;
    double modified; /* In seconds since 1970. */
};

/* All zeros where there is no such file. */
struct file_facts file_facts_of(const char *path);

#endif
