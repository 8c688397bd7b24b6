#include "view/html/facts.h"

#include "base/numbers.h"
#include "base/text.h"
#include "os/file.h"
#include "profile/diagnosis/overhead.h"
#include "view/json.h"
#include "view/text/report.h"

enum prominence {
    DETAIL,
    HEADLINE,
};

void html_text(struct buffer *out, const char *key, const char *text)
{
    struct buffer safe = {0};
    text_append_safe(&safe, text);
    json_text(out, key, buffer_text(&safe));
    out->failed |= safe.failed;
    buffer_free(&safe);
}

/* An empty one is left out. */
PRINTF_LIKE(4, 5)
static void fact(struct buffer *out, enum prominence prominence, const char *label,
                 const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    if (text.size) {
        json_open(out, NULL, '{');
        json_text(out, "label", label);
        html_text(out, "text", buffer_text(&text));
        json_flag(out, "headline", prominence == HEADLINE);
        buffer_u8(out, '}');
    }
    out->failed |= text.failed;
    buffer_free(&text);
}

static void write_amounts(struct buffer *out, const struct profile *profile)
{
    static const char *const labels[] = {
        [UNIT_SAMPLES] = "Samples",
        [UNIT_INSTRUCTIONS] = "Instructions",
        [UNIT_TICKS] = "Ticks",
    };
    const struct capture_metadata *meta = &profile->meta;
    fact(out, HEADLINE, labels[meta->unit], "%s", text_count(profile->total).text);
    if (meta->unit == UNIT_SAMPLES && meta->sample_weight > 1)
        fact(out, DETAIL, "Worth", "%s independent samples",
             text_count(saturating_round((double)profile->total / meta->sample_weight)).text);
    if (meta->unit != UNIT_INSTRUCTIONS && meta->rate >= 100)
        fact(out, HEADLINE, "Rate", "%s Hz", text_count(saturating_round(meta->rate)).text);
    else if (meta->unit != UNIT_INSTRUCTIONS && meta->rate > 0)
        fact(out, HEADLINE, "Rate", "%.3g Hz", meta->rate);
    if (meta->has_calls)
        fact(out, HEADLINE, "Calls", "%s", text_count(profile_call_count(profile)).text);
    if (profile_seconds(profile) > 0)
        fact(out, HEADLINE, "Duration", "%s", text_seconds(profile_seconds(profile)).text);

    struct buffer losses = {0};
    report_losses(&losses, meta);
    bool lost = meta->dropped_samples || meta->dropped_calls || meta->gaps || meta->invalid_reads;
    fact(out, lost ? HEADLINE : DETAIL, "Losses", "%s", buffer_text(&losses));
    out->failed |= losses.failed;
    buffer_free(&losses);
    if (meta->stopped_share > 0)
        fact(out, HEADLINE, "Core stopped", "%.2f%% of the time", 100 * meta->stopped_share);
    double overhead = profile_overhead(profile);
    if (overhead > meta->stopped_share)
        fact(out, HEADLINE, "Overhead", "%.2f%% of the time", 100 * overhead);
    double bound = profile_overhead_bound(profile);
    if (bound > 0)
        fact(out, HEADLINE, "Overhead", "under %.2f%% of the time", 100 * bound);
}

static void write_warnings(struct buffer *out, const char *key, const struct profile *profile)
{
    json_open(out, key, '[');
    for (size_t i = 0; profile && i < profile->warnings.count; i++)
        html_text(out, NULL, profile->warnings.items[i].text);
    buffer_u8(out, ']');
}

void html_facts(struct buffer *out, const struct profile *profile, const struct profile *base)
{
    const struct capture_metadata *meta = &profile->meta;
    html_text(out, "title", path_base_name(meta->firmware));
    html_text(out, "selection", meta->selection ? meta->selection : "");
    json_real(out, "date", meta->date, true);
    json_open(out, "facts", '[');
    fact(out, HEADLINE, "CPU", "%s", meta->cpu);
    fact(out, HEADLINE, "Method", "%s", meta->method);
    fact(out, DETAIL, "Source", "%s", meta->source);
    write_amounts(out, profile);
    bool bad = ending_is_bad(meta->ending);
    fact(out, bad ? HEADLINE : DETAIL, bad ? "Ended badly" : "Ended", "%s",
         ending_words(meta->ending));
    fact(out, DETAIL, "Firmware", "%s", meta->firmware);
    fact(out, DETAIL, "Identity", "%s", meta->identity);
    if (base)
        fact(out, DETAIL, "Compared with", "%s (%s): %s %s", base->meta.firmware,
             base->meta.identity, text_count(base->total).text, profile_unit_name(base->meta.unit));
    fact(out, DETAIL, "Made by", "fwprof " FWPROF_RELEASE);
    buffer_u8(out, ']');
    write_warnings(out, "warnings", profile);
    write_warnings(out, "oldWarnings", base);
}
