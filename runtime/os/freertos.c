/*
 * Names FreeRTOS's tasks with no hook in the application: each sample looks at the kernel's current
 * control block, through the mirror of it that the user's own FreeRTOS.h declares. It calls no
 * function of the kernel, which on an MPU port would be a system call, and on SMP take a lock. The
 * file is empty in a project that has no such header. Its second half serves the hooks of
 * fwprof_freertos.h.
 */
#include "../core/system_calls.h"
#include "../core/tasks.h"

#if __has_include("FreeRTOS.h")

#include "FreeRTOS.h"
#include "task.h"

#if defined(configNUMBER_OF_CORES) && configNUMBER_OF_CORES > 1
extern TaskHandle_t volatile pxCurrentTCBs[configNUMBER_OF_CORES];
#define CORE_COUNT configNUMBER_OF_CORES
#define THIS_CORE portGET_CORE_ID()
#define CURRENT_BLOCK ((const StaticTask_t *)(void *)pxCurrentTCBs[THIS_CORE])
#else
#define CORE_COUNT 1
#define THIS_CORE 0
extern TaskHandle_t volatile pxCurrentTCB;
#define CURRENT_BLOCK ((const StaticTask_t *)(void *)pxCurrentTCB)
#endif

/* The mirror's names for the fields. */
#define SAVED_SP pxDummy1
#define MPU_SETTINGS xDummy2
#define STACK pxDummy6
#define NAME ucDummy7
#define LAST_STACK_WORD pxDummy8
#define CREATION_NUMBER uxDummy10[0]
#if configUSE_MUTEXES == 1
#define OWN_PRIORITY uxDummy12[0] /* And not one that it has inherited. */
#else
#define OWN_PRIORITY uxDummy5
#endif

/* The same for a queue. A mutex has no storage. */
#define STORAGE pvDummy1[0]
#define ITEM_SIZE uxDummy4[2]
#if tskKERNEL_VERSION_MAJOR * 100 + tskKERNEL_VERSION_MINOR >= 1001
#define HOLDER pvDummy1[2]
#else
#define HOLDER pvDummy1[1]
#endif

/* That header came with the present way of making system calls, in version 10.6.2. */
#if defined(FWPROF_PORT_PROCESS_STACK) && portUSING_MPU_WRAPPERS == 1 && \
    configRECORD_STACK_HIGH_ADDRESS == 1 && __has_include("mpu_syscall_numbers.h")
#if configUSE_MPU_WRAPPERS_V1 == 0
#define HAS_SYSTEM_CALL_STACKS
#endif
#endif

#ifndef configIDLE_TASK_NAME
#define configIDLE_TASK_NAME "IDLE"
#endif

/* No port's saved context is larger. */
#define CONTEXT_BYTES (128 * sizeof(StackType_t))

typedef uint32_t __attribute__((may_alias)) any_word;

static bool FWPROF_EACH(scheduler_has_started);
#define scheduler_has_started FWPROF_OWN(scheduler_has_started)

/* A deleted task's block is reused at once, so its address alone does not identify a task. */
FWPROF_INLINE uint32_t identity_of(const StaticTask_t *block)
{
#if configUSE_TRACE_FACILITY == 1
    return (uint32_t)block->CREATION_NUMBER;
#else
    /* The name follows a pointer, so it is aligned. */
    const any_word *name = (const any_word *)(const void *)block->NAME;
    uint32_t identity = fwprof_hash_add(0, (uint32_t)(uintptr_t)block);
#pragma GCC unroll 4
    for (unsigned i = 0; i < configMAX_TASK_NAME_LEN / sizeof *name; i++)
        identity = fwprof_hash_add(identity, name[i]);
    for (unsigned i = configMAX_TASK_NAME_LEN & ~3u; i + 1 < configMAX_TASK_NAME_LEN; i++)
        identity = fwprof_hash_add(identity, block->NAME[i]);
    return fwprof_hash_end(identity);
#endif
}

FWPROF_SMALL static struct fwprof_task *describe(const StaticTask_t *block)
{
    struct fwprof_task *task = &fwprof_kernel_task;
    task->identity = identity_of(block);
    task->name = (const char *)block->NAME;
#if configRECORD_STACK_HIGH_ADDRESS == 1 && portSTACK_GROWTH < 0
    task->stack = block->STACK;
    task->stack_size =
        (uintptr_t)block->LAST_STACK_WORD - (uintptr_t)block->STACK + sizeof(StackType_t);
#endif
    return task;
}

/* The kernel has a current task from the first creation on, while main still runs. */
FWPROF_INLINE bool is_on_its_stack(const StaticTask_t *block, const void *frame)
{
    struct fwprof_registers registers;
    registers.sp = registers.process_sp = 0;
    fwprof_port_registers(frame, &registers);
#ifdef FWPROF_PORT_PROCESS_STACK
    (void)block;
    return registers.sp == registers.process_sp;
#else
    return registers.sp >= (uintptr_t)block->STACK &&
           registers.sp <= (uintptr_t)block->SAVED_SP + CONTEXT_BYTES;
#endif
}

#ifdef HAS_SYSTEM_CALL_STACKS
/* The stack's top is taken to be past the kernel's note of the caller, which the host reads. */
FWPROF_INLINE void follow_system_call(const StaticTask_t *block, const void *frame)
{
    const xSYSTEM_CALL_STACK_INFO *call = &block->MPU_SETTINGS.xSystemCallStackInfo;
    struct fwprof_registers registers;
    if (!call->pulTaskStack)
        return;
    fwprof_port_registers(frame, &registers);
    if (registers.process_sp - (uintptr_t)call < sizeof *call) {
        fwprof_kernel_task.stack = call;
        fwprof_kernel_task.stack_size = sizeof *call;
    }
}

FWPROF_NO_HOOKS bool fwprof_put_system_call(const struct stack *stack,
                                            const struct fwprof_registers *registers)
{
    const StaticTask_t *block = CURRENT_BLOCK;
    if (!block || fwprof_current_task != &fwprof_kernel_task ||
        fwprof_kernel_task.stack != &block->MPU_SETTINGS.xSystemCallStackInfo)
        return false;
    describe(block);
    fwprof_stacks_put_call(stack, registers,
                           (uintptr_t)block->MPU_SETTINGS.xSystemCallStackInfo.pulTaskStack);
    return true;
}
#endif

FWPROF_SMALL static uint32_t find_task(const struct fwprof_event *event)
{
    const StaticTask_t *block = CURRENT_BLOCK;
    /* A dispatcher gives a PC and never a frame, so there the kernel's word must be taken. */
    if (!scheduler_has_started && block)
        scheduler_has_started =
            event->frame ? is_on_its_stack(block, event->frame) : event->pc != 0;
    uint32_t context =
        fwprof_kernel_find_task(block && scheduler_has_started ? describe(block) : NULL);
#ifdef HAS_SYSTEM_CALL_STACKS
    if (block && event->frame)
        follow_system_call(block, event->frame);
#endif
    /* A fast path has no frame to pass on, so it must wait. */
    if (!scheduler_has_started)
        fwprof_sampler.on_time = 0;
    return context;
}

FWPROF_NO_HOOKS static void sample(uintptr_t pc, unsigned interrupt)
{
    const StaticTask_t *block = CURRENT_BLOCK;
    if (block)
        fwprof_kernel_sample(pc, interrupt, identity_of(block));
    else
        fwprof_tasks_sample_unpacked(pc, interrupt, 0);
}

const struct fwprof_rtos fwprof_freertos = {find_task, sample, fwprof_tasks_record};

FWPROF_NO_HOOKS void fwprof_freertos_switched(void)
{
    const StaticTask_t *block = CURRENT_BLOCK;
    struct fwprof_task *task = describe(block);
    /* Timed calls know by its stack when the first task begins. A rough top will do for that. */
    bool is_unknown = !task->stack;
    if (is_unknown) {
        task->stack = block->STACK;
        task->stack_size = (uintptr_t)block->SAVED_SP - (uintptr_t)block->STACK + CONTEXT_BYTES;
    }
    fwprof_tasks_switch(task);
    if (is_unknown)
        task->stack = NULL;
}

/* FreeRTOSConfig.h has included fwprof_freertos.h. */
#ifdef FWPROF_FREERTOS_WAIT

#if CORE_COUNT > 1 && (!defined(FWPROF_CORES) || FWPROF_CORES < CORE_COUNT)
#error "These hooks run on every core, so define FWPROF_CORES as configNUMBER_OF_CORES"
#endif

/* With several cores, a number follows the name. */
FWPROF_INLINE bool is_idle(const StaticTask_t *block)
{
    static const char name[] = configIDLE_TASK_NAME;
    for (unsigned i = 0; name[i] && i + 1 < configMAX_TASK_NAME_LEN; i++)
        if (block->NAME[i] != (uint8_t)name[i])
            return false;
    return block->OWN_PRIORITY == 0;
}

FWPROF_SMALL static void describe_for_events(const void *handle, struct fwprof_task *task)
{
    const StaticTask_t *block = (const StaticTask_t *)handle;
    task->identity = identity_of(block);
    task->name = (const char *)block->NAME;
    task->priority = (int16_t)block->OWN_PRIORITY;
    task->is_idle = is_idle(block);
}

FWPROF_NO_HOOKS void fwprof_freertos_run(void)
{
    fwprof_event_switch(CURRENT_BLOCK, describe_for_events);
}

FWPROF_NO_HOOKS void fwprof_freertos_ready(const void *task)
{
    fwprof_event_ready(task, describe_for_events);
}

FWPROF_NO_HOOKS void fwprof_freertos_suspend(const void *task)
{
    fwprof_event_suspend(task, describe_for_events);
}

#if configQUEUE_REGISTRY_SIZE > 0
/* The kernel keeps it for debuggers, and so its layout is fixed. */
extern struct QUEUE_REGISTRY_ITEM {
    const char *pcQueueName;
    struct QueueDefinition *xHandle;
} xQueueRegistry[configQUEUE_REGISTRY_SIZE];
#endif

FWPROF_NO_HOOKS void fwprof_freertos_wait_for_queue(const void *handle)
{
    const StaticQueue_t *queue = (const StaticQueue_t *)handle;
    const char *name = NULL;
#if configQUEUE_REGISTRY_SIZE > 0
    for (unsigned i = 0; i < configQUEUE_REGISTRY_SIZE && !name; i++)
        if (xQueueRegistry[i].xHandle == handle)
            name = xQueueRegistry[i].pcQueueName;
#endif
    if (!queue->STORAGE)
        fwprof_event_block(FWPROF_WAIT_MUTEX, queue, name, queue->HOLDER, describe_for_events);
    else
        fwprof_event_block(queue->ITEM_SIZE ? FWPROF_WAIT_QUEUE : FWPROF_WAIT_SEMAPHORE, queue,
                           name, NULL, NULL);
}

#ifdef FWPROF_THIS_INTERRUPT

/*
 * The handlers that have entered, a byte each, with the innermost lowest. portYIELD_FROM_ISR tells
 * of an exit also from one that has not, which would end the handler that it interrupted.
 */
static volatile uint32_t entered[CORE_COUNT];
/* Not null where fwprof_record_interrupts tells of every handler already. */
extern const volatile uint32_t *fwprof_wrapped_handlers;

FWPROF_NO_HOOKS void fwprof_freertos_interrupt_enter(void)
{
    unsigned number = FWPROF_THIS_INTERRUPT;
    if (fwprof_wrapped_handlers)
        return;
    entered[THIS_CORE] = entered[THIS_CORE] << 8 | (uint8_t)number;
    fwprof_event_interrupt_enter(number);
}

FWPROF_NO_HOOKS void fwprof_freertos_interrupt_exit(void)
{
    uint32_t numbers = entered[THIS_CORE];
    if (!numbers || (uint8_t)numbers != (uint8_t)FWPROF_THIS_INTERRUPT)
        return;
    fwprof_event_interrupt_exit();
    entered[THIS_CORE] = numbers >> 8;
}

#endif
#endif
#endif
