/* A stand-in for Zephyr that tells play.h's story by its tracing hooks, into RTT. */
#include <string.h>
#include <zephyr/init.h>
#include <zephyr/kernel.h>

#include "../../adapters/play.h"
#include "board_profile.h"

#define VECTOR_TABLE_OFFSET BOARD_REGISTER32(0xe000ed08)
#define CURRENT _kernel.cpus[0].current

struct kernel _kernel;
char z_interrupt_stacks[1][CONFIG_ISR_STACK_SIZE];
__attribute__((aligned(256))) void (*direct_handlers[64])(void);

static struct k_thread threads[ROLE_COUNT], boot;
static struct k_mutex settings;
static struct {
    int first;
    void *wait_q;
} samples, mail, flags, other;

uint32_t sys_clock_cycle_get_32(void)
{
    return ~*board_event_clock.counter;
}

void printk(const char *format, ...)
{
    board_exit(1);
}

static void create(enum role role, const char *name, int urgency)
{
    threads[role] = (struct k_thread){.base.prio = (int8_t)(10 - urgency)};
    strncpy(threads[role].name, name, sizeof threads[role].name - 1);
    sys_port_trace_k_thread_create(&threads[role]);
    wake(role);
}

static void run(enum role role)
{
    sys_port_trace_k_thread_switched_out();
    CURRENT = &threads[role];
    sys_port_trace_k_thread_switched_in();
}

static void wake(enum role role)
{
    threads[role].base.thread_state = 0;
    threads[role].base.timeout.node = NULL;
    sys_port_trace_k_thread_sched_ready(&threads[role]);
    /* A wait that is announced, and not begun. */
    sys_port_trace_k_queue_get_blocking(&other, 0);
}

static void wait_for(enum fwprof_wait reason)
{
    CURRENT->base.thread_state = _THREAD_PENDING;
    CURRENT->base.timeout.node = &boot;
    if (reason == FWPROF_WAIT_MUTEX) {
        settings = (struct k_mutex){NULL, &threads[HOLDER], threads[HOLDER].base.prio};
        sys_port_trace_k_mutex_lock_blocking(&settings, 1);
        threads[HOLDER].base.prio = CURRENT->base.prio;
        sys_port_trace_k_thread_sched_priority_set(&threads[HOLDER], CURRENT->base.prio);
        CURRENT->base.pended_on = &settings.wait_q;
    } else if (reason == FWPROF_WAIT_SEMAPHORE) {
        sys_port_trace_k_sem_take_blocking(&samples, 1);
        CURRENT->base.pended_on = &samples.wait_q;
    } else if (reason == FWPROF_WAIT_QUEUE) {
        sys_port_trace_k_msgq_get_blocking(&mail, 1);
        CURRENT->base.pended_on = &mail.wait_q;
    } else if (reason == FWPROF_WAIT_DELAY) {
        CURRENT->base.thread_state = _THREAD_SUSPENDED;
    } else {
        sys_port_trace_k_event_wait_blocking(&flags, 1, 0, 1);
        CURRENT->base.pended_on = &flags.wait_q;
    }
}

static void suspend(enum role role)
{
    sys_port_trace_k_thread_suspend_enter(&threads[role]);
}

static void delete (enum role role)
{
    sys_port_trace_k_thread_sched_abort(&threads[role]);
}

int main(void)
{
    memcpy(direct_handlers, (const void *)VECTOR_TABLE_OFFSET, 48 * sizeof *direct_handlers);
    VECTOR_TABLE_OFFSET = (uintptr_t)direct_handlers;
    CURRENT = &boot;
    _kernel.cpus[0].idle_thread = &threads[IDLE];
    board_event_clock_start();
    system_init();
    play();
    fwprof_stop();
    for (;;)
        work();
}
