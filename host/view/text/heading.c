/* The heading of a report. */
#include "view/text/report.h"

#include "base/numbers.h"
#include "base/text.h"
#include "os/file.h"
#include "profile/diagnosis/overhead.h"
#include "profile/file/replay.h"
#include "view/text/timeline.h"

#include <string.h>

static const char *method_in_words(const struct capture_metadata *meta)
{
    static const struct {
        const char *method;
        const char *words;
    } known[] = {
        {"stream", "sampled by a timer on the target"},  {"exact", "every instruction counted"},
        {"pcsr", "sampled from the PC sample register"}, {"halt", "sampled by halting the core"},
        {"swo", "sampled by the core's trace unit"},     {"mixed", "merged from several methods"},
    };
    if (meta->unit == UNIT_TICKS)
        return "calls timed on the target";
    for (size_t i = 0; i < ARRAY_COUNT(known); i++) {
        if (strcmp(known[i].method, meta->method) == 0)
            return known[i].words;
    }
    return "taken on the target";
}

void report_losses(struct buffer *out, const struct capture_metadata *meta)
{
    const struct {
        uint64_t count;
        const char *one;
        const char *many;
    } losses[] = {
        {meta->dropped_samples, "sample dropped", "samples dropped"},
        {meta->dropped_calls, "call dropped", "calls dropped"},
        {meta->gaps, "gap of unknown size", "gaps of unknown size"},
        {meta->invalid_reads, "read with no address", "reads with no address"},
    };
    size_t start = out->size;
    for (size_t i = 0; i < ARRAY_COUNT(losses); i++) {
        if (losses[i].count)
            buffer_printf(out, "%s%s %s", out->size > start ? ", " : "",
                          text_count(losses[i].count).text,
                          losses[i].count == 1 ? losses[i].one : losses[i].many);
    }
    if (out->size == start)
        buffer_string(out, "nothing lost");
}

static void append_amounts(struct buffer *out, const struct profile *profile)
{
    const struct capture_metadata *meta = &profile->meta;
    buffer_printf(out, "%s %s", text_count(profile->total).text, profile_unit_name(meta->unit));
    if (meta->unit == UNIT_SAMPLES && meta->sample_weight > 1.05)
        buffer_printf(
            out, " (worth %s independent ones)",
            text_count(saturating_round((double)profile->total / meta->sample_weight)).text);
    if (meta->unit != UNIT_INSTRUCTIONS && meta->rate >= 100)
        buffer_printf(out, " at %s Hz", text_count(saturating_round(meta->rate)).text);
    else if (meta->unit != UNIT_INSTRUCTIONS && meta->rate > 0)
        buffer_printf(out, " at %.3g Hz", meta->rate);
    if (meta->unit != UNIT_INSTRUCTIONS && meta->rate > 0 && profile_core_count(profile) > 1)
        buffer_string(out, " a core");
    if (meta->has_calls)
        buffer_printf(out, " and %s calls", text_count(profile_call_count(profile)).text);
    if (profile->trace_events && !profile_is_cut(profile))
        buffer_printf(out, " and %s events", text_count(profile->trace_events).text);
    if (profile_seconds(profile) > 0)
        buffer_printf(out, " over %s", text_seconds(profile_seconds(profile)).text);
    /* Samples show it as a row. */
    if (meta->unit == UNIT_INSTRUCTIONS && profile_idle_share(profile) > 0)
        buffer_printf(out, ", %.1f%% of it idle", 100 * profile_idle_share(profile));
    buffer_string(out, "; ");
    report_losses(out, meta);
    if (meta->stopped_share > 0)
        buffer_printf(out, "; %s core was stopped %.2f%% of the time",
                      profile_core_count(profile) > 1 || meta->core_chosen ? "a" : "the",
                      100 * meta->stopped_share);
    double overhead = profile_overhead(profile);
    if (overhead > meta->stopped_share)
        buffer_printf(out, "; the profiler took %.2f%% of the time", 100 * overhead);
    double bound = profile_overhead_bound(profile);
    if (bound > 0)
        buffer_printf(out, "; the profiler took under %.2f%% of the time", 100 * bound);
}

void report_cores(struct buffer *out, const struct profile *profile,
                  const struct terminal *terminal)
{
    const struct capture_metadata *meta = &profile->meta;
    struct profile_cores cores;
    profile_find_cores(profile, &cores);
    if (meta->core_chosen || (cores.count == 1 && cores.numbers[0] != 0))
        table_paragraph(out, terminal, COLOUR_PLAIN, "Only core %u",
                        meta->core_chosen ? meta->chosen_core : cores.numbers[0]);
    if (cores.count < 2)
        return;
    struct buffer line = {0};
    for (unsigned i = 0; i < cores.count; i++) {
        uint8_t core = cores.numbers[i];
        double idle = profile_core_idle_share(profile, &cores, core);
        buffer_printf(&line, "%s%u", i ? ", " : "", core);
        if (meta->other_count)
            buffer_printf(&line, " in %s", path_base_name(metadata_firmware_of(meta, core).path));
        if (idle >= 0)
            buffer_printf(&line, " (%.1f%% busy)", 100 * (1 - idle));
    }
    table_paragraph(out, terminal, COLOUR_PLAIN, "Cores %s; shares are of their time together",
                    buffer_text(&line));
    out->failed |= line.failed;
    buffer_free(&line);
}

void report_heading(struct buffer *out, const struct profile *profile,
                    const struct terminal *terminal)
{
    const struct capture_metadata *meta = &profile->meta;
    table_paragraph(out, terminal, COLOUR_BOLD, "%s (%s): %s", path_base_name(meta->firmware),
                    meta->cpu, method_in_words(meta));
    table_paragraph(out, terminal, COLOUR_PLAIN, "Method %s%s%s", meta->method,
                    *meta->source ? ", from " : "", meta->source);
    report_cores(out, profile, terminal);
    if (profile_is_cut(profile)) {
        struct time_range range = replay_extent(profile);
        double tenth = (range.to - range.from) / 10;
        table_paragraph(out, terminal, COLOUR_PLAIN, "Only from %s to %s",
                        timeline_moment(range.from, tenth).text,
                        timeline_moment(range.to, tenth).text);
    }
    if (meta->selection)
        table_paragraph(out, terminal, COLOUR_PLAIN, "Only %s", meta->selection);
    if (ending_is_bad(meta->ending))
        table_paragraph(out, terminal, COLOUR_BOLD, "Ended badly: %s", ending_words(meta->ending));
    struct buffer amounts = {0};
    append_amounts(&amounts, profile);
    table_paragraph(out, terminal, COLOUR_PLAIN, "%s", buffer_text(&amounts));
    out->failed |= amounts.failed;
    buffer_free(&amounts);
    buffer_u8(out, '\n');
}
