/* A probe's own SWO input, as a link that moves bytes. */
#ifndef LINK_DAP_SWO_H
#define LINK_DAP_SWO_H

#include "link/bytes/bytes.h"
#include "link/dap/probe.h"

/* An operation of the probe. */
enum status dap_swo_open(struct adi_probe *adi, unsigned baud, bool *overran,
                         struct byte_link **bytes, struct error *err);

#endif
