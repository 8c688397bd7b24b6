/* Sets a Cortex-M up to send samples and interrupts from its SWO pin, until the target is closed.
 */
#ifndef SWO_SETUP_H
#define SWO_SETUP_H

#include "capture/samplers/sampler.h"

struct swo_setup {
    double timestamp_hz;   /* 0 where unknown. */
    bool added_interrupts; /* Exception trace is on, and was not before. */
};

/* False, with the reason in `why`, where the core or the chip has no SWO. */
bool swo_core_can_trace(struct target *target, struct error *why);
/* `baud` is the receiver's, or 0 where a server has set the pin up. */
enum status swo_set_up(struct sampling *sampling, unsigned baud, struct swo_setup *setup,
                       struct error *err);
/* Leaves the wire to the samples. */
enum status swo_stop_interrupts(struct target *target, struct error *err);

#endif
