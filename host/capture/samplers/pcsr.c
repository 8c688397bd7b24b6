/* Reads the Cortex-M PC sample register, which never stops the core. */
#include "base/text.h"
#include "capture/samplers/correlation.h"
#include "capture/samplers/pcsr_windows.h"
#include "capture/samplers/samplers.h"
#include "link/cortex_m.h"

#define PCSR_ABSENT UINT32_C(0)

/* Under a lower cap on the rate, whole batches would bunch the samples together. */
#define LOWEST_RATE_FOR_BATCHES 10000.0
/* A core that gives no address for this long, from the start, never will. */
#define PATIENCE 3.0
#define USUAL_TIME_ERROR 0.01

enum {
    DEFAULT_BATCH = 8,
    TRIAL_READS = 4,
};

struct reading {
    struct pcsr_windows windows;
    struct pcsr_values values;
    struct correlation correlation;
    double round_seconds; /* The sum so far. */
    uint64_t timed_rounds;
    bool gave_address;
};

static bool register_answers(struct target *target, struct error *why)
{
    uint32_t value = PCSR_ABSENT;
    enum status status =
        target_change_word(target, CORTEX_M_DEMCR, DEMCR_TRCENA, DEMCR_TRCENA, why);
    for (size_t i = 0; status == STATUS_OK && value == PCSR_ABSENT && i < TRIAL_READS; i++)
        status = link_read_word(target->link, CORTEX_M_DWT_PCSR, &value, why);
    if (status == STATUS_OK && value == PCSR_ABSENT)
        error_write(why, "this core has no PC sample register (DWT_PCSR reads 0)");
    return status == STATUS_OK && value != PCSR_ABSENT;
}

static bool applies(struct sampling *sampling, struct error *why)
{
    struct target *target = sampling->target;
    if (!cortex_m_can_debug(&target->link->settings))
        error_write(why, "only a Cortex-M has the PC sample register");
    else if (!target->link->reads_while_running)
        error_write(why, "%s cannot read the PC sample register while the core runs",
                    target->link->name);
    else
        return register_answers(target, why);
    return false;
}

static enum status start(struct sampling *sampling, struct error *err)
{
    struct reading *reading = sampling->state = calloc(1, sizeof *reading);
    if (!reading)
        return error_no_memory(err);
    double rate = sampling->settings->rate;
    if (sampling->target->link->operations->sample_window &&
        (rate == 0 || rate >= LOWEST_RATE_FOR_BATCHES))
        pcsr_windows_plan(&reading->windows, sampling->target->image);
    return STATUS_OK;
}

static enum status read_values(struct link *link, uint64_t limit, struct pcsr_values *values,
                               struct error *err)
{
    size_t batch = link->repeated_batch ? link->repeated_batch : DEFAULT_BATCH;
    size_t count = limit < batch ? (size_t)limit : batch;
    if (!vector_resize(&values->words, count))
        return error_no_memory(err);
    return link_read_repeated(link, CORTEX_M_DWT_PCSR, values->words.items, count, err);
}

/* A round comes sorted by address, which must decide neither what is kept nor its time. */
static void shuffle(struct pcsr_values *values, struct random *random)
{
    uint32_t *words = values->words.items;
    for (size_t left = values->words.count; left > 1; left--) {
        size_t other = (size_t)random_below(random, left);
        uint32_t last = words[left - 1];
        words[left - 1] = words[other];
        words[other] = last;
    }
}

static enum status add_value(struct sampling *sampling, struct event_stamp stamp, uint32_t value,
                             struct error *err)
{
    struct reading *reading = sampling->state;
    if (value == PCSR_ABSENT || value >= PCSR_NO_ADDRESS - 1) {
        sampling->look_now = true;
        return sink_loss(sampling->sink, stamp, LOSS_INVALID_READS, 1, err);
    }
    reading->gave_address = true;
    uint32_t pc = value & ~UINT32_C(1);
    correlation_add(&reading->correlation, sampling->target->image, pc);
    return sink_pc(sampling->sink, stamp, pc, 1, err);
}

/* A sample may be from anywhere in its round. The mean passes over a busy host's hiccups. */
static void note_round(struct sampling *sampling, double span)
{
    struct reading *reading = sampling->state;
    reading->round_seconds += span;
    double mean = reading->round_seconds / (double)++reading->timed_rounds;
    sampling->sink->meta->time_error = mean > USUAL_TIME_ERROR ? mean : 0;
}

static enum status take(struct sampling *sampling, uint64_t limit, struct error *err)
{
    struct reading *reading = sampling->state;
    struct pcsr_values *values = &reading->values;
    values->words.count = 0;
    bool in_rounds = reading->windows.count > 0;
    struct event_stamp stamp = sampling_stamp(sampling);
    double began = stamp.time;
    enum status status = in_rounds ? pcsr_windows_take(&reading->windows, sampling, values, err)
                                   : read_values(sampling->target->link, limit, values, err);
    double span = sampling_stamp(sampling).time - began;
    if (in_rounds && status == STATUS_OK && values->words.count > 0) {
        shuffle(values, &sampling->random);
        limit = sink_room(sampling->sink);
        note_round(sampling, span);
    }
    size_t count = values->words.count < limit ? values->words.count : (size_t)limit;
    for (size_t i = 0; status == STATUS_OK && i < count; i++) {
        stamp.time = began + span * ((double)i + 0.5) / (double)count;
        status = add_value(sampling, stamp, values->words.items[i], err);
    }
    sampling->sink->meta->sample_weight = correlation_end_burst(&reading->correlation);

    if (status == STATUS_OK && !reading->gave_address &&
        capture_elapsed(sampling->capture) > PATIENCE)
        sampling->ended = true;
    return status;
}

static enum status explain(struct sampling *sampling, struct error *err)
{
    static const char causes[] =
        "it reads 0xffffffff or 0 while the core is halted, in reset or in "
        "code that may not be traced, and on some chips while it sleeps";
    const struct reading *reading = sampling->state;
    struct sink *sink = sampling->sink;
    uint64_t invalid = sink->lost[LOSS_INVALID_READS];
    if (invalid == 0)
        return STATUS_OK;
    if (!reading->gave_address)
        return error_set(err, "the PC sample register never gave an address: %s; try --method halt",
                         causes);
    return sink_warn(sink, err, "invalid-reads",
                     "%s reads of the PC sample register (%.1f%%) gave no address, and are not "
                     "in the shares: %s",
                     text_count(invalid).text,
                     100.0 * (double)invalid / (double)(invalid + sink->weight), causes);
}

static enum status finish(struct sampling *sampling, struct error *err)
{
    struct reading *reading = sampling->state;
    if (!reading)
        return STATUS_OK;
    uint64_t room = sink_room(sampling->sink);
    uint64_t unplaced = reading->windows.unplaced < room ? reading->windows.unplaced : room;
    struct event_stamp stamp = {.core = (uint8_t)sampling->target->link->settings.core};
    enum status status =
        unplaced ? sink_sample(sampling->sink, stamp, &(struct raw_sample){unplaced}, err)
                 : STATUS_OK;
    if (status == STATUS_OK)
        status = explain(sampling, err);
    vector_free(&reading->values.words);
    free(reading);
    return status;
}

const struct sampler sampler_pcsr = {
    .name = "pcsr",
    .applies = applies,
    .start = start,
    .take = take,
    .finish = finish,
};
