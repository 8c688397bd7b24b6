#include "os/signals.h"

#include "os/windows/stop.h"

#include <stdatomic.h>

static atomic_bool stop_requested;
static HANDLE request_came;

/* Windows calls it on a thread of its own. */
static BOOL WINAPI note_request(DWORD kind)
{
    stop_requested = true;
    SetEvent(request_came);
    /* The process would end with this call. Windows leaves it some seconds to end by itself. */
    if (kind == CTRL_CLOSE_EVENT)
        Sleep(INFINITE);
    return kind == CTRL_C_EVENT || kind == CTRL_BREAK_EVENT;
}

void signals_catch_stop(void)
{
    if (request_came)
        return;
    request_came = CreateEventA(NULL, FALSE, FALSE, NULL);
    SetConsoleCtrlHandler(note_request, TRUE);
}

bool signals_stop_requested(void)
{
    return stop_requested;
}

bool stop_or_wait_for(HANDLE object, DWORD milliseconds)
{
    HANDLE objects[] = {object, request_came};
    DWORD index = WaitForMultipleObjects(request_came ? 2 : 1, objects, FALSE, milliseconds);
    return index == 0;
}

/* Windows ends no program for a failed write, and suspends none from the keyboard. */

void signals_survive_failed_writes(void)
{
}

void signals_block_suspend(void)
{
}

void signals_allow_suspend(void)
{
}
