/*
 * The names that a debugger knows each kernel by. The members are in an order of our own, and some
 * lie far apart, so that only DWARF can tell where they are.
 */
#include "kernel.h"

#include <string.h>

#define STACK_BYTES (STACK_WORDS * sizeof(uintptr_t))
#define COPY_NAME(to, from) memcpy(to, from, strlen(from))

#if defined LIKE_freertos
static struct tskTaskControlBlock {
    char pcTaskName[12];
    uintptr_t *pxStack, *pxEndOfStack;
    unsigned long uxPriority, uxBasePriority;
} blocks[TASKS];
struct tskTaskControlBlock *volatile pxCurrentTCB;
#define CURRENT pxCurrentTCB

void kernel_describe(unsigned index, const struct task *task)
{
    blocks[index] = (struct tskTaskControlBlock){"", task->stack, task->stack + STACK_WORDS - 1, 9,
                                                 (unsigned long)task->priority};
    COPY_NAME(blocks[index].pcTaskName, index == IDLE ? "IDLE" : task->name);
}

#elif defined LIKE_zephyr || defined LIKE_nameless_zephyr
typedef struct k_thread {
    struct {
        void *queue;
        union {
            struct {
                uint8_t locked;
                int8_t prio;
            };
            uint16_t both;
        };
    } base;
    char registers[200];
#ifdef LIKE_zephyr
    char name[32];
#endif
    struct {
        uintptr_t size, start;
    } stack_info;
} thread;
thread _k_thread_obj_heavy, unnamed, z_idle_threads[1], _thread_dummy;
struct z_kernel {
    int ready;
    struct {
        unsigned nested;
        thread *volatile current;
    } cpus[2];
} _kernel;

static void serve(const void *argument)
{
    (void)argument;
}

const struct {
    const void *arg;
    void (*isr)(const void *);
} _sw_isr_table[32] = {[29] = {0, serve}};
const void *volatile table_in_use;

static thread *const threads[TASKS] = {&_k_thread_obj_heavy, &unnamed, z_idle_threads};
#define CURRENT _kernel.cpus[0].current
#define BLOCK(index) threads[index]

void kernel_describe(unsigned index, const struct task *task)
{
    table_in_use = _sw_isr_table;
    CURRENT = &_thread_dummy;
    BLOCK(index)->base.prio = (int8_t)-task->priority;
    BLOCK(index)->stack_info.start = (uintptr_t)task->stack;
    BLOCK(index)->stack_info.size = STACK_BYTES;
#ifdef LIKE_zephyr
    COPY_NAME(BLOCK(index)->name, task->name);
#endif
}

#elif defined LIKE_threadx
static struct TX_THREAD_STRUCT {
    const char *tx_thread_name;
    void *tx_thread_stack_start, *tx_thread_stack_end;
    unsigned tx_thread_priority;
} blocks[TASKS];
struct TX_THREAD_STRUCT *volatile _tx_thread_current_ptr;
volatile unsigned long _tx_thread_system_state = 0xf0f0f0f0;
#define CURRENT _tx_thread_current_ptr

void kernel_describe(unsigned index, const struct task *task)
{
    blocks[index] = (struct TX_THREAD_STRUCT){
        task->name, task->stack, (char *)task->stack + STACK_BYTES - 1, (unsigned)task->priority};
    if (index == IDLE)
        _tx_thread_system_state = 0;
}

#elif defined LIKE_rt_thread_4 || defined LIKE_rt_thread_5
static struct rt_thread {
#ifdef LIKE_rt_thread_4
    char name[5]; /* A name that fills it has no end. */
    uint8_t current_priority;
#define NAME name
#define PRIORITY current_priority
#else
    struct {
        char name[8];
    } parent;
    struct {
        struct {
            uint8_t current_priority, init_priority;
        } sched_thread_priv;
    } sched_thread_ctx;
#define NAME parent.name
#define PRIORITY sched_thread_ctx.sched_thread_priv.init_priority
#endif
    void *stack_addr;
    uint32_t stack_size;
} blocks[TASKS];
#ifdef LIKE_rt_thread_4
struct rt_thread *volatile rt_current_thread;
#define CURRENT rt_current_thread
#else
static volatile struct rt_cpu {
    struct rt_thread *idle_thread, *current_thread;
} _cpu;
#define CURRENT _cpu.current_thread
#endif

void kernel_describe(unsigned index, const struct task *task)
{
    COPY_NAME(blocks[index].NAME, index == IDLE ? "tidle" : task->name);
    blocks[index].PRIORITY = (uint8_t)task->priority;
    blocks[index].stack_addr = task->stack;
    blocks[index].stack_size = STACK_BYTES;
}

#elif defined LIKE_chibios
struct ch_thread {
    const char *name;
    void *wabase;
    union {
        void *list;
        struct {
            void *next;
            uint32_t prio;
        } pqueue;
    } hdr;
};
struct ch_os_instance {
    int timers;
    struct {
        struct ch_thread *volatile current;
    } rlist;
} ch0;
#define CURRENT ch0.rlist.current
/* Just above its stack, and so at the unused bottom of the next. */
extern uintptr_t stacks[TASKS + 1][STACK_WORDS];
#define BLOCK(index) ((struct ch_thread *)stacks[(index) + 1])

void kernel_describe(unsigned index, const struct task *task)
{
    *BLOCK(index) = (struct ch_thread){task->name, task->stack,
                                       .hdr.pqueue.prio = (uint32_t)task->priority + 1};
}

#elif defined LIKE_nuttx
static struct tcb_s {
    int pid;
    uint8_t sched_priority;
    union {
        void (*main)(void);
    } entry;
    uintptr_t adj_stack_size;
    void *stack_base_ptr;
} blocks[TASKS];
struct tcb_s *volatile g_running_tasks[1];
#define CURRENT g_running_tasks[0]

/* It has no names, as with CONFIG_TASK_NAME_SIZE=0. */
void kernel_describe(unsigned index, const struct task *task)
{
    blocks[index] = (struct tcb_s){
        (int)index + 1, (uint8_t)task->priority, {task->entry}, STACK_BYTES, task->stack};
}

#else
/* A name that a kernel uses too. */
const struct task *volatile ch;
#define CURRENT ch
#define BLOCK(index) task

void kernel_describe(unsigned index, const struct task *task)
{
    (void)index, (void)task;
}
#endif

#ifndef BLOCK
#define BLOCK(index) (&blocks[index])
#endif

void kernel_set_running(unsigned index, const struct task *task)
{
    (void)index;
    CURRENT = task ? BLOCK(index) : 0;
}
