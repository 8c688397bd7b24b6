/* The table of formats that `import` reads. */
#ifndef IMPORT_IMPORTERS_H
#define IMPORT_IMPORTERS_H

#include "import/importer.h"

/* Null past the last. */
const struct importer *importer_at(size_t index);
/* Picks the format from the first bytes, and leaves them to be read. */
enum status importer_detect(struct input *input, const struct importer **importer,
                            struct error *err);

#endif
