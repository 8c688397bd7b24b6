/* Makes a Cortex-M send PC samples from its SWO pin. target_close puts every register back. */
#ifndef CAPTURE_SAMPLERS_SWO_SETUP_H
#define CAPTURE_SAMPLERS_SWO_SETUP_H

#include "capture/samplers/sampler.h"

/* False, with the reason, where the core cannot trace. */
bool swo_core_can_trace(struct target *target, struct error *why);
/* `baud` is that of the receiver, for the pin to match; 0 where a server has set the pin up. */
enum status swo_set_up(struct sampling *sampling, unsigned baud, struct error *err);

#endif
