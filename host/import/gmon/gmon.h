/* gprof's gmon.out. docs/exports.md says how a profile maps onto it. */
#ifndef IMPORT_GMON_GMON_H
#define IMPORT_GMON_GMON_H

#include "import/importer.h"

/* Reads the GNU or the 4.4BSD form, in the profile's byte order. The image may be null. */
enum status gmon_read(struct import *import, struct error *err);
/* Appends the GNU form. Stacks, tasks and call times have no place in it. */
enum status gmon_write(struct buffer *out, const struct profile *profile, struct error *err);

#endif
