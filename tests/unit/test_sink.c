/* The sink between sources and consumers, and the loop that steps several sources. */
#include "unit.h"

#include "capture/capture.h"
#include "image/image.h"
#include "profile/profile.h"

enum {
    STEPS = 5,
    SOURCES = 2,
    PC = 0x100,
};

struct recorder {
    struct event events[STEPS * SOURCES];
    size_t count;
};

struct counter {
    struct event_source source;
    struct sink *sink;
    uint8_t core;
    unsigned steps_left;
};

static enum status record(void *context, const struct event *event, struct error *err)
{
    (void)err;
    struct recorder *recorder = context;
    assert_true(recorder->count < ARRAY_COUNT(recorder->events));
    recorder->events[recorder->count++] = *event;
    return STATUS_OK;
}

static enum status step(struct event_source *source, double patience, struct error *err)
{
    (void)patience;
    struct counter *counter = (struct counter *)source;
    struct event_stamp stamp = {counter->steps_left, true, counter->core};
    source->ended = --counter->steps_left == 0;
    return sink_pc(counter->sink, stamp, PC, 1, err);
}

static int open_capture(void **state)
{
    static struct capture capture;
    struct error err;
    struct image *image;
    *state = &capture;
    return image_open(PROJECT_ROOT "/tests/fixtures/stream-v1.elf", &image, &err) ||
           capture_open(&capture, image, &(struct capture_settings){0}, &err) ||
           capture_begin(&capture, "test", "test", &err);
}

static int close_capture(void **state)
{
    struct capture *capture = *state;
    image_close(capture->image);
    capture_close(capture);
    return 0;
}

static void sources_take_turns_and_every_consumer_gets_their_stamps(void **state)
{
    struct error err;
    struct capture *capture = *state;
    struct sink *sink = &capture->sink;
    struct recorder recorder = {0};
    sink->consumers[sink->consumer_count++] = (struct event_consumer){&recorder, record};
    struct counter brief = {{step}, sink, 0, 2}, lasting = {{step}, sink, 1, STEPS};
    struct event_source *sources[SOURCES] = {&brief.source, &lasting.source};
    assert_ok(capture_run(capture, sources, SOURCES, &err));

    static const unsigned cores[] = {0, 1, 0, 1, 1, 1, 1}, times[] = {2, 5, 1, 4, 3, 2, 1};
    assert_int_equal(recorder.count, ARRAY_COUNT(cores));
    for (size_t i = 0; i < recorder.count; i++) {
        assert_int_equal(recorder.events[i].sample.context.core, cores[i]);
        assert_true(recorder.events[i].stamp.time == times[i]);
    }
    assert_int_equal(capture->profile->samples.count, SOURCES);
    assert_int_equal(capture->profile->samples.items[1].weight, STEPS);
}

static void a_reset_empties_the_profile_and_sources_never_know(void **state)
{
    struct error err;
    struct capture *capture = *state;
    struct sink *sink = &capture->sink;
    sink->weight_limit = 10;
    assert_ok(sink_pc(sink, UNSTAMPED, PC, 7, &err));
    assert_ok(sink_loss(sink, UNSTAMPED, LOSS_SAMPLES, 3, &err));
    capture_reset(capture);
    assert_ok(sink_pc(sink, UNSTAMPED, PC, 2, &err));
    assert_ok(sink_loss(sink, UNSTAMPED, LOSS_SAMPLES, 1, &err));

    assert_int_equal(capture->profile->total, 2);
    assert_int_equal(capture->profile->meta.dropped_samples, 1);
    assert_int_equal(sink->weight, 9);
    assert_int_equal(sink->lost[LOSS_SAMPLES], 4);
    assert_int_equal(sink_room(sink), 8);
}

static void a_late_sample_is_masked_unless_it_ends_a_sleep(void **state)
{
    struct error err;
    struct capture *capture = *state;
    struct raw_sample late = {1, .late = true};
    assert_ok(sink_sample(&capture->sink, UNSTAMPED, &late, &err));
    late.activity = ACTIVITY_ASLEEP;
    assert_ok(sink_sample(&capture->sink, UNSTAMPED, &late, &err));
    assert_int_equal(capture->profile->samples.items[0].context.flags, SAMPLE_MASKED);
    assert_int_equal(capture->profile->samples.items[1].context.flags, SAMPLE_ASLEEP);
}

#define WITH_CAPTURE(test) cmocka_unit_test_setup_teardown(test, open_capture, close_capture)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_CAPTURE(sources_take_turns_and_every_consumer_gets_their_stamps),
        WITH_CAPTURE(a_reset_empties_the_profile_and_sources_never_know),
        WITH_CAPTURE(a_late_sample_is_masked_unless_it_ends_a_sleep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
