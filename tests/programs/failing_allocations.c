/*
 * failing_allocations STEP ARGUMENTS...
 *
 * Runs one fwprof command line over and over, with its first allocation failing, then the one STEP
 * later, and so on until one run has none fail. After each run it writes a mark with the exit
 * status to both output streams. The build renames the program's main, and routes its allocations
 * here.
 */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int fwprof_main(int argc, char **argv);
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
char *__real_strdup(const char *text);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *memory, size_t size);
char *__wrap_strdup(const char *text);

static long until_failure = -1;

static bool fails(void)
{
    if (until_failure-- != 0)
        return false;
    errno = ENOMEM;
    return true;
}

void *__wrap_malloc(size_t size)
{
    return fails() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return fails() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t size)
{
    return fails() ? NULL : __real_realloc(memory, size);
}

char *__wrap_strdup(const char *text)
{
    return fails() ? NULL : __real_strdup(text);
}

int main(int argc, char **argv)
{
    long step = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    bool failed_one = step > 0;
    for (long turn = 0; failed_one; turn += step) {
        until_failure = turn;
        int status = fwprof_main(argc - 1, argv + 1);
        failed_one = until_failure < 0;
        printf("\n@@ exit %d\n", status);
        fflush(stdout);
        fprintf(stderr, "\n@@ exit %d\n", status);
    }
    return 0;
}
