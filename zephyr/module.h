/* What the module's files share. */
#ifndef FWPROF_MODULE_H
#define FWPROF_MODULE_H

#include <zephyr/kernel.h>

#include "include/fwprof_zephyr.h"

extern const struct fwprof_rtos fwprof_zephyr_threads;

/* Sends the stream over the UART that the devicetree chooses. False if that is not ready. */
bool fwprof_zephyr_uart_start(void);

#endif
