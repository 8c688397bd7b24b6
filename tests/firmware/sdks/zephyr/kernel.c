/*
 * A stand-in for Zephyr. Its threads take turns on stacks of their own, and begin with 0 in LR. Its
 * UART has a FIFO of a few bytes, which go to `stream`.
 */
#include <zephyr/drivers/uart.h>
#include <zephyr/init.h>
#include <zephyr/kernel.h>

#define STREAM_BYTES 50000
#include "../../timers/chip.h"

#define VECTOR_TABLE_OFFSET (*(volatile uintptr_t *)0xe000ed08)
#define SERVICE_PRIORITY (*(volatile uint8_t *)0xe000ed1f)
#define SERVICE_CALL 11
#define FIFO_BYTES 5
#define ROUNDS 150
#define TURNS 15000

struct kernel _kernel;
__attribute__((aligned(8))) char z_interrupt_stacks[1][CONFIG_ISR_STACK_SIZE];
__attribute__((aligned(256))) void (*direct_handlers[64])(void);

static struct k_timer *ticker;
static void (*uart_callback)(const struct device *, void *);
static bool is_sending;
static int fifo_room;

void k_timer_init(struct k_timer *timer, void (*expire)(struct k_timer *), void *stop)
{
    timer->expire = expire;
}

void k_timer_start(struct k_timer *timer, int first, int period)
{
    ticker = timer;
}

void printk(const char *format, ...)
{
    stream.statuses[0]++;
}

bool device_is_ready(const struct device *device)
{
    return true;
}

int uart_irq_callback_user_data_set(const struct device *device,
                                    void (*callback)(const struct device *, void *), void *data)
{
    uart_callback = callback;
    return 0;
}

int uart_irq_update(const struct device *device)
{
    return 1;
}

int uart_irq_tx_ready(const struct device *device)
{
    return is_sending && fifo_room;
}

void uart_irq_tx_enable(const struct device *device)
{
    is_sending = true;
}

void uart_irq_tx_disable(const struct device *device)
{
    is_sending = false;
}

int uart_fifo_fill(const struct device *device, const uint8_t *data, int size)
{
    int taken = 0;
    for (; taken < size && fifo_room && stream.size < sizeof stream.bytes; fifo_room--)
        stream.bytes[stream.size++] = data[taken++];
    return taken;
}

static void tick(void)
{
    ticker->expire(ticker);
    while (is_sending && stream.size < sizeof stream.bytes) {
        fifo_room = FIFO_BYTES;
        uart_callback(NULL, NULL);
    }
}

/* Runs `entry` on the process stack, to its end. */
__attribute__((naked)) static void enter(void (*entry)(void), uintptr_t top)
{
    __asm__ volatile("push {r4, lr}\n msr psp, r1\n movs r1, #2\n msr control, r1\n isb\n"
                     "mov lr, #0\n bx r0");
}

__attribute__((naked, noreturn)) static void leave(void)
{
    __asm__ volatile("movs r1, #0\n msr control, r1\n isb\n pop {r4, pc}");
}

static void heavy(void)
{
    major(2 * TURNS);
    leave();
}

static void service(void)
{
    minor(TURNS);
    __asm__ volatile("");
}

__attribute__((used)) static void ask(void)
{
    minor(2 * TURNS);
    __asm__ volatile("svc 0");
    leave();
}

/* As the main thread is, it is called from a frame that is not on its stack. */
__attribute__((naked)) static void light(void)
{
    __asm__ volatile(".cfi_def_cfa_offset 8\n .cfi_offset lr, -4\n bl ask");
}

static void run(struct k_thread *thread, const char *name, void (*entry)(void))
{
    static uint64_t stack[64];
    static struct k_thread main_thread = {.name = "main"};
    if (thread) {
        for (unsigned i = 0; (thread->name[i] = name[i]); i++) {
        }
        thread->stack_info.start = (uintptr_t)stack;
        thread->stack_info.size = sizeof stack;
        _kernel.cpus[0].current = thread;
        enter(entry, (uintptr_t)stack + sizeof stack);
    }
    _kernel.cpus[0].current = &main_thread;
}

void reset(void)
{
    static struct k_thread threads[2];
    set_up_memory();
    VECTOR_TABLE_OFFSET = (uintptr_t)direct_handlers;
    SERVICE_PRIORITY = 0x80;
    direct_handlers[SERVICE_CALL] = service;
    run(NULL, NULL, NULL);
    system_init();
    for (unsigned i = 0; i < ROUNDS; i++) {
        run(&threads[0], "sensor", heavy);
        /* One block serves two threads. */
        run(&threads[1], i < ROUNDS / 2 ? "early" : "later", light);
        tick();
    }
    fwprof_stop();
    tick();
    finished();
}

__attribute__((used, section(".vectors"))) static const struct {
    void *stack;
    void (*reset)(void);
} vectors = {z_interrupt_stacks + 1, reset};
