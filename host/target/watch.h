/* What happens to a target while it is being profiled: breakpoints, resets, faults and its exit. */
#ifndef TARGET_WATCH_H
#define TARGET_WATCH_H

#include "target/target.h"

struct watch_report {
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

/* What a kind of debug unit adds to the state that any link gives. */
struct watch_hooks {
    enum status (*start)(struct watch *watch, struct error *err);
    /* For a core that has stopped by itself at `report->pc`. May serve it, and resume it. */
    enum status (*explain_stop)(struct link *link, struct watch_report *report, struct error *err);
    /* Looks for faults and resets, without stopping the core. */
    enum status (*inspect)(struct watch *watch, struct watch_report *report, struct error *err);
};

enum status watch_start(struct watch *watch, struct target *target, struct error *err);
/* Makes the core run, as target_run does, but never past a semihosting call or a lockup. */
enum status watch_resume(struct watch *watch, struct error *err);
/* Looks once, without stopping the core. A core that has stopped by itself is left so. */
enum status watch_poll(struct watch *watch, struct watch_report *report, struct error *err);

#endif
