/* A probe's own SWO input, as a link that moves bytes. See dap_open_swo. */
#ifndef LINK_DAP_SWO_H
#define LINK_DAP_SWO_H

#include "link/bytes/bytes.h"
#include "link/dap/probe.h"

enum status dap_swo_open(struct dap_probe *probe, unsigned baud, bool *overran,
                         struct byte_link **bytes, struct error *err);

#endif
