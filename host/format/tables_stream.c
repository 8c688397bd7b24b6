#include "format/tables_stream.h"

struct receiver {
    struct tables_stream *stream;
    struct tables_sink sink;
};

static enum status commit(struct receiver *receiver, struct error *err)
{
    struct tables_stream *stream = receiver->stream;
    if (!stream->latest.records)
        return STATUS_OK;
    struct tables tables;
    enum status status =
        snapshot_tables(&stream->latest, &receiver->sink.profile->meta, &tables, err);
    if (status == STATUS_OK)
        status = tables_decode(&tables, &receiver->sink, err);
    snapshot_free(&stream->latest);
    return status;
}

static enum status receive(void *context, struct snapshot *snapshot, struct error *err)
{
    struct receiver *receiver = context;
    struct tables_stream *stream = receiver->stream;
    const struct profile_metadata *meta = &receiver->sink.profile->meta;
    if (!snapshot_has_header(snapshot)) {
        stream->damaged = true;
        return STATUS_OK;
    }
    struct tables new, old;
    enum status status = tables_parse_header(&new, snapshot->memory.data, meta, err);
    if (status == STATUS_OK && stream->latest.records) {
        status = tables_parse_header(&old, stream->latest.memory.data, meta, err);
        if (status == STATUS_OK && (new.header.clears != old.header.clears ||
                                    new.header.snapshots <= old.header.snapshots)) {
            stream->damage_stays |= stream->damaged;
            status = commit(receiver, err);
        }
    }
    stream->damaged = !snapshot->whole;
    if (status == STATUS_OK && !new.header.clear_request &&
        (snapshot->whole || !stream->latest.whole))
        snapshot_move(&stream->latest, snapshot);
    return status;
}

enum status tables_stream_feed(struct tables_stream *stream, struct image *image,
                               struct profile *profile, bool force, const uint8_t *data,
                               size_t size, struct error *err)
{
    struct receiver receiver = {stream, {image, profile, force}};
    return snapshot_add(&stream->arriving, cursor_over(data, size, profile->meta.big_endian),
                        receive, &receiver, err);
}

enum status tables_stream_finish(struct tables_stream *stream, struct image *image,
                                 struct profile *profile, bool force, struct error *err)
{
    struct receiver receiver = {stream, {image, profile, force}};
    enum status status = snapshot_end(&stream->arriving, receive, &receiver, err);
    if (status == STATUS_OK)
        status = commit(&receiver, err);
    if (status != STATUS_OK || !(stream->damaged || stream->damage_stays))
        return status;
    stream->damaged = stream->damage_stays = false;
    profile->meta.gaps++;
    return profile_warn(profile, err, "partial-tables",
                        "a part of the tables was lost on the way, so some counts are missing or "
                        "are those of an earlier flush; have the firmware call fwprof_flush again");
}

void tables_stream_free(struct tables_stream *stream)
{
    snapshot_free(&stream->arriving);
    snapshot_free(&stream->latest);
}
