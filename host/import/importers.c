#include "import/importers.h"

#include "image/image.h"
#include "os/clock.h"

#include <inttypes.h>

extern const struct importer importer_stream;
extern const struct importer importer_memory;
extern const struct importer importer_console;
extern const struct importer importer_gmon;
extern const struct importer importer_swo;
extern const struct importer importer_cygprofile;
extern const struct importer importer_zephyr_perf;

/* Of two that are equally likely, the earlier wins. */
static const struct importer *const importers[] = {
    &importer_stream, &importer_memory,     &importer_console,     &importer_gmon,
    &importer_swo,    &importer_cygprofile, &importer_zephyr_perf, &importer_addresses,
};

const struct importer *importer_at(size_t index)
{
    return index < ARRAY_COUNT(importers) ? importers[index] : NULL;
}

enum status importer_unrecognised(const struct input *input, struct error *err)
{
    error_write(err, "cannot tell the format of %s; name it with --format:", input->name);
    for (size_t i = 0; i < ARRAY_COUNT(importers); i++)
        error_append(err, "%s %s", i ? "," : "", importers[i]->name);
    return STATUS_FAILED;
}

static enum likelihood probe_all(const uint8_t *data, size_t size, const struct importer **importer)
{
    enum likelihood best = LIKELIHOOD_NONE;
    for (size_t i = 0; i < ARRAY_COUNT(importers); i++) {
        enum likelihood likelihood = importers[i]->probe(data, size);
        if (likelihood > best) {
            best = likelihood;
            *importer = importers[i];
        }
    }
    return best;
}

enum status importer_detect(struct input *input, const struct importer **importer,
                            enum likelihood *likelihood, struct error *err)
{
    const uint8_t *data;
    size_t size;
    enum status status = input_peek(input, 1, &data, &size, err);
    if (status == STATUS_OK && size == 0)
        return error_set(err, "%s is empty", input->name);
    for (*likelihood = LIKELIHOOD_NONE; status == STATUS_OK && *likelihood < LIKELIHOOD_LIKELY;) {
        status = input_gather(input, IMPORTER_PROBE_SIZE, clock_now() + IMPORTER_PATIENCE, err);
        if (status == STATUS_OK)
            status = input_peek_available(input, 0, &data, &size, err);
        size = size < IMPORTER_PROBE_SIZE ? size : IMPORTER_PROBE_SIZE;
        if (status == STATUS_OK)
            *likelihood = probe_all(data, size, importer);
        if (size == IMPORTER_PROBE_SIZE || !input->has_more)
            break;
    }
    return status == STATUS_OK && *likelihood == LIKELIHOOD_NONE ? importer_unrecognised(input, err)
                                                                 : status;
}

enum status import_choose_dump(struct import *import, uint64_t dumps, uint64_t taken,
                               struct error *err)
{
    if (import->dump > dumps)
        return error_set(err, "%s has no dump %" PRIu64 ": it has %" PRIu64, import->input->name,
                         import->dump, dumps);
    if (import->dump || dumps < 2)
        return STATUS_OK;
    return sink_warn(import->sink, err, "several-dumps",
                     "the log has %" PRIu64 " dumps, and this is number %" PRIu64
                     ", the last%s; --dump N takes another",
                     dumps, taken, taken == dumps ? "" : " that is whole enough");
}

bool import_in_one_function(const struct image *image, uint64_t one, uint64_t other)
{
    struct image_symbol first, second;
    return image_function_at(image, one, &first) && image_function_at(image, other, &second) &&
           first.address == second.address;
}
