/* The report's rows as RFC 4180 text, for spreadsheets and scripts. */
#include "base/text.h"
#include "export/exporter.h"

#include <inttypes.h>
#include <string.h>

static const char heads[] = "name,file,line,self,self_percent,self_seconds,margin,total,"
                            "total_percent,total_is_estimate,calls,longest,function\r\n";

static void append_text(struct buffer *out, const char *text)
{
    if (!text)
        return;
    struct buffer safe = {0};
    text_append_safe(&safe, text);
    out->failed = out->failed || safe.failed;

    buffer_u8(out, '"');
    /* Quotes alone do not stop a spreadsheet from running a cell as a formula. */
    char first = text[strspn(text, " ")];
    if (first && strchr("=+-@", first))
        buffer_u8(out, '\'');
    for (const char *next = buffer_text(&safe); *next; next++)
        buffer_repeat(out, (uint8_t)*next, *next == '"' ? 2 : 1);
    buffer_u8(out, '"');
    buffer_free(&safe);
}

static void append_count(struct buffer *out, bool known, uint64_t count)
{
    buffer_u8(out, ',');
    if (known)
        buffer_printf(out, "%" PRIu64, count);
}

static void append_ratio(struct buffer *out, bool known, double part, double whole, int decimals)
{
    buffer_u8(out, ',');
    if (known && whole > 0)
        buffer_printf(out, "%.*f", decimals, part / whole);
}

static void append_row(struct buffer *out, const struct summary *summary, const struct row *row)
{
    const struct profile *profile = summary->profile;
    bool has_total = summary->totals != TOTALS_UNKNOWN && profile->total;
    bool sampled = profile->meta.unit == UNIT_SAMPLES && profile->total;

    append_text(out, row->name);
    buffer_u8(out, ',');
    append_text(out, row->file);
    append_count(out, row->line != 0, row->line);
    append_count(out, true, row->self);
    append_ratio(out, true, 100.0 * (double)row->self, (double)profile->total, 4);
    append_ratio(out, profile->total != 0, (double)row->self, profile->meta.rate, 9);
    append_ratio(out, sampled, summary_margin(profile, row->self), 1, 1);
    append_count(out, has_total, row->total);
    append_ratio(out, has_total, 100.0 * (double)row->total, (double)profile->total, 4);
    append_count(out, has_total, summary->totals == TOTALS_ESTIMATED);
    append_count(out, summary->has_calls, row->calls);
    append_count(out, profile->meta.has_call_times && row->calls, row->longest);
    buffer_u8(out, ',');
    append_text(out, row->function);
    buffer_string(out, "\r\n");
}

static enum status write_csv(struct buffer *out, const struct export_request *request,
                             struct error *err)
{
    struct summary summary;
    enum status status = summary_build(&summary, request->profile, request->view, err);
    if (status == STATUS_OK) {
        buffer_string(out, heads);
        for (size_t i = 0; i < summary.order.count; i++)
            append_row(out, &summary, &summary.rows.items[summary.order.items[i]]);
        status = buffer_status(out, err);
    }
    summary_free(&summary);
    return status;
}

const struct exporter exporter_csv = {"csv", {".csv"}, EXPORT_BY | EXPORT_INLINE, false, write_csv};
