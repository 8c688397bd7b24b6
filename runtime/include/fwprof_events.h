/*
 * Timed events, for `fwprof timeline` and `fwprof latency`. This is a part of fwprof.h; include
 * that, and add `.events = &fwprof_events` to the configuration.
 *
 * Each macro and function here may be used from any privileged task or interrupt, at any time, also
 * before the start. With -DFWPROF_DISABLE they compile to nothing, and evaluate no argument.
 */
#ifndef FWPROF_EVENTS_H
#define FWPROF_EVENTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct fwprof_events;
struct fwprof_task;

/* With no transport, it is a flight recorder: the block keeps the latest events and samples. */
extern const struct fwprof_events fwprof_events;
/* The same without the flight recorder, and so in less flash. It needs a transport. */
extern const struct fwprof_events fwprof_streamed_events;

/* A name is a string literal, or any other constant text that the ELF holds. */
#define FWPROF_SPAN_BEGIN(name) fwprof_span_begin(name)
#define FWPROF_SPAN_END(name) fwprof_span_end(name)
#define FWPROF_VALUE(name, value) fwprof_value(name, (int32_t)(value))
#define FWPROF_MARK(name) fwprof_mark(name)

void fwprof_span_begin(const char *name);
void fwprof_span_end(const char *name);
void fwprof_value(const char *name, int32_t value);
void fwprof_mark(const char *name);

/* Marks the moment. A flight recorder keeps what led up to it, and a little of what follows. */
void fwprof_trigger(void);
/*
 * Whether a flight recorder has frozen, after a trigger or a reset. It stays so until fwprof_clear
 * or `fwprof fetch --clear`.
 */
bool fwprof_is_frozen(void);

/*
 * First and last in a handler. The number, from 1 up, is yours to choose; on Cortex-M give
 * FWPROF_THIS_INTERRUPT, and the host names the handler. An exit with no entry is ignored.
 */
void fwprof_event_interrupt_enter(unsigned number);
void fwprof_event_interrupt_exit(void);

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'

#define FWPROF_THIS_INTERRUPT fwprof_this_interrupt()

__attribute__((no_instrument_function, always_inline)) static inline unsigned
fwprof_this_interrupt(void)
{
    unsigned number;
    __asm__("mrs %0, ipsr" : "=r"(number));
    return number;
}

/*
 * Records SysTick and every IRQ, with no change to their handlers, by pointing VTOR at `vectors`:
 * `count` words of RAM, 16 more than the chip has IRQs, aligned to a power of two that holds them.
 * `except` is the profiler's timer, as CMSIS numbers it (SysTick is -1), or FWPROF_NO_IRQ. Each
 * handler must be an ordinary C function. Call it once. It does nothing on a core with no VTOR.
 */
#define FWPROF_NO_IRQ (-16)
void fwprof_record_interrupts(uint32_t *vectors, size_t count, int except);

/* The same as a statement, with a table of its own for a chip that has so many IRQs. */
#define FWPROF_RECORD_INTERRUPTS(irqs, except)                                                 \
    do {                                                                                       \
        static uint32_t fwprof_vectors[16 + (irqs)]                                            \
            __attribute__((aligned(2 << (31 - __builtin_clz((4 * (16 + (irqs)) - 1) | 64))))); \
        fwprof_record_interrupts(fwprof_vectors, 16 + (irqs), except);                         \
    } while (0)

#endif

/* What a task waits for. */
enum fwprof_wait {
    FWPROF_WAIT_OTHER,
    FWPROF_WAIT_MUTEX,
    FWPROF_WAIT_SEMAPHORE,
    FWPROF_WAIT_QUEUE,
    FWPROF_WAIT_DELAY,
    FWPROF_WAIT_NOTIFICATION, /* Or event flags. */
    FWPROF_WAIT_SUSPENDED,
};

/* For a scheduler that calls fwprof_task_switch. It is harmless if the task is ready already. */
void fwprof_task_ready(struct fwprof_task *task);
/*
 * The running task is about to wait. The object, its name and its holder may each be null; an
 * object with no name goes by its symbol. The name is copied, up to 31 bytes.
 */
void fwprof_task_block(enum fwprof_wait reason, const void *object, const char *name,
                       struct fwprof_task *holder);

/*
 * The same for a kernel whose control blocks have no struct fwprof_task. A handle is any address
 * that is the task's own, or null for no task. Now and then, within the call, `describe` is asked
 * to set a task's `name`, `identity`, which is not 0 and is the one that samples give it, and any
 * of the fields for events.
 */
typedef void fwprof_describer(const void *handle, struct fwprof_task *description);

void fwprof_event_switch(const void *handle, fwprof_describer *describe);
void fwprof_event_ready(const void *handle, fwprof_describer *describe);
void fwprof_event_block(enum fwprof_wait reason, const void *object, const char *name,
                        const void *holder, fwprof_describer *describe);
/* Any task is suspended or deleted, and so is not ready. */
void fwprof_event_suspend(const void *handle, fwprof_describer *describe);
/* A task or an object is new at this address, or has another name or priority. */
void fwprof_event_forget(const void *handle);

#ifdef FWPROF_DISABLE
/* The call is checked, and its arguments count as used, but it is never made. */
#define FWPROF_OMIT(call) (0 ? call : (void)0)
#define fwprof_span_begin(name) FWPROF_OMIT(fwprof_span_begin(name))
#define fwprof_span_end(name) FWPROF_OMIT(fwprof_span_end(name))
#define fwprof_value(name, value) FWPROF_OMIT(fwprof_value(name, value))
#define fwprof_mark(name) FWPROF_OMIT(fwprof_mark(name))
#define fwprof_trigger() ((void)0)
#define fwprof_is_frozen() false
#define fwprof_event_interrupt_enter(number) FWPROF_OMIT(fwprof_event_interrupt_enter(number))
#define fwprof_event_interrupt_exit() ((void)0)
#define fwprof_record_interrupts(...) FWPROF_OMIT(fwprof_record_interrupts(__VA_ARGS__))
#define fwprof_task_ready(task) FWPROF_OMIT(fwprof_task_ready(task))
#define fwprof_task_block(...) FWPROF_OMIT(fwprof_task_block(__VA_ARGS__))
#define fwprof_event_switch(...) FWPROF_OMIT(fwprof_event_switch(__VA_ARGS__))
#define fwprof_event_ready(...) FWPROF_OMIT(fwprof_event_ready(__VA_ARGS__))
#define fwprof_event_block(...) FWPROF_OMIT(fwprof_event_block(__VA_ARGS__))
#define fwprof_event_suspend(...) FWPROF_OMIT(fwprof_event_suspend(__VA_ARGS__))
#define fwprof_event_forget(handle) FWPROF_OMIT(fwprof_event_forget(handle))
#endif

#ifdef __cplusplus
}
#endif

#endif
