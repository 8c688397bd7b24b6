/* Stands in for as much of Zephyr's kernel and devicetree as the module uses, on mps2-an385. */
#ifndef KERNEL_H
#define KERNEL_H

#include <stddef.h>
#include <stdint.h>

#define CONFIG_THREAD_NAME 1
#define CONFIG_THREAD_STACK_INFO 1
#define CONFIG_MP_MAX_NUM_CPUS 1
#define CONFIG_ISR_STACK_SIZE 1024
#define CONFIG_SYS_CLOCK_HW_CYCLES_PER_SEC 25000000
#define CONFIG_FWPROF_RATE_HZ 1000
#define CONFIG_NUM_IRQS 32
#define CONFIG_FWPROF_MEMORY_SIZE 8192
#define CONFIG_FWPROF_STACKS 1
#define CONFIG_FWPROF_STACK_BYTES 512

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define BUILD_ASSERT(condition) _Static_assert(condition, "")
#define __nocache /* NOLINT(*reserved-identifier,cert-dcl*) */
#define K_KERNEL_STACK_ARRAY_DECLARE(name, count, size) extern char name[count][size]
#define K_MSEC(milliseconds) (milliseconds)

/* A node is a name, and what is true of it is a macro that is 1. */
#define DT_JOIN(a, b) a##_##b
#define DT_NODELABEL(label) NODE_##label
#define DT_CHOSEN(name) CHOSEN_##name
#define DT_HAS_CHOSEN(name) HAS_CHOSEN_##name
#define DT_NODE_HAS_COMPAT(node, kind) DT_JOIN(node, kind)
#define DT_NODE_HAS_STATUS(node, status) DT_JOIN(node, status)
#define DT_REG_ADDR(node) DT_JOIN(node, address)
#define DT_IRQN(node) DT_JOIN(node, irq)
#define DT_PROP_OR(node, name, otherwise) DT_JOIN(node, name)
#define NODE_timer1_address 0x40001000
#define NODE_timer1_irq 9
#ifndef NO_TIMERS
#define NODE_timer1_arm_cmsdk_timer 1
#endif

/* NOLINTBEGIN(*reserved-identifier,cert-dcl*) */
#define _THREAD_PENDING 2
#define _THREAD_SUSPENDED 16
/* NOLINTEND(*reserved-identifier,cert-dcl*) */
#define sys_dnode_is_linked(node) (*(node) != NULL)

struct k_thread {
    char name[32];
    struct {
        uintptr_t start;
        size_t size;
    } stack_info;
    struct {
        void *pended_on;
        uint8_t thread_state;
        int8_t prio;
        struct {
            void *node;
        } timeout;
    } base;
};

struct k_mutex {
    void *wait_q;
    struct k_thread *owner;
    int owner_orig_prio;
};

extern struct kernel {
    struct {
        struct k_thread *current;
        struct k_thread *idle_thread;
    } cpus[1];
} _kernel;

uint32_t sys_clock_cycle_get_32(void);

struct k_timer {
    void (*expire)(struct k_timer *timer);
};

void k_timer_init(struct k_timer *timer, void (*expire)(struct k_timer *), void *stop);
void k_timer_start(struct k_timer *timer, int first, int period);
void printk(const char *format, ...);

extern void (*direct_handlers[])(void);
#define IRQ_DIRECT_CONNECT(irq, priority, handler, flags) (direct_handlers[16 + (irq)] = (handler))

#include <zephyr/tracing/tracing.h>

#endif
