/* A text list of addresses. */
#include "importing.h"

extern const struct importer importer_addresses;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const columns[] = {NULL, NULL, NULL, NULL, "pc", "time,pc,count", "pcs"};
    struct error err;
    struct input input;
    struct sink sink = empty_sink(size % 3 ? fixture_image() : NULL, size % 2 ? 4 : 8);
    struct import import = {&input, &sink, .columns = columns[size % ARRAY_COUNT(columns)]};
    if (input_open_memory(&input, "the input", data, size, &err) != STATUS_OK)
        abort();
    importer_addresses.probe(data, size);
    importer_addresses.read(&import, &err);
    input_close(&input);
    profile_free(profile_of(&sink));
    return 0;
}
