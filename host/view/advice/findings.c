#include "view/advice/findings.h"

#include "base/text.h"
#include "os/file.h"
#include "view/json.h"
#include "view/text/report.h"

#include <inttypes.h>
#include <string.h>

enum {
    JSON_VERSION = 1,
    INDENT = 8,
    PROSE_WIDTH = 100, /* Longer lines are hard to read, however wide the terminal. */
};

static void append_heading(struct buffer *out, const struct finding *finding,
                           const struct terminal *terminal)
{
    buffer_printf(out, "%s%5.1f%%  %s%s", terminal_colour(terminal, COLOUR_BOLD),
                  100 * finding->share, finding->code, terminal_colour(terminal, COLOUR_PLAIN));
    if (finding->function) {
        buffer_string(out, " in ");
        text_append_fitted(out, finding->function,
                           terminal->interactive && terminal->width ? terminal->width / 2
                                                                    : SIZE_MAX);
    }
    if (finding->file && finding->line) {
        buffer_string(out, " (");
        text_append_safe(out, path_base_name(finding->file));
        buffer_printf(out, ":%" PRIu32 ")", finding->line);
    }
    if (finding->other_functions)
        buffer_printf(out, " and %s lighter %s", text_count(finding->other_functions).text,
                      finding->other_functions == 1 ? "function" : "functions");
    buffer_u8(out, '\n');
}

void findings_text(struct buffer *out, const struct findings *findings,
                   const struct terminal *terminal)
{
    size_t width = terminal->width && terminal->width < PROSE_WIDTH ? terminal->width : PROSE_WIDTH;
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        buffer_string(out, i ? "\n" : "");
        append_heading(out, finding, terminal);
        bool repeats = i && strcmp(finding[-1].text, finding->text) == 0;
        buffer_repeat(out, ' ', INDENT);
        text_append_wrapped(out, repeats ? "As above." : finding->text, INDENT, INDENT, width);
    }
    if (!findings->count)
        table_paragraph(out, terminal, COLOUR_PLAIN,
                        "No findings: none of the usual slips costs 1%% here. `fwprof report` "
                        "shows where the time goes.");
}

void findings_json(struct buffer *out, const struct findings *findings,
                   const struct profile *profile)
{
    buffer_u8(out, '{');
    json_count(out, "version", JSON_VERSION, true);
    report_json_facts(out, profile);
    json_open(out, "findings", '[');
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        json_open(out, NULL, '{');
        json_text(out, "code", finding->code);
        json_real(out, "share", finding->share, true);
        json_text(out, "function", finding->function);
        json_text(out, "file", finding->file);
        json_count(out, "line", finding->line, finding->line > 0);
        json_count(out, "other_functions", finding->other_functions, true);
        json_text(out, "text", finding->text);
        buffer_u8(out, '}');
    }
    buffer_string(out, "]}\n");
}

void findings_hint(struct buffer *out, const struct profile *profile,
                   const struct terminal *terminal)
{
    struct findings findings = {0};
    struct error ignored;
    out->failed |= advice_find(&findings, profile, &ignored) != STATUS_OK;
    if (findings.count) {
        buffer_u8(out, '\n');
        table_paragraph(out, terminal, COLOUR_YELLOW, "`fwprof advise` has %zu %s: %s, %.1f%%.",
                        findings.count, findings.count == 1 ? "finding" : "findings; the largest",
                        findings.items->code, 100 * findings.items->share);
    }
    findings_free(&findings);
}
