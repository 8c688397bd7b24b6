/* Tells fwprof what a kernel's data says of the running task, each time that may have changed. */
#ifndef QEMU_PLUGIN_TASK_H
#define QEMU_PLUGIN_TASK_H

#include "emulator/plugin_protocol.h"

void task_report(const struct plugin_settings *settings, unsigned core);

#endif
