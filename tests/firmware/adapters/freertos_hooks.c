/* Tells play.h's story by FreeRTOS's trace hooks, and then has two nested interrupts. */
#include <string.h>

#include "FreeRTOS.h"
#include "fwprof_freertos.h"
#include "task.h"

#define RTOS fwprof_freertos
#include "play.h"
#include "start.h"

#define NVIC_ENABLE BOARD_REGISTER32(0xe000e100)
#define NVIC_PEND BOARD_REGISTER32(0xe000e200)
#define NVIC_PRIORITIES BOARD_REGISTER32(0xe000e400)

TaskHandle_t volatile pxCurrentTCB;
static StaticTask_t blocks[ROLE_COUNT];
static StaticQueue_t lock, samples, mail;
static int flags;
struct {
    const char *name;
    StaticQueue_t *queue;
} xQueueRegistry[configQUEUE_REGISTRY_SIZE] = {{NULL, &samples}, {"settings", &lock}};

static void create(enum role role, const char *name, int urgency)
{
    static unsigned created;
    StaticTask_t *block = &blocks[role];
    *block = (StaticTask_t){.uxDummy5 = urgency, .uxDummy10 = {++created}, .uxDummy12 = {urgency}};
    strncpy((char *)block->ucDummy7, name, sizeof block->ucDummy7 - 1);
    traceTASK_CREATE(block);
    wake(role);
}

static void run(enum role role)
{
    pxCurrentTCB = (TaskHandle_t)&blocks[role];
    traceTASK_SWITCHED_IN();
}

static void wake(enum role role)
{
    traceMOVED_TASK_TO_READY_STATE(&blocks[role]);
}

static void wait_for(enum fwprof_wait reason)
{
    if (reason == FWPROF_WAIT_MUTEX) {
        lock.pvDummy1[tskKERNEL_VERSION_MINOR ? 2 : 1] = &blocks[HOLDER];
        blocks[HOLDER].uxDummy5 = blocks[URGENT].uxDummy5;
        fwprof_event_forget(&blocks[HOLDER]); /* As the recorder does by itself now and then. */
        traceBLOCKING_ON_QUEUE_RECEIVE(&lock);
    } else if (reason == FWPROF_WAIT_SEMAPHORE) {
        samples.pvDummy1[0] = &samples;
        traceBLOCKING_ON_QUEUE_RECEIVE(&samples);
    } else if (reason == FWPROF_WAIT_QUEUE) {
        mail = (StaticQueue_t){.pvDummy1 = {&mail + 1}, .uxDummy4 = {0, 8, 4}};
        traceQUEUE_CREATE(&mail);
        traceBLOCKING_ON_QUEUE_SEND(&mail);
    } else if (reason == FWPROF_WAIT_DELAY) {
        traceTASK_DELAY_UNTIL(0);
    } else {
        traceEVENT_GROUP_WAIT_BITS_BLOCK(&flags, 1);
    }
}

static void suspend(enum role role)
{
    traceTASK_SUSPEND(&blocks[role]);
}

static void delete (enum role role)
{
    traceTASK_DELETE(&blocks[role]);
}

static void raise(unsigned irq)
{
    NVIC_ENABLE = NVIC_PEND = 1u << irq;
    __asm__ volatile("dsb\n isb" ::: "memory");
}

void IRQ0_Handler(void)
{
    traceISR_ENTER();
    raise(1);
    FWPROF_MARK("still inside");
    traceISR_EXIT();
}

/* It only yields. */
void IRQ1_Handler(void)
{
    traceISR_EXIT_TO_SCHEDULER();
}

/* Samples take a task to have begun once the process stack is in use. */
__attribute__((naked)) static void move_to_process_stack(void *main_stack)
{
    __asm__ volatile("mov r1, sp\n msr psp, r1\n movs r1, #2\n msr control, r1\n isb\n"
                     "msr msp, r0\n bx lr");
}

int main(void)
{
    static uint64_t handlers_stack[256];
    move_to_process_stack(&handlers_stack + 1);
#ifdef WRAPPED
    FWPROF_RECORD_INTERRUPTS(32, BOARD_TIMER1_IRQ);
#endif
    start();
    play();
    NVIC_PRIORITIES = 0x4080;
    raise(0);
    return fwprof_stop();
}
