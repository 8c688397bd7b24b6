/* Reads the runtime's RTT channel, as a probe would, but at instants that repeat from run to run.
 */
#ifndef QEMU_PLUGIN_RTT_H
#define QEMU_PLUGIN_RTT_H

#include "emulator/plugin_protocol.h"

/*
 * Moves what waits in the channel, if there is one yet, into the trace. Firmware may empty the
 * channel itself, into a UART say, so it is given a moment to begin, and is then left to it.
 */
void rtt_poll(const struct plugin_settings *settings, unsigned core,
              const struct plugin_clock *clock, bool last);

#endif
