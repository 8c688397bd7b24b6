/*
 * Under -icount, QEMU gives its cores turns of up to 100 ms, and 7.2 may never end the first
 * core's. This makes the turns so short that the cores seem to run at once, each at a part of the
 * speed.
 */
#ifndef QEMU_PLUGIN_TURNS_H
#define QEMU_PLUGIN_TURNS_H

#include <stdbool.h>
#include <stdint.h>

/* The count of instructions at which to call turns_end. */
extern uint64_t turn_ends_at;

/* Lets the next core that is awake run, once the block that `core` is beginning has ended. */
void turns_end(unsigned core, uint64_t instructions);
/* Says that another core has begun to run. */
void turns_begin(uint64_t instructions);

#endif
