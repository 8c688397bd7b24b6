/* How a capture ended. */
#ifndef EVENT_ENDING_H
#define EVENT_ENDING_H

#include <stdbool.h>

/* Capture files store these numbers: add new ones at the end of their group. */
enum ending {
    ENDING_UNKNOWN,
    ENDING_FINISHED, /* The input was at its end, or the firmware had stopped its profiler. */
    ENDING_EXITED,   /* The firmware did, with status 0. */
    ENDING_DURATION,
    ENDING_SAMPLES,
    ENDING_UNTIL,
    ENDING_INTERRUPTED, /* By the user. */
    ENDING_CUT_OFF,     /* A saved stream was at its end, with the profiler still running. */

    ENDING_FIRST_BAD = 32,
    ENDING_ERROR = ENDING_FIRST_BAD, /* Any failure that has no ending of its own. */
    ENDING_UNFINISHED,               /* The file lacks its end. */
    ENDING_LINK_LOST,
    ENDING_SILENT,
    ENDING_HALTED,
    ENDING_FAULT, /* The firmware faulted, locked up or hung. */
    ENDING_FAILED_EXIT,
    ENDING_TIMEOUT,
    ENDING_REFLASHED,
    ENDING_LIMIT,
};

static inline bool ending_is_bad(enum ending ending)
{
    return ending >= ENDING_FIRST_BAD;
}

/* For programs: "link-lost". Null where it is unknown. */
const char *ending_name(enum ending ending);
/* For people: "the link was lost". Empty where it is unknown. */
const char *ending_words(enum ending ending);

#endif
