/*
 * Keeps one core's call stack by watching where each block leads, and counts the calls.
 *
 * QEMU 7.2 shows a plugin no registers and no interrupts. So an interrupt is a block that begins
 * where the last instruction could not lead, or at a known handler; and a task switch is a return
 * to where a suspended stack stopped. Where several stopped at one place, it is the one whose saved
 * registers were just read back. A stack that cannot be known begins again, marked as cut short.
 */
#ifndef FLOW_CALL_STACK_H
#define FLOW_CALL_STACK_H

#include "flow/code.h"
#include "profile/profile.h"

enum {
    FOLLOWER_RECENT_STORES = 32,
    FOLLOWER_MAX_SUSPENDED = 1024,
    FOLLOWER_MAX_DEPTH = 65536,
};

/* A call or an interrupt that has not yet returned. */
struct activation {
    struct departure from;
    uint32_t outer_stack;
    uint16_t outer_interrupt;
    bool is_interrupt;
};

/* A line of execution with a stack of its own: a task, a coroutine, or the code from reset. */
struct strand {
    VECTOR(struct activation) activations;
    uint32_t stack;        /* In the profile: the callers of the running function. */
    uint16_t interrupt;    /* As in a sample's context. */
    uint32_t serial;       /* Given anew at each suspension. */
    uint64_t local_return; /* Of the last call that stayed within its function. */
    struct departure stopped_at;
};

struct follower {
    struct profile *profile;
    bool cortex_m;
    struct map handlers;
    struct strand running;
    VECTOR(struct strand) suspended; /* The oldest first. */
    uint32_t serials;

    uint32_t recent_stores[FOLLOWER_RECENT_STORES];
    size_t store_count;
    struct map savers; /* From an address to the serial of the strand that was saved there, or 0. */
    uint32_t restored; /* The serial of the strand whose registers were read last, or 0. */
};

/* Needs an image whose CPU has a row. Free it after a failure too. */
enum status follower_start(struct follower *follower, const struct image *image,
                           struct profile *profile, struct error *err);
void follower_free(struct follower *follower);

/* The core left one block and began another. */
enum status follower_step(struct follower *follower, const struct departure *from,
                          const struct arrival *to, struct error *err);
/* A watched instruction touched memory. */
enum status follower_store(struct follower *follower, uint32_t address, struct error *err);
void follower_load(struct follower *follower, uint32_t address);

#endif
