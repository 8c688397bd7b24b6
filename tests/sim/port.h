/* What the two wire protocols share of the debug port (ADIv5, B2.2). */
#ifndef SIM_PORT_H
#define SIM_PORT_H

#include "chip.h"

enum {
    DP_IDENTITY = 0, /* ABORT, when written. */
    DP_CONTROL = 4,
    DP_SELECT = 8,
    DP_READ_BUFFER = 12,
};

#define DP_OVERRUN_DETECT BIT(0)
#define DP_STICKY_OVERRUN BIT(1)
#define DP_STICKY_ERROR BIT(5)

#endif
