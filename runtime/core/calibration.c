/* Starting timed calls: the clock, the shadow stack, and measuring what the hooks cost. */
#include "timing_offsets.h"

#ifdef FWPROF_TIMED

/* One frame for every so many bytes: three sixteenths of the block. */
#define BYTES_PER_FRAME (64 * sizeof(uintptr_t))
#define BATCHES 4
#define BATCH_SHIFT 5
/* Longer than a tick of a 32 kHz clock takes on any CPU. */
#define CLOCK_CHECK_READS 200000u
#define NARROWEST_CLOCK 8u
#define NARROWEST_FAST_CLOCK (32u - FWPROF_TICK_SHIFT)

void __cyg_profile_func_enter(void *callee, void *site);
void __cyg_profile_func_exit(void *callee, void *site);

#define ENTER(function) \
    __cyg_profile_func_enter((void *)(uintptr_t)(function), __builtin_return_address(0))
#define EXIT(function) \
    __cyg_profile_func_exit((void *)(uintptr_t)(function), __builtin_return_address(0))

/* An empty function, as the compiler would instrument it. */
FWPROF_NO_HOOKS __attribute__((noinline)) static unsigned callee(unsigned value)
{
    ENTER(callee);
    __asm__ volatile("" : "+r"(value));
    EXIT(callee);
    return value;
}

/* What a call adds to the time of the function itself, and to its caller's. */
struct overhead {
    int32_t inner;
    int32_t outer;
};

FWPROF_INLINE void keep_minimum(int32_t *least, int64_t sum)
{
    int32_t mean = (int32_t)(sum >> BATCH_SHIFT);
    if (mean < *least)
        *least = mean;
}

/* Takes the best of a few batches, as an interrupt may fall in one. Stays in its caller's frame. */
FWPROF_NO_HOOKS __attribute__((noinline)) static void measure(struct fwprof_timing *timing,
                                                              struct overhead *overhead)
{
    overhead->inner = overhead->outer = INT32_MAX;
    for (int batch = -1; batch < BATCHES; batch++) {
        volatile struct fwprof_times *own = timing->top->times;
        int64_t outer = own->self, now = *(volatile int64_t *)&timing->now;
        /* Eight to a round, so that the loop's own time hardly counts. */
        for (unsigned left = 1u << BATCH_SHIFT; left; left -= 8)
            left = callee(callee(callee(callee(callee(callee(callee(callee(left))))))));
        outer = own->self - outer;
        /* The first batch makes the pair, and warms the caches. */
        if (batch >= 0) {
            keep_minimum(&overhead->inner, *(volatile int64_t *)&timing->now - now - outer);
            keep_minimum(&overhead->outer, outer);
        }
    }
}

FWPROF_NO_HOOKS __attribute__((noinline)) static void measure_in_frame(struct fwprof_timing *timing,
                                                                       struct overhead *overhead)
{
    ENTER(measure_in_frame);
    measure(timing, overhead);
    EXIT(measure_in_frame);
    FWPROF_BARRIER();
}

FWPROF_NO_HOOKS static void calibrate(struct fwprof_timing *timing)
{
    struct overhead usual, slow_entry, all_slow;
    measure_in_frame(timing, &usual);
    /* A call from the root frame enters by the slow path, and leaves by the fast one. */
    measure(timing, &slow_entry);
    all_slow.inner = slow_entry.inner;
    if (timing->assembly_may_run) {
        timing->assembly_may_run = false;
        timing->fast_context = 0;
        measure(timing, &all_slow);
        timing->assembly_may_run = true;
    }
    /* A bias stays below zero, so that its upper half is always all ones. */
    timing->exit_bias -= usual.inner > 0 ? usual.inner : 0;
    timing->enter_bias -= usual.outer > 0 ? usual.outer : 0;
    timing->slow_tail = slow_entry.inner - usual.inner;
    timing->slow_head = all_slow.inner - slow_entry.inner;
}

FWPROF_NO_HOOKS static uint32_t read_cycles(void)
{
    return fwprof_port_clock();
}

FWPROF_NO_HOOKS static enum fwprof_status set_clock(struct fwprof_timing *timing,
                                                    const struct fwprof_clock *clock)
{
    unsigned bits = FWPROF_PORT_CLOCK_BITS;
    if (clock) {
        bits = clock->bits ? clock->bits : 32;
        if ((!clock->counter && !clock->read) || bits < NARROWEST_CLOCK || bits > 32)
            return FWPROF_ERROR_BAD_CLOCK;
        timing->counter = clock->counter;
        timing->read = clock->read;
        timing->counts_down = clock->counts_down;
        fwprof_root.header->clock_hz = clock->hz;
    } else {
        fwprof_port_clock_start();
        timing->read = read_cycles;
#ifdef FWPROF_PORT_CLOCK_REGISTER
        timing->counter = FWPROF_PORT_CLOCK_REGISTER;
#endif
    }
    timing->mask = UINT32_MAX >> (32 - bits);
#ifdef FWPROF_PORT_FAST_TIMING
    timing->assembly_may_run = timing->counter && bits >= NARROWEST_FAST_CLOCK;
    timing->step = (timing->counts_down ? UINT32_MAX : 1u) << (32 - bits);
    timing->scale = 1u << FWPROF_TICK_SHIFT >> (32 - bits);
#endif
#ifdef FWPROF_PORT_FAST_CLOCK_KEY
    if (!clock) {
        timing->assembly_may_run = true;
        timing->fast_key = FWPROF_PORT_FAST_CLOCK_KEY;
    }
#endif

    uint32_t first = fwprof_timing_read(timing);
    for (uint32_t tries = 0; tries < CLOCK_CHECK_READS; tries++)
        if (fwprof_timing_read(timing) != first)
            return FWPROF_OK;
    return clock ? FWPROF_ERROR_BAD_CLOCK : FWPROF_ERROR_NO_CLOCK;
}

FWPROF_NO_HOOKS static void set_up(struct fwprof_timing *timing, uint32_t frame_slots)
{
    struct fwprof_root *root = &fwprof_root;
    timing->header = (uintptr_t)root->header;
    timing->exit_bias = timing->enter_bias = timing->bias_high = -1;
    timing->multiplier = root->multiplier;
    timing->probes = root->probes;
    timing->pairs = (struct fwprof_pair *)root->table;
    timing->slots = root->slots;
    timing->stride = root->stride;
    root->table = &timing->fast_context;

    timing->fast_key = UINTPTR_MAX;
    timing->root.callee = FWPROF_NO_CALLEE;
    timing->root.times = &timing->lost.times;
    timing->top = &timing->root;
    struct fwprof_call *last = &timing->root;
    for (struct fwprof_call *frame = (struct fwprof_call *)timing->pairs - frame_slots;
         frame < (struct fwprof_call *)timing->pairs; frame++) {
        last->child = frame;
        frame->parent = last;
        last = frame;
    }
    fwprof_shadow_set_context(timing, fwprof_port_interrupt());
}

FWPROF_NO_HOOKS static enum fwprof_status start(const struct fwprof_config *config, void *memory,
                                                size_t size, uint32_t period)
{
    if (period)
        return FWPROF_ERROR_RATE;
    if (!fwprof_port_is_privileged())
        return FWPROF_ERROR_UNPRIVILEGED;
    struct fwprof_layout layout;
    layout.state_size = (sizeof(struct fwprof_timing) + 7) & ~(size_t)7;
    if (size > FWPROF_TABLES_MAX_SIZE)
        size = FWPROF_TABLES_MAX_SIZE;
    layout.frame_slots = (uint32_t)(size / BYTES_PER_FRAME);
    layout.call_size = sizeof(struct fwprof_pair);
    layout.has_bins = false;
    if (layout.frame_slots < 2 || !fwprof_tables_open(config, memory, size, &layout))
        return FWPROF_ERROR_NO_MEMORY;

    struct fwprof_timing *timing = (struct fwprof_timing *)(uintptr_t)(fwprof_root.header + 1);
    set_up(timing, layout.frame_slots);
    enum fwprof_status status = set_clock(timing, config->clock);
    if (status != FWPROF_OK) {
        fwprof_root.header->magic = 0;
        return status;
    }
    fwprof_tables_pause(FWPROF_PAUSE_STOPPED, false);
    calibrate(timing);
    fwprof_clear();
    fwprof_root.header->clears = 0;
    fwprof_timing_switch(fwprof_current_task);
    return FWPROF_OK;
}

const struct fwprof_tables fwprof_timed_calls = {
    .open = fwprof_share_memory,
    .start = start,
    .stop = fwprof_tables_stop,
    .task_switch = fwprof_timing_switch,
    .rewind = fwprof_snapshot_rewind,
    .read = fwprof_snapshot_read,
};

#endif
