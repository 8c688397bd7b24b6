#include "decode/stream/snapshots.h"

#include "image/image.h"

#include <string.h>

struct receiver {
    struct tables_stream *stream;
    struct sink *sink;
};

static enum status add_latest(struct receiver *receiver, struct tables *tables, bool last,
                              struct error *err)
{
    struct tables_stream *stream = receiver->stream;
    enum status status = snapshot_tables(&stream->latest, receiver->sink->meta, tables, err);
    return status == STATUS_OK
               ? tables_decode_growth(tables, &stream->growth, last, receiver->sink, err)
               : status;
}

/* No later snapshot will replace the latest. */
static enum status commit(struct receiver *receiver, struct tables *tables, struct error *err)
{
    enum status status = add_latest(receiver, tables, true, err);
    snapshot_free(&receiver->stream->latest);
    tables_growth_restart(&receiver->stream->growth);
    return status;
}

static enum status receive(void *context, struct snapshot *snapshot, struct error *err)
{
    struct receiver *receiver = context;
    struct tables_stream *stream = receiver->stream;
    const struct capture_metadata *meta = receiver->sink->meta;
    stream->came = true;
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
            status = commit(receiver, &old, err);
        }
    }
    stream->damaged = !snapshot->whole;
    if (status != STATUS_OK || new.header.clear_request ||
        (!snapshot->whole && stream->latest.whole))
        return status;
    snapshot_move(&stream->latest, snapshot);
    return stream->latest.whole && !new.header.bin_slots ? add_latest(receiver, &new, false, err)
                                                         : STATUS_OK;
}

/* That the hooks are linked says little, since not every link drops unused code. */
static bool hooks_were_sampled(struct sink *sink)
{
    for (size_t i = STACK_FIRST; i < sink->stacks->count; i++) {
        struct image_symbol function;
        if (image_function_at(sink->image, sink->stacks->items[i].address, &function) &&
            (strstr(function.name, "mcount") || strstr(function.name, "__cyg_profile_func_")))
            return true;
    }
    return false;
}

static enum status tell_of_no_tables(struct sink *sink, struct error *err)
{
    static const char text[] =
        "the firmware sent no tables of calls; set .tables, and have it call fwprof_flush or "
        "fwprof_stop during the capture, or read them with `fwprof fetch`";
    struct image_symbol root;
    if (!image_find_symbol(sink->image, FWPROF_ROOT_SYMBOL, &root))
        return STATUS_OK;
    if (sink_is_empty(sink) && sink->meta->rate == 0)
        return error_set(err, "%s", text);
    return hooks_were_sampled(sink) ? sink_warn(sink, err, "no-calls", "%s", text) : STATUS_OK;
}

enum status tables_stream_feed(struct tables_stream *stream, struct sink *sink, const uint8_t *data,
                               size_t size, struct error *err)
{
    struct receiver receiver = {stream, sink};
    return snapshot_add(&stream->arriving, cursor_over(data, size, sink->meta->big_endian), receive,
                        &receiver, err);
}

enum status tables_stream_finish(struct tables_stream *stream, struct sink *sink, struct error *err)
{
    struct receiver receiver = {stream, sink};
    enum status status = snapshot_end(&stream->arriving, receive, &receiver, err);
    if (status == STATUS_OK && !stream->came)
        return tell_of_no_tables(sink, err);
    if (status == STATUS_OK && stream->latest.records) {
        struct tables tables;
        status = commit(&receiver, &tables, err);
        /* Where a timer was to sample, the stream knows better why there is nothing. */
        if (status == STATUS_OK && sink_is_empty(sink) && !tables.header.period && !stream->damaged)
            status = tables_explain_empty(&tables, err);
    }
    if (status != STATUS_OK || !(stream->damaged || stream->damage_stays))
        return status;
    stream->damaged = stream->damage_stays = false;
    if (sink_loss(sink, UNSTAMPED, LOSS_GAPS, 1, err) != STATUS_OK)
        return STATUS_FAILED;
    return sink_warn(sink, err, "partial-tables",
                     "a part of the tables was lost on the way, so some counts are missing or "
                     "are those of an earlier flush; have the firmware call fwprof_flush again");
}

void tables_stream_free(struct tables_stream *stream)
{
    snapshot_free(&stream->arriving);
    snapshot_free(&stream->latest);
    tables_growth_free(&stream->growth);
}
