/*
 * fwprof_pull for several cores. Each core puts its own frames into a queue, from its own
 * interrupt, so that a reader on any core touches nothing else of that core's.
 */
#include "../core/encoder.h"

#ifdef FWPROF_SEVERAL_CORES

#define LARGEST_FRAME 64u

struct queue {
    uint32_t *first;
    uint32_t *end;
    uint32_t frame_words; /* Of each place. */
    uint32_t places;

    uint32_t *to;
    volatile uint32_t written; /* Frames, as is the next. */

    volatile uint32_t taken;
    const uint32_t *from;
    size_t taken_bytes; /* Of that frame. */
};

static struct queue FWPROF_EACH(queues);
static unsigned last_read;

FWPROF_NO_HOOKS static enum fwprof_status open_queue(uint32_t *memory, size_t words)
{
    struct queue *queue = &FWPROF_OWN(queues);
    /* The ring gets what one sample can need, and half of the rest. */
    size_t reserve = fwprof_sampler.reserve;
    uint32_t share = words > reserve ? (uint32_t)(words - reserve) / 2 : 0;
    uint32_t size = share < LARGEST_FRAME ? share : LARGEST_FRAME;
    if (size < FWPROF_LEAST_ROOM)
        return FWPROF_ERROR_NO_MEMORY;
    uint32_t places = fwprof_divide(share, size);
    uint32_t *end = memory + places * size;
    enum fwprof_status status = fwprof_ring_open(end, words - places * size);
    fwprof_downsampling_open();
    /* After a stop and a start, the reader may still be at the last run's frames. */
    if (queue->first != memory || queue->end != end) {
        queue->taken = queue->written;
        queue->from = queue->to = queue->first = memory;
        queue->end = end;
        queue->frame_words = size;
        queue->places = places;
        queue->taken_bytes = 0;
    }
    return status;
}

/* The host counts time as the profiler's by the prefix of a function's name. */
FWPROF_NO_HOOKS __attribute__((noinline)) static bool fwprof_queue_frames(void)
{
    struct queue *queue = &FWPROF_OWN(queues);
    uint32_t size = queue->frame_words;
    uint32_t before = queue->written;
    while (queue->written - queue->taken < queue->places) {
        FWPROF_CORES_FENCE();
        size_t words = fwprof_sampler.encode(queue->to, size, size, fwprof_worthwhile_words(size));
        fwprof_sampler.tail = fwprof_sampler.next;
        if (words == 0)
            break;
        queue->to = queue->to + size == queue->end ? queue->first : queue->to + size;
        FWPROF_CORES_FENCE();
        queue->written++;
    }
    return queue->written != before;
}

FWPROF_NO_HOOKS static void flush_queue(void)
{
    fwprof_queue_frames();
}

const struct fwprof_transport fwprof_pull = {open_queue, fwprof_downsampling_admit,
                                             fwprof_queue_frames, flush_queue};

FWPROF_NO_HOOKS size_t fwprof_read_core(unsigned core, void *buffer, size_t size)
{
    if (core >= FWPROF_CORES)
        return 0;
    struct queue *queue = &FWPROF_OF_CORE(queues, core);
    if (queue->taken == queue->written)
        return 0;
    FWPROF_CORES_FENCE();
    size_t words = (uint8_t)(*queue->from >> FWPROF_FRAME_LENGTH_SHIFT);
    size_t left = (words + FWPROF_FRAME_OVERHEAD_WORDS) * sizeof(uint32_t) - queue->taken_bytes;
    size = size < left ? size : left;
    for (size_t i = 0; i < size; i++)
        ((volatile uint8_t *)buffer)[i] = ((const uint8_t *)queue->from)[queue->taken_bytes + i];
    queue->taken_bytes += size;
    if (size == left) {
        queue->taken_bytes = 0;
        queue->from += queue->frame_words;
        if (queue->from == queue->end)
            queue->from = queue->first;
        FWPROF_CORES_FENCE();
        queue->taken++;
    }
    return size;
}

/* The cores take turns, a frame each. */
FWPROF_NO_HOOKS size_t fwprof_read(void *buffer, size_t size)
{
    for (unsigned tries = 0; tries < FWPROF_CORES; tries++) {
        if (FWPROF_OF_CORE(queues, last_read).taken_bytes == 0 && ++last_read == FWPROF_CORES)
            last_read = 0;
        size_t got = fwprof_read_core(last_read, buffer, size);
        if (got)
            return got;
    }
    return 0;
}

#endif
