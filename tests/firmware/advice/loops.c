/* Loops that poll, and loops that look much the same and work. Each ends after a turn or a few. */
#include <stdint.h>

#define SEPARATE __attribute__((noinline))

struct device {
    volatile uint32_t status;
    volatile uint32_t data;
    volatile uint16_t level;
    volatile uint8_t flags;
};

struct node {
    struct node *next;
};

struct device device = {0x80, 7, 100, 4};
struct device *handle = &device;
struct node last, first = {&last};
volatile uint32_t ticks = 10, length = 3;
uint32_t table[4] = {1, 2, 3};
volatile uint32_t result;

static inline __attribute__((always_inline)) int is_ready(const struct device *which)
{
    return (which->status & 0x80) != 0;
}

SEPARATE uint32_t get_ticks(void)
{
    return ticks;
}

SEPARATE uint32_t is_active(const struct device *which, uint8_t flag)
{
    return (which->flags & flag) == flag ? 1UL : 0UL;
}

SEPARATE uint32_t word_at(const volatile uint32_t *words, uint32_t index)
{
    return words[index];
}

SEPARATE void give_up(struct device *which)
{
    for (int i = 0; i < 50; i++)
        which->data = 7;
}

/* clang-format off */
SEPARATE void polls_word(void) { while (!(device.status & 0x80)) continue; }
SEPARATE void polls_half(void) { while (device.level < 50) continue; }
SEPARATE void polls_byte(void) { while (!(device.flags & 4)) continue; }
SEPARATE void polls_through_pointer(void) { while (!(handle->status & 0x80)) continue; }
SEPARATE void polls_inlined(void) { while (!is_ready(&device)) continue; }
SEPARATE void polls_clock(uint32_t start) { while (ticks - start < 5) continue; }
SEPARATE void polls_clock_by_call(uint32_t start) { while (get_ticks() - start < 5) continue; }
SEPARATE void polls_by_accessor(void) { while (!is_active(handle, 4)) continue; }
SEPARATE void polls_copy(void) { uint32_t is; do is = handle->status; while (!(is & 0x80)); }
SEPARATE void polls_own_flag(void) { volatile uint32_t done = 1; while (!done) continue; }
/* clang-format on */

SEPARATE int polls_as_vendors_do(struct device *which, uint32_t start, uint32_t timeout)
{
    while (((which->status & 1) == 1 ? 1 : 0) == 0) {
        if (timeout != UINT32_MAX && (timeout == 0 || get_ticks() - start > timeout)) {
            give_up(which);
            return -1;
        }
    }
    return 0;
}

SEPARATE int polls_counting_in_a_byte(const struct device *which, uint8_t tries)
{
    while (!(which->status & 1) && tries)
        tries--;
    return tries;
}

SEPARATE int polls_counting_down(const struct device *which, uint32_t timeout)
{
    while (!(which->status & 1))
        if (--timeout == 0)
            return -1;
    return 0;
}

SEPARATE int polls_counting_up(const struct device *which, uint32_t limit)
{
    for (uint32_t i = 0; i < limit; i++)
        if (which->status & 1)
            return 0;
    return -1;
}

SEPARATE int polls_until_deadline(struct device *which, uint32_t start, uint32_t timeout)
{
    while (!(which->status & 1)) {
        if (get_ticks() - start > timeout) {
            which->data = 0;
            return -1;
        }
    }
    return 0;
}

SEPARATE int works_finding_peak(const struct device *which, int count)
{
    int peak = 0;
    while (count--) {
        int value = (int)which->data;
        peak = value > peak ? value : peak;
    }
    return peak;
}

SEPARATE void works_keeping_peak(const struct device *which, int count)
{
    uint32_t peak = 0;
    while (count-- && which->status) {
        uint32_t value = which->data;
        if (value > peak)
            peak = value;
    }
    result = peak;
}

SEPARATE void works_searching_by_accessor(void)
{
    uint32_t i = 0;
    while (i < length && word_at(table, i))
        i++;
    result = i;
}

SEPARATE int works_searching_with_bytes(const volatile uint32_t *words)
{
    for (uint8_t i = 0; i < (uint8_t)length; i++) {
        uint8_t low = (uint8_t)words[i];
        if (low == 9)
            return i;
    }
    return -1;
}

SEPARATE void works_rounding_up(const uint32_t *limit)
{
    uint32_t size = 1;
    while (size < limit[2])
        size *= 2;
    result = size;
}

SEPARATE void works_summing(uint32_t count)
{
    uint32_t sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += device.data;
    result = sum;
}

SEPARATE void works_mixing(uint32_t count)
{
    uint32_t mixed = 1;
    while (count--)
        mixed = mixed << 1 ^ device.data;
    result = mixed;
}

SEPARATE void works_searching(const volatile uint32_t *words)
{
    while (*words)
        words++;
    result = (uintptr_t)words;
}

SEPARATE void works_walking(const volatile struct node *node)
{
    while (node->next)
        node = node->next;
    result = (uintptr_t)node;
}

SEPARATE void works_sending(uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        result = device.data;
}

SEPARATE void works_sometimes(uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (__builtin_expect(device.flags, 0))
            works_sending(i);
}

SEPARATE void works_reading_twice(const struct device *timer)
{
    uint32_t high, low;
    do {
        high = timer->status;
        low = timer->data;
    } while (high != timer->status);
    result = high + low;
}

int main(void)
{
    for (int round = 0; round < 20; round++) {
        polls_word();
        polls_half();
        polls_byte();
        polls_through_pointer();
        polls_inlined();
        polls_clock(length);
        polls_clock_by_call(length);
        result = (uint32_t)polls_counting_down(handle, length);
        result = (uint32_t)polls_counting_up(handle, length);
        result = (uint32_t)polls_until_deadline(handle, length, length);
        polls_by_accessor();
        polls_copy();
        polls_own_flag();
        result = (uint32_t)polls_as_vendors_do(handle, length, length);
        result = (uint32_t)polls_counting_in_a_byte(handle, (uint8_t)length);
        works_keeping_peak(handle, (int)length);
        works_searching_by_accessor();
        result = (uint32_t)works_searching_with_bytes(table);
        works_rounding_up(table);
        result = (uint32_t)works_finding_peak(handle, (int)length);
        works_summing(length);
        works_mixing(length);
        works_searching(table);
        works_walking(&first);
        works_sending(length);
        works_sometimes(length);
        works_reading_twice(handle);
    }
    return 0;
}
