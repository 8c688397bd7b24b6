/* Ctrl-C, and the other polite requests to stop: a closed terminal, `kill`. */
#ifndef OS_SIGNALS_H
#define OS_SIGNALS_H

#include <stdbool.h>

/* From now on such a request only sets a flag, so that a capture can end well. */
void interrupt_catch(void);
bool interrupt_requested(void);

/* Makes a closed pipe or a file size limit fail the write, instead of ending the program. */
void interrupt_survive_failed_writes(void);

#endif
