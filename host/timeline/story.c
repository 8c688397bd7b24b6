#include "timeline/story.h"

#include "base/text.h"
#include "timeline/evidence.h"

#include <inttypes.h>

enum {
    LISTED = 4
};

/* Shares: of a period, that is late; and of the case, that is worth a word. */
static const double least_lateness = 0.1;
static const double least_listed = 0.02;
static const double least_span = 0.2;

struct teller {
    struct buffer *out;
    struct timeline_names *names;
    const struct interval *subject;
    const struct evidence *evidence;
    double length;
};

static void end_line(struct buffer *out)
{
    buffer_u8(out, 0);
}

static double usual_period(const struct latency_row *row)
{
    return distribution_quantile(&row->periods.lengths, 0.5);
}

bool story_exists(const struct latency_row *row, enum story_subject subject)
{
    if (subject == STORY_LONGEST)
        return row->wall.count > 0;
    return latency_row_is_periodic(row) &&
           row->periods.latest_period >= (1 + least_lateness) * usual_period(row);
}

static void append_task(const struct teller *teller, uint32_t task)
{
    const char *name = timeline_task_name(teller->names, task);
    struct task_details details = task_details_of(&teller->names->profile->task_details, task);
    teller->out->failed |= !name;
    buffer_string(teller->out, name ? name : "");
    if (details.has_priority)
        buffer_printf(teller->out, " (priority %" PRId32 ")", details.priority);
}

/* False where a priority is unknown. */
static bool is_less_urgent(const struct teller *teller, uint32_t task, uint32_t than)
{
    struct task_details one = task_details_of(&teller->names->profile->task_details, task);
    struct task_details other = task_details_of(&teller->names->profile->task_details, than);
    return one.has_priority && other.has_priority &&
           (one.lower_is_urgent ? one.priority > other.priority : one.priority < other.priority);
}

static void tell_own_time(const struct teller *teller)
{
    const struct evidence *evidence = teller->evidence;
    buffer_printf(teller->out, "It ran for %s", text_seconds(evidence->own).text);
    if (evidence->blocked > 0)
        buffer_printf(teller->out, "%s was blocked for %s", evidence->ready > 0 ? "," : ", and",
                      text_seconds(evidence->blocked).text);
    if (evidence->ready > 0)
        buffer_printf(teller->out, ", and was ready but not running for %s",
                      text_seconds(evidence->ready).text);
    buffer_u8(teller->out, '.');
    end_line(teller->out);
}

static void tell_inversion(const struct teller *teller, uint32_t holder)
{
    const struct tally *preemptors = &teller->evidence->preemptors;
    uint32_t task = teller->subject->task;
    size_t told = 0;
    buffer_string(teller->out, "Priority inversion: ");
    append_task(teller, task);
    buffer_string(teller->out, " waited for ");
    append_task(teller, holder);
    for (size_t i = 0; i < preemptors->entries.count && told < LISTED; i++) {
        const struct tally_entry *entry = &preemptors->entries.items[i];
        if (!is_less_urgent(teller, entry->detail, task) ||
            entry->amount < least_listed * teller->length)
            continue;
        buffer_string(teller->out, told++ ? ", and by " : ", which was itself preempted by ");
        append_task(teller, entry->detail);
        buffer_printf(teller->out, " for %s", text_seconds(entry->amount).text);
    }
    buffer_string(teller->out, told ? ". Hold the mutex for less time, or let it inherit priority."
                                    : ". Hold the mutex for less time.");
    end_line(teller->out);
}

static void tell_block(const struct teller *teller)
{
    const struct interval *longest = &teller->evidence->longest_block;
    uint32_t holder = longest->block.holder;
    buffer_string(teller->out, teller->evidence->blocks > 1 ? "Its longest block was on "
                                                            : "It was blocked on ");
    timeline_describe_block(teller->out, teller->names->profile, longest->block);
    buffer_printf(teller->out, " for %s", text_seconds(longest->end - longest->begin).text);
    if (holder) {
        buffer_string(teller->out, ", held by ");
        append_task(teller, holder);
    }
    buffer_u8(teller->out, '.');
    end_line(teller->out);
    if (holder && is_less_urgent(teller, holder, teller->subject->task))
        tell_inversion(teller, holder);
}

static void tell_tally(const struct teller *teller, const char *opening, const struct tally *tally,
                       double least)
{
    size_t count = 0;
    for (; count < tally->entries.count && count < LISTED; count++) {
        const struct tally_entry *entry = &tally->entries.items[count];
        if (entry->amount < least * teller->length)
            break;
        buffer_printf(teller->out, "%s%s for %s", count ? ", " : opening, entry->name,
                      text_seconds(entry->amount).text);
    }
    if (count == 0)
        return;
    buffer_u8(teller->out, '.');
    end_line(teller->out);
}

static void tell_masking(const struct teller *teller)
{
    const struct masker *masker = &teller->evidence->masker;
    struct error name;
    if (masker->longest < least_listed * teller->length)
        return;
    masker_describe(masker, &name);
    if (masker->function)
        buffer_printf(teller->out,
                      "Critical section: interrupts were masked for at least %s, by %s.",
                      text_seconds(masker->longest).text, name.text);
    else
        buffer_printf(teller->out,
                      "Interrupts were held up for at least %s, by masking or an urgent handler.",
                      text_seconds(masker->longest).text);
    end_line(teller->out);
}

static void tell_stacks(const struct teller *teller)
{
    const struct profile *profile = teller->names->profile;
    const struct tally *stacks = &teller->evidence->stacks;
    if (stacks->sum == 0) {
        buffer_string(teller->out, replay_contents(profile).weight
                                       ? "No sample fell in it; a higher rate would show its code."
                                       : "The capture has no samples to show its code.");
        end_line(teller->out);
        return;
    }
    if (teller->evidence->stacks_are_times)
        buffer_string(teller->out, "Hot stacks:");
    else
        buffer_printf(teller->out,
                      "Hot stacks, of %s sample%s:", text_count(saturating_round(stacks->sum)).text,
                      stacks->sum == 1 ? "" : "s");
    end_line(teller->out);
    for (size_t i = 0; i < stacks->entries.count && i < LISTED; i++) {
        double share = stacks->entries.items[i].amount / stacks->sum;
        if (i > 0 && share < least_listed)
            break;
        buffer_printf(teller->out, "%4.0f%%  %s", 100 * share, stacks->entries.items[i].name);
        end_line(teller->out);
    }
}

static struct time_range tell_heading(struct buffer *out, const struct latency_row *row,
                                      enum story_subject subject)
{
    struct time_range range = {row->worst.begin, row->worst.end};
    buffer_printf(out, "%s (%s) ", row->name, latency_kind_name(row->kind));
    if (subject == STORY_LONGEST) {
        buffer_printf(out, "took %s at %s, its longest of %s; the median is %s",
                      text_seconds(row->wall.max).text, text_moment(range.from).text,
                      text_count(row->wall.count).text,
                      text_seconds(distribution_quantile(&row->wall, 0.5)).text);
    } else {
        double lateness = row->periods.latest_period - usual_period(row);
        range =
            (struct time_range){row->periods.latest.begin - lateness, row->periods.latest.begin};
        buffer_printf(out, "began %s late, at %s; its period is %s", text_seconds(lateness).text,
                      text_moment(range.to).text, text_seconds(usual_period(row)).text);
    }
    end_line(out);
    return range;
}

enum status story_tell(struct story *story, struct latencies *latencies,
                       const struct latency_row *row, enum story_subject subject, struct error *err)
{
    *story = (struct story){0};
    story->range = tell_heading(&story->lines, row, subject);
    struct evidence evidence;
    struct teller teller = {&story->lines, &latencies->names,
                            subject == STORY_LONGEST ? &row->worst : &row->periods.latest,
                            &evidence, story->range.to - story->range.from};
    enum status status =
        story_evidence_gather(&evidence, teller.names, teller.subject, story->range, err);
    if (status == STATUS_OK) {
        if (subject == STORY_LONGEST ||
            evidence.own + evidence.ready >= least_listed * teller.length)
            tell_own_time(&teller);
        /* Of course a periodic task is waiting for its next period. */
        if (evidence.blocks &&
            (subject == STORY_LONGEST || evidence.longest_block.block.reason != BLOCK_DELAY))
            tell_block(&teller);
        tell_tally(&teller, "Instead ran: ", &evidence.others, least_listed);
        tell_tally(&teller, "Meanwhile: ", &evidence.spans, least_span);
        tell_masking(&teller);
        tell_stacks(&teller);
        status = buffer_status(&story->lines, err);
    }
    story_evidence_free(&evidence);
    return status;
}
