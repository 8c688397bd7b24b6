/* The runtime's up buffer in an RTT control block, read while the core runs. */
#ifndef TARGET_RTT_H
#define TARGET_RTT_H

#include "target/target.h"

struct rtt {
    struct link *link;
    uint32_t pointer;    /* Of the runtime's pointer to the control block. */
    uint32_t descriptor; /* Of our channel; 0 until the firmware has started it. */
    uint32_t buffer;
    uint32_t size;
    bool is_per_core; /* The runtime has a channel for each of several cores. */
};

/* False where the firmware was built without the runtime's RTT transport. */
bool rtt_prepare(struct rtt *rtt, const struct target *target);
/*
 * Takes up to `size` of the bytes that wait, and gives none while the firmware has not started the
 * channel. It finds the channel again after a reset, and never trusts what it reads.
 */
enum status rtt_read(struct rtt *rtt, uint8_t *data, size_t size, size_t *got, struct error *err);

#endif
