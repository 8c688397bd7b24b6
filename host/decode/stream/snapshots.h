/*
 * The snapshots of the tables inside a stream. A snapshot replaces the one before it, unless the
 * tables were cleared or started again in between: then the two add up.
 */
#ifndef DECODE_STREAM_SNAPSHOTS_H
#define DECODE_STREAM_SNAPSHOTS_H

#include "decode/tables/growth.h"
#include "decode/tables/snapshot.h"

/* All zeros is one that has seen nothing. */
struct tables_stream {
    struct snapshot arriving;
    struct snapshot latest;
    struct tables_growth growth; /* What the sink has of it, and of those that it replaced. */
    bool came;
    bool damaged; /* Something has been lost, and no later snapshot makes up for it. */
    bool damage_stays;
};

/*
 * Takes the payload of a frame of tables. Calls reach the
 * sink with each whole snapshot. Timed tables and histograms set its unit and rate.
 */
enum status tables_stream_feed(struct tables_stream *stream, struct sink *sink, const uint8_t *data,
                               size_t size, struct error *err);
/* Adds the rest, and tells of tables that were damaged, were empty, or never came. */
enum status tables_stream_finish(struct tables_stream *stream, struct sink *sink,
                                 struct error *err);
void tables_stream_free(struct tables_stream *stream);

#endif
