/* Runs an importer on any bytes, for the firmware that the tables' fixtures come from. */
#ifndef TESTS_IMPORTING_H
#define TESTS_IMPORTING_H

#include "fuzz.h"

#include "image/image.h"
#include "import/importer.h"

static inline struct image *fixture_image(void)
{
    static struct image *image;
    struct error err;
    if (!image && image_open(PROJECT_ROOT "/tests/fixtures/tables-v1.elf", &image, &err))
        abort();
    return image;
}

static inline struct profile *empty_profile(void)
{
    struct profile *profile;
    struct error err;
    if (profile_create(&profile, &err) != STATUS_OK)
        abort();
    profile->meta.address_size = 4;
    return profile;
}

static inline int fuzz_importer(const struct importer *importer, const uint8_t *data, size_t size)
{
    struct error err;
    struct input input;
    struct import import = {&input, fixture_image(), empty_profile(), {.force = true}};
    if (input_open_memory(&input, "input", data, size, &err) != STATUS_OK)
        abort();
    importer->probe(data, size);
    importer->read(&import, &err);
    input_close(&input);
    profile_free(import.profile);
    return 0;
}

#endif
