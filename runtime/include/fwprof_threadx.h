/*
 * ThreadX's hooks, for timed events. Include it in tx_user.h. They record each switch, each thread
 * that becomes ready, what a thread waits for, and who holds a mutex. They take the place of the
 * kernel's execution profile kit.
 */
#ifndef FWPROF_THREADX_H
#define FWPROF_THREADX_H

#ifndef FWPROF_DISABLE

#define FWPROF_THREADX_EVENTS
#define TX_ENABLE_EXECUTION_CHANGE_NOTIFY

#ifndef __ASSEMBLER__
#include "fwprof.h"

/* For the hook alone. */
FWPROF_EXTERN void fwprof_threadx_state(const void *thread, unsigned state);
#define TX_THREAD_STATE_CHANGE(thread, state) fwprof_threadx_state(thread, state);
#endif

#endif
#endif
