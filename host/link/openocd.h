/* A link through the Tcl port of OpenOCD 0.12 or later, which leaves its GDB port to the user. */
#ifndef LINK_OPENOCD_H
#define LINK_OPENOCD_H

#include "link/bytes.h"
#include "link/link.h"

enum status openocd_open(const struct link_settings *settings, struct link **link,
                         struct error *err);
/* The same over bytes that flow already. Takes them over, on failure too. */
enum status openocd_open_over(struct byte_link *bytes, const struct link_settings *settings,
                              struct link **link, struct error *err);

#endif
