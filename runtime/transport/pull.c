#include "../core/encoder.h"

#ifndef FWPROF_SEVERAL_CORES

#define MOST_STAGE_WORDS 64u
/* With nothing to send for this many reads, the timer is asked whether it still runs. */
#define IDLE_READS 256u

/* Holds a frame for a caller whose buffer is too small for one. It lies before the ring. */
static struct {
    uint32_t *words;
    uint16_t size; /* In bytes, as is the next. */
    uint16_t taken;
    uint16_t idle_reads;
} stage;

FWPROF_NO_HOOKS static enum fwprof_status open_pull(uint32_t *memory, size_t words)
{
    size_t staged = words / 8 < MOST_STAGE_WORDS ? words / 8 : MOST_STAGE_WORDS;
    if (staged < FWPROF_LEAST_ROOM)
        staged = FWPROF_LEAST_ROOM;
    stage.words = memory;
    stage.size = stage.taken = 0;
    enum fwprof_status status = fwprof_ring_open(memory + staged, words - staged);
    fwprof_downsampling_open();
    return status;
}

const struct fwprof_transport fwprof_pull = {open_pull, fwprof_downsampling_admit, NULL, NULL};

/* The host counts time as the profiler's by the prefix of a function's name. */
FWPROF_NO_HOOKS static size_t fwprof_pull_frame(uint32_t *frame, size_t room)
{
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    size_t words = sampler->encode(frame, room, room, fwprof_worthwhile_words(room));
    sampler->tail = sampler->next;
    if (words == 0 && ++stage.idle_reads % IDLE_READS == 0) {
        /* Said at once, and again whenever the count wraps, for a host that joins later. */
        bool due = !sampler->timer_lost || stage.idle_reads == 0;
        if (due && !sampler->busy && fwprof_timer_is_lost())
            sampler->flush_wanted = true;
    }
    return words * sizeof *frame;
}

FWPROF_INLINE void copy_bytes(volatile uint8_t *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        to[i] = ((const uint8_t *)from)[i];
}

FWPROF_NO_HOOKS size_t fwprof_read(void *buffer, size_t size)
{
    const struct fwprof_sampler_state *sampler = &fwprof_sampler;
    if (sampler->state == FWPROF_IDLE || sampler->transport != &fwprof_pull || size == 0)
        return 0;
    if (stage.taken == stage.size) {
        size_t room = size / sizeof(uint32_t);
        if (room >= FWPROF_LEAST_ROOM && (uintptr_t)buffer % sizeof(uint32_t) == 0)
            return fwprof_pull_frame((uint32_t *)buffer, room);
        size_t stage_room = (size_t)(sampler->start - stage.words);
        if (room < FWPROF_LEAST_ROOM || room > stage_room)
            room = stage_room;
        stage.size = (uint16_t)fwprof_pull_frame(stage.words, room);
        stage.taken = 0;
    }
    if (size > (size_t)(stage.size - stage.taken))
        size = (size_t)(stage.size - stage.taken);
    copy_bytes((volatile uint8_t *)buffer, (const uint8_t *)stage.words + stage.taken, size);
    stage.taken = (uint16_t)(stage.taken + size);
    return size;
}

#endif
