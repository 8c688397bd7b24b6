/* The CMSIS-DAP commands, over any transport. This layer knows nothing of the chip. */
#ifndef LINK_DAP_PROBE_H
#define LINK_DAP_PROBE_H

#include "base/cursor.h"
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

enum dap_capability {
    DAP_HAS_SWD = 1 << 0,
    DAP_HAS_SWO_UART = 1 << 2,
};

/* A request's code is these bits, with the register's address in bits 3:2. */
enum dap_request_bit {
    DAP_AP = 1 << 0,
    DAP_READ = 1 << 1,
    DAP_MATCH = 1 << 4,    /* With DAP_READ: ends the packet unless the masked word is `value`. */
    DAP_SET_MASK = 1 << 5, /* Sets that mask, in the probe. */
};

enum dap_outcome {
    DAP_DONE,
    DAP_MISMATCH,
    DAP_WAIT,
    DAP_FAULT,
    DAP_NO_ANSWER, /* No acknowledgement on the wire, or a parity error. */
};

struct dap_request {
    uint8_t code;
    uint32_t value;
};

/* What one packet does. */
struct dap_batch {
    /* `count` requests, or with `block` one read request that is made `count` times. */
    const struct dap_request *requests;
    size_t count;
    bool block;
    uint32_t *words; /* Receives a word for each plain read, in order. */

    size_t done; /* Requests that were acknowledged. The last of them may still have failed. */
    size_t words_read;
    enum dap_outcome outcome;
};

struct dap_probe {
    struct dap_transport *transport;
    unsigned capabilities;
    size_t packet_count; /* How many may be in flight. */
    uint32_t speed_hz;
    bool connected;
    bool broken; /* The transport failed, or replies are out of step. */
    uint8_t packet[DAP_MAX_PACKET];
};

/* Asks for the probe's limits, and sets it up for SWD. */
enum status dap_probe_start(struct dap_probe *probe, struct error *err);
/* Releases the pins, and closes the transport. */
void dap_probe_close(struct dap_probe *probe);

/* Sends a command of at most DAP_MIN_PACKET bytes. `reply` holds until the next. */
enum status dap_command(struct dap_probe *probe, const uint8_t *command, size_t size,
                        struct cursor *reply, struct error *err);
/* The same for a command whose reply is a status. `what` completes "the probe refuses to". */
enum status dap_order(struct dap_probe *probe, const uint8_t *command, size_t size,
                      const char *what, struct error *err);
/* Marks the probe as broken, and says that its reply made no sense. */
enum status dap_garbled(struct dap_probe *probe, struct error *err);

/* The most words that one packet's reply holds. */
size_t dap_words_per_packet(const struct dap_probe *probe);
/* Whether one packet holds these requests, and their reply. */
bool dap_requests_fit(const struct dap_probe *probe, const struct dap_request *requests,
                      size_t count);
/*
 * Runs the batches with as many in flight as the probe allows. `*failed` is the first whose outcome
 * is not DAP_DONE, or `count`. Those after it may have run too.
 */
enum status dap_run(struct dap_probe *probe, struct dap_batch *batches, size_t count,
                    size_t *failed, struct error *err);

#endif
