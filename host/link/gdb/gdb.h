/* A link through any server of the GDB remote protocol, by TCP or on a serial port. */
#ifndef LINK_GDB_GDB_H
#define LINK_GDB_GDB_H

#include "link/bytes/bytes.h"
#include "link/link.h"

enum {
    GDB_MAX_MONITOR_COMMANDS = 32
};

/* What the link's own options say. */
struct gdb_settings {
    bool on_serial_port;
    const char *monitor[GDB_MAX_MONITOR_COMMANDS];
    size_t monitor_count;
    unsigned attach; /* The number of the server's target; 0 where not given. */
};

extern const struct link_kind link_gdb;

/* Takes over bytes that flow already, on failure too. */
enum status gdb_open_over(struct byte_link *bytes, const struct gdb_settings *opening,
                          const struct link_settings *settings, struct link **link,
                          struct error *err);

#endif
