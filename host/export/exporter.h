/* A way to write a profile for another program. */
#ifndef EXPORT_EXPORTER_H
#define EXPORT_EXPORTER_H

#include "base/buffer.h"
#include "profile/summary.h"

struct image;
struct sources;

/* The options that only some formats can follow. */
enum export_feature {
    EXPORT_BY = 1,
    EXPORT_INLINE = 2,
    EXPORT_SPLIT_TASKS = 4,
    EXPORT_BASE = 8,
    EXPORT_SOURCE = 16,
    EXPORT_ELF = 128,
    EXPORT_ONE_ELF = 256, /* No option: its addresses must all be of one firmware. */
};

/* Everything is borrowed. */
struct export_request {
    const struct profile *profile;
    bool is_merged; /* From several captures. */
    struct summary_options view;
    const struct profile *base; /* An older profile to compare with, or null. */
    struct sources *sources;    /* Null to leave the text of the source out. */
    /* These two are given with EXPORT_ELF. The exporter may leave a warning in the second. */
    struct image *image;
    struct error *caveat;
};

struct exporter {
    const char *name;
    const char *endings[2]; /* Of the file names that imply this format. */
    unsigned features;
    bool binary;
    /* Appends the whole file. */
    enum status (*write)(struct buffer *out, const struct export_request *request,
                         struct error *err);
};

#endif
