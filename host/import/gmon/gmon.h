/* gprof's gmon.out. docs/reference/exports.md says how a profile maps onto it. */
#ifndef IMPORT_GMON_GMON_H
#define IMPORT_GMON_GMON_H

#include "import/importer.h"

/* Reads the GNU or the 4.4BSD form, in the ELF's byte order. The image may be null. */
enum status gmon_read(struct import *import, struct error *err);

#endif
