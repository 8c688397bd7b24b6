/* Which row an address or a context belongs to. Each gives MAP_NONE when memory runs out. */
#ifndef PROFILE_ROWS_H
#define PROFILE_ROWS_H

#include "profile/summary.h"

/* One of the ROW_... names. */
uint32_t rows_special(struct summary *summary, const char *name);
/* The row of a source line of an address; of unknown code, where `line` is null. */
uint32_t rows_code(struct summary *summary, uint64_t address, const struct source_line *line);
uint32_t rows_task(struct summary *summary, struct sample_context context);
uint32_t rows_context(struct summary *summary, struct sample_context context);

/* The source lines of an address that are frames under the summary's options, innermost first. */
const struct source_line *rows_lines_at(const struct summary *summary, uint64_t address,
                                        size_t *depth);
uint32_t rows_core(struct summary *summary, uint8_t core);

#endif
