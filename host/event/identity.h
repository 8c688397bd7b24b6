/*
 * Whether data is of the firmware in the ELF. Each comparison fails where it is not, with a message
 * that names both sides; identity_excuse then decides what comes of that.
 */
#ifndef EVENT_IDENTITY_H
#define EVENT_IDENTITY_H

#include "event/sink.h"
#include "image/image.h"

/* Where the evidence came from. */
enum identity_origin {
    IDENTITY_OF_TARGET,
    IDENTITY_OF_STREAM,
    IDENTITY_OF_TABLES,
};

/* `found` is what the target has at `address`. The range holds all of it. */
enum status identity_compare_code(enum identity_origin origin, const struct image *image,
                                  const struct image_range *range, uint64_t address,
                                  const uint8_t *found, size_t size, struct error *err);
/* `word` is the aligned word that holds `address`. Code that the ELF lacks passes. */
enum status identity_compare_word(enum identity_origin origin, const struct image *image,
                                  uint64_t address, uint32_t word, struct error *err);
/* `found` is the start of the target's build ID. */
enum status identity_compare_build_id(enum identity_origin origin, const struct image *image,
                                      const uint8_t *found, size_t size, struct error *err);
/* Fails on other evidence, against the ELF at `path`. */
enum status identity_differs(enum identity_origin origin, const char *path, struct error *err,
                             const char *format, ...) PRINTF_LIKE(4, 5);

/* After a failed comparison: adds the remedy and fails, or with `force`, makes `err` a warning. */
enum status identity_excuse(enum identity_origin origin, bool force, struct error *err);
/* The same, by the sink's `force`. It stores the first such warning. */
enum status identity_excuse_in(struct sink *sink, enum identity_origin origin, struct error *err);
/* After a failed comparison of firmware that was right for so long: warns, and names the ending. */
enum status identity_was_replaced(struct sink *sink, double seconds, struct error *err);

#endif
