/* Runs an importer on any bytes, for the firmware that the tables' fixtures come from. */
#ifndef TESTS_IMPORTING_H
#define TESTS_IMPORTING_H

#include "fuzz.h"

#include "image/image.h"
#include "import/importer.h"
#include "profile/profile.h"

static inline struct image *fixture_image(void)
{
    static struct image *image;
    struct error err;
    if (!image && image_open(PROJECT_ROOT "/tests/fixtures/tables-v1.elf", &image, &err))
        abort();
    return image;
}

/* Free its profile_of when done. */
static inline struct sink empty_sink(struct image *image, unsigned address_size)
{
    struct profile *profile;
    struct error err;
    if (profile_create(&profile, &err) != STATUS_OK)
        abort();
    profile->meta.address_size = address_size;
    struct sink sink = profile_sink(profile, image);
    sink.force = true;
    return sink;
}

static inline struct profile *profile_of(const struct sink *sink)
{
    return sink->consumers[0].context;
}

static inline int fuzz_importer(const struct importer *importer, const uint8_t *data, size_t size)
{
    struct error err;
    struct input input;
    struct sink sink = empty_sink(fixture_image(), 4);
    struct import import = {&input, &sink};
    if (input_open_memory(&input, "input", data, size, &err) != STATUS_OK)
        abort();
    importer->probe(data, size);
    importer->read(&import, &err);
    input_close(&input);
    profile_free(profile_of(&sink));
    return 0;
}

#endif
