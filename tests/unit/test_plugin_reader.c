/* The reader of the QEMU plugin's trace, without stacks. */
#include "unit.h"

#include "base/buffer.h"
#include "base/random.h"
#include "emulator/plugin_reader.h"
#include "profile/profile.h"

#include <string.h>

enum {
    BLOCK_COUNT = 20,
    LONGEST = 9,
    SPAN = 256,
    CORES = 2,
};

static void put(struct buffer *trace, enum plugin_record kind, uint32_t value)
{
    uint32_t word = value << PLUGIN_KIND_BITS | kind;
    buffer_append(trace, &word, sizeof word);
}

static void define(struct buffer *trace, uint64_t address, const uint32_t *sizes, uint32_t length)
{
    put(trace, PLUGIN_DEFINE, length);
    buffer_append(trace, &address, sizeof address);
    for (uint32_t i = 0; i < length || i % sizeof(uint32_t); i++)
        buffer_u8(trace, i < length ? (uint8_t)sizes[i] : 0);
}

/* Feeds the trace in random pieces with random flushes between them, and frees it. */
static enum status decode(struct buffer *trace, struct profile *profile,
                          struct plugin_reader reader, struct random *random)
{
    struct error err;
    struct sink sink = profile_sink(profile, NULL);
    assert_ok(flow_create(&sink, false, (struct flow_kernel){0}, &reader.flow, &err));
    enum status status = STATUS_OK;
    for (size_t at = 0, size; at < trace->size && status == STATUS_OK; at += size) {
        size = 1 + random_below(random, trace->size - at < 50 ? trace->size - at : 50);
        status = plugin_reader_feed(&reader, trace->data + at, size, &err);
        if (random_below(random, 10) == 0)
            assert_ok(flow_flush(reader.flow, false, &err));
    }
    assert_ok(flow_flush(reader.flow, true, &err));
    flow_free(reader.flow);
    plugin_reader_free(&reader);
    buffer_free(trace);
    return status;
}

/* Overlapping blocks, some left early, on two cores. */
static void make_random_trace(struct random *random, struct buffer *trace,
                              uint64_t counts[CORES][SPAN])
{
    uint64_t starts[BLOCK_COUNT];
    uint32_t lengths[BLOCK_COUNT];
    uint32_t sizes[BLOCK_COUNT][LONGEST];
    put(trace, PLUGIN_HELLO, PLUGIN_VERSION);
    for (size_t block = 0; block < BLOCK_COUNT; block++) {
        starts[block] = 2 * random_below(random, SPAN / 4);
        lengths[block] = 1 + (uint32_t)random_below(random, LONGEST);
        for (size_t i = 0; i < LONGEST; i++)
            sizes[block][i] = random_below(random, 2) ? 2 : 4;
        define(trace, starts[block], sizes[block], lengths[block]);
    }
    for (uint32_t step = 0, core = 0; step < 1000; step++) {
        if (random_below(random, 20) == 0)
            put(trace, PLUGIN_CORE, core ^= 1);
        uint32_t block = (uint32_t)random_below(random, BLOCK_COUNT);
        uint32_t length = lengths[block];
        put(trace, PLUGIN_RUN, block);
        if (random_below(random, 5) == 0)
            put(trace, PLUGIN_CUT, length = (uint32_t)random_below(random, length));
        for (uint64_t i = 0, address = starts[block]; i < length; address += sizes[block][i++])
            counts[core][address]++;
    }
}

static void random_traces_give_their_counts(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 50; seed++) {
        struct random random = {seed};
        struct buffer trace = {0};
        uint64_t expected[CORES][SPAN] = {0};
        uint64_t found[CORES][SPAN] = {0};
        struct profile *profile;
        struct error err;
        assert_ok(profile_create(&profile, &err));
        make_random_trace(&random, &trace, expected);
        assert_ok(decode(&trace, profile, (struct plugin_reader){0}, &random));
        for (size_t i = 0; i < profile->samples.count; i++) {
            const struct sample *sample = &profile->samples.items[i];
            found[sample->context.core][profile->frames.items[sample->stack].address] +=
                sample->weight;
        }
        assert_memory_equal(found, expected, sizeof found);
        profile_free(profile);
    }
}

static void sleep_uses_up_the_duration(void **state)
{
    (void)state;
    struct buffer trace = {0};
    put(&trace, PLUGIN_HELLO, PLUGIN_VERSION);
    define(&trace, 0, (const uint32_t[]){2, 2, 2}, 3);
    put(&trace, PLUGIN_CLOCK, 0);
    buffer_append(&trace, &(struct plugin_clock){.slept = 750000000}, sizeof(struct plugin_clock));
    for (int i = 0; i < 100; i++)
        put(&trace, PLUGIN_RUN, 0);
    struct plugin_reader reader = {.duration = 1, .rate = 100};
    struct profile *profile;
    struct error err;
    assert_ok(profile_create(&profile, &err));
    assert_ok(decode(&trace, profile, reader, &(struct random){0}));
    assert_int_equal(profile->total, 25);
    profile_free(profile);
}

static void nonsense_is_refused(void **state)
{
    (void)state;
    static const uint32_t records[][2] = {{PLUGIN_RUN, 1},
                                          {PLUGIN_CUT, 2},
                                          {PLUGIN_DEFINE, 0},
                                          {PLUGIN_DEFINE, PLUGIN_MAX_BLOCK_LENGTH + 1},
                                          {PLUGIN_CORE, 1000},
                                          {PLUGIN_RTT, PLUGIN_MAX_BYTES + 1},
                                          {(1 << PLUGIN_KIND_BITS) - 1, 0},
                                          {PLUGIN_HELLO, PLUGIN_VERSION + 1}};
    for (size_t i = 0; i < ARRAY_COUNT(records); i++) {
        struct buffer trace = {0};
        define(&trace, 0, (const uint32_t[]){2}, 1);
        put(&trace, PLUGIN_RUN, 0);
        put(&trace, (enum plugin_record)records[i][0], records[i][1]);
        struct plugin_reader reader = {0};
        struct profile *profile;
        struct error err;
        assert_ok(profile_create(&profile, &err));
        assert_int_equal(decode(&trace, profile, reader, &(struct random){0}), STATUS_FAILED);
        profile_free(profile);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_traces_give_their_counts),
        cmocka_unit_test(sleep_uses_up_the_duration),
        cmocka_unit_test(nonsense_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
