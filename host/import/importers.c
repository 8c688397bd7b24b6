#include "import/importers.h"

extern const struct importer importer_stream;
extern const struct importer importer_memory;
extern const struct importer importer_console;
extern const struct importer importer_gmon;
extern const struct importer importer_swo;
extern const struct importer importer_cygprofile;
extern const struct importer importer_addresses;

/* Of two that are equally likely, the earlier wins. */
static const struct importer *const importers[] = {
    &importer_stream, &importer_memory,     &importer_console,   &importer_gmon,
    &importer_swo,    &importer_cygprofile, &importer_addresses,
};

const struct importer *importer_at(size_t index)
{
    return index < ARRAY_COUNT(importers) ? importers[index] : NULL;
}

enum status importer_detect(struct input *input, const struct importer **importer,
                            struct error *err)
{
    const uint8_t *data;
    size_t size;
    enum status status = input_peek(input, IMPORTER_PROBE_SIZE, &data, &size, err);
    if (status != STATUS_OK)
        return status;
    if (size == 0)
        return error_set(err, "%s is empty", input->name);

    enum likelihood best = LIKELIHOOD_NONE;
    for (size_t i = 0; i < ARRAY_COUNT(importers); i++) {
        enum likelihood likelihood = importers[i]->probe(data, size);
        if (likelihood > best) {
            best = likelihood;
            *importer = importers[i];
        }
    }
    if (best != LIKELIHOOD_NONE)
        return STATUS_OK;
    error_write(err, "cannot tell the format of %s; name it with --format:", input->name);
    for (size_t i = 0; i < ARRAY_COUNT(importers); i++)
        error_append(err, "%s %s", i ? "," : "", importers[i]->name);
    return STATUS_FAILED;
}
