/* The Zephyr module starts profiling by itself. With this, the application can pause it. */
#ifndef FWPROF_ZEPHYR_H
#define FWPROF_ZEPHYR_H

#include "fwprof.h"

/* For fwprof_start, after a fwprof_stop. */
FWPROF_EXTERN const struct fwprof_config fwprof_zephyr_config;
/* With CONFIG_FWPROF_OWN_TIMER, the application defines it. */
FWPROF_EXTERN const struct fwprof_timer fwprof_zephyr_timer;

#endif
