/* Tells play.h's story by ThreadX's hooks. */
#include "fwprof_threadx.h"
#include "tx_api.h"

#define RTOS fwprof_threadx
#include "play.h"
#include "start.h"

/* NOLINTBEGIN(*reserved-identifier,cert-dcl*) */
TX_THREAD *_tx_thread_current_ptr, *_tx_thread_execute_ptr;
void _tx_execution_thread_enter(void);
void _tx_execution_thread_exit(void);
/* NOLINTEND(*reserved-identifier,cert-dcl*) */

static TX_THREAD blocks[ROLE_COUNT];
static TX_MUTEX lock = {{"settings"}, &blocks[HOLDER]};
static TX_SEMAPHORE samples;
static TX_QUEUE queue = {{"mail"}};
static TX_EVENT_FLAGS_GROUP group = {{"flags"}};

/* There is no idle thread. */
static void create(enum role role, const char *name, int urgency)
{
    blocks[role] =
        (TX_THREAD){.tx_thread_name = (char *)name, .tx_thread_user_priority = 10 - urgency};
    if (role != IDLE)
        wake(role);
}

static void run(enum role role)
{
    _tx_thread_execute_ptr = role == IDLE ? NULL : &blocks[role];
    _tx_execution_thread_exit();
    _tx_thread_current_ptr = _tx_thread_execute_ptr;
    if (role != IDLE)
        _tx_execution_thread_enter();
}

static void wake(enum role role)
{
    TX_THREAD_STATE_CHANGE(&blocks[role], TX_READY)
}

static void wait_for(enum fwprof_wait reason)
{
    static const struct {
        unsigned state;
        void *object;
    } waits[] = {
        [FWPROF_WAIT_MUTEX] = {TX_MUTEX_SUSP, &lock},
        [FWPROF_WAIT_SEMAPHORE] = {TX_SEMAPHORE_SUSP, &samples},
        [FWPROF_WAIT_QUEUE] = {TX_QUEUE_SUSP, &queue},
        [FWPROF_WAIT_DELAY] = {TX_SLEEP, &queue}, /* Left from the wait before. */
        [FWPROF_WAIT_NOTIFICATION] = {TX_EVENT_FLAG, &group},
    };
    if (reason == FWPROF_WAIT_MUTEX)
        TX_THREAD_STATE_CHANGE(&blocks[HOLDER], TX_PRIORITY_CHANGE)
    blocks[URGENT].tx_thread_suspend_control_block = waits[reason].object;
    TX_THREAD_STATE_CHANGE(&blocks[URGENT], waits[reason].state)
}

static void suspend(enum role role)
{
    TX_THREAD_STATE_CHANGE(&blocks[role], TX_SUSPENDED)
}

static void delete (enum role role)
{
    TX_THREAD_STATE_CHANGE(&blocks[role], TX_COMPLETED)
}

int main(void)
{
    start();
    play();
    return fwprof_stop();
}
