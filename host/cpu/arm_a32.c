/* Arm's 32-bit instructions. Section numbers are those of the ARMv7-A and -R reference manual. */
#include "cpu/arm.h"

#include "base/cursor.h"

static const struct cpu_sleep_pattern sleep_patterns[] = {
    {0x0320f002, 0x0ffffffe, 4, true},  /* wfe, wfi */
    {0x0e070f90, 0x0fff0fff, 4, true},  /* mcr p15, 0, rN, c7, c0, 4 */
    {0xf1080000, 0xfffffe3f, 4, false}, /* cpsie */
    {0xf57ff040, 0xffffffc0, 4, false}, /* dsb, dmb, isb */
    {0xe120f000, 0xfff0fff0, 4, false}, /* msr cpsr */
    {0},
};

// DECODE
const struct instruction_set a32_instructions = {4, sleep_patterns};
