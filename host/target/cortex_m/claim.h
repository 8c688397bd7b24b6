/*
 * A note in the core itself, which says that it ran before we began to halt it. It stays if we are
 * killed. These functions do nothing where a server that outlives us looks after the core.
 */
#ifndef TARGET_CORTEX_M_CLAIM_H
#define TARGET_CORTEX_M_CLAIM_H

#include "target/target.h"

/* During each halt, or through a server, all the time until target_close. */
enum status claim_leave(struct target *target, struct error *err);
/* The address of a note that was left behind, or 0. */
enum status claim_find(struct target *target, uint32_t *address, struct error *err);
/* Removes such a note. If it finds the core halted too, target_close will leave it running. */
enum status claim_adopt(struct target *target, bool *was_halted, struct error *err);

#endif
