/* The code that runs before anything has been copied to RAM, and so must stay where it is. */
#ifndef ADVICE_PLACEMENT_START_UP_H
#define ADVICE_PLACEMENT_START_UP_H

#include "image/module.h"

enum start_up_end {
    /* The call of memcpy that fills .data, where one can be told; else as the next. */
    START_UP_DATA_COPIED,
    START_UP_PROGRAM_STARTS,
};

/* Sets `early[i]` for each function that runs before `end`. False when memory runs out. */
bool start_up_find(const struct module *module, enum start_up_end end, bool *early);

#endif
