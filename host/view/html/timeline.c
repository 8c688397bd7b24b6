#include "view/html/timeline.h"

#include "base/text.h"
#include "profile/file/replay.h"
#include "view/html/facts.h"
#include "view/html/intervals.h"
#include "view/html/latency.h"
#include "view/html/packed.h"
#include "view/html/samples.h"
#include "view/json.h"

enum {
    MOST_EVENTS = 4000000
};

struct counter {
    uint64_t events;
    double from;
};

static enum status count_event(void *context, const struct event *event, struct error *err)
{
    struct counter *counter = context;
    if (++counter->events <= MOST_EVENTS)
        return STATUS_OK;
    /* Back a little, since a printed time is rounded. */
    double to = event->stamp.time - 1e-6;
    return error_set(err,
                     "a page holds at most %s events, and this capture has more; choose a part "
                     "with --from and --to, such as --from %.6f --to %.6f. `fwprof latency` says "
                     "when the worst cases were",
                     text_count(MOST_EVENTS).text, counter->from, to);
}

enum status html_timeline(struct buffer *out, const struct export_request *request,
                          struct actors *actors, struct error *err)
{
    const struct profile *profile = request->profile;
    struct error why = {0};
    bool has_several = request->base || request->is_merged;
    if (has_several)
        error_write(&why, "a %s has no times; export one capture alone to see its own",
                    request->base ? "comparison" : "merge");
    if (has_several || replay_check(profile, &why) != STATUS_OK) {
        html_text(out, "whyNoTimeline", why.text);
        return STATUS_OK;
    }
    struct time_range extent = replay_extent(profile);
    struct counter counter = {.from = extent.from};
    enum status status = replay(profile, profile->range, REPLAY_TRACE,
                                (struct event_consumer){&counter, count_event}, err);
    json_open(out, "timeline", '{');
    json_count(out, "from", packed_time(extent.from), true);
    json_count(out, "to", packed_time(extent.to), true);
    json_count(out, "cores", replay_contents(profile).cores, true);
    json_count(out, "events", counter.events, true);
    json_count(out, "timeError", packed_time(profile->meta.time_error), true);
    if (status == STATUS_OK)
        status = html_samples(out, profile, err);
    if (status == STATUS_OK)
        status = html_intervals(out, profile, actors, err);
    if (status == STATUS_OK)
        status = html_latencies(out, profile, err);
    buffer_u8(out, '}');
    return status;
}
