/* What signals.c offers to the waits of this folder. */
#ifndef OS_WINDOWS_STOP_H
#define OS_WINDOWS_STOP_H

#include <stdbool.h>
#include <uv.h>

/* Whether the object is signalled in time. A request to stop cuts one wait short. */
bool stop_or_wait_for(HANDLE object, DWORD milliseconds);

#endif
