/* Bytes over TCP: an emulator's UART, a serial bridge, or a debug server's RTT or SWO port. */
#ifndef LINK_BYTES_TCP_H
#define LINK_BYTES_TCP_H

#include "link/bytes/bytes.h"
#include "link/link.h"

extern const struct link_kind link_tcp;

/* `address` is HOST:PORT, :PORT or PORT. `*link` is null after a failure. */
enum status tcp_open(const char *address, struct byte_link **link, struct error *err);

#endif
