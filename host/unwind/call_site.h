/* Judges the return address that a hook of -pg or -finstrument-functions took for its caller's. */
#ifndef UNWIND_CALL_SITE_H
#define UNWIND_CALL_SITE_H

#include "image/image.h"

enum call_site_verdict {
    CALL_SITE_PLAUSIBLE,  /* Also where the code is unknown. */
    CALL_SITE_TASK_EXIT,  /* A scheduler put it there, for the task to return to. */
    CALL_SITE_OF_TRAP,    /* The callee handles traps, and the address is the interrupted code's. */
    CALL_SITE_NOT_PASSED, /* The compiler did not give it to mcount, which took something else. */
};

/*
 * `callee` is the function's entry, or where mcount returned to in it. `return_address` is 0 to
 * judge by the callee alone. Neither has a mode bit. Fails only for want of memory.
 */
enum status call_site_judge(struct image *image, uint64_t return_address, uint64_t callee,
                            enum call_site_verdict *verdict, struct error *err);

#endif
