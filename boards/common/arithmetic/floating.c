/* IEEE 754 arithmetic in software, rounding to nearest, for the boards whose packaged libgcc
 * expects an FPU. Both precisions unpack to one form, so each operation is written once. */
#include <stdbool.h>
#include <stdint.h>

enum kind {
    ZERO,
    FINITE,
    INFINITE,
    NOT_A_NUMBER
};

/* A finite value is digits * 2^exponent, with bit TOP of digits set. Bit 0 is sticky: it is set
 * if any lower bit was lost, which is all that rounding needs to know. */
struct number {
    enum kind kind;
    bool negative;
    int exponent;
    uint64_t digits;
};

struct format {
    int fraction_bits;
    int exponent_bits;
};

enum {
    TOP = 62,
    UNORDERED = 2
};

static const struct format single_format = {23, 8};
static const struct format double_format = {52, 11};
static const struct number not_a_number = {.kind = NOT_A_NUMBER};

static uint64_t shift_sticky(uint64_t digits, int count)
{
    if (count > TOP + 1)
        return digits != 0;
    return digits >> count | (digits >> count << count != digits);
}

static struct number normalise(bool negative, uint64_t digits, int exponent)
{
    if (!digits)
        return (struct number){.kind = ZERO, .negative = negative};
    int shift = __builtin_clzll(digits) - 1;
    return (struct number){FINITE, negative, exponent - shift,
                           shift < 0 ? shift_sticky(digits, 1) : digits << shift};
}

static struct number unpack(uint64_t bits, struct format format)
{
    int all_ones = (1 << format.exponent_bits) - 1;
    uint64_t hidden_bit = (uint64_t)1 << format.fraction_bits;
    uint64_t fraction = bits & (hidden_bit - 1);
    int field = (int)(bits >> format.fraction_bits) & all_ones;
    bool negative = bits >> (format.fraction_bits + format.exponent_bits);
    if (field == all_ones)
        return (struct number){.kind = fraction ? NOT_A_NUMBER : INFINITE, .negative = negative};
    return normalise(negative, field ? fraction | hidden_bit : fraction,
                     (field ? field : 1) - all_ones / 2 - format.fraction_bits);
}

static uint64_t pack(struct number value, struct format format)
{
    int all_ones = (1 << format.exponent_bits) - 1;
    uint64_t sign = (uint64_t)value.negative << (format.fraction_bits + format.exponent_bits);
    uint64_t infinity = (uint64_t)all_ones << format.fraction_bits;
    int field = value.exponent + TOP + all_ones / 2;
    if (value.kind == NOT_A_NUMBER)
        return infinity | infinity >> 1;
    if (value.kind == ZERO)
        return sign;
    if (value.kind == INFINITE || field >= all_ones)
        return sign | infinity;

    int subnormal_shift = field < 1 ? 1 - field : 0;
    uint64_t guarded = shift_sticky(value.digits, TOP - format.fraction_bits - 2 + subnormal_shift);
    uint64_t rounded = (guarded + 1 + (guarded >> 2 & 1)) >> 2;
    /* The hidden bit, and any carry out of the rounding, add into the exponent field. */
    return sign | (((uint64_t)(field + subnormal_shift - 1) << format.fraction_bits) + rounded);
}

static bool is_smaller(struct number a, struct number b)
{
    if (a.kind != b.kind || a.kind != FINITE)
        return a.kind < b.kind;
    return a.exponent != b.exponent ? a.exponent < b.exponent : a.digits < b.digits;
}

static struct number add(struct number a, struct number b)
{
    struct number large = is_smaller(a, b) ? b : a, small = is_smaller(a, b) ? a : b;
    bool opposed = a.negative != b.negative;
    if (small.kind == INFINITE && opposed)
        return not_a_number;
    if (large.kind == ZERO)
        return normalise(a.negative && b.negative, 0, 0);
    if (large.kind != FINITE || small.kind == ZERO)
        return large;
    uint64_t aligned = shift_sticky(small.digits, large.exponent - small.exponent);
    uint64_t sum = opposed ? large.digits - aligned : large.digits + aligned;
    return normalise(sum && large.negative, sum, large.exponent);
}

static struct number subtract(struct number a, struct number b)
{
    b.negative = !b.negative;
    return add(a, b);
}

static struct number multiply(struct number a, struct number b)
{
    bool negative = a.negative != b.negative;
    enum kind larger = a.kind > b.kind ? a.kind : b.kind;
    if (larger == INFINITE && (a.kind == ZERO || b.kind == ZERO))
        return not_a_number;
    if (larger > FINITE)
        return (struct number){.kind = larger, .negative = negative};
    uint64_t a_high = a.digits >> 32, a_low = (uint32_t)a.digits;
    uint64_t b_high = b.digits >> 32, b_low = (uint32_t)b.digits;
    uint64_t low = a_low * b_low;
    uint64_t middle = a_high * b_low + a_low * b_high + (low >> 32);
    uint64_t high = a_high * b_high + (middle >> 32);
    return normalise(negative, high | ((uint32_t)(middle | low) != 0),
                     a.exponent + b.exponent + 64);
}

static struct number divide(struct number a, struct number b)
{
    if (b.kind == ZERO || b.kind == INFINITE)
        return multiply(
            a, (struct number){.kind = b.kind == ZERO ? INFINITE : ZERO, .negative = b.negative});
    if (a.kind != FINITE || b.kind != FINITE)
        return multiply(a, b);
    uint64_t quotient = 0, rest = a.digits;
    for (int bit = 0; bit <= TOP; bit++) {
        bool fits = rest >= b.digits;
        quotient = quotient << 1 | fits;
        rest = (fits ? rest - b.digits : rest) << 1;
    }
    return normalise(a.negative != b.negative, quotient | (rest != 0),
                     a.exponent - b.exponent - TOP);
}

/* -1, 0 or 1 by the order of a and b; `unordered` if one is not a number. */
static int compare(struct number a, struct number b, int unordered)
{
    if (a.kind == NOT_A_NUMBER || b.kind == NOT_A_NUMBER)
        return unordered;
    if (a.negative != b.negative)
        return a.kind == ZERO && b.kind == ZERO ? 0 : b.negative - a.negative;
    int order = is_smaller(b, a) - is_smaller(a, b);
    return a.negative ? -order : order;
}

static uint64_t to_integer(struct number value)
{
    if (value.kind != FINITE || value.exponent < -TOP || value.exponent > 1)
        return 0;
    uint64_t whole = value.exponent > 0 ? value.digits << 1 : value.digits >> -value.exponent;
    return value.negative ? -whole : whole;
}

static struct number from_signed(int64_t value)
{
    return normalise(value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value, 0);
}

/* GCC's helpers for one precision, which it calls sf or df. */
/* clang-format off */
#define HELPERS(mode, type, bits_type, format) \
    union mode##_pun { type value; bits_type bits; }; \
    static struct number from_##mode(type value) \
        { return unpack((union mode##_pun){.value = value}.bits, format); } \
    static type to_##mode(struct number value) \
        { return (union mode##_pun){.bits = (bits_type)pack(value, format)}.value; } \
    static int order_##mode(type a, type b, int unordered) \
        { return compare(from_##mode(a), from_##mode(b), unordered); } \
    type __add##mode##3(type a, type b) { return to_##mode(add(from_##mode(a), from_##mode(b))); } \
    type __sub##mode##3(type a, type b) \
        { return to_##mode(subtract(from_##mode(a), from_##mode(b))); } \
    type __mul##mode##3(type a, type b) \
        { return to_##mode(multiply(from_##mode(a), from_##mode(b))); } \
    type __div##mode##3(type a, type b) \
        { return to_##mode(divide(from_##mode(a), from_##mode(b))); } \
    int __eq##mode##2(type a, type b) { return order_##mode(a, b, 1); } \
    int __ne##mode##2(type a, type b) { return order_##mode(a, b, 1); } \
    int __lt##mode##2(type a, type b) { return order_##mode(a, b, 1); } \
    int __le##mode##2(type a, type b) { return order_##mode(a, b, 1); } \
    int __gt##mode##2(type a, type b) { return order_##mode(a, b, -1); } \
    int __ge##mode##2(type a, type b) { return order_##mode(a, b, -1); } \
    int __unord##mode##2(type a, type b) { return order_##mode(a, b, UNORDERED) == UNORDERED; } \
    int32_t __fix##mode##si(type a) { return (int32_t)to_integer(from_##mode(a)); } \
    int64_t __fix##mode##di(type a) { return (int64_t)to_integer(from_##mode(a)); } \
    uint32_t __fixuns##mode##si(type a) { return (uint32_t)to_integer(from_##mode(a)); } \
    uint64_t __fixuns##mode##di(type a) { return to_integer(from_##mode(a)); } \
    type __floatsi##mode(int32_t a) { return to_##mode(from_signed(a)); } \
    type __floatdi##mode(int64_t a) { return to_##mode(from_signed(a)); } \
    type __floatunsi##mode(uint32_t a) { return to_##mode(from_signed(a)); } \
    type __floatundi##mode(uint64_t a) { return to_##mode(normalise(false, a, 0)); }
/* clang-format on */

/* The following are GCC's names. */
HELPERS(sf, float, uint32_t, single_format)
HELPERS(df, double, uint64_t, double_format)

double __extendsfdf2(float value)
{
    return to_df(from_sf(value));
}

float __truncdfsf2(double value)
{
    return to_sf(from_df(value));
}
