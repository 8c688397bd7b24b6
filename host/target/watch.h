/* What happens to a target while it is profiled: stops, resets, new firmware, faults, its exit. */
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
    bool marked;      /* The target holds a bit that a reset clears. */
    bool sees_resets; /* None can pass unnoticed. */

    /* Times are as by clock_now. */
    double polled_at;
    double check_at;
    double check_until; /* With `sees_resets`, the firmware is left alone after that. */
    double full_check_at;
    bool owes_full_check;

    bool confirmed;       /* The firmware was the image's at a check. The caller clears it. */
    double differs_since; /* 0 unless it was another at the last check. */
    bool replaced;        /* It has stayed so for longer than a start-up explains. */
    struct error difference;
};

/* What a kind of debug unit adds to the state that any link gives. */
struct watch_hooks {
    enum status (*start)(struct watch *watch, bool will_halt, struct error *err);
    /* For a core that has stopped by itself at `report->pc`. May serve it, and resume it. */
    enum status (*explain_stop)(struct link *link, struct watch_report *report, struct error *err);
    /* Looks for faults and resets, without stopping the core. */
    enum status (*inspect)(struct watch *watch, struct watch_report *report, struct error *err);
};

enum status watch_start(struct watch *watch, struct target *target, bool will_halt,
                        struct error *err);
/* Makes the core run, as target_run does, but never past a semihosting call or a lockup. */
enum status watch_resume(struct watch *watch, struct error *err);
/*
 * Looks once, without stopping the core, and checks the firmware if that needs no stop either. A
 * core that has stopped by itself is left so.
 */
enum status watch_poll(struct watch *watch, struct watch_report *report, struct error *err);
/* For a reset that another core's watch has seen. */
void watch_note_reset(struct watch *watch);
/* Compares the firmware again, if that is due. The link must be able to read memory now. */
enum status watch_check_firmware(struct watch *watch, struct error *err);

#endif
