/* What the assembly knows of the C structures and of SysTick. frame.c checks the offsets. */
#ifndef FWPROF_LAYOUT_H
#define FWPROF_LAYOUT_H

#include "../../core/offsets.h"

#define SAMPLER_TASK_LIMIT 48
#define SAMPLER_SAMPLE_TASK 52
#define SAMPLER_TIMER 56
#define TIMER_ACKNOWLEDGE 8
#define TIMER_SET_PERIOD 12
#define REGISTERS_COMPARE 12
#define REGISTERS_ABSENT_BITS 16
#define REGISTERS_CAPTURE 20

#define FRAME_PC 24
#define FRAME_STATUS 28
#define STATUS_EXCEPTION_BITS 9

/* ARMv7-M Architecture Reference Manual, B3.3. */
#define SYSTEM_CONTROL_SPACE 0xe000e000
#define SYSTICK_CONTROL 0x10
#define SYSTICK_RELOAD 0x14
#define SYSTICK_VALUE 0x18

#endif
