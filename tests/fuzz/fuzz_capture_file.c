/* The capture file's reader, and the views on whatever it accepts. */
#include "fuzz.h"

#include "export/exporter.h"
#include "profile/diagnosis/diagnose.h"
#include "profile/file/file.h"
#include "profile/file/record.h"
#include "profile/merge.h"
#include "view/advice/findings.h"
#include "view/text/report.h"
#include "view/text/timeline.h"

static void show(const struct profile *profile, size_t choice)
{
    struct error err;
    struct summary summary;
    struct summary_options options = {(enum grouping)(choice % GROUPING_COUNT), choice & 8,
                                      choice & 16};
    struct report report = {&summary, {.width = 80}, .min_percent = 1};
    struct buffer out = {0};
    struct tree inverted = {0};
    if (summary_build(&summary, profile, options, &err) == STATUS_OK &&
        labels_build(&report.labels, &summary) && tree_invert(&summary.tree, 0, &inverted)) {
        report_heading(&out, profile, &report.terminal);
        report_rows(&out, &report);
        report_tree(&out, &report, &inverted, true);
        report_calls(&out, &report);
        report_stacks(&out, &report, true);
        findings_hint(&out, profile, &report.terminal);
        report_json(&out, &summary, &summary.tree, true);
    }
    tree_free(&inverted);
    buffer_free(&out);
    labels_free(&report.labels);
    summary_free(&summary);
}

extern const struct exporter exporter_trace;

static void show_times(struct profile *profile, size_t choice)
{
    struct error err;
    struct terminal terminal = {.width = 80};
    struct buffer out = {0};
    struct load load;
    if (load_measure(&load, profile, choice & 1 ? BY_TASK : BY_FUNCTION,
                     load_round_step(profile, 50), &err) == STATUS_OK)
        timeline_text(&out, &load, &terminal, 3);
    load_free(&load);

    struct latencies latencies;
    if (latencies_measure(&latencies, profile, &err) == STATUS_OK && latencies.rows.count) {
        const struct latency_row *row = &latencies.rows.items[choice / 4 % latencies.rows.count];
        enum story_subject subject = choice & 2 ? STORY_LATEST : STORY_LONGEST;
        struct story story = {0};
        latency_text(&out, &latencies, &terminal, 0);
        if (story_exists(row, subject) &&
            story_tell(&story, &latencies, row, subject, &err) == STATUS_OK)
            story_text(&out, &story, &terminal);
        buffer_free(&story.lines);
    }
    latencies_free(&latencies);
    (void)exporter_trace.write(&out, &(struct export_request){profile}, &err);
    buffer_free(&out);
}

static void read_and_show(const uint8_t *data, size_t size)
{
    struct error err;
    struct input input;
    struct profile *profile = NULL;
    struct profile *merged = NULL;
    struct merger *merger = NULL;
    if (input_open_memory(&input, "input", data, size, &err) == STATUS_OK &&
        profile_read(&input, &profile, &err) == STATUS_OK &&
        profile_diagnose(profile, &err) == STATUS_OK) {
        show(profile, size);
        if (profile->timed)
            show_times(profile, size);
        if (merger_create(&merger, &err) == STATUS_OK &&
            merger_add(merger, profile, "a", &err) == STATUS_OK &&
            merger_add(merger, profile, "b", &err) == STATUS_OK &&
            merger_finish(merger, &merged, &err) == STATUS_OK &&
            merged->total != 2 * profile->total)
            abort();
    }
    merger_free(merger);
    profile_free(merged);
    profile_free(profile);
    input_close(&input);
}

/* A mutation never passes a checksum, so the input is also read with each record's made right. */
static void repair(struct buffer *file, const uint8_t *data, size_t size)
{
    struct cursor cursor = cursor_over(data, size, false);
    cursor_take(&cursor, FILE_SIGNATURE_SIZE);
    buffer_string(file, FILE_SIGNATURE);
    while (cursor_take(&cursor, 5)) {
        enum record_kind kind = cursor_u8(&cursor);
        size_t length = cursor_u32(&cursor);
        cursor_take(&cursor, 8);
        struct buffer payload = {0};
        length = length < cursor.left ? length : cursor.left;
        buffer_append(&payload, cursor_take(&cursor, length), length);
        record_append(file, kind, &payload);
        buffer_free(&payload);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer repaired = {0};
    repair(&repaired, data, size);
    read_and_show(repaired.data, repaired.size);
    read_and_show(data, size);
    buffer_free(&repaired);
    return 0;
}
