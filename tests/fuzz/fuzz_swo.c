/* SWO bytes, fed in pieces whose size the first byte gives. Its low bits choose the clocks. */
#include "importing.h"

#include "decode/swo/swo.h"

static enum status check_order(void *context, const struct event *event, struct error *err)
{
    struct event_stamp *last = context;
    (void)err;
    if (event->stamp.time < last->time || (event->kind == EVENT_TRACE && !event->stamp.has_time))
        abort();
    *last = event->stamp;
    return STATUS_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    struct swo_decoder *decoder = calloc(1, sizeof *decoder);
    if (!decoder)
        abort();
    struct sink sink = empty_sink(NULL, 4);
    decoder->events.sink = &sink;
    decoder->events.timestamp_hz = size && data[0] & 1 ? 1e6 : 0;
    decoder->events.sample_hz = size && data[0] & 2 ? 1e3 : 0;
    struct event_stamp last = {0};
    sink.consumers[sink.consumer_count++] = (struct event_consumer){&last, check_order};
    size_t piece = size ? 100 + 20 * (size_t)data[0] : 1;
    for (size_t at = 0; at < size; at += piece)
        swo_feed(decoder, data + at, size - at < piece ? size - at : piece, &err);
    swo_finish(decoder, "the input", &err);
    if (profile_of(&sink)->total != decoder->events.samples || decoder->events.samples > size / 2)
        abort();
    profile_free(profile_of(&sink));
    free(decoder);
    return 0;
}
