/* The CMSIS-DAP commands, over any transport. This layer knows nothing of the chip. */
#ifndef LINK_DAP_PROBE_H
#define LINK_DAP_PROBE_H

#include "base/cursor.h"
#include "link/adi/probe.h"
#include "link/dap/transport.h"

enum dap_command {
    DAP_INFO = 0x00,
    DAP_CONNECT = 0x02,
    DAP_DISCONNECT = 0x03,
    DAP_TRANSFER_CONFIGURE = 0x04,
    DAP_TRANSFER = 0x05,
    DAP_TRANSFER_BLOCK = 0x06,
    DAP_SWJ_CLOCK = 0x11,
    DAP_SWJ_SEQUENCE = 0x12,
    DAP_SWD_CONFIGURE = 0x13,
    DAP_SWO_TRANSPORT = 0x17,
    DAP_SWO_MODE = 0x18,
    DAP_SWO_BAUDRATE = 0x19,
    DAP_SWO_CONTROL = 0x1a,
    DAP_SWO_DATA = 0x1c,
};

struct dap_probe {
    struct adi_probe adi;
    struct dap_transport *transport;
    unsigned capabilities;
    bool connected;
    uint8_t packet[DAP_MAX_PACKET];
};

/* Asks for the probe's limits, and sets it up for SWD. Takes the transport over, even if it fails.
 */
enum status dap_probe_open(struct dap_transport *transport, uint32_t speed_hz,
                           struct adi_probe **out, struct error *err);

/* Sends a command of at most DAP_MIN_PACKET bytes. `reply` holds until the next. */
enum status dap_command(struct dap_probe *probe, const uint8_t *command, size_t size,
                        struct cursor *reply, struct error *err);
/* The same for a command whose reply is a status. `what` completes "the probe refuses to". */
enum status dap_order(struct dap_probe *probe, const uint8_t *command, size_t size,
                      const char *what, struct error *err);
/* Marks the probe as broken, and says that its reply made no sense. */
enum status dap_garbled(struct dap_probe *probe, struct error *err);

#endif
