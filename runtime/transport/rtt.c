/* An up channel in the layout of SEGGER's RTT, which debuggers read while the core runs. */
#include "../core/encoder.h"

struct rtt_channel {
    const char *name;
    uint32_t *buffer;
    uint32_t size; /* In bytes, as are the offsets. */
    uint32_t write;
    uint32_t read; /* The debugger's. */
    uint32_t flags;
};

struct rtt_control {
    char id[16];
    uint32_t up_count;
    uint32_t down_count;
    struct rtt_channel up[];
};

/* The host finds the control block through this. */
volatile struct rtt_control *volatile FWPROF_EACH(fwprof_rtt_control)
    FWPROF_SYMBOL(fwprof_rtt_control);
#define fwprof_rtt_control FWPROF_OWN(fwprof_rtt_control)
static volatile struct rtt_channel *FWPROF_EACH(channel);
#define channel FWPROF_OWN(channel)
static const char channel_name[] = FWPROF_WIRE_RTT_CHANNEL;

/* Backward, so that a debugger that searches memory finds no second copy, nor half a block. */
FWPROF_INLINE void write_id(volatile struct rtt_control *control)
{
    static const char backward[] = "TTR REGGES";
    const unsigned length = sizeof backward - 1;
    for (unsigned i = sizeof control->id; i-- > 0;)
        control->id[i] = i < length ? ((const volatile char *)backward)[length - 1 - i] : '\0';
}

FWPROF_NO_HOOKS static enum fwprof_status open_rtt(uint32_t *memory, size_t words)
{
    const struct fwprof_config *config = fwprof_sampler.config;
    volatile struct rtt_control *control = (volatile struct rtt_control *)config->rtt_control;
    volatile struct rtt_channel *up;
    if (control) {
#ifdef FWPROF_SEVERAL_CORES
        /* A debugger could not tell the cores' channels apart. */
        for (unsigned core = 0; core < FWPROF_CORES; core++)
            if (core != fwprof_core_id() && FWPROF_OF_CORE(fwprof_rtt_control, core) == control)
                return FWPROF_ERROR_TRANSPORT;
#endif
        if (config->rtt_channel >= control->up_count)
            return FWPROF_ERROR_TRANSPORT;
        up = &control->up[config->rtt_channel];
        if (up->buffer && up->name != channel_name)
            return FWPROF_ERROR_TRANSPORT;
    } else {
        size_t skip = (uintptr_t)memory % sizeof(uintptr_t) / sizeof *memory;
        control = (volatile struct rtt_control *)(uintptr_t)(memory + skip);
        up = control->up;
        skip += (sizeof *control + sizeof *up) / sizeof *memory;
        memory += skip;
        words -= skip;
    }
    /* The ring gets what one sample can need, and half of the rest. */
    size_t reserve = fwprof_sampler.reserve;
    size_t shared = words > reserve ? (words - reserve) / 2 : 0;
    if (shared <= FWPROF_LEAST_ROOM ||
        fwprof_ring_open(memory + shared, words - shared) != FWPROF_OK)
        return FWPROF_ERROR_NO_MEMORY;
    fwprof_downsampling_open();

    /* After a stop and a start, the debugger may still be reading. */
    if (up != channel || up->buffer != memory || up->size != shared * sizeof *memory) {
        up->name = channel_name;
        up->write = 0;
        up->read = 0;
        up->flags = 0;
        up->size = (uint32_t)(shared * sizeof *memory);
        up->buffer = memory;
    }
    if (!config->rtt_control) {
        control->up_count = 1;
        control->down_count = 0;
        FWPROF_PORT_FENCE();
        write_id(control);
    }
    channel = up;
    FWPROF_PORT_FENCE();
    fwprof_rtt_control = control;
    return FWPROF_OK;
}

/* False if there was no frame, or no room for one. */
FWPROF_INLINE bool send_frame(volatile struct rtt_channel *up)
{
    uint32_t *buffer = up->buffer;
    uint32_t size = up->size / 4;
    uint32_t write = up->write / 4;
    uint32_t read = up->read / 4;
    uint32_t room = (read > write ? read : read + size) - write - 1;
    if (read >= size || room < FWPROF_LEAST_ROOM)
        return false;

    uint32_t least = fwprof_worthwhile_words(size);
    if (room > size - write)
        room = size - write;
    size_t words;
    if (room >= FWPROF_LEAST_ROOM) {
        words = fwprof_sampler.encode(buffer + write, room, room, least);
        write += (uint32_t)words;
    } else {
        uint32_t frame[FWPROF_LEAST_ROOM];
        words = fwprof_sampler.encode(frame, FWPROF_LEAST_ROOM, FWPROF_LEAST_ROOM, least);
        for (size_t i = 0; i < words; i++, write++) {
            if (write == size)
                write = 0;
            buffer[write] = frame[i];
        }
    }
    fwprof_sampler.tail = fwprof_sampler.next;
    FWPROF_PORT_FENCE();
    up->write = write == size ? 0 : write * 4;
    return words != 0;
}

FWPROF_NO_HOOKS __attribute__((noinline)) static bool fwprof_rtt_drain(void)
{
    bool sent = false;
    while (send_frame(channel))
        sent = true;
    return sent;
}

FWPROF_NO_HOOKS static void flush_rtt(void)
{
    fwprof_rtt_drain();
}

const struct fwprof_transport fwprof_rtt = {open_rtt, fwprof_downsampling_admit, fwprof_rtt_drain,
                                            flush_rtt};
