/* Bytes over a serial port, or over a pseudo-terminal that stands in for one. */
#ifndef LINK_BYTES_SERIAL_H
#define LINK_BYTES_SERIAL_H

#include "link/bytes/bytes.h"
#include "link/link.h"

extern const struct link_kind link_serial;

/* Eight bits, no parity, one stop bit, no flow control. `*link` is null after a failure. */
enum status serial_open(const char *device, unsigned baud, struct byte_link **link,
                        struct error *err);

#endif
