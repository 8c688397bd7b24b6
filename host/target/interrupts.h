/* Which function serves an interrupt, from the tables in the ELF. */
#ifndef TARGET_INTERRUPTS_H
#define TARGET_INTERRUPTS_H

#include "image/image.h"

/*
 * `interrupt` is as cpu_interrupt_name counts them. Gives 0 where the ELF has only a default
 * handler or a dispatcher for it, as when the firmware installs its handlers as it runs.
 */
uint64_t interrupt_handler_of(const struct image *image, unsigned interrupt);

#endif
