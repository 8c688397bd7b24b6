/*
 * Each function makes one well-known slip, on the line that a comment names it on. With -DMENDED
 * each takes the remedy.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATE __attribute__((noinline))
#define ROUNDS 200
#define READINGS 12
/* The boards' own arithmetic is so slow that it would push the other slips under 1%. */
#if defined __arm__ || defined __riscv
#define SUMS READINGS
#else
#define SUMS 2
#endif

struct packet {
    uint32_t words[96];
};

volatile int32_t reading = 1234;
volatile uint32_t clock_mhz = 48;
volatile size_t packet_size = sizeof(struct packet);
volatile uint32_t ready;
volatile int32_t result;
void *volatile queued;
struct packet kept;
char message[32];

uint32_t checksum(const uint32_t *words, unsigned count); /* In checksum.c. */

SEPARATE void smooth(void)
{
    int32_t level = 0;
    for (int i = 0; i < SUMS; i++)
#ifndef MENDED
        level = (int32_t)(level * 0.9 + reading * 0.1); /* soft-double */
#elif defined __ARM_FP
        level = (int32_t)((float)level * 0.9f + (float)reading * 0.1f);
#else
        level += (reading - level) * 26 >> 8;
#endif
    result = level;
}

static inline __attribute__((always_inline)) int32_t to_millivolts(int32_t counts)
{
#ifndef MENDED
    return (int32_t)((float)counts * 0.806f); /* soft-float */
#else
    return counts * 825 >> 10;
#endif
}

SEPARATE void convert(void)
{
    for (int i = 0; i < SUMS; i++)
        result = to_millivolts(reading);
}

SEPARATE void stamp(uint32_t round)
{
    for (uint32_t i = 0; i < SUMS; i++) {
        uint64_t cycles = (uint64_t)(round + i) << 33;
#ifndef MENDED
        result = (int32_t)(cycles / clock_mhz); /* long-division */
#else
        result = (int32_t)(cycles >> 6);
#endif
    }
}

SEPARATE void average(void)
{
    for (uint32_t i = 0; i < 4 * READINGS; i++)
#ifndef MENDED
        result = (int32_t)((i << 20) / clock_mhz); /* no-divider */
#else
        result = (int32_t)((i << 20) >> 6);
#endif
}

#ifdef MENDED
void *memset(void *to, int value, size_t size)
{
    size_t words = (uintptr_t)to % 4 ? 0 : size / 4;
    for (size_t i = 0; i < words; i++)
        ((volatile uint32_t *)to)[i] = (uint8_t)value * 0x01010101u;
    for (size_t i = 4 * words; i < size; i++)
        ((volatile char *)to)[i] = (char)value;
    return to;
}
#endif

SEPARATE void clear(void)
{
    memset(&kept, reading, packet_size); /* bytewise-memory */
    result = (int32_t)kept.words[0];
}

SEPARATE void await(void)
{
#ifndef MENDED
    unsigned patience = 200;
    /* clang-format off */
    while (!ready && --patience) continue; /* busy-wait */
        /* clang-format on */
#endif
    result = (int32_t)ready;
}

SEPARATE void enqueue(void)
{
    for (int i = 0; i < READINGS; i++) {
#ifndef MENDED
        /* clang-format off */
        free(queued = malloc(sizeof(struct packet))); /* heap */
        /* clang-format on */
#else
        static struct packet pool;
        queued = &pool;
#endif
    }
}

SEPARATE void tell(uint32_t round)
{
#ifndef MENDED
    result = snprintf(message, sizeof message, "%u: %d mV", (unsigned)round, 3300); /* formatting */
#else
    result = (int32_t)(round << 16 | 3300);
#endif
}

int main(void)
{
    for (uint32_t round = 0; round < ROUNDS; round++) {
        smooth();
        convert();
        stamp(round);
        average();
        clear();
        await();
        enqueue();
        tell(round);
        result = (int32_t)checksum(kept.words, 48);
    }
    return 0;
}
