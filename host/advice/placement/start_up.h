/* The code that runs before anything has been copied to RAM, and so must stay where it is. */
#ifndef ADVICE_PLACEMENT_START_UP_H
#define ADVICE_PLACEMENT_START_UP_H

#include "image/module.h"

/* Sets `early[i]` for each such function of the module. False when memory runs out. */
bool start_up_find(const struct module *module, bool *early);

#endif
