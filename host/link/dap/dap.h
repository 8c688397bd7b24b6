/* A CMSIS-DAP probe, driven directly: SWD to an ADIv5 debug port, and from there to a Cortex-M. */
#ifndef LINK_DAP_DAP_H
#define LINK_DAP_DAP_H

#include "link/link.h"

struct byte_link;
struct dap_transport;

enum {
    DAP_DEFAULT_SPEED_HZ = 4000000
};

/* The address is "usb", "usb:SERIAL" or HOST:PORT. */
enum status dap_open(const struct link_settings *settings, struct link **link, struct error *err);
/* The same over an open transport, which it takes over even if it fails. */
enum status dap_open_over(struct dap_transport *transport, const struct link_settings *settings,
                          struct link **link, struct error *err);

/* Whether the link is to a CMSIS-DAP probe that has an SWO input. */
bool dap_has_swo(const struct link *link);
/*
 * Starts that input, as a UART. Its `baud` is the nearest that the probe can do. Close it before
 * the link. Reading sets `*overran` when the probe has lost bytes.
 */
enum status dap_open_swo(struct link *link, unsigned baud, bool *overran, struct byte_link **bytes,
                         struct error *err);

#endif
