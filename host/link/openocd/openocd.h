/* A link through the Tcl port of OpenOCD 0.12 or later, which leaves its GDB port to the user. */
#ifndef LINK_OPENOCD_OPENOCD_H
#define LINK_OPENOCD_OPENOCD_H

#include "link/bytes/bytes.h"
#include "link/link.h"

extern const struct link_kind link_openocd;

enum status openocd_open(const char *address, const struct link_settings *settings,
                         struct link **link, struct error *err);
/*
 * Takes over bytes that flow already, on failure too. Without `mutes_log`, which costs OpenOCD 0.12
 * a round trip to the probe for each script, newer ones close the connection: that is STATUS_END.
 */
enum status openocd_open_over(struct byte_link *bytes, bool mutes_log,
                              const struct link_settings *settings, struct link **link,
                              struct error *err);

#endif
