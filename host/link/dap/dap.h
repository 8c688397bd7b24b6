/* A link through a CMSIS-DAP probe, driven directly. */
#ifndef LINK_DAP_DAP_H
#define LINK_DAP_DAP_H

#include "link/adi/adi.h"

struct dap_transport;

extern const struct link_kind link_dap;

/* Takes the open transport over, even if it fails. `ap` is as for adi_open. */
enum status dap_open_over(struct dap_transport *transport, uint32_t speed_hz, int ap,
                          const struct link_settings *settings, struct link **link,
                          struct error *err);

#endif
