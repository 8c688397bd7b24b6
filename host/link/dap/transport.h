/* Moves CMSIS-DAP packets to a probe and back: USB bulk, USB HID or TCP. */
#ifndef LINK_DAP_TRANSPORT_H
#define LINK_DAP_TRANSPORT_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

enum {
    DAP_MIN_PACKET = 64,
    DAP_MAX_PACKET = 4096, /* A probe may take larger ones, and is sent none. */
};

struct dap_transport;

/* Replies come in the order of their requests. Each wait is of LINK_TIMEOUT at most. */
struct dap_transport_operations {
    enum status (*send)(struct dap_transport *transport, const uint8_t *data, size_t size,
                        struct error *err);
    /* `data` has room for DAP_MAX_PACKET bytes. A reply may be followed by padding. */
    enum status (*receive)(struct dap_transport *transport, uint8_t *data, size_t *size,
                           struct error *err);
    void (*close)(struct dap_transport *transport);
};

/* Each kind of transport has this as its first member. */
struct dap_transport {
    const struct dap_transport_operations *operations;
    char name[320];        /* For messages: "the CMSIS-DAP probe at localhost:4441". */
    size_t packet_size;    /* A safe guess, until the probe has been asked. */
    size_t most_in_flight; /* Whatever the probe claims; 0 to believe it. */
};

enum status dap_tcp_open(const char *address, struct dap_transport **transport, struct error *err);
/* The probe with that serial number; or, with null, the only one. */
enum status dap_usb_open(const char *serial, struct dap_transport **transport, struct error *err);

#endif
