/* The calls that record events, with the fast path of the usual ones. */
#include "offsets.h"
#include "recorder.h"
#include "tasks.h"

struct fwprof_recorder_state FWPROF_EACH(fwprof_recorder);

FWPROF_SMALL __attribute__((used)) void fwprof_record_slowly(uintptr_t key, uint32_t operand,
                                                             uint32_t code, uintptr_t detail)
{
#ifdef FWPROF_SEVERAL_CORES
    /* Or a kernel could move the task to another core, halfway through this core's state. */
    uintptr_t state = fwprof_port_mask();
#endif
    if (fwprof_recorder.record)
        fwprof_recorder.record(key, operand, code, detail);
#ifdef FWPROF_SEVERAL_CORES
    fwprof_port_unmask(state);
#endif
}

#ifdef FWPROF_EVENTS_IN_ASSEMBLY

CHECK_OFFSET(fwprof_recorder_state, end, RECORDER_END);
CHECK_OFFSET(fwprof_recorder_state, capture, RECORDER_CAPTURE);
CHECK_OFFSET(fwprof_recorder_state, gate, RECORDER_GATE);
CHECK_OFFSET(fwprof_recorder_state, last, RECORDER_LAST);
CHECK_OFFSET(fwprof_recorder_state, keys, RECORDER_KEYS);

/* For a code with a slot and no operand. `extra` is a describer, if it takes one. */
void fwprof_record_in_slot(uintptr_t key, uintptr_t extra, uint32_t code);

#else

/* The key's slot, or FWPROF_SLOTS. */
FWPROF_INLINE unsigned look_up(const struct fwprof_recorder_state *recorder, uintptr_t key,
                               uint32_t code)
{
    unsigned slot = fwprof_home_slot(key, code);
    for (unsigned left = RECORDER_PROBES; __builtin_expect(recorder->keys[slot] != key, 0);) {
        if (!--left)
            return FWPROF_SLOTS;
        slot = (slot + 1) % FWPROF_SLOTS;
    }
    return slot;
}

FWPROF_INLINE bool try_to_record(struct fwprof_recorder_state *recorder, bool has_slot,
                                 uintptr_t key, uint32_t tag, bool has_operand, uint32_t operand)
{
    if (has_slot) {
        unsigned slot = look_up(recorder, key, tag);
        if (slot == FWPROF_SLOTS)
            return false;
        tag = (tag & FWPROF_TAG_NOTE) | slot;
    }
    uint8_t *at = recorder->at;
    if ((uintptr_t)at >= (uintptr_t)recorder->limit)
        return false;
    uint32_t now = fwprof_port_clock();
    if (__builtin_expect(recorder->counter != NULL, 0)) {
        *recorder->capture = 1;
        now = *recorder->counter;
    }
    uint32_t ticks = (now - recorder->last) * recorder->step;
    if (ticks >> 16)
        return false;
    recorder->last = now;
    recorder->at = fwprof_put_event(
        at, tag, ticks, has_operand ? FWPROF_LONG_EVENT_BYTES : FWPROF_EVENT_BYTES, operand);
    return true;
}

FWPROF_INLINE void record(bool has_slot, uintptr_t key, uint32_t code, bool has_operand,
                          uintptr_t extra)
{
    bool written = false;
    if (fwprof_port_is_privileged() && !(has_operand && extra >> 16)) {
        uintptr_t state = fwprof_port_mask();
        struct fwprof_recorder_state *recorder = &fwprof_recorder;
        if (recorder->gate == RECORDER_OPEN) {
            recorder->gate = (uintptr_t)recorder;
            FWPROF_BARRIER();
            written = try_to_record(recorder, has_slot, key, code, has_operand, (uint32_t)extra);
            FWPROF_BARRIER();
            recorder->gate = RECORDER_OPEN;
        }
        fwprof_port_unmask(state);
    }
    if (!written)
        fwprof_record_slowly(key, (uint32_t)extra, code, extra);
}

FWPROF_NO_HOOKS __attribute__((noinline)) static void
fwprof_record_in_slot(uintptr_t key, uintptr_t extra, uint32_t code)
{
    record(true, key, code, false, extra);
}

FWPROF_NO_HOOKS __attribute__((noinline)) static void fwprof_record_tag(uint32_t tag)
{
    record(false, 0, tag, false, 0);
}

FWPROF_NO_HOOKS void(fwprof_span_begin)(const char *name)
{
    fwprof_record_in_slot((uintptr_t)name, 0, FWPROF_TAG_BEGIN);
}

FWPROF_NO_HOOKS void(fwprof_span_end)(const char *name)
{
    fwprof_record_in_slot((uintptr_t)name, 0, FWPROF_TAG_FINISH);
}

FWPROF_NO_HOOKS void(fwprof_value)(const char *name, int32_t value)
{
    record(true, (uintptr_t)name, FWPROF_TAG_NOTE, true, (uint32_t)value);
}

FWPROF_NO_HOOKS void(fwprof_event_interrupt_enter)(unsigned number)
{
    if (number >= FWPROF_TAG_FIRST_INTERRUPT && number < FWPROF_TAG_BEGIN)
        fwprof_record_tag(number);
    else
        record(false, 0, FWPROF_TAG_INTERRUPT, true, number);
}

FWPROF_NO_HOOKS void(fwprof_event_interrupt_exit)(void)
{
    fwprof_record_tag(FWPROF_TAG_INTERRUPT_EXIT);
}

FWPROF_NO_HOOKS void fwprof_record_switch(struct fwprof_task *task)
{
    fwprof_record_in_slot((uintptr_t)task, 0, FWPROF_TAG_BEGIN | CODE_OWN_TASK);
}

#endif

FWPROF_NO_HOOKS void(fwprof_mark)(const char *name)
{
    fwprof_record_in_slot(~(uintptr_t)name, 0, FWPROF_TAG_BEGIN | FWPROF_KIND_MARK);
}

FWPROF_NO_HOOKS void(fwprof_event_switch)(const void *handle, fwprof_describer *describe)
{
    fwprof_recorder.task = handle;
    fwprof_recorder.describe = describe;
    fwprof_record_in_slot((uintptr_t)handle, (uintptr_t)describe,
                          FWPROF_TAG_BEGIN | FWPROF_KIND_TASK);
}

FWPROF_NO_HOOKS void(fwprof_event_ready)(const void *handle, fwprof_describer *describe)
{
    fwprof_record_in_slot((uintptr_t)handle, (uintptr_t)describe,
                          FWPROF_TAG_FINISH | FWPROF_KIND_TASK);
}

FWPROF_NO_HOOKS void(fwprof_task_ready)(struct fwprof_task *task)
{
    if (task && !task->identity)
        fwprof_tasks_adopt(task);
    fwprof_record_in_slot((uintptr_t)task, 0, FWPROF_TAG_FINISH | CODE_OWN_TASK);
}

FWPROF_SMALL void(fwprof_event_suspend)(const void *handle, fwprof_describer *describe)
{
    fwprof_record_slowly((uintptr_t)handle, FWPROF_NOTE_SUSPENDED,
                         FWPROF_TAG_NOTE | FWPROF_KIND_TASK, (uintptr_t)describe);
}

/* With no describer, the holder is a struct fwprof_task. */
FWPROF_SMALL void(fwprof_event_block)(enum fwprof_wait reason, const void *object, const char *name,
                                      const void *holder, fwprof_describer *describe)
{
    if (holder)
        fwprof_record_slowly((uintptr_t)holder, FWPROF_NOTE_HOLDER,
                             FWPROF_TAG_NOTE | (describe ? FWPROF_KIND_TASK : CODE_OWN_TASK),
                             (uintptr_t)describe);
    fwprof_record_slowly(~(uintptr_t)object, reason,
                         object ? FWPROF_TAG_NOTE | FWPROF_KIND_OBJECT : FWPROF_TAG_BLOCK,
                         (uintptr_t)name);
}

FWPROF_SMALL void(fwprof_task_block)(enum fwprof_wait reason, const void *object, const char *name,
                                     struct fwprof_task *holder)
{
    if (holder && !holder->identity)
        fwprof_tasks_adopt(holder);
    (fwprof_event_block)(reason, object, name, holder, NULL);
}

/* Emptying a slot needs no lock: at worst, what has just taken it is defined twice. */
FWPROF_INLINE void forget_in(struct fwprof_recorder_state *recorder, const void *handle)
{
    for (volatile uintptr_t *key = recorder->keys; key != recorder->keys + FWPROF_SLOTS; key++) {
        uintptr_t difference = *key ^ (uintptr_t)handle;
        if (difference == 0 || difference == UINTPTR_MAX)
            *key = FWPROF_NO_KEY;
    }
}

FWPROF_SMALL void(fwprof_event_forget)(const void *handle)
{
#ifdef FWPROF_SEVERAL_CORES
    for (unsigned core = 0; core < FWPROF_CORES; core++)
        forget_in(&FWPROF_OF_CORE(fwprof_recorder, core), handle);
#else
    forget_in(&fwprof_recorder, handle);
#endif
}
