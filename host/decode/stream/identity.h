/* Checks that a stream is the ELF's. */
#ifndef DECODE_STREAM_IDENTITY_H
#define DECODE_STREAM_IDENTITY_H

#include "decode/stream/frames/framing.h"
#include "event/identity.h"

/* Fails as identity_compare_code does. `header` has at least FWPROF_HEADER_WORDS words. */
enum status stream_check_header(const struct image *image, const struct frame *header,
                                struct error *err);

#endif
