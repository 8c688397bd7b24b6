/* What the two USB transports share: finding probes, and choosing one. */
#ifndef LINK_DAP_USB_H
#define LINK_DAP_USB_H

#include "link/dap/transport.h"

#include <stdbool.h>

/* The specification has every probe put this in its product or interface string. */
#define DAP_USB_MARK "CMSIS-DAP"
#define DAP_USB_PERMISSION_ADVICE \
    "on Linux, give your user access with a udev rule (see docs/guides/installing.md)"

enum {
    DAP_USB_MAX_PROBES = 64,
    DAP_USB_TEXT_SIZE = 128,
    /* A program that was killed leaves its replies in the probe. */
    DAP_USB_MAX_STALE_REPLIES = 256,
    DAP_USB_STALE_MILLISECONDS = 5,
};

struct dap_usb_probe {
    enum status (*open)(const struct dap_usb_probe *probe, struct dap_transport **transport,
                        struct error *err);
    uint16_t vendor, product;
    char title[DAP_USB_TEXT_SIZE];
    char serial[DAP_USB_TEXT_SIZE];
    char path[4 * DAP_USB_TEXT_SIZE]; /* For HID. */
};

struct dap_usb_list {
    struct dap_usb_probe probes[DAP_USB_MAX_PROBES];
    size_t count;
    /* A device that might be a bulk probe, but may not be opened to read its name. */
    bool denied;
    uint16_t denied_vendor, denied_product;
};

/* Leaves out a probe that is listed already, by its other interface. */
void dap_usb_add(struct dap_usb_list *list, const struct dap_usb_probe *probe);
/* Each adds the probes of its kind. A machine with no USB has none. */
void dap_bulk_list(struct dap_usb_list *list);
void dap_hid_list(struct dap_usb_list *list);
void dap_usb_name(const struct dap_usb_probe *probe, struct dap_transport *transport);

#endif
