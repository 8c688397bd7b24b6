/* Reads the runtime's RTT channel, as a probe would, but at instants that repeat from run to run.
 */
#ifndef QEMU_PLUGIN_RTT_H
#define QEMU_PLUGIN_RTT_H

#include "emulator/plugin_protocol.h"

/* Moves what waits in the channel, if there is one yet, into the trace. */
void rtt_poll(const struct plugin_settings *settings, unsigned core);

#endif
