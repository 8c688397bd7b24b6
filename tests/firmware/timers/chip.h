/* For a whole program that leaves its samples in `stream`, and then reaches `finished`. */
#ifndef CHIP_H
#define CHIP_H

#include "fwprof.h"

#ifndef STREAM_BYTES
#define STREAM_BYTES 10000
#endif

#define WORK(name)                                                                                 \
    __attribute__((noinline)) static void name(uint32_t turns)                                     \
    {                                                                                              \
        __asm__ volatile(".syntax unified\n1: subs %0, #1\n bne 1b @ " #name : "+l"(turns)::"cc"); \
    }

WORK(major)
WORK(minor)

extern uint32_t data_image[], data_start[], data_end[], bss_end[], stack_top[];
void reset(void);

struct {
    uint32_t size;
    uint32_t statuses[4];
    uint8_t bytes[STREAM_BYTES];
} stream;

static void set_up_memory(void)
{
    const uint32_t *from = data_image;
    for (volatile uint32_t *to = data_start; to != bss_end; to++)
        *to = (uintptr_t)to < (uintptr_t)data_end ? *from++ : 0;
}

__attribute__((unused)) static void send(void)
{
    size_t size;
    while ((size = fwprof_read(stream.bytes + stream.size, sizeof stream.bytes - stream.size)))
        stream.size += (uint32_t)size;
}

__attribute__((noinline)) static void finished(void)
{
    for (;;)
        __asm__ volatile("wfi");
}

#endif
