/* A count of the instructions that have begun, kept by the translated code itself. */
#ifndef QEMU_PLUGIN_COUNTER_H
#define QEMU_PLUGIN_COUNTER_H

#include "api.h"

/* False if this QEMU has neither of the two ways to count. */
bool counter_start(void);
void counter_attach(struct qemu_instruction *instruction);
/* Only the difference across one block of one core means anything. */
uint64_t counter_read(unsigned core);

#endif
