/* The packets of the ITM and the DWT (Armv7-M Architecture Reference Manual, appendix D4). */
#ifndef DECODE_SWO_ITM_H
#define DECODE_SWO_ITM_H

#include <stdint.h>

enum itm_kind {
    ITM_NOTHING, /* The packet goes on, or it is of no interest. */
    ITM_PC,      /* A periodic sample; the PC of a watchpoint is none. */
    ITM_SLEEP,
    ITM_OVERFLOW,
    ITM_ENTERED, /* `value` is the exception. */
    ITM_EXITED,
    ITM_RETURNED,  /* To the exception in `value`, or with 0 to thread mode. */
    ITM_TIME,      /* Of the packets since the last; `value` is the ticks since then. */
    ITM_LATE_TIME, /* The same, but the packets' events were some time before it. */
    ITM_TEXT,      /* `size` bytes for stimulus port 0, the first in the low bits of `value`. */
    ITM_INVALID,   /* No chip sends this: bytes were lost, or this is not ITM. */
};

/* All zeros is one that expects a header. `value` and `size` describe the packet last ended. */
struct itm {
    uint32_t value;
    uint8_t size;
    uint8_t header;
    uint8_t missing; /* Payload bytes still to come, or at most to come. */
    uint8_t zeros;   /* In a row, up to the number that starts a synchronisation packet. */
};

enum itm_kind itm_push(struct itm *itm, uint8_t byte);

#endif
