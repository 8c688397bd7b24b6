/*
 * Runs workload.js in the Duktape JavaScript engine. Build it with Duktape's own duktape.c, with
 * both folders on the include path. -DROUNDS=N sets the amount of work.
 */
#include <stdio.h>
#include <time.h>

#include "duktape.h"

#ifndef ROUNDS
#define ROUNDS 10
#endif

extern const char workload[];
__asm__(".pushsection .rodata.workload, \"a\"\n"
        "workload: .incbin \"workload.js\"\n"
        ".byte 0\n"
        ".popsection");

/* Duktape seeds its hashing from the date. A fixed one makes every run the same. */
time_t time(time_t *result) /* NOLINT(readability-inconsistent-declaration-parameter-name) */
{
    if (result)
        *result = 0;
    return 0;
}

static duk_ret_t run_workload(duk_context *engine, void *unused)
{
    (void)unused;
    duk_eval_string(engine, workload);
    duk_push_int(engine, ROUNDS);
    duk_call(engine, 1);
    return 1;
}

int main(void)
{
    duk_context *engine = duk_create_heap_default();
    if (!engine) {
        puts("no memory for Duktape");
        return 1;
    }
    duk_int_t result = duk_safe_call(engine, run_workload, NULL, 0, 1);
    puts(duk_safe_to_string(engine, -1));
    duk_destroy_heap(engine);
    return result != DUK_EXEC_SUCCESS;
}
