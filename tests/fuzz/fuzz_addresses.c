/* A text list of addresses. */
#include "fuzz.h"

#include "import/importer.h"

extern const struct importer importer_addresses;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    struct input input;
    struct import import = {&input};
    if (profile_create(&import.profile, &err) != STATUS_OK ||
        input_open_memory(&input, "the input", data, size, &err) != STATUS_OK)
        abort();
    import.profile->meta.address_size = size % 2 ? 4 : 8;
    importer_addresses.probe(data, size);
    importer_addresses.read(&import, &err);
    input_close(&input);
    profile_free(import.profile);
    return 0;
}
