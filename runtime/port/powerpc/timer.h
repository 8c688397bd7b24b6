/* The timer's special registers, from Book E's chapter on timer facilities. */
#ifndef FWPROF_TIMER_H
#define FWPROF_TIMER_H

#define SPR_TIME_BASE 268
#define SPR_DECREMENTER 22
#define SPR_TIMER_STATUS 336
#define SPR_TIMER_CONTROL 340
#define STATUS_EXPIRED 0x08000000
#define CONTROL_INTERRUPT 0x04000000
#define CONTROL_RELOAD 0x00400000

#endif
