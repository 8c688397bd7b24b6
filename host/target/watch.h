/* What befalls a target while it is being profiled: breakpoints, resets, faults and its exit. */
#ifndef TARGET_WATCH_H
#define TARGET_WATCH_H

#include "target/target.h"

struct watch_news {
    enum core_state state; /* Never CORE_HELD. */
    uint64_t pc;           /* With CORE_STOPPED. */
    bool served_call;      /* It stood at a semihosting call, and runs again. */
    bool reset;
    unsigned fault; /* The exception number of the fault handler that runs, or 0. */
};

struct watch {
    struct target *target;
    bool marked; /* The target holds a bit that a reset clears. */
};

enum status watch_start(struct watch *watch, struct target *target, struct error *err);
/* Makes the core run, as target_run does, but never past a semihosting call or a lockup. */
enum status watch_resume(struct watch *watch, struct error *err);
/* Looks once, without stopping the core. A core that has stopped by itself is left so. */
enum status watch_look(struct watch *watch, struct watch_news *news, struct error *err);

/* Whether a Cortex-M exception number is that of a fault. */
bool watch_is_fault(unsigned exception);

#endif
