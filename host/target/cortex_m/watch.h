/* How a Cortex-M shows a reset, a fault, a lockup and a semihosting call. */
#ifndef TARGET_CORTEX_M_WATCH_H
#define TARGET_CORTEX_M_WATCH_H

#include "target/watch.h"

extern const struct watch_hooks cortex_m_watch_hooks;

#endif
