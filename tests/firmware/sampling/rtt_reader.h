/* Reads the profiler's RTT channel from inside the firmware, as a debugger would from outside. */
#ifndef RTT_READER_H
#define RTT_READER_H

#include <stddef.h>
#include <stdint.h>

struct rtt_channel {
    const char *name;
    const uint8_t *buffer;
    uint32_t size;
    volatile uint32_t write;
    volatile uint32_t read;
    uint32_t flags;
};

struct rtt_control {
    char id[16];
    uint32_t up_count;
    uint32_t down_count;
    struct rtt_channel up[3];
};

extern struct rtt_control *volatile fwprof_rtt_control;

static inline size_t read_rtt(unsigned channel, uint8_t *to, size_t size)
{
    struct rtt_channel *up = &fwprof_rtt_control->up[channel];
    size_t count = 0;
    for (; count < size && up->read != up->write; up->read = (up->read + 1) % up->size)
        to[count++] = up->buffer[up->read];
    return count;
}

#endif
