/* Prints checksums of arithmetic and of library calls. Every board must print what the host does.
 */
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROUNDS = 3000,
    EXIT_STATUS = 3
};

static uint64_t state = 88172645463325252u;
static uint64_t sum;
static int constructed;

static uint64_t random_bits(void)
{
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return state;
}

static void note(uint64_t value)
{
    sum = (sum ^ sum >> 29 ^ value) * 1099511628211u;
}

#define NOTE_FLOAT(type, bits_type, expression) \
    do {                                        \
        type value = (expression);              \
        bits_type bits;                         \
        memcpy(&bits, &value, sizeof bits);     \
        note(value == value ? bits : 1);        \
    } while (0)

#define NOTE_OPERATIONS(type, bits_type, a, b)                                        \
    do {                                                                              \
        NOTE_FLOAT(type, bits_type, (a) + (b));                                       \
        NOTE_FLOAT(type, bits_type, (a) - (b));                                       \
        NOTE_FLOAT(type, bits_type, (a) * (b));                                       \
        NOTE_FLOAT(type, bits_type, (a) / (b));                                       \
        note(((a) < (b)) | ((a) <= (b)) << 1 | ((a) > (b)) << 2 | ((a) == (b)) << 3); \
    } while (0)

/* Mostly of like size, so that sums round, but with the edges of both precisions among them. */
static double random_double(void)
{
    static const uint64_t fields[] = {0,    1,    880,  896,  1000, 1022, 1023,
                                      1023, 1024, 1050, 1150, 2046, 2047};
    uint64_t choice = random_bits();
    uint64_t bits = choice % 5 ? random_bits() >> 12 : 0;
    bits |= fields[(choice >> 8) % (sizeof fields / sizeof *fields)] << 52 | (choice >> 63) << 63;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void floating_point(void)
{
    double a = random_double(), b = random_double();
    NOTE_OPERATIONS(double, uint64_t, a, b);
    NOTE_OPERATIONS(float, uint32_t, (float)a, (float)b);
    int64_t whole = (int64_t)random_bits();
    whole >>= (int)(random_bits() % 64);
    NOTE_FLOAT(double, uint64_t, (double)whole);
    NOTE_FLOAT(double, uint64_t, (double)(uint32_t)whole);
    NOTE_FLOAT(float, uint32_t, (float)(int32_t)whole);
    NOTE_FLOAT(float, uint32_t, (float)(uint64_t)whole);
    if (a > -1e9 && a < 1e9)
        note((uint64_t)((int32_t)a + (int64_t)(a * 1e9)));
}

__attribute__((noinline)) static uint64_t wide_switch(uint64_t key)
{
    switch (key) {
    case 1:
        return state + 3;
    case 2:
        return state ^ sum;
    case 3:
        return state * 5;
    case 4:
        return state - sum;
    case 5:
        return ~sum;
    default:
        return 0;
    }
}

static void integers(void)
{
    uint64_t a = random_bits(), b = random_bits();
    b = b >> a % 64 | 1;
    note(a * b + a / b + a % b + (a << b % 64));
    note((uint64_t)((int64_t)a / (int64_t)b ^ (int64_t)a % (int64_t)b ^ (int64_t)a >> b % 64));
    note((uint32_t)a / (uint32_t)b + (uint32_t)((int32_t)a % (int32_t)b));
    note((unsigned)(__builtin_popcountll(a) + __builtin_clzll(b) + __builtin_ctzll(a)));
    note(__builtin_bswap64(a));
    note((unsigned)(__builtin_ffs((int)a) + __builtin_ffsll((long long)(a << b % 64))));
    note((unsigned)(__builtin_parity((unsigned)a) + 2 * __builtin_parityll(a)));
    note(wide_switch(a % 8) + wide_switch(a));
}

static void memory(void)
{
    static char *blocks[8];
    char **block = &blocks[random_bits() % 8];
    size_t size = 40 + random_bits() % 200;
    free(*block);
    *block = calloc(size, 1);
    if (!*block)
        abort();
    note((uint64_t)snprintf(*block, size % 40, "%-6s%05d|%lx %llu%c", "ab", (int)size - 99,
                            (unsigned long)size, (unsigned long long)state, '%'));
    char *larger = realloc(*block, size * 2);
    if (!larger)
        abort();
    *block = memmove(larger, larger + 1, size - 1);
    for (const char *text = *block; *text; text++)
        note((uint64_t)*text);
    note(strlen(*block) + (strcmp(*block, "b    0") > 0) + !strchr(*block, '|'));
}

static void check(const char *name, void (*round)(void))
{
    for (int i = 0; i < ROUNDS; i++)
        round();
    printf("%s %08lx\n", name, (unsigned long)(uint32_t)(sum >> 16));
}

static void say_goodbye(void)
{
    puts("goodbye");
}

__attribute__((constructor)) static void construct(void)
{
    constructed = INT_MAX;
}

int main(void)
{
#ifdef FAULT
    __asm__ volatile(FAULT);
#endif
    printf("constructed %d\n", constructed);
    atexit(say_goodbye);
    check("floating point", floating_point);
    check("integers", integers);
    check("memory", memory);
    return EXIT_STATUS;
}
