/* The table of formats that `export` writes. */
#ifndef CLI_EXPORTERS_H
#define CLI_EXPORTERS_H

#include "export/exporter.h"

/* Null past the last. */
const struct exporter *exporter_at(size_t index);
/* The format that the end of a file's name implies, or null. */
const struct exporter *exporter_for_path(const char *path);

#endif
