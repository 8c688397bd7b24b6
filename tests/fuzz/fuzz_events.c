/* Frames of events, each after a byte with its words. Whatever they hold, time never goes back. */
#include "importing.h"

#include "decode/events/packets.h"

static enum status check_order(void *context, const struct event *event, struct error *err)
{
    (void)err;
    double *last = context;
    if (event->kind != EVENT_TRACE || !(event->stamp.time >= *last))
        abort();
    *last = event->stamp.time;
    return STATUS_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    double last = 0;
    struct sink sink = empty_sink(fixture_image(), size % 2 ? 8 : 4);
    sink.consumers[sink.consumer_count++] = (struct event_consumer){&last, check_order};
    struct stream_tasks tasks = {0};
    struct event_clock clock;
    event_clock_restart(&clock, 25e6, 0);
    struct packet_reader reader = {&sink, &tasks, &clock};
    struct cursor input = cursor_over(data, size, false);
    enum status status = STATUS_OK;
    while (status == STATUS_OK && input.left) {
        unsigned first = cursor_u8(&input);
        struct frame frame = {.count = first % 128, .continued = first / 128};
        for (size_t i = 0; i < frame.count; i++)
            frame.words[i] = cursor_u32(&input);
        status = first == 0         ? packet_reader_break(&reader, &err)
                 : frame.count == 0 ? packet_reader_restart(&reader, true, &err)
                                    : packet_reader_feed(&reader, &frame, &err);
        if (input.failed)
            break;
    }
    stream_tasks_free(&tasks);
    profile_free(profile_of(&sink));
    return 0;
}
