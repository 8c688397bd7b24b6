/* The records of snapshots, as they come out of a stream's frames or a console's lines. */
#include "importing.h"

#include "decode/stream/snapshots.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    struct tables_stream stream = {0};
    struct sink sink = empty_sink(fixture_image(), 4);
    if (tables_stream_feed(&stream, &sink, data, size, &err) == STATUS_OK)
        tables_stream_finish(&stream, &sink, &err);
    tables_stream_free(&stream);
    profile_free(profile_of(&sink));
    return 0;
}
