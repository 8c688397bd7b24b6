/* Load over time, and latencies, for the terminal and as JSON. */
#ifndef VIEW_TEXT_TIMELINE_H
#define VIEW_TEXT_TIMELINE_H

#include "base/text.h"
#include "os/terminal.h"
#include "timeline/latency.h"
#include "timeline/load.h"
#include "timeline/story.h"

/* How many slices fit on a line beside the names. */
size_t timeline_columns(const struct terminal *terminal);
/* As text_moment, but to the nanosecond where moments a step apart would look the same. */
struct short_text timeline_moment(double seconds, double step);
/* Rows past `limit` are drawn as one; 0 is no limit. */
void timeline_text(struct buffer *out, const struct load *load, const struct terminal *terminal,
                   size_t limit);
void timeline_json(struct buffer *out, const struct load *load);

/* A table for each kind, of at most `limit` rows; 0 is no limit. */
void latency_text(struct buffer *out, const struct latencies *latencies,
                  const struct terminal *terminal, size_t limit);
void story_text(struct buffer *out, const struct story *story, const struct terminal *terminal);
/* Each appends an element of an array. */
void latency_json_row(struct buffer *out, const struct latency_row *row);
void story_json(struct buffer *out, const struct story *story, const struct latency_row *row,
                enum story_subject subject);

#endif
