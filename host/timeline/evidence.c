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
    bool has_functions;        /* They tell what ran more finely than the counts do. */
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

/* The innermost functions of a stack, from the inside out; one more than are shown. */
struct path {
    const char *names[FRAMES_SHOWN + 1];
    size_t count;
};

/* Recursion, or a function inlined into its own clone, would only take up room. */
static void add_caller(struct path *path, const char *name)
{
    if (path->count <= FRAMES_SHOWN && (path->count == 0 || path->names[path->count - 1] != name))
        path->names[path->count++] = name;
}

static struct path path_of_sample(const struct profile *profile, const struct sample *sample)
{
    struct path path = {0};
    if (sample->context.flags & (SAMPLE_ASLEEP | SAMPLE_MASKED))
        add_caller(&path, sample->context.flags & SAMPLE_ASLEEP ? ROW_SLEEP : ROW_MASKED);
    uint32_t stack = sample_blames_stack(sample) && !(sample->context.flags & SAMPLE_ASLEEP)
                         ? sample->stack
                         : STACK_ROOT;
    for (; stack >= STACK_FIRST && path.count <= FRAMES_SHOWN;
         stack = profile->frames.items[stack].parent) {
        size_t depth;
        const struct source_line *lines =
            profile_lines_at(profile, profile->frames.items[stack].address, &depth);
        if (depth == 0)
            add_caller(&path, ROW_UNKNOWN);
        for (size_t i = 0; i < depth; i++)
            add_caller(&path, profile->functions.items[lines[i].function].name);
    }
    return path;
}

static bool add_stack(struct gatherer *gatherer, struct path path, struct sample_context context,
                      double amount)
{
    struct buffer *text = &gatherer->text;
    const char *place = context.interrupt ? timeline_interrupt_name(gatherer->names,
                                                                    context.interrupt, context.core)
                                          : timeline_task_name(gatherer->names, context.task);
    buffer_truncate(text, 0);
    if (place && (context.task || context.interrupt) && !(context.flags & SAMPLE_ASLEEP))
        buffer_printf(text, "%s: ", place);
    if (path.count == 0)
        add_caller(&path, ROW_UNKNOWN);
    path.names[FRAMES_SHOWN] = "...";
    while (path.count-- > 0) {
        buffer_string(text, path.names[path.count]);
        buffer_string(text, path.count ? " > " : "");
    }
    return place && !text->failed &&
           tally_add(&gatherer->evidence->stacks, buffer_text(text), amount, 0);
}

static bool add_calls(struct gatherer *gatherer, const struct interval *busy)
{
    struct path path = {0};
    for (size_t i = busy->depth; i-- > 0 && path.count <= FRAMES_SHOWN;) {
        const struct function *function =
            profile_function_of(gatherer->names->profile, busy->calls[i].id);
        add_caller(&path, function ? function->name : ROW_UNKNOWN);
    }
    return add_stack(gatherer, path,
                     (struct sample_context){busy->task, busy->interrupt, busy->core},
                     busy->end - busy->begin);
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
    if (interval->kind == INTERVAL_BUSY && gatherer->has_functions && (own || on_core) &&
        !add_calls(gatherer, interval))
        return error_no_memory(err);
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
    return add_stack(gatherer, path_of_sample(gatherer->names->profile, sample), sample->context,
                     (double)sample->weight)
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
    struct gatherer gatherer = {evidence, names, subject, range,
                                .has_functions =
                                    replay_contents(profile).kinds >> TRACE_FUNCTION_ENTER & 1};
    evidence->stacks_are_times = gatherer.has_functions;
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
    if (status == STATUS_OK && !gatherer.has_functions)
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
