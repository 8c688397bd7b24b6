/* CMSIS-DAP version 1: a packet is a HID report. */
#include "base/vector.h"
#include "link/dap/usb.h"
#include "link/link.h"

#include <hidapi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct hid_probe {
    struct dap_transport transport;
    hid_device *device;
};

static enum status unplugged(const struct dap_transport *transport, struct error *err)
{
    return error_set(err, "%s has left the USB; check its cable", transport->name);
}

/* A report is always of the full size, and follows its number, 0. */
static enum status send_report(struct dap_transport *transport, const uint8_t *data, size_t size,
                               struct error *err)
{
    uint8_t report[1 + DAP_MAX_PACKET];
    memset(report, 0, 1 + transport->packet_size);
    memcpy(report + 1, data, size);
    if (hid_write(((struct hid_probe *)transport)->device, report, 1 + transport->packet_size) < 0)
        return unplugged(transport, err);
    return STATUS_OK;
}

static enum status receive_report(struct dap_transport *transport, uint8_t *data, size_t *size,
                                  struct error *err)
{
    hid_device *device = ((struct hid_probe *)transport)->device;
    int timeout = (int)(LINK_TIMEOUT * 1000);
    int got = hid_read_timeout(device, data, DAP_MAX_PACKET, timeout);
    /* On Linux, hidapi takes Ctrl-C for a failure. */
    if (got < 0)
        got = hid_read_timeout(device, data, DAP_MAX_PACKET, timeout);
    if (got < 0)
        return unplugged(transport, err);
    if (got == 0)
        return error_status(err, STATUS_TIMEOUT,
                            "%s does not answer; close any program that uses it, or replug it",
                            transport->name);
    *size = (size_t)got;
    return STATUS_OK;
}

static void close_probe(struct dap_transport *transport)
{
    hid_device *device = ((struct hid_probe *)transport)->device;
    if (device)
        hid_close(device);
    hid_exit();
    free(transport);
}

static void discard_stale_replies(hid_device *device)
{
    uint8_t reply[DAP_MAX_PACKET];
    for (int i = 0; i < DAP_USB_MAX_STALE_REPLIES; i++) {
        if (hid_read_timeout(device, reply, sizeof reply, DAP_USB_STALE_MILLISECONDS) <= 0)
            return;
    }
}

/* A probe can be asked its size only in a report of that size, and hidapi 0.13 does not tell it. */
static size_t first_report_size(const struct dap_usb_probe *probe)
{
    enum {
        VENDOR_ATMEL = 0x03eb,
        EDBG_REPORT_SIZE = 512,
    };
    /* The EDBG, the Atmel-ICE and their kin; the mEDBG and the nEDBG have ordinary reports. */
    static const uint16_t products[] = {0x2111, 0x2140, 0x2141, 0x2144,
                                        0x2157, 0x2169, 0x216a, 0x2170};
    for (size_t i = 0; i < ARRAY_COUNT(products); i++) {
        if (probe->vendor == VENDOR_ATMEL && probe->product == products[i])
            return EDBG_REPORT_SIZE;
    }
    return DAP_MIN_PACKET;
}

static enum status open_probe(const struct dap_usb_probe *found, struct dap_transport **transport,
                              struct error *err)
{
    static const struct dap_transport_operations operations = {send_report, receive_report,
                                                               close_probe};
    struct hid_probe *probe = calloc(1, sizeof *probe);
    if (!probe)
        return error_no_memory(err);
    probe->transport.operations = &operations;
    probe->transport.packet_size = first_report_size(found);
    dap_usb_name(found, &probe->transport);
    probe->device = hid_init() == 0 ? hid_open_path(found->path) : NULL;
    if (!probe->device) {
        error_write(
            err, "cannot open %s; close any program that uses it, and " DAP_USB_PERMISSION_ADVICE,
            probe->transport.name);
        close_probe(&probe->transport);
        return STATUS_FAILED;
    }
    discard_stale_replies(probe->device);
    *transport = &probe->transport;
    return STATUS_OK;
}

/* As libusb does it, so that one probe reads the same through both. */
static void copy_as_ascii(char *to, const wchar_t *from)
{
    size_t size = 0;
    for (; from && from[size] && size + 1 < DAP_USB_TEXT_SIZE; size++)
        to[size] = (char)(from[size] >= ' ' && from[size] <= '~' ? from[size] : '?');
    to[size] = '\0';
}

/* A probe may have further HID interfaces. That for debugging comes first in a vendor's page. */
static bool is_further_interface(const struct hid_device_info *device,
                                 const struct hid_device_info *taken)
{
    return taken && taken->vendor_id == device->vendor_id &&
           taken->product_id == device->product_id &&
           taken->interface_number != device->interface_number && taken->serial_number &&
           device->serial_number && wcscmp(taken->serial_number, device->serial_number) == 0;
}

void dap_hid_list(struct dap_usb_list *list)
{
    enum {
        FIRST_VENDOR_PAGE = 0xff00
    };
    if (hid_init() != 0)
        return;
    struct hid_device_info *devices = hid_enumerate(0, 0);
    const struct hid_device_info *taken = NULL;
    for (const struct hid_device_info *device = devices; device; device = device->next) {
        struct dap_usb_probe probe = {open_probe, device->vendor_id, device->product_id};
        copy_as_ascii(probe.title, device->product_string);
        copy_as_ascii(probe.serial, device->serial_number);
        bool may_debug = device->usage_page == 0 || device->usage_page >= FIRST_VENDOR_PAGE;
        if (!device->path || !strstr(probe.title, DAP_USB_MARK) || !may_debug ||
            is_further_interface(device, taken))
            continue;
        snprintf(probe.path, sizeof probe.path, "%s", device->path);
        dap_usb_add(list, &probe);
        taken = device;
    }
    hid_free_enumeration(devices);
    hid_exit();
}
