#include "memory.h"

#include "system.h"

static void *(*find_core)(int number);
static int (*access_memory)(void *core, uint64_t address, void *data, size_t size, bool write);
static bool usable;
static bool is_big_endian;

bool memory_start(bool big_endian)
{
    is_big_endian = big_endian;
    usable = exports_find("qemu_get_cpu", &find_core) &&
             exports_find("cpu_memory_rw_debug", &access_memory);
    return usable;
}

static bool transfer(unsigned core, uint64_t address, void *data, size_t size, bool write)
{
    void *state = usable ? find_core((int)core) : NULL;
    return state && access_memory(state, address, data, size, write) == 0;
}

bool memory_read(unsigned core, uint64_t address, void *data, size_t size)
{
    return transfer(core, address, data, size, false);
}

uint64_t memory_number(unsigned core, uint64_t address, size_t size)
{
    uint8_t bytes[sizeof(uint64_t)];
    uint64_t value = 0;
    if (!memory_read(core, address, bytes, size))
        return 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[is_big_endian ? i : size - 1 - i];
    return value;
}

bool memory_write_word(unsigned core, uint64_t address, uint32_t value)
{
    uint8_t bytes[sizeof value];
    for (size_t i = 0; i < sizeof bytes; i++, value >>= 8)
        bytes[is_big_endian ? sizeof bytes - 1 - i : i] = (uint8_t)value;
    return transfer(core, address, bytes, sizeof bytes, true);
}
