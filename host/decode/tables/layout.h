/* Where the fields of the runtime's tables lie, for addresses of `word` bytes. */
#ifndef DECODE_TABLES_LAYOUT_H
#define DECODE_TABLES_LAYOUT_H

#include "decode/tables/tables.h"

/* The names in each list number fields of an address's size. */
enum {
    ARC_CALLER,
    ARC_CALLEE,
    ARC_COUNT,
    ARC_FIELDS
};

enum {
    BIN_ADDRESS,
    BIN_COUNT,
    BIN_FIELDS
};

enum {
    PAIR_FUNCTION, /* From version 2 on. */
    PAIR_CALLER,
    PAIR_CALLEE,
    PAIR_COUNT
};

/* Fields of 8 bytes. */
enum {
    TIME_SELF,
    TIME_TOTAL,
    TIME_LONGEST,
    TIME_FIELDS
};

#define TIME_SIZE ((size_t)8)
#define PAIR_TIMES_AT(word) ((size_t)4 * (word))
#define PAIR_FUNCTION_AT(word) (PAIR_TIMES_AT(word) + TIME_FIELDS * TIME_SIZE)
#define PAIR_SIZE(word) ((size_t)8 * (word) + TIME_FIELDS * TIME_SIZE)

/* A function's slot ends each pair's. One that holds a part of a name has that in its first two. */
enum {
    FUNCTION_ADDRESS = 2,
    FUNCTION_CONTEXT
};

/* A frame has four fields, its start time, and six more fields. */
enum {
    FRAME_SP = 2,
    FRAME_PARENT
};

enum {
    FRAME_OUTER = 1,
    FRAME_TIMES
};

#define FRAME_START_AT(word) ((size_t)4 * (word))
#define FRAME_REST_AT(word) (FRAME_START_AT(word) + TIME_SIZE)
#define FRAME_SIZE(word) ((size_t)10 * (word) + TIME_SIZE)

/* The state of timed calls has ten fields, the time now, twelve more fields, and a pair. */
enum {
    STATE_HEADER_ADDRESS,
    STATE_ENTER_BIAS = 5,
    STATE_EXIT_BIAS,
    STATE_TOP = 8
};

enum {
    STATE_ABANDONED = 7,
    STATE_UNREPORTED_SWITCHES,
    STATE_UNTIMED,
    STATE_MAX_OVERFLOW_DEPTH,
    STATE_UNPRIVILEGED
};

#define STATE_NOW_AT(word) (TABLES_HEADER_SIZE + (size_t)10 * (word))
#define STATE_REST_AT(word) (STATE_NOW_AT(word) + TIME_SIZE)
#define STATE_LOST_AT(word) (STATE_REST_AT(word) + (size_t)12 * (word))

#endif
