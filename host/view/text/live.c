#include "view/text/live.h"

#include "base/numbers.h"
#include "base/text.h"
#include "os/file.h"
#include "view/text/report.h"

static void append_state(struct buffer *out, const struct profile *profile,
                         const struct live_view *view, const struct terminal *terminal)
{
    const struct capture_metadata *meta = &profile->meta;
    table_paragraph(out, terminal, COLOUR_BOLD, "%s, method %s, from %s",
                    path_base_name(meta->firmware), meta->method, meta->source);

    report_cores(out, profile, terminal);

    struct buffer line = {0};
    buffer_printf(&line, "%s samples, %s a second", text_count(profile->total).text,
                  text_count(saturating_round(view->rate)).text);
    if (profile->total > 0)
        buffer_printf(&line, "; idle %.1f%%",
                      100 * (double)profile_idle_weight(profile) / (double)profile->total);
    if (meta->stopped_share > 0)
        buffer_printf(&line, "; stopped %.1f%%", 100 * meta->stopped_share);
    buffer_string(&line, "; ");
    report_losses(&line, meta);
    table_paragraph(out, terminal, COLOUR_PLAIN, "%s", buffer_text(&line));
    out->failed |= line.failed;
    buffer_free(&line);
    buffer_u8(out, '\n');
}

enum status live_picture(struct buffer *out, const struct profile *profile,
                         const struct live_view *view, const struct terminal *terminal,
                         size_t limit, struct error *err)
{
    struct summary summary;
    struct report report = {&summary, *terminal, .limit = limit, .by_total = view->by_total,
                            .limit_is_fixed = true};
    enum status status = summary_build(&summary, profile, view->options, err);
    uint64_t *recent = calloc(summary.rows.count + 1, sizeof *recent);
    if (status == STATUS_OK && !(recent && labels_build(&report.labels, &summary)))
        status = error_no_memory(err);
    if (status == STATUS_OK) {
        report.recent = recent;
        report.recent_total = recent_weigh_rows(&view->recent, &summary, recent);
        report.by_recent = !view->by_whole;
        append_state(out, profile, view, terminal);
        if (summary.rows.count > 0)
            report_rows(out, &report);
        else
            buffer_string(out, "Waiting for samples.\n");
        status = buffer_status(out, err);
    }
    free(recent);
    labels_free(&report.labels);
    summary_free(&summary);
    return status;
}
