/* The integer helpers of libgcc, for the boards whose packaged libgcc is built for another ABI.
 * A helper may use only 32-bit operations and constant shifts, or it would call itself. */
#include <stdint.h>

enum {
    WORD_BITS = 32
};

static uint64_t join(uint32_t high, uint32_t low)
{
    return (uint64_t)high << WORD_BITS | low;
}

static uint32_t high_word(uint64_t value)
{
    return (uint32_t)(value >> WORD_BITS);
}

static uint64_t magnitude(int64_t value)
{
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

static uint64_t divide(uint64_t dividend, uint64_t divisor, uint64_t *remainder)
{
    uint64_t quotient = 0;
    uint64_t bit = 1;
    for (; divisor && divisor < dividend && (int64_t)divisor > 0; bit <<= 1)
        divisor <<= 1;
    for (; bit; bit >>= 1, divisor >>= 1) {
        if (dividend >= divisor) {
            dividend -= divisor;
            quotient |= bit;
        }
    }
    *remainder = dividend;
    return quotient;
}

/* The following are GCC's names. */
uint64_t __ashldi3(uint64_t value, int count)
{
    uint32_t low = (uint32_t)value;
    if (count >= WORD_BITS)
        return join(low << (count - WORD_BITS), 0);
    return join(high_word(value) << count | low >> 1 >> (WORD_BITS - 1 - count), low << count);
}

uint64_t __lshrdi3(uint64_t value, int count)
{
    uint32_t high = high_word(value);
    if (count >= WORD_BITS)
        return high >> (count - WORD_BITS);
    return join(high >> count, (uint32_t)value >> count | high << 1 << (WORD_BITS - 1 - count));
}

int64_t __ashrdi3(int64_t value, int count)
{
    uint64_t sign = value < 0 ? UINT64_MAX : 0;
    return (int64_t)(__lshrdi3((uint64_t)value ^ sign, count) ^ sign);
}

uint64_t __muldi3(uint64_t left, uint64_t right)
{
    uint32_t a = (uint32_t)left, b = (uint32_t)right;
    uint32_t high = high_word(left) * b + a * high_word(right) + (a >> 16) * (b >> 16);
    uint32_t low = (a & 0xffff) * (b & 0xffff);
    uint32_t across = (a >> 16) * (b & 0xffff), back = (a & 0xffff) * (b >> 16);
    return join(high, low) + join(across >> 16, across << 16) + join(back >> 16, back << 16);
}

uint64_t __udivdi3(uint64_t dividend, uint64_t divisor)
{
    uint64_t remainder;
    return divide(dividend, divisor, &remainder);
}

uint64_t __umoddi3(uint64_t dividend, uint64_t divisor)
{
    uint64_t remainder;
    divide(dividend, divisor, &remainder);
    return remainder;
}

int64_t __divdi3(int64_t dividend, int64_t divisor)
{
    uint64_t quotient = __udivdi3(magnitude(dividend), magnitude(divisor));
    return (int64_t)((dividend < 0) != (divisor < 0) ? -quotient : quotient);
}

int64_t __moddi3(int64_t dividend, int64_t divisor)
{
    uint64_t remainder = __umoddi3(magnitude(dividend), magnitude(divisor));
    return (int64_t)(dividend < 0 ? -remainder : remainder);
}

/* 0, 1 or 2 for less, equal or greater. A switch on 64 bits calls it. */
int __ucmpdi2(uint64_t left, uint64_t right)
{
    uint32_t a = high_word(left), b = high_word(right);
    if (a == b) {
        a = (uint32_t)left;
        b = (uint32_t)right;
    }
    return (a >= b) + (a > b);
}

int __popcountsi2(uint32_t value)
{
    int count = 0;
    for (; value; value >>= 1)
        count += (int)(value & 1);
    return count;
}

int __popcountdi2(uint64_t value)
{
    return __popcountsi2(high_word(value)) + __popcountsi2((uint32_t)value);
}

int __paritysi2(uint32_t value)
{
    return __popcountsi2(value) & 1;
}

int __paritydi2(uint64_t value)
{
    return __popcountdi2(value) & 1;
}

int __clzsi2(uint32_t value)
{
    int count = WORD_BITS;
    for (; value; value >>= 1)
        count--;
    return count;
}

int __clzdi2(uint64_t value)
{
    return high_word(value) ? __clzsi2(high_word(value)) : WORD_BITS + __clzsi2((uint32_t)value);
}

int __ctzsi2(uint32_t value)
{
    return __popcountsi2(~value & (value - 1));
}

int __ctzdi2(uint64_t value)
{
    return __popcountdi2(~value & (value - 1));
}

int __ffsdi2(uint64_t value)
{
    return value ? __ctzdi2(value) + 1 : 0;
}

uint32_t __bswapsi2(uint32_t value)
{
    /* Volatile, or GCC would see a byte swap here and call this very function. */
    volatile uint32_t halves = value << 16 | value >> 16;
    return (halves & 0x00ff00ff) << 8 | (halves >> 8 & 0x00ff00ff);
}

uint64_t __bswapdi2(uint64_t value)
{
    return join(__bswapsi2((uint32_t)value), __bswapsi2(high_word(value)));
}
