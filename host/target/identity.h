/* Whether the target runs the firmware that the ELF holds. */
#ifndef TARGET_IDENTITY_H
#define TARGET_IDENTITY_H

#include "target/target.h"

enum identity_verdict {
    IDENTITY_SAME,
    IDENTITY_DIFFERENT,
    IDENTITY_UNKNOWN, /* None of the code could be read. */
};

/*
 * Compares the build ID where the target holds one, and otherwise the code: all of it, or blocks
 * spread over it where that would take long. With any other verdict than IDENTITY_SAME, `err` says
 * what was found. May leave the core held, as target_read does, and calls chip_keep_readable for a
 * chip that turns out to need it.
 */
enum status identity_check(struct target *target, enum identity_verdict *verdict,
                           struct error *err);
/*
 * The same in one short read: the build ID, or the last bytes of the code, which move with almost
 * any change. Only IDENTITY_DIFFERENT fills `err`.
 */
enum status identity_spot_check(struct target *target, enum identity_verdict *verdict,
                                struct error *err);

#endif
