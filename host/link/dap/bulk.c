/* CMSIS-DAP version 2: a vendor's interface whose first endpoints are bulk out and bulk in. */
#include "link/dap/usb.h"
#include "link/link.h"

#include <libusb.h>
#include <stdlib.h>
#include <string.h>

#define TIMEOUT_MILLISECONDS ((unsigned)(LINK_TIMEOUT * 1000))

enum {
    RASPBERRY_PI = 0x2e8a,
    DEBUG_PROBE = 0x000c,
    /* Up to this release, its firmware claims two packets, and runs them together if sent two. */
    DEBUG_PROBE_WITHOUT_QUEUE = 0x0103,
};

struct bulk_interface {
    int number;
    uint8_t out, in;
    size_t packet_size;
};

struct bulk_probe {
    struct dap_transport transport;
    libusb_context *context;
    libusb_device_handle *handle;
    struct bulk_interface interface;
    bool claimed;
};

static enum status explain(const struct dap_transport *transport, int result, struct error *err)
{
    if (result == LIBUSB_ERROR_TIMEOUT)
        return error_status(err, STATUS_TIMEOUT, "%s does not answer; replug it", transport->name);
    if (result == LIBUSB_ERROR_NO_DEVICE)
        return error_set(err, "%s has left the USB; check its cable", transport->name);
    if (result == LIBUSB_ERROR_BUSY)
        return error_set(err,
                         "another program is using %s; close it, or go through it with --openocd "
                         "or --gdb",
                         transport->name);
    return error_set(err, "cannot reach %s: %s; replug it", transport->name,
                     libusb_strerror(result));
}

static enum status send_packet(struct dap_transport *transport, const uint8_t *data, size_t size,
                               struct error *err)
{
    struct bulk_probe *probe = (struct bulk_probe *)transport;
    uint8_t packet[DAP_MAX_PACKET];
    memcpy(packet, data, size);
    /* A transfer ends with a short USB packet, or at the probe's own size. */
    if (size % probe->interface.packet_size == 0 && size < transport->packet_size)
        packet[size++] = 0;
    int sent;
    int result = libusb_bulk_transfer(probe->handle, probe->interface.out, packet, (int)size, &sent,
                                      TIMEOUT_MILLISECONDS);
    return result == 0 ? STATUS_OK : explain(transport, result, err);
}

/* Asks for no more than a packet, since a probe need not end a full one with an empty one. */
static int read_packet(struct bulk_probe *probe, uint8_t *data, int *got, unsigned milliseconds)
{
    return libusb_bulk_transfer(probe->handle, probe->interface.in, data,
                                (int)probe->transport.packet_size, got, milliseconds);
}

static enum status receive_packet(struct dap_transport *transport, uint8_t *data, size_t *size,
                                  struct error *err)
{
    struct bulk_probe *probe = (struct bulk_probe *)transport;
    int got = 0;
    int result = read_packet(probe, data, &got, TIMEOUT_MILLISECONDS);
    if (result == 0 && got == 0)
        result = read_packet(probe, data, &got, TIMEOUT_MILLISECONDS);
    *size = (size_t)got;
    return result == 0 ? STATUS_OK : explain(transport, result, err);
}

static void close_probe(struct dap_transport *transport)
{
    struct bulk_probe *probe = (struct bulk_probe *)transport;
    if (probe->claimed)
        libusb_release_interface(probe->handle, probe->interface.number);
    if (probe->handle)
        libusb_close(probe->handle);
    if (probe->context)
        libusb_exit(probe->context);
    free(probe);
}

static bool is_bulk(const struct libusb_endpoint_descriptor *endpoint, int direction)
{
    return (endpoint->bmAttributes & LIBUSB_TRANSFER_TYPE_MASK) == LIBUSB_TRANSFER_TYPE_BULK &&
           (endpoint->bEndpointAddress & LIBUSB_ENDPOINT_DIR_MASK) == direction &&
           endpoint->wMaxPacketSize >= DAP_MIN_PACKET && endpoint->wMaxPacketSize <= DAP_MAX_PACKET;
}

/* Against the specification, KitProg3 gives class 0. */
static bool has_probe_shape(const struct libusb_interface_descriptor *setting)
{
    return (setting->bInterfaceClass == LIBUSB_CLASS_VENDOR_SPEC ||
            setting->bInterfaceClass == 0) &&
           setting->bInterfaceSubClass == 0 && setting->bNumEndpoints >= 2 &&
           is_bulk(&setting->endpoint[0], LIBUSB_ENDPOINT_OUT) &&
           is_bulk(&setting->endpoint[1], LIBUSB_ENDPOINT_IN);
}

static void read_string(libusb_device_handle *handle, uint8_t index, char *text)
{
    int size = index ? libusb_get_string_descriptor_ascii(handle, index, (unsigned char *)text,
                                                          DAP_USB_TEXT_SIZE - 1)
                     : 0;
    text[size > 0 ? size : 0] = '\0';
}

/* What is known of one device. `handle` is null unless it is a probe. */
struct candidate {
    struct dap_usb_probe probe;
    struct bulk_interface interface;
    libusb_device_handle *handle;
    bool denied;
    bool lacks_queue;
};

/* An interface with the mark in its own name beats one that only has the product's. */
static bool pick_interface(struct candidate *candidate,
                           const struct libusb_config_descriptor *configuration)
{
    bool found = false;
    for (size_t i = 0; i < configuration->bNumInterfaces; i++) {
        const struct libusb_interface_descriptor *setting = configuration->interface[i].altsetting;
        if (configuration->interface[i].num_altsetting < 1 || !has_probe_shape(setting))
            continue;
        char name[DAP_USB_TEXT_SIZE];
        read_string(candidate->handle, setting->iInterface, name);
        bool marked = strstr(name, DAP_USB_MARK);
        if (marked || (!found && strstr(candidate->probe.title, DAP_USB_MARK))) {
            candidate->interface = (struct bulk_interface){
                setting->bInterfaceNumber, setting->endpoint[0].bEndpointAddress,
                setting->endpoint[1].bEndpointAddress, setting->endpoint[1].wMaxPacketSize};
            found = true;
        }
        if (marked)
            break;
    }
    return found;
}

static bool has_any_probe_shape(const struct libusb_config_descriptor *configuration)
{
    for (size_t i = 0; i < configuration->bNumInterfaces; i++) {
        const struct libusb_interface *interface = &configuration->interface[i];
        if (interface->num_altsetting >= 1 && has_probe_shape(interface->altsetting))
            return true;
    }
    return false;
}

/* Opens only devices that look like probes, and so leaves the user's other devices alone. */
static struct candidate examine(libusb_device *device)
{
    struct candidate candidate = {0};
    struct libusb_device_descriptor descriptor;
    struct libusb_config_descriptor *configuration;
    if (libusb_get_device_descriptor(device, &descriptor) != 0 ||
        libusb_get_config_descriptor(device, 0, &configuration) != 0)
        return candidate;
    candidate.probe.vendor = descriptor.idVendor;
    candidate.probe.product = descriptor.idProduct;
    candidate.lacks_queue = descriptor.idVendor == RASPBERRY_PI &&
                            descriptor.idProduct == DEBUG_PROBE &&
                            descriptor.bcdDevice <= DEBUG_PROBE_WITHOUT_QUEUE;
    if (has_any_probe_shape(configuration))
        candidate.denied = libusb_open(device, &candidate.handle) == LIBUSB_ERROR_ACCESS;
    if (candidate.handle) {
        read_string(candidate.handle, descriptor.iProduct, candidate.probe.title);
        read_string(candidate.handle, descriptor.iSerialNumber, candidate.probe.serial);
        if (!pick_interface(&candidate, configuration)) {
            libusb_close(candidate.handle);
            candidate.handle = NULL;
        }
    }
    libusb_free_config_descriptor(configuration);
    return candidate;
}

static int find_and_claim(struct bulk_probe *probe, const struct dap_usb_probe *wanted)
{
    libusb_device **devices;
    ssize_t count = libusb_get_device_list(probe->context, &devices);
    if (count < 0)
        return (int)count;
    for (ssize_t i = 0; i < count && !probe->handle; i++) {
        struct candidate candidate = examine(devices[i]);
        if (candidate.probe.vendor == wanted->vendor &&
            candidate.probe.product == wanted->product &&
            strcmp(candidate.probe.serial, wanted->serial) == 0) {
            probe->handle = candidate.handle;
            probe->interface = candidate.interface;
            probe->transport.most_in_flight = candidate.lacks_queue ? 1 : 0;
        } else if (candidate.handle) {
            libusb_close(candidate.handle);
        }
    }
    libusb_free_device_list(devices, 1);
    return probe->handle ? libusb_claim_interface(probe->handle, probe->interface.number)
                         : LIBUSB_ERROR_NO_DEVICE;
}

static void discard_stale_replies(struct bulk_probe *probe)
{
    uint8_t reply[DAP_MAX_PACKET];
    for (int i = 0, got; i < DAP_USB_MAX_STALE_REPLIES; i++) {
        if (read_packet(probe, reply, &got, DAP_USB_STALE_MILLISECONDS) != 0)
            return;
    }
}

static enum status open_probe(const struct dap_usb_probe *found, struct dap_transport **transport,
                              struct error *err)
{
    static const struct dap_transport_operations operations = {send_packet, receive_packet,
                                                               close_probe};
    struct bulk_probe *probe = calloc(1, sizeof *probe);
    if (!probe)
        return error_no_memory(err);
    probe->transport.operations = &operations;
    dap_usb_name(found, &probe->transport);
    int result = libusb_init(&probe->context);
    if (result == 0)
        result = find_and_claim(probe, found);
    if (result != 0) {
        enum status status = explain(&probe->transport, result, err);
        close_probe(&probe->transport);
        return status;
    }
    probe->claimed = true;
    probe->transport.packet_size = probe->interface.packet_size;
    discard_stale_replies(probe);
    *transport = &probe->transport;
    return STATUS_OK;
}

void dap_bulk_list(struct dap_usb_list *list)
{
    libusb_context *context;
    if (libusb_init(&context) != 0)
        return;
    libusb_device **devices;
    ssize_t count = libusb_get_device_list(context, &devices);
    for (ssize_t i = 0; i < count; i++) {
        struct candidate candidate = examine(devices[i]);
        if (candidate.denied) {
            list->denied = true;
            list->denied_vendor = candidate.probe.vendor;
            list->denied_product = candidate.probe.product;
        } else if (candidate.handle) {
            libusb_close(candidate.handle);
            candidate.probe.open = open_probe;
            dap_usb_add(list, &candidate.probe);
        }
    }
    if (count >= 0)
        libusb_free_device_list(devices, 1);
    libusb_exit(context);
}
