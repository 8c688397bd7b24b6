/* The guest's memory, as a debugger sees it from one core. */
#ifndef QEMU_PLUGIN_MEMORY_H
#define QEMU_PLUGIN_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* False if this QEMU gives a plugin no way to it; then every access fails. */
bool memory_start(bool big_endian);
bool memory_read(unsigned core, uint64_t address, void *data, size_t size);
/* Of up to 8 bytes, in the guest's order. What cannot be read is 0. */
uint64_t memory_number(unsigned core, uint64_t address, size_t size);
bool memory_write_word(unsigned core, uint64_t address, uint32_t value);

#endif
