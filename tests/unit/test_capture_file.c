/* Random profiles through the capture file: whole, cut at every byte, and with every byte flipped.
 */
#include "unit.h"

#include "base/random.h"
#include "profile/file/file.h"
#include "profile/file/record.h"

#include <string.h>
#include <unistd.h>

enum {
    FLUSHES = 3,
    ADDRESSES = 12,
    FIRST_ADDRESS = 0x1000,
    HEADER_SIZE = 18,
};

struct fixture {
    struct profile *profile;
    struct buffer file;
    size_t flush_ends[FLUSHES];
    uint64_t flush_totals[FLUSHES];
};

static uint64_t any_address(struct random *random)
{
    return FIRST_ADDRESS + random_below(random, ADDRESSES);
}

static void add_symbols(struct profile *profile)
{
    struct error err;
    for (uint32_t i = 0; i < ADDRESSES; i++) {
        char name[] = {'f', (char)('a' + i), 0};
        struct source_line line = {.line = i, .file = i % 2 ? "odd.c" : "even.c"};
        assert_ok(profile_add_function(profile, &(struct function){name, line.file, i},
                                       &line.function, &err));
        assert_ok(profile_add_place(profile, FIRST_ADDRESS + i, &line, 1, &err));
    }
}

static void grow(struct profile *profile, struct random *random)
{
    struct error err;
    struct sink sink = profile_sink(profile, NULL);
    uint32_t task;
    assert_ok(profile_add_task(profile, "task", &task, &err));
    for (int i = 0; i < 12; i++) {
        uint64_t stack[4];
        size_t depth = 1 + random_below(random, 4);
        for (size_t level = 0; level < depth; level++)
            stack[level] = any_address(random);
        struct raw_sample sample = {1 + (random_next(random) >> 20), stack, depth, .task = task};
        sample.callers = random_below(random, 5) == 0 ? STACK_CUT_SHORT : STACK_ROOT;
        sample.interrupt = (uint16_t)random_below(random, 2);
        struct event_stamp stamp = {.core = (uint8_t)random_below(random, 2)};
        assert_ok(sink_sample(&sink, stamp, &sample, &err));
        struct call call = {stack[0], any_address(random), 1 + random_below(random, 9), 5, 7, 3};
        assert_ok(profile_add_call(profile, &call, &err));
    }
    profile->meta.dropped_samples++;
    assert_ok(profile_warn(profile, &err, "note", "%d tasks", (int)task));
}

static void make(struct fixture *fixture, uint64_t seed)
{
    struct error err;
    struct random random = {seed};
    struct profile_writer *writer;
    *fixture = (struct fixture){0};
    assert_ok(profile_create(&fixture->profile, &err));
    fixture->profile->meta.rate = 1234.5;
    fixture->profile->meta.unit = UNIT_TICKS;
    add_symbols(fixture->profile);

    assert_ok(profile_writer_open("unit.fwprof", &writer, &err));
    for (int i = 0; i < FLUSHES; i++) {
        grow(fixture->profile, &random);
        assert_ok(profile_writer_flush(writer, fixture->profile, i == FLUSHES - 1, &err));
        buffer_truncate(&fixture->file, 0);
        assert_ok(file_read("unit.fwprof", SIZE_MAX, &fixture->file, &err));
        fixture->flush_ends[i] = fixture->file.size;
        fixture->flush_totals[i] = fixture->profile->total;
    }
    profile_writer_close(writer);
    unlink("unit.fwprof");
}

static void release(struct fixture *fixture)
{
    profile_free(fixture->profile);
    buffer_free(&fixture->file);
}

static struct profile *read_first(const struct fixture *fixture, size_t size)
{
    struct error err;
    struct input input;
    struct profile *profile;
    assert_ok(input_open_memory(&input, "file", fixture->file.data, size, &err));
    assert_ok(profile_read(&input, &profile, &err));
    input_close(&input);
    return profile;
}

/* The weight of the samples whose innermost frame has that name. */
static uint64_t weight_of(const struct profile *profile, char letter)
{
    uint64_t weight = 0;
    for (size_t i = 0; i < profile->samples.count; i++) {
        size_t depth;
        const struct source_line *line = profile_lines_at(
            profile, profile->frames.items[profile->samples.items[i].stack].address, &depth);
        if (depth && profile->functions.items[line->function].name[1] == letter)
            weight += profile->samples.items[i].weight;
    }
    return weight;
}

static void assert_nothing_invented(const struct profile *read, const struct profile *written)
{
    for (int i = 0; i < ADDRESSES; i++)
        assert_true(weight_of(read, (char)('a' + i)) <= weight_of(written, (char)('a' + i)));
}

#define assert_same_items(one, other)              \
    (assert_int_equal((one).count, (other).count), \
     assert_memory_equal((one).items, (other).items, (one).count * sizeof *(one).items))

static void round_trips(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct fixture fixture;
        make(&fixture, seed);
        const struct profile *written = fixture.profile;
        struct profile *read = read_first(&fixture, fixture.file.size);
        assert_same_items(read->frames, written->frames);
        assert_int_equal(read->places.count, written->places.count);
        /* Their padding may differ. */
        for (size_t i = 0; i < read->places.count; i++)
            assert_memory_equal(&read->places.items[i], &written->places.items[i],
                                offsetof(struct place, traits.polling_depth) + 1);
        assert_int_equal(read->samples.count, written->samples.count);
        for (size_t i = 0; i < read->samples.count; i++) {
            const struct sample *sample = &read->samples.items[i];
            assert_int_equal(sample->weight, written->samples.items[i].weight);
            assert_int_equal(sample->stack, written->samples.items[i].stack);
            assert_memory_equal(&sample->context, &written->samples.items[i].context,
                                sizeof sample->context);
        }
        assert_int_equal(read->calls.count, written->calls.count);
        for (size_t i = 0; i < read->calls.count; i++)
            assert_memory_equal(&read->calls.items[i], &written->calls.items[i],
                                offsetof(struct call, flags));
        assert_int_equal(read->meta.dropped_samples, FLUSHES);
        assert_int_equal(read->warnings.count, 1);
        assert_string_equal(profile_warning(read, "note"), "3 tasks");
        profile_free(read);
        release(&fixture);
    }
}

static void a_cut_at_any_byte_keeps_every_whole_record(void **state)
{
    (void)state;
    struct fixture fixture;
    make(&fixture, 1);
    uint64_t previous = 0;
    for (size_t size = FILE_SIGNATURE_SIZE; size < fixture.file.size; size++) {
        struct profile *read = read_first(&fixture, size);
        assert_non_null(profile_warning(read, "incomplete-file"));
        assert_true(read->total >= previous);
        previous = read->total;
        for (int i = 0; i < FLUSHES; i++) {
            if (size == fixture.flush_ends[i])
                assert_int_equal(read->total, fixture.flush_totals[i]);
        }
        assert_nothing_invented(read, fixture.profile);
        profile_free(read);
    }
    assert_int_equal(previous, fixture.profile->total);
    release(&fixture);
}

/* The file without the record that holds that byte. */
static struct profile *read_without_record(const struct fixture *fixture, size_t at)
{
    const uint8_t *data = fixture->file.data;
    size_t start = FILE_SIGNATURE_SIZE;
    size_t end = start;
    while (end <= at) {
        start = end;
        end += HEADER_SIZE + bytes_load(data + start + 6, 4, false);
    }
    struct fixture rest = {0};
    buffer_append(&rest.file, data, start);
    buffer_append(&rest.file, data + end, fixture->file.size - end);
    struct profile *profile = read_first(&rest, rest.file.size);
    release(&rest);
    return profile;
}

static void a_flipped_byte_loses_one_record_and_is_reported(void **state)
{
    (void)state;
    struct fixture fixture;
    make(&fixture, 2);
    for (size_t at = 0; at < fixture.file.size; at++) {
        struct profile *expected = read_without_record(&fixture, at);
        fixture.file.data[at] ^= (uint8_t)(1U << at % 8);
        struct profile *read = read_first(&fixture, fixture.file.size);
        fixture.file.data[at] ^= (uint8_t)(1U << at % 8);

        assert_non_null(profile_warning(read, "damaged-file"));
        assert_int_equal(read->meta.gaps, 1);
        assert_int_equal(read->total, expected->total);
        assert_int_equal(profile_call_count(read), profile_call_count(expected));
        assert_int_equal(read->meta.unit, UNIT_TICKS);
        assert_nothing_invented(read, fixture.profile);
        profile_free(read);
        profile_free(expected);
    }
    release(&fixture);
}

static void a_long_capture_stays_small_and_whole(void **state)
{
    (void)state;
    enum {
        STACKS = 500,
        LONG_FLUSHES = 400,
        ENTRY_SIZE = 6, /* At least. */
    };
    struct error err;
    struct profile *profile, *read;
    struct profile_writer *writer;
    assert_ok(profile_create(&profile, &err));
    add_symbols(profile);
    struct sink sink = profile_sink(profile, NULL);
    assert_ok(file_write("long.fwprof", "earlier", 7, &err));
    assert_ok(profile_writer_open("long.fwprof", &writer, &err));
    for (int flush = 1; flush <= LONG_FLUSHES; flush++) {
        for (uint64_t i = 0; i < STACKS; i++)
            assert_ok(sink_pc(&sink, UNSTAMPED, FIRST_ADDRESS + i, i, &err));
        assert_ok(profile_writer_flush(writer, profile, flush == LONG_FLUSHES, &err));
        assert_true(file_info_of("long.fwprof").size < STACKS * LONG_FLUSHES * ENTRY_SIZE / 4);
        if (flush % 25)
            continue;
        assert_ok(profile_load("long.fwprof", &read, &err));
        assert_int_equal(read->total, profile->total);
        assert_int_equal(weight_of(read, 'c'), 2 * flush);
        assert_int_equal(read->warnings.count, flush < LONG_FLUSHES);
        profile_free(read);
    }
    assert_int_equal(file_info_of("long.fwprof.old").size, 7);
    profile_writer_close(writer);
    profile_free(profile);
    unlink("long.fwprof");
    unlink("long.fwprof.old");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(round_trips),
        cmocka_unit_test(a_long_capture_stays_small_and_whole),
        cmocka_unit_test(a_cut_at_any_byte_keeps_every_whole_record),
        cmocka_unit_test(a_flipped_byte_loses_one_record_and_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
