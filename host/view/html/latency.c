#include "view/html/latency.h"

#include "timeline/story.h"
#include "view/html/facts.h"
#include "view/html/packed.h"
#include "view/json.h"

#include <string.h>

/* A story costs a replay of the capture, so a long one gets few: those of the first rows. */
enum {
    EVENTS_TO_REPLAY = 50000000,
    FEWEST_STORIES = 4,
    MOST_STORIES = 500,
};

struct writer {
    struct buffer *out;
    struct latencies latencies;
    uint64_t stories_left;
};

static void write_time(struct buffer *out, const char *key, double seconds)
{
    json_count(out, key, packed_time(seconds), true);
}

static void write_distribution(struct buffer *out, const char *name,
                               const struct distribution *distribution)
{
    if (!distribution->count)
        return;
    json_open(out, NULL, '{');
    json_text(out, "name", name);
    write_time(out, "min", distribution->min);
    write_time(out, "mean", distribution_mean(distribution));
    write_time(out, "median", distribution_quantile(distribution, 0.5));
    write_time(out, "p99", distribution_quantile(distribution, 0.99));
    write_time(out, "max", distribution->max);
    struct buffer numbers = {0};
    for (size_t i = 0; i < distribution->buckets.count; i++) {
        if (!distribution->buckets.items[i])
            continue;
        packed_add(&numbers, packed_time(distribution_bucket_start(distribution, i)));
        packed_add(&numbers, distribution->buckets.items[i]);
    }
    packed_finish(out, "buckets", &numbers);
    buffer_u8(out, '}');
}

/* The longest case has its range even where there is no story left for it. */
static enum status write_case(struct writer *writer, const struct latency_row *row,
                              enum story_subject subject, struct error *err)
{
    struct buffer *out = writer->out;
    if (!story_exists(row, subject) || (subject == STORY_LATEST && !writer->stories_left))
        return STATUS_OK;
    struct story story = {{row->worst.begin, row->worst.end}};
    enum status status = STATUS_OK;
    if (writer->stories_left) {
        writer->stories_left--;
        status = story_tell(&story, &writer->latencies, row, subject, err);
    }
    json_open(out, subject == STORY_LATEST ? "latest" : "longest", '{');
    write_time(out, "from", story.range.from);
    write_time(out, "to", story.range.to);
    json_open(out, "story", '[');
    const char *lines = buffer_text(&story.lines);
    for (size_t at = 0; at < story.lines.size; at += strlen(lines + at) + 1)
        html_text(out, NULL, lines + at);
    buffer_string(out, "]}");
    buffer_free(&story.lines);
    return status;
}

static enum status write_row(struct writer *writer, const struct latency_row *row,
                             struct error *err)
{
    struct buffer *out = writer->out;
    json_open(out, NULL, '{');
    json_text(out, "kind", latency_kind_name(row->kind));
    html_text(out, "name", row->name);
    html_text(out, "handler", row->handler ? row->handler : "");
    json_count(out, "count", row->wall.count, true);
    json_count(out, "neverEnded", row->faults.never_ended.count, true);
    json_count(out, "endedTwice", row->faults.ended_twice.count, true);
    json_open(out, "measures", '[');
    write_distribution(out, "Wall", &row->wall);
    write_distribution(out, "CPU", &row->cpu);
    write_distribution(out, "Wait", &row->wait);
    write_distribution(out, "Period", &row->periods.lengths);
    buffer_u8(out, ']');
    enum status status = write_case(writer, row, STORY_LONGEST, err);
    if (status == STATUS_OK)
        status = write_case(writer, row, STORY_LATEST, err);
    buffer_u8(out, '}');
    return status;
}

enum status html_latencies(struct buffer *out, const struct profile *profile, struct error *err)
{
    uint64_t stories = FEWEST_STORIES + EVENTS_TO_REPLAY / saturating_add(profile->trace_events, 1);
    struct writer writer = {out, .stories_left = stories < MOST_STORIES ? stories : MOST_STORIES};
    enum status status = latencies_measure(&writer.latencies, profile, err);
    json_open(out, "latencies", '[');
    for (size_t i = 0; status == STATUS_OK && i < writer.latencies.rows.count; i++)
        status = write_row(&writer, &writer.latencies.rows.items[i], err);
    buffer_u8(out, ']');
    latencies_free(&writer.latencies);
    return status;
}
