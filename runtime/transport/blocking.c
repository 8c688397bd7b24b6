/*
 * For a wire that is written from inside the interrupt. Each write may halt the core for long, so
 * all the frames go in one: they are built over the records themselves, from a little below. The
 * ring never wraps, because only the interrupt empties it, and always to its start.
 */
#include "../core/encoder.h"

static struct {
    uint32_t *buffer;
    void (*write)(const void *data, size_t size);
} FWPROF_EACH(wire);
#define wire FWPROF_OWN(wire)

FWPROF_SMALL enum fwprof_status fwprof_blocking_open(uint32_t *memory, size_t words,
                                                     void (*write)(const void *, size_t))
{
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    const struct fwprof_config *config = sampler->config;
    /* Frames of events are built in the slack alone. */
    size_t slack =
        FWPROF_LEAST_ROOM + FWPROF_FRAME_OVERHEAD_WORDS + (words >> (sampler->events ? 2 : 5));
    wire.buffer = memory;
    wire.write = write;
    enum fwprof_status status = fwprof_ring_open(memory + slack, words - slack);
    /* Leave room for the samples that come during a flush; and write four times a second. */
    sampler->mark -= sampler->mark >> 4;
    if (!config->stacks && sampler->mark > config->rate_hz / 4)
        sampler->mark = config->rate_hz / 4 + 1;
    return status;
}

FWPROF_SMALL void fwprof_blocking_flush(void)
{
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    uint32_t *out = wire.buffer;
    size_t words;
    do {
        uint32_t *next = sampler->next;
        bool vacant =
            next == sampler->head && (sampler->state != FWPROF_RUNNING || !sampler->timer);
        ptrdiff_t room = (vacant ? sampler->end : next) - out;
        words = room < (ptrdiff_t)FWPROF_LEAST_ROOM
                    ? 0
                    : sampler->encode(out, (size_t)room, SIZE_MAX, 1);
        out += words;
        if (!words && out != wire.buffer) {
            wire.write(wire.buffer, (size_t)(out - wire.buffer) * sizeof *out);
            words = room < (ptrdiff_t)FWPROF_LEAST_ROOM;
            out = wire.buffer;
        }
    } while (words);
}

FWPROF_SMALL bool fwprof_blocking_drain(void)
{
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    if ((uint32_t)(sampler->head - sampler->start) < sampler->mark)
        return false;
    fwprof_blocking_flush();
    sampler->head = sampler->start;
    sampler->next = sampler->start;
    return true;
}
