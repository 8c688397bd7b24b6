/* Reads a gmon.out for each kind of target, and checks that writing it again loses nothing. */
#include "importing.h"

#include "export/exporter.h"
#include "import/gmon/gmon.h"

extern const struct exporter exporter_gmon;

enum {
    /* The size of what is written grows with the counts. */
    LARGEST_REWRITTEN = 1 << 24
};

static struct profile *read_as(const uint8_t *data, size_t size, unsigned address_size,
                               bool big_endian, enum status *status)
{
    struct error err;
    struct input input;
    struct sink sink = empty_sink(NULL, address_size);
    struct import import = {&input, &sink};
    if (input_open_memory(&input, "input", data, size, &err) != STATUS_OK)
        abort();
    sink.meta->big_endian = big_endian;
    *status = gmon_read(&import, &err);
    input_close(&input);
    return profile_of(&sink);
}

static void check_round_trip(const struct profile *first)
{
    struct error err;
    struct buffer file = {0};
    enum status status = exporter_gmon.write(&file, &(struct export_request){first}, &err);
    if (status != STATUS_OK)
        abort();
    struct profile *second =
        read_as(file.data, file.size, first->meta.address_size, first->meta.big_endian, &status);
    if (status != STATUS_OK || second->total != first->total ||
        second->meta.rate != first->meta.rate ||
        profile_call_count(second) != profile_call_count(first))
        abort();
    profile_free(second);
    buffer_free(&file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (unsigned kind = 0; kind < 4; kind++) {
        enum status status;
        struct profile *profile = read_as(data, size, kind & 1 ? 8 : 4, kind & 2, &status);
        if (status == STATUS_OK && profile->total < LARGEST_REWRITTEN &&
            profile_call_count(profile) >> 16 < LARGEST_REWRITTEN)
            check_round_trip(profile);
        profile_free(profile);
    }
    return 0;
}
