/* Built apart from slips.c, at another level of optimisation. */
#include <stdint.h>

uint32_t checksum(const uint32_t *words, unsigned count)
{
    uint32_t sum = 0;
    for (unsigned i = 0; i < count; i++)
        sum = (sum << 5 | sum >> 27) ^ words[i] ^ words[count - 1 - i]; /* unoptimised */
    return sum;
}
