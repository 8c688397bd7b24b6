/* The life of the tables: laying them out, pausing them, and clearing them. */
#include "sampler.h"
#include "timing.h"

#ifdef FWPROF_PORT_NARROW_MULTIPLY
#define MAX_SLOTS 0xffffu
#else
#define MAX_SLOTS 0xffffffu
#endif
#define MIN_SLOTS 3u

__attribute__((used, aligned(FWPROF_PORT_ROOT_ALIGNMENT))) struct fwprof_root fwprof_root;
__attribute__((used)) const char fwprof_build_mark = 0;

/* Bit by bit, because some CPUs divide only through libgcc. */
FWPROF_NO_HOOKS static uint32_t odd_slot_count(size_t size, size_t slot_size)
{
    uint32_t slots = 0;
    for (uint32_t bit = (MAX_SLOTS >> 1) + 1; bit; bit >>= 1)
        if ((slots | bit) * slot_size <= size)
            slots |= bit;
    return slots < MIN_SLOTS ? 0 : (slots - 1) | 1;
}

/* The stores are volatile so that no compiler makes a call of memset out of them. */
FWPROF_NO_HOOKS static void zero_words(uintptr_t start, uintptr_t end)
{
    for (volatile uint32_t *word = (uint32_t *)start; (uintptr_t)word < end; word++)
        *word = 0;
}

/* A debugger that stops the core in here finds no address, rather than a wrong word. */
FWPROF_NO_HOOKS static void set_code_check(volatile struct fwprof_code_check *check,
                                           uintptr_t address)
{
    check->address = 0;
    check->address_high = (uint32_t)(address >> 16 >> 16);
    check->code = *(const volatile uint32_t *)(address & ~(uintptr_t)3);
    check->address = (uint32_t)address;
}

FWPROF_NO_HOOKS void fwprof_tables_note_code(volatile struct fwprof_tables_header *header,
                                             uintptr_t address)
{
    if (header->format & FWPROF_TABLES_HAS_CODE && (uint32_t)address > header->highest.address)
        set_code_check(&header->highest, address);
}

FWPROF_NO_HOOKS bool fwprof_tables_open(const struct fwprof_config *config, void *memory,
                                        size_t size, const struct fwprof_layout *layout)
{
    struct fwprof_root *root = &fwprof_root;
    root->gate = FWPROF_GATE_SHUT;
    root->check = 0;
    FWPROF_BARRIER();

    size_t skipped = -(uintptr_t)memory & (sizeof(int64_t) - 1);
    size_t fixed = sizeof(struct fwprof_tables_header) + layout->state_size +
                   layout->frame_slots * sizeof(struct fwprof_call);
    if (size > FWPROF_TABLES_MAX_SIZE)
        size = FWPROF_TABLES_MAX_SIZE;
    if (size < skipped + fixed)
        return false;
    size_t left = size - skipped - fixed;
    uint32_t calls =
        layout->call_size ? odd_slot_count(left >> layout->has_bins, layout->call_size) : 0;
    size_t used = calls * layout->call_size;
    uint32_t bins = layout->has_bins ? odd_slot_count(left - used, sizeof(struct fwprof_bin)) : 0;
    if ((layout->call_size && !calls) || (layout->has_bins && !bins))
        return false;
    used += fixed + bins * sizeof(struct fwprof_bin);

    uintptr_t start = (uintptr_t)memory + skipped;
    volatile struct fwprof_tables_header *header = (struct fwprof_tables_header *)start;
    zero_words(start, start + used);
    header->format = (layout->state_size ? FWPROF_TABLES_TIMED | FWPROF_TABLES_VERSION
                                         : FWPROF_TABLES_UNTIMED_VERSION) |
                     sizeof(uintptr_t) << 8 |
                     (config->code_is_unreadable ? 0 : FWPROF_TABLES_HAS_CODE);
    header->size = (uint32_t)used;
    header->block_size = (uint32_t)config->memory_size;
    header->frame_slots = layout->frame_slots;
    header->call_slots = calls;
    header->bin_slots = bins;
    header->clock_hz = config->clock_hz;
    if (!config->code_is_unreadable)
        set_code_check(&header->runtime, (uintptr_t)fwprof_tables_stop);
    header->magic = FWPROF_TABLES_MAGIC;

    root->stride = layout->call_size;
    root->table = (void *)fwprof_call_table(header);
    root->slots = calls;
    root->multiplier = FWPROF_HASH_MULTIPLIER;
    root->probes = FWPROF_MAX_PROBES;
    root->pause_reasons = FWPROF_PAUSE_STOPPED;
    root->header = header;
    FWPROF_BARRIER();
    root->check = ~(start + (uintptr_t)&fwprof_build_mark);
    return true;
}

FWPROF_NO_HOOKS enum fwprof_status fwprof_tables_start(const struct fwprof_config *config,
                                                       void *memory, size_t size, uint32_t period,
                                                       const struct fwprof_layout *layout)
{
    if (layout->has_bins && !period)
        return FWPROF_ERROR_NO_TIMER;
    if (!layout->has_bins && period && !config->transport)
        return FWPROF_ERROR_NO_TRANSPORT;
    if (!fwprof_tables_open(config, memory, size, layout))
        return FWPROF_ERROR_NO_MEMORY;
    fwprof_root.header->period = period;
    fwprof_tables_pause(FWPROF_PAUSE_STOPPED, false);
    return FWPROF_OK;
}

FWPROF_NO_HOOKS void fwprof_tables_stop(void)
{
    fwprof_tables_pause(FWPROF_PAUSE_STOPPED, true);
}

FWPROF_NO_HOOKS static void set_gate(volatile struct fwprof_tables_header *header)
{
    struct fwprof_root *root = &fwprof_root;
    if (root->pause_reasons || !header->call_slots)
        root->gate = FWPROF_GATE_SHUT;
    else
        root->gate = header->format & FWPROF_TABLES_TIMED ? FWPROF_GATE_TIME : FWPROF_GATE_COUNT;
    /* In this order, because a debugger may ask at any moment. */
    if (header->clear_request == FWPROF_CLEAR_ASKED)
        root->gate = FWPROF_GATE_LOOK;
}

FWPROF_NO_HOOKS void fwprof_tables_pause(enum fwprof_pause reason, bool paused)
{
    volatile struct fwprof_tables_header *header = fwprof_tables_header();
    if (!header)
        return;
    uintptr_t state = fwprof_port_mask();
    uintptr_t before, after;
    do {
        before = fwprof_root.pause_reasons;
        after = paused ? before | reason : before & ~(uintptr_t)reason;
    } while (!fwprof_compare_and_swap(&fwprof_root.pause_reasons, before, after));
    fwprof_timing_pause_changed(header, before, after);
    set_gate(header);
    fwprof_port_unmask(state);
}

FWPROF_NO_HOOKS static bool begin_to_clear(volatile struct fwprof_tables_header *header)
{
    uintptr_t state = fwprof_port_mask();
    bool begun = header->clear_request == FWPROF_CLEAR_ASKED &&
                 !(fwprof_root.pause_reasons & (FWPROF_PAUSE_CLEARING | FWPROF_PAUSE_DUMPING)) &&
                 fwprof_timing_may_clear(header);
    if (begun) {
        header->clear_request = FWPROF_CLEAR_BEGUN;
        fwprof_tables_pause(FWPROF_PAUSE_CLEARING, true);
    }
    fwprof_port_unmask(state);
    return begun;
}

/* Interrupts stay on for the long part. What they call meanwhile counts as before the clear. */
FWPROF_NO_HOOKS static void clear(volatile struct fwprof_tables_header *header)
{
    zero_words(fwprof_call_table(header), (uintptr_t)header + header->size);
    zero_words((uintptr_t)header->sketch, (uintptr_t)header->sketch + sizeof header->sketch);
    header->dropped_calls = 0;
    header->merged_bins = 0;
    header->clears++;

    uintptr_t state = fwprof_port_mask();
    fwprof_timing_cleared(header);
    header->clear_request = 0;
    fwprof_tables_pause(FWPROF_PAUSE_CLEARING, false);
    fwprof_port_unmask(state);
}

FWPROF_NO_HOOKS volatile struct fwprof_tables_header *fwprof_tables_serve_requests(void)
{
    volatile struct fwprof_tables_header *header = fwprof_tables_header();
    if (!header)
        return NULL;
    if (header->clear_request) {
        if (begin_to_clear(header))
            clear(header);
    } else if (fwprof_root.gate == FWPROF_GATE_LOOK) {
        /* The request was served before the debugger got round to the gate. */
        uintptr_t state = fwprof_port_mask();
        set_gate(header);
        fwprof_port_unmask(state);
    }
    return fwprof_root.pause_reasons ? NULL : header;
}

FWPROF_NO_HOOKS void fwprof_count(bool on)
{
    fwprof_tables_pause(FWPROF_PAUSE_OFF, !on);
}

FWPROF_NO_HOOKS void fwprof_clear(void)
{
    volatile struct fwprof_tables_header *header = fwprof_tables_header();
    if (!header)
        return;
    header->clear_request = FWPROF_CLEAR_ASKED;
    fwprof_root.gate = FWPROF_GATE_LOOK;
    fwprof_tables_serve_requests();
    if (fwprof_sampler.events)
        fwprof_sampler.events->poll();
}
