/*
 * Semihosting calls of a Cortex-M that no server answers (Arm's "Semihosting for AArch32 and
 * AArch64"). The firmware gets a console, and none of the host's files.
 */
#ifndef TARGET_CORTEX_M_SEMIHOSTING_H
#define TARGET_CORTEX_M_SEMIHOSTING_H

#include "link/link.h"

enum semihosting_outcome {
    SEMIHOSTING_NO_CALL,
    SEMIHOSTING_SERVED, /* The core runs again. */
    SEMIHOSTING_EXIT,   /* The firmware has ended, and the core stays stopped. */
};

/* For a core that has stopped by itself at `pc`. */
enum status semihosting_serve(struct link *link, uint64_t pc, enum semihosting_outcome *outcome,
                              struct error *err);

#endif
