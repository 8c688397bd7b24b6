/* Ctrl-C, and the other polite requests to stop: a closed terminal, `kill`. */
#ifndef OS_SIGNALS_H
#define OS_SIGNALS_H

#include <stdbool.h>

/* From now on such a request only sets a flag, so that a capture can end well. */
void signals_catch_stop(void);
/* Costs a system call: ask once for each wait or batch, not for each byte. */
bool signals_stop_requested(void);

/* Makes a closed pipe or a file size limit fail the write, instead of ending the program. */
void signals_survive_failed_writes(void);

/*
 * Keeps Ctrl-Z from suspending the program at a bad moment, such as while it holds a core. Holds
 * for this thread, and for those that it starts from now on.
 */
void signals_block_suspend(void);
/* If Ctrl-Z was pressed meanwhile, the program is suspended here. */
void signals_allow_suspend(void);

#endif
