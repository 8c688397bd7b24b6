/* The HTML view: the page of view/html/web/, around a profile in the JSON that web/profile.js
 * reads. */
#include "advice/advice.h"
#include "export/exporter.h"
#include "profile/diff/compare.h"
#include "view/html/facts.h"
#include "view/html/page.h"
#include "view/html/source.h"
#include "view/html/sums.h"
#include "view/html/timeline.h"
#include "view/json.h"

#include <inttypes.h>
#include <math.h>

struct page {
    struct buffer *out;
    const struct export_request *request;
    struct html_files files;
    struct heat heat;
    struct actors actors;
    /* With no base, only the new side's summary is built. Its rows are the page's routines. */
    struct comparison comparison;
    struct summary *summary;
    VECTOR(uint32_t) routine_of_old_row;
};

static bool has_tasks(const struct profile *profile)
{
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct sample *sample = &profile->samples.items[i];
        if (sample->weight && (sample->context.task || sample->context.interrupt))
            return true;
    }
    return false;
}

/* Stacks cannot be matched with lone functions, so such a comparison is drawn by function. */
static bool is_flattened(const struct export_request *request)
{
    return request->base && request->base->meta.has_stacks != request->profile->meta.has_stacks;
}

static double sample_weight_of(const struct profile *profile)
{
    return profile->meta.unit == UNIT_SAMPLES ? fmax(profile->meta.sample_weight, 1) : 0;
}

static void write_measures(const struct page *page)
{
    static const char *const totals[] = {
        [TOTALS_UNKNOWN] = "unknown",
        [TOTALS_ESTIMATED] = "estimated",
        [TOTALS_MEASURED] = "measured",
    };
    const struct profile *profile = page->summary->profile;
    struct buffer *out = page->out;
    json_text(out, "unit", profile_unit_name(profile->meta.unit));
    /* An emulator's time is no board's, so instructions stay instructions. */
    json_real(out, "rate", profile->meta.unit == UNIT_INSTRUCTIONS ? 0 : profile->meta.rate, true);
    json_count(out, "total", profile->total, true);
    json_real(out, "sampleWeight", sample_weight_of(profile), true);
    json_text(out, "totals", totals[page->summary->totals]);
    json_flag(out, "hasStacks", profile->meta.has_stacks);
    json_flag(out, "isFlattened", is_flattened(page->request));
    json_flag(out, "hasCalls", page->summary->has_calls);
    json_flag(out, "hasCallTimes", profile->meta.has_call_times);
}

/* Leaves the object open. */
static void start_routine(struct page *page, const struct row *row)
{
    static const char *const kinds[] = {
        [ROW_CODE] = "code",
        [ROW_SPECIAL] = "special",
        [ROW_CONTEXT] = "task",
    };
    struct buffer *out = page->out;
    json_open(out, NULL, '{');
    html_text(out, "name", row->name);
    json_text(out, "kind", kinds[row->kind]);
    html_file_member(out, &page->files, row->file);
    json_count(out, "line", row->line, true);
    json_count(out, "self", row->self, true);
    json_count(out, "total", row->total, true);
    json_count(out, "calls", row->calls, true);
    json_count(out, "longest", row->longest, true);
    if (row->size)
        json_count(out, "size", row->size, true);
    if (row->too_short)
        json_flag(out, "tooShort", true);
}

static void write_routines(struct page *page)
{
    json_open(page->out, "routines", '[');
    for (size_t i = 0; i < page->summary->rows.count; i++) {
        start_routine(page, &page->summary->rows.items[i]);
        buffer_u8(page->out, '}');
    }
    buffer_u8(page->out, ']');
}

static void write_edges(const struct page *page)
{
    struct buffer *out = page->out;
    json_open(out, "edges", '[');
    for (size_t i = 0; i < page->summary->edges.count; i++) {
        const struct edge *edge = &page->summary->edges.items[i];
        if (edge->caller == MAP_NONE)
            continue;
        json_open(out, NULL, '[');
        buffer_printf(out, "%" PRIu32 ",%" PRIu32 ",%" PRIu64 ",%" PRIu64 "]", edge->caller,
                      edge->callee, edge->calls, edge->weight);
    }
    buffer_u8(out, ']');
}

/* Three numbers for each node but the root. `routines` is null where they are the rows. */
static void write_stacks(const struct page *page, const struct tree *tree, const uint32_t *routines)
{
    struct buffer *out = page->out;
    bool flat = is_flattened(page->request);
    json_open(out, "stacks", '[');
    for (size_t i = 1; i < tree->nodes.count; i++) {
        const struct tree_node *node = &tree->nodes.items[i];
        buffer_printf(out, "%s%zu,%" PRIu32 ",%" PRIu64, i > 1 ? "," : "",
                      i - (flat ? 0 : node->parent), routines ? routines[node->row] : node->row,
                      node->self);
    }
    buffer_u8(out, ']');
}

/* What a cost in the comparison's unit is worth in the new profile's weight. */
static double weight_of_cost(const struct page *page, double cost)
{
    return page->comparison.in_seconds ? cost * page->summary->profile->meta.rate : cost;
}

static int by_new_row(const void *left, const void *right)
{
    const uint32_t *a = ((const struct compared_row *)left)->rows;
    const uint32_t *b = ((const struct compared_row *)right)->rows;
    return a[SIDE_NEW] != b[SIDE_NEW] ? COMPARE(a[SIDE_NEW], b[SIDE_NEW])
                                      : COMPARE(a[SIDE_OLD], b[SIDE_OLD]);
}

/* The new rows keep their numbers, and the rows that have gone come after them. */
static void write_compared_routines(struct page *page)
{
    vector_sort(&page->comparison.rows, by_new_row);
    json_open(page->out, "routines", '[');
    for (uint32_t i = 0; i < page->comparison.rows.count; i++) {
        const struct compared_row *compared = &page->comparison.rows.items[i];
        const struct row *row = compared->row;
        struct row gone = {row->kind, row->name, row->file, row->line};
        start_routine(page, compared->rows[SIDE_NEW] == MAP_NONE ? &gone : row);
        /* Rounded, so that the trip through seconds makes no change out of none. */
        json_real(page->out, "oldSelf", round(weight_of_cost(page, compared->self.cost[SIDE_OLD])),
                  true);
        json_flag(page->out, "withinNoise", !change_is_significant(&compared->self));
        buffer_u8(page->out, '}');
        if (compared->rows[SIDE_OLD] != MAP_NONE)
            page->routine_of_old_row.items[compared->rows[SIDE_OLD]] = i;
    }
    buffer_u8(page->out, ']');
}

static void write_comparison(struct page *page)
{
    struct buffer *out = page->out;
    const struct comparison *comparison = &page->comparison;
    const struct summary *old = &comparison->summaries[SIDE_OLD];
    double scale =
        comparison->in_seconds ? page->summary->profile->meta.rate / old->profile->meta.rate : 1;
    if (!vector_resize(&page->routine_of_old_row, old->rows.count)) {
        out->failed = true;
        return;
    }
    write_compared_routines(page);
    json_open(out, "old", '{');
    json_real(out, "scale", scale, true);
    json_real(out, "total", scale * (double)old->profile->total, true);
    json_real(out, "sampleWeight", scale * sample_weight_of(old->profile), true);
    json_real(out, "awakeBefore", comparison->whole.cost[SIDE_OLD], true);
    json_real(out, "awakeNow", comparison->whole.cost[SIDE_NEW], true);
    json_flag(out, "withinNoise", !change_is_significant(&comparison->whole));
    write_stacks(page, &old->tree, page->routine_of_old_row.items);
    buffer_u8(out, '}');
}

static enum status write_findings(struct page *page, struct error *err)
{
    struct buffer *out = page->out;
    struct findings findings = {0};
    enum status status = advice_find(&findings, page->request->profile, err);
    json_open(out, "findings", '[');
    for (size_t i = 0; status == STATUS_OK && i < findings.count; i++) {
        const struct finding *finding = &findings.items[i];
        json_open(out, NULL, '{');
        json_text(out, "title", finding->title);
        json_real(out, "share", finding->share, true);
        html_text(out, "name", finding->function ? finding->function : "");
        json_count(out, "others", finding->other_functions, true);
        html_file_member(out, &page->files, finding->file);
        json_count(out, "line", finding->line, true);
        html_text(out, "text", finding->text);
        buffer_u8(out, '}');
    }
    buffer_u8(out, ']');
    findings_free(&findings);
    return status;
}

static enum status write_page(struct page *page, struct error *err)
{
    struct buffer *out = page->out;
    const struct profile *profile = page->request->profile;
    buffer_string(out, (const char *)html_page_start);
    buffer_u8(out, '{');
    html_facts(out, profile, page->request->base);
    write_measures(page);
    if (page->request->base)
        write_comparison(page);
    else
        write_routines(page);
    write_edges(page);
    write_stacks(page, &page->summary->tree, NULL);
    if (!heat_build(&page->heat, page->summary))
        return error_no_memory(err);
    if (!page->request->base &&
        (profile->timed || has_tasks(profile) || profile_core_count(profile) > 1))
        html_sums(out, page->summary, &page->heat, &page->actors);
    enum status status = html_timeline(out, page->request, &page->actors, err);
    html_actors(out, &page->actors, profile);
    if (status == STATUS_OK)
        status = write_findings(page, err);
    if (status == STATUS_OK)
        status = html_source(out, profile, &page->heat, &page->files, page->request->sources, err);
    buffer_u8(out, '}');
    buffer_string(out, (const char *)html_page_end);
    return status == STATUS_OK ? buffer_status(out, err) : status;
}

static enum status write_html(struct buffer *out, const struct export_request *request,
                              struct error *err)
{
    struct page page = {out, request};
    page.summary = &page.comparison.summaries[SIDE_NEW];
    struct summary_options options = request->view;
    options.task_roots = has_tasks(request->profile) && !is_flattened(request) &&
                         (!request->base || has_tasks(request->base));
    enum status status =
        request->base
            ? comparison_build(&page.comparison, request->base, request->profile, options, err)
            : summary_build(page.summary, request->profile, options, err);
    if (status == STATUS_OK)
        status = write_page(&page, err);
    html_files_free(&page.files);
    heat_free(&page.heat);
    actors_free(&page.actors);
    vector_free(&page.routine_of_old_row);
    comparison_free(&page.comparison);
    return status;
}

const struct exporter exporter_html = {
    "html", {".html", ".htm"}, EXPORT_INLINE | EXPORT_BASE | EXPORT_SOURCE, false, write_html,
};
