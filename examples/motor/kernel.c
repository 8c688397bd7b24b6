#include "kernel.h"

#include "board.h"

/* ARMv7-M Architecture Reference Manual, B3.2 and B3.3. */
#define SYSTICK_CONTROL BOARD_REGISTER32(0xe000e010)
#define SYSTICK_RELOAD BOARD_REGISTER32(0xe000e014)
#define INTERRUPT_STATE BOARD_REGISTER32(0xe000ed04)
#define HANDLER_PRIORITIES BOARD_REGISTER32(0xe000ed20)
#define SYSTICK_ON 7u
#define PEND_SWITCH (1u << 28)
#define TICK_THEN_SWITCH (KERNEL_PRIORITY << 24 | 0xffu << 16)
#define RETURN_TO_TASK 0xfffffffdu
#define THUMB_STATE (1u << 24)

/* What lies on the stack of a task that does not run. */
struct context {
    uint32_t r4_to_r11[8], exception_return;
    uint32_t r0_to_r3[4], r12, lr, pc, status;
};

volatile uint32_t kernel_ticks;

static struct task *tasks; /* The most urgent first. */
static struct task *current;
static struct task idle_task;

/* It leaves more urgent interrupts alone, such as a profiler's. */
static void lock(void)
{
    __asm__ volatile("msr basepri, %0" ::"r"(KERNEL_PRIORITY) : "memory");
}

static void unlock(void)
{
    __asm__ volatile("msr basepri, %0\n isb" ::"r"(0) : "memory");
}

/* This and the next two need the lock. */
static void make_ready(struct task *task)
{
    task->waits_for = NULL;
    fwprof_task_ready(&task->profiled);
    INTERRUPT_STATE = PEND_SWITCH;
}

static void wake_one(const void *object)
{
    struct task *task = tasks;
    while (task && task->waits_for != object)
        task = task->next;
    if (task)
        make_ready(task);
}

static void wait_for(const void *object)
{
    current->waits_for = object;
    INTERRUPT_STATE = PEND_SWITCH;
    unlock();
    lock();
}

void sleep_until(uint32_t tick)
{
    lock();
    if ((int32_t)(tick - kernel_ticks) > 0) {
        current->wake_tick = tick;
        fwprof_task_block(FWPROF_WAIT_DELAY, NULL, NULL, NULL);
        wait_for(&current->wake_tick);
    }
    unlock();
}

void mutex_lock(struct mutex *mutex)
{
    lock();
    while (mutex->holder) {
        fwprof_task_block(FWPROF_WAIT_MUTEX, mutex, NULL, &mutex->holder->profiled);
        wait_for(mutex);
    }
    mutex->holder = current;
    unlock();
}

void mutex_unlock(struct mutex *mutex)
{
    lock();
    mutex->holder = NULL;
    wake_one(mutex);
    unlock();
}

void semaphore_take(struct semaphore *semaphore)
{
    lock();
    while (semaphore->count == 0) {
        fwprof_task_block(FWPROF_WAIT_SEMAPHORE, semaphore, NULL, NULL);
        wait_for(semaphore);
    }
    semaphore->count--;
    unlock();
}

void semaphore_give(struct semaphore *semaphore)
{
    lock();
    semaphore->count++;
    wake_one(semaphore);
    unlock();
}

void SysTick_Handler(void)
{
    lock();
    uint32_t now = ++kernel_ticks;
    for (struct task *task = tasks; task; task = task->next)
        if (task->waits_for == &task->wake_tick && task->wake_tick == now)
            make_ready(task);
    unlock();
}

/* Takes the stack pointer of the task that ran, and gives that of the one to run. */
__attribute__((used)) static uint32_t *choose_task(uint32_t *sp)
{
    lock();
    struct task *task = tasks;
    while (task->waits_for)
        task = task->next;
    if (current)
        current->saved_sp = sp;
    if (task != current)
        fwprof_task_switch(&task->profiled);
    current = task;
    unlock();
    return task->saved_sp;
}

/* Bit 4 of lr is clear for a task that has used the FPU. */
#ifdef __ARM_FP
#define WITH_FPU(instruction) "tst lr, #16\n it eq\n" instruction "eq r0!, {s16-s31}\n"
#else
#define WITH_FPU(instruction) ""
#endif

__attribute__((naked)) void PendSV_Handler(void)
{
    __asm__ volatile("mrs r0, psp\n" WITH_FPU("vstmdb") "stmdb r0!, {r4-r11, lr}");
    __asm__ volatile("bl choose_task");
    __asm__ volatile("ldmia r0!, {r4-r11, lr}\n" WITH_FPU("vldmia") "msr psp, r0\n bx lr");
}

void task_create(struct task *task, const char *name, int16_t priority, void (*entry)(void))
{
    struct context *context = (struct context *)(&task->stack + 1) - 1;
    *context = (struct context){
        .exception_return = RETURN_TO_TASK, .pc = (uintptr_t)entry & ~1u, .status = THUMB_STATE};
    task->saved_sp = context->r4_to_r11;
    task->profiled = (struct fwprof_task){.name = name,
                                          .stack = task->stack,
                                          .stack_size = sizeof task->stack,
                                          .priority = priority,
                                          .is_idle = task == &idle_task};

    struct task **place = &tasks;
    while (*place && (*place)->profiled.priority > priority)
        place = &(*place)->next;
    task->next = *place;
    *place = task;
    fwprof_task_ready(&task->profiled);
}

static void idle(void)
{
    for (;;)
        __asm__ volatile("wfi");
}

void kernel_start(void)
{
    /* The first switch saves main's registers here, and nothing reads them. */
    static uint64_t unused[16];
    __asm__ volatile("msr psp, %0" ::"r"(&unused + 1));
    task_create(&idle_task, "idle", 0, idle);
    HANDLER_PRIORITIES = TICK_THEN_SWITCH;
    SYSTICK_RELOAD = BOARD_CPU_HZ / TICK_HZ - 1;
    SYSTICK_CONTROL = SYSTICK_ON;
    INTERRUPT_STATE = PEND_SWITCH;
    for (;;) {
    }
}
