/* Checks that a stream is the ELF's. Each function fails, naming both sides, where it is not. */
#ifndef DECODE_STREAM_IDENTITY_H
#define DECODE_STREAM_IDENTITY_H

#include "decode/stream/framing.h"
#include "image/image.h"

/* `header` has at least FWPROF_HEADER_WORDS words. */
enum status stream_check_header(const struct image *image, const struct frame *header,
                                struct error *err);
/* `word` is the aligned word that holds `address`. Code that the ELF lacks passes. */
enum status stream_check_code(const struct image *image, uint64_t address, uint32_t word,
                              struct error *err);

#endif
