/* The priority of a Cortex-M's sampling timer. */
#ifndef FWPROF_PRIORITY_H
#define FWPROF_PRIORITY_H

/* The byte for the priority register; 0 is the most urgent. -1 leaves it as it is. */
#ifndef FWPROF_TIMER_PRIORITY
#ifdef SOFTDEVICE_PRESENT
#define FWPROF_TIMER_PRIORITY 0x40 /* Nordic's radio stack keeps all above this to itself. */
#else
#define FWPROF_TIMER_PRIORITY 0
#endif
#endif

#endif
