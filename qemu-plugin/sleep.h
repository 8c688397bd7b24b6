/* Times the guest's sleep: on QEMU's own clock where a plugin can reach it, else on the host's. */
#ifndef QEMU_PLUGIN_SLEEP_H
#define QEMU_PLUGIN_SLEEP_H

#include "emulator/plugin_protocol.h"

/*
 * Keeps `slept` and `overslept` of `clock` up to date, and calls `report` when they change between
 * blocks. Gives whether it reads QEMU's clock.
 */
bool sleep_start(struct plugin_clock *clock, bool keeps_pace, void (*report)(enum plugin_state));
/* Call it once, as the first block is translated. */
void sleep_watch(void);
/* A block that ends in a sleep begins, and the block after it does. */
void sleep_begin(void);
void sleep_end(void);

#endif
