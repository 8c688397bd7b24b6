/* A link through any server of the GDB remote protocol, by TCP or on a serial port. */
#ifndef LINK_GDB_GDB_H
#define LINK_GDB_GDB_H

#include "link/bytes/bytes.h"
#include "link/link.h"

enum status gdb_open(const struct link_settings *settings, struct link **link, struct error *err);
/* The same over bytes that flow already. Takes them over, on failure too. */
enum status gdb_open_over(struct byte_link *bytes, const struct link_settings *settings,
                          struct link **link, struct error *err);

#endif
