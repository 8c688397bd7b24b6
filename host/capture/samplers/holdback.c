#include "capture/samplers/holdback.h"

#include <string.h>

static enum status hold(void *context, const struct event *event, struct error *err)
{
    struct holdback *holdback = context;
    return vector_push(&holdback->events, *event) ? STATUS_OK : error_no_memory(err);
}

void holdback_start(struct holdback *holdback, struct sink *sink)
{
    *holdback =
        (struct holdback){sink, .consumer_count = sink->consumer_count, .meta = *sink->meta};
    memcpy(holdback->consumers, sink->consumers, sizeof sink->consumers);
    sink->consumers[0] = (struct event_consumer){holdback, hold};
    sink->consumer_count = 1;
}

enum status holdback_release(struct holdback *holdback, struct error *err)
{
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < holdback->events.count; i++) {
        for (size_t j = 0; status == STATUS_OK && j < holdback->consumer_count; j++) {
            const struct event_consumer *consumer = &holdback->consumers[j];
            status = consumer->take(consumer->context, &holdback->events.items[i], err);
        }
    }
    holdback->events.count = 0;
    if (holdback->sink)
        holdback->meta = *holdback->sink->meta;
    return status;
}

static void forget(struct holdback *holdback)
{
    struct sink *sink = holdback->sink;
    for (size_t i = 0; i < holdback->events.count; i++) {
        const struct event *event = &holdback->events.items[i];
        if (event->kind == EVENT_SAMPLE)
            sink->weight -= event->sample.weight;
        else if (event->kind == EVENT_LOSS)
            sink->lost[event->loss.kind] -= event->loss.count;
    }
    holdback->events.count = 0;
    sink->meta->seconds = holdback->meta.seconds;
    sink->meta->rate = holdback->meta.rate;
}

enum status holdback_end(struct holdback *holdback, bool keep, struct error *err)
{
    struct sink *sink = holdback->sink;
    if (!sink)
        return STATUS_OK;
    if (!keep)
        forget(holdback);
    enum status status = holdback_release(holdback, err);
    memcpy(sink->consumers, holdback->consumers, sizeof sink->consumers);
    sink->consumer_count = holdback->consumer_count;
    vector_free(&holdback->events);
    *holdback = (struct holdback){0};
    return status;
}
