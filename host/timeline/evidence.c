#include "timeline/evidence.h"

#include "profile/summary.h"

#include <math.h>

enum {
    FRAMES_SHOWN = 5
};

struct gatherer {
    struct evidence *evidence;
    struct timeline_names *names;
    const struct interval *subject;
    struct time_range range;
    struct buffer text;
    struct tally since_holder; /* Runs of other tasks, since the holder last changed its state. */
};

static bool is_own(const struct interval *subject, const struct interval *interval)
{
    return interval->task == subject->task && interval->interrupt == subject->interrupt &&
           (subject->task || interval->core == subject->core);
}

static const char *place_name(struct gatherer *gatherer, uint32_t task, uint16_t interrupt,
                              uint8_t core)
{
    struct interval place = {INTERVAL_BUSY, .task = task, .interrupt = interrupt, .core = core};
    const char *handler =
        interrupt ? timeline_handler_name(gatherer->names->profile, interrupt, core) : NULL;
    return handler ? handler : timeline_interval_name(gatherer->names, &place);
}

static bool add_span(struct gatherer *gatherer, const struct interval *span)
{
    const char *place = place_name(gatherer, span->task, span->interrupt, span->core);
    buffer_truncate(&gatherer->text, 0);
    buffer_printf(&gatherer->text, "'%s' in %s",
                  timeline_label_name(gatherer->names->profile, span->id), place ? place : "");
    return place && !gatherer->text.failed &&
           tally_add(&gatherer->evidence->spans, buffer_text(&gatherer->text),
                     span->end - span->begin, 0);
}

static enum status take_interval(void *context, const struct interval *interval, struct error *err)
{
    struct gatherer *gatherer = context;
    struct evidence *evidence = gatherer->evidence;
    double length = interval->end - interval->begin;
    bool own = is_own(gatherer->subject, interval);
    bool on_core = interval->core == gatherer->subject->core;
    bool fits = true;
    if (length <= 0)
        return STATUS_OK;
    if (interval->kind == INTERVAL_BUSY && own) {
        evidence->own += length;
    } else if (interval->kind == INTERVAL_BUSY && on_core) {
        fits = tally_add(&evidence->others,
                         place_name(gatherer, interval->task, interval->interrupt, interval->core),
                         length, interval->task);
    } else if (interval->kind == INTERVAL_READY && own) {
        evidence->ready += length;
    } else if (interval->kind == INTERVAL_BLOCKED && own) {
        evidence->blocked += length;
        if (evidence->blocks++ == 0 ||
            length > evidence->longest_block.end - evidence->longest_block.begin)
            evidence->longest_block = *interval;
    } else if (interval->kind == INTERVAL_SPAN && !own && on_core) {
        fits = add_span(gatherer, interval);
    }
    return fits ? STATUS_OK : error_no_memory(err);
}

/* The runs of other tasks are kept until the holder's own wait shows that they preempted it. */
static enum status take_holder_interval(void *context, const struct interval *interval,
                                        struct error *err)
{
    struct gatherer *gatherer = context;
    struct tally *runs = &gatherer->since_holder;
    bool fits = true;
    if (interval->task != gatherer->evidence->longest_block.block.holder) {
        if (interval->kind == INTERVAL_BUSY && interval->task && interval->end > interval->begin)
            fits = tally_add(runs, timeline_task_name(gatherer->names, interval->task),
                             interval->end - interval->begin, interval->task);
    } else if (interval->kind != INTERVAL_BUSY) {
        for (size_t i = 0; fits && interval->kind == INTERVAL_READY && i < runs->entries.count;
             i++) {
            const struct tally_entry *run = &runs->entries.items[i];
            fits = tally_add(&gatherer->evidence->preemptors, run->name, run->amount, run->detail);
        }
        tally_free(runs);
    }
    return fits ? STATUS_OK : error_no_memory(err);
}

/* From the outermost frame that is shown. Inlined functions count. */
static void append_frames(struct buffer *out, const struct profile *profile, uint32_t stack)
{
    const char *names[FRAMES_SHOWN + 1];
    size_t count = 0;
    for (; stack >= STACK_FIRST && count <= FRAMES_SHOWN;
         stack = profile->frames.items[stack].parent) {
        size_t depth;
        const struct source_line *lines =
            profile_lines_at(profile, profile->frames.items[stack].address, &depth);
        if (depth == 0)
            names[count++] = ROW_UNKNOWN;
        for (size_t i = 0; i < depth && count <= FRAMES_SHOWN; i++) {
            /* Recursion, or a function inlined into its own clone, would only take up room. */
            names[count] = profile->functions.items[lines[i].function].name;
            count += count == 0 || names[count] != names[count - 1];
        }
    }
    if (count > FRAMES_SHOWN)
        names[FRAMES_SHOWN] = "...";
    if (count == 0)
        names[count++] = ROW_UNKNOWN;
    while (count-- > 0)
        buffer_printf(out, "%s%s", names[count], count ? " > " : "");
}

static bool describe_sample(struct gatherer *gatherer, const struct sample *sample)
{
    struct buffer *text = &gatherer->text;
    struct sample_context context = sample->context;
    buffer_truncate(text, 0);
    if (context.flags & SAMPLE_ASLEEP) {
        buffer_string(text, ROW_SLEEP);
        return !text->failed;
    }
    const char *place = context.interrupt ? timeline_interrupt_name(gatherer->names,
                                                                    context.interrupt, context.core)
                                          : timeline_task_name(gatherer->names, context.task);
    if (place && (context.task || context.interrupt))
        buffer_printf(text, "%s: ", place);
    if (sample_blames_stack(sample))
        append_frames(text, gatherer->names->profile, sample->stack);
    if (context.flags & SAMPLE_MASKED)
        buffer_printf(text, "%s" ROW_MASKED, sample_blames_stack(sample) ? " > " : "");
    return place && !text->failed;
}

static enum status take_sample(void *context, const struct event *event, struct error *err)
{
    struct gatherer *gatherer = context;
    struct evidence *evidence = gatherer->evidence;
    const struct sample *sample = &event->sample;
    const struct interval *subject = gatherer->subject;
    bool is_near = event->stamp.core == subject->core ||
                   (subject->task && sample->context.task == subject->task);
    /* A late sample stands for the time by which it was held up. */
    if (!is_near || event->stamp.time - sample->longest_delay >= gatherer->range.to)
        return STATUS_OK;
    if (sample->longest_delay > evidence->masker.longest) {
        evidence->masker = masker_of(gatherer->names->profile, sample);
        evidence->masker.longest = sample->longest_delay;
    }
    return describe_sample(gatherer, sample) &&
                   tally_add(&evidence->stacks, buffer_text(&gatherer->text),
                             (double)sample->weight, 0)
               ? STATUS_OK
               : error_no_memory(err);
}

static double longest_delay(const struct profile *profile)
{
    double longest = 0;
    for (size_t i = 0; i < profile->samples.count; i++)
        longest = fmax(longest, profile->samples.items[i].longest_delay);
    return longest;
}

enum status story_evidence_gather(struct evidence *evidence, struct timeline_names *names,
                                  const struct interval *subject, struct time_range range,
                                  struct error *err)
{
    const struct profile *profile = names->profile;
    *evidence = (struct evidence){0};
    struct gatherer gatherer = {evidence, names, subject, range};
    struct interval_consumer consumer = {&gatherer, ~(1U << INTERVAL_FUNCTION), take_interval};
    enum status status = intervals_replay(profile, range, &consumer, NULL, err);

    const struct interval *block = &evidence->longest_block;
    consumer = (struct interval_consumer){&gatherer,
                                          1U << INTERVAL_BUSY | 1U << INTERVAL_RUN |
                                              1U << INTERVAL_BLOCKED | 1U << INTERVAL_READY,
                                          take_holder_interval};
    if (status == STATUS_OK && block->block.holder)
        status = intervals_replay(profile, (struct time_range){block->begin, block->end}, &consumer,
                                  NULL, err);
    if (status == STATUS_OK)
        status = replay(profile, (struct time_range){range.from, range.to + longest_delay(profile)},
                        REPLAY_SAMPLES, (struct event_consumer){&gatherer, take_sample}, err);
    tally_sort(&evidence->others);
    tally_sort(&evidence->preemptors);
    tally_sort(&evidence->spans);
    tally_sort(&evidence->stacks);
    tally_free(&gatherer.since_holder);
    buffer_free(&gatherer.text);
    return status;
}

void story_evidence_free(struct evidence *evidence)
{
    tally_free(&evidence->others);
    tally_free(&evidence->preemptors);
    tally_free(&evidence->spans);
    tally_free(&evidence->stacks);
}
