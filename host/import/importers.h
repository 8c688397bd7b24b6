/* The table of formats that `import` reads. */
#ifndef IMPORT_IMPORTERS_H
#define IMPORT_IMPORTERS_H

#include "import/importer.h"

extern const struct importer importer_addresses;

/* Null past the last. */
const struct importer *importer_at(size_t index);
/*
 * Picks the format from the first bytes, and leaves them to be read. Of a slow pipe it waits for
 * only as many as it takes.
 */
enum status importer_detect(struct input *input, const struct importer **importer,
                            enum likelihood *likelihood, struct error *err);
/* Fails, with the message for an input of no known format. */
enum status importer_unrecognised(const struct input *input, struct error *err);

#endif
