/* Thumb and Thumb-2. Section numbers are those of the ARMv7-M Architecture Reference Manual. */
#include "cpu/arm.h"

#include "base/cursor.h"

static const struct cpu_sleep_pattern sleep_patterns[] = {
    {0xbf20, 0xffef, 2, true},          /* wfe, wfi */
    {0xf3af8002, 0xfffffffe, 4, true},  /* wfe.w, wfi.w */
    {0xb660, 0xfff8, 2, false},         /* cpsie */
    {0xbf00, 0xffff, 2, false},         /* nop */
    {0x46c0, 0xffff, 2, false},         /* mov r8, r8 */
    {0xf3bf8f40, 0xffffffc0, 4, false}, /* dsb, dmb, isb */
    {0xf3808810, 0xfff0fffc, 4, false}, /* msr to PRIMASK, BASEPRI or FAULTMASK */
    {0},
};

// DECODE
const struct instruction_set thumb_instructions = {2, sleep_patterns};
