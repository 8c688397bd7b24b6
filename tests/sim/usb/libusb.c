/* The part of libusb that a CMSIS-DAP driver uses. A device and its handle are both the probe. */
#include "probes.h"

#include <libusb.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    STRING_PRODUCT = 1,
    STRING_SERIAL,
    STRING_DAP_INTERFACE,
    STRING_OTHER_INTERFACE,
    DAP_INTERFACE = 1,
    ENDPOINT_OUT = 0x02,
    ENDPOINT_IN = 0x83,
};

/* As on real probes, another vendor-specific interface comes before the one for debugging. */
struct configuration {
    struct libusb_config_descriptor descriptor;
    struct libusb_interface interfaces[2];
    struct libusb_interface_descriptor settings[2];
    struct libusb_endpoint_descriptor endpoints[2][2];
};

int libusb_init(libusb_context **ctx)
{
    if (ctx)
        *ctx = (libusb_context *)"simulated";
    return 0;
}

void libusb_exit(libusb_context *ctx)
{
    (void)ctx;
}

ssize_t libusb_get_device_list(libusb_context *ctx, libusb_device ***list)
{
    static libusb_device *devices[MAX_PROBES + 1];
    size_t count = 0;
    (void)ctx;
    for (; usb_probe_at(count); count++)
        devices[count] = (libusb_device *)usb_probe_at(count);
    *list = devices;
    return (ssize_t)count;
}

void libusb_free_device_list(libusb_device **list, int unref_devices)
{
    (void)list;
    (void)unref_devices;
}

int libusb_get_device_descriptor(libusb_device *dev, struct libusb_device_descriptor *desc)
{
    *desc = (struct libusb_device_descriptor){.idVendor = PROBE_VENDOR_ID,
                                              .idProduct = PROBE_PRODUCT_ID,
                                              .iProduct = STRING_PRODUCT,
                                              .iSerialNumber = STRING_SERIAL,
                                              .bNumConfigurations = 1};
    if (((struct usb_probe *)dev)->picoprobe) {
        desc->idVendor = PICOPROBE_VENDOR_ID;
        desc->idProduct = PICOPROBE_PRODUCT_ID;
        desc->bcdDevice = PICOPROBE_RELEASE;
    }
    return 0;
}

int libusb_get_config_descriptor(libusb_device *dev, uint8_t config_index,
                                 struct libusb_config_descriptor **config)
{
    const struct usb_probe *probe = (struct usb_probe *)dev;
    struct configuration *all = calloc(1, sizeof *all);
    (void)config_index;
    if (!all)
        return LIBUSB_ERROR_NO_MEM;
    for (uint8_t i = 0; i < 2; i++) {
        for (uint8_t in = 0; in < 2; in++) {
            all->endpoints[i][in] = (struct libusb_endpoint_descriptor){
                .bEndpointAddress = (uint8_t)((in ? ENDPOINT_IN : ENDPOINT_OUT) + (i ? 0 : 4)),
                .bmAttributes = LIBUSB_TRANSFER_TYPE_BULK,
                .wMaxPacketSize = probe->packet_size < 512 ? 64 : 512};
        }
        all->settings[i] = (struct libusb_interface_descriptor){
            .bInterfaceNumber = i,
            .bNumEndpoints = 2,
            .bInterfaceClass = probe->kitprog ? 0 : LIBUSB_CLASS_VENDOR_SPEC,
            .bInterfaceSubClass = i == DAP_INTERFACE ? 0 : 3,
            .iInterface = i == DAP_INTERFACE ? STRING_DAP_INTERFACE : STRING_OTHER_INTERFACE,
            .endpoint = all->endpoints[i]};
        all->interfaces[i] = (struct libusb_interface){&all->settings[i], 1};
    }
    all->descriptor = (struct libusb_config_descriptor){.bNumInterfaces = probe->bulk ? 2 : 0,
                                                        .bConfigurationValue = 1,
                                                        .interface = all->interfaces};
    *config = &all->descriptor;
    return 0;
}

void libusb_free_config_descriptor(struct libusb_config_descriptor *config)
{
    free(config);
}

int libusb_open(libusb_device *dev, libusb_device_handle **dev_handle)
{
    if (((struct usb_probe *)dev)->denied)
        return LIBUSB_ERROR_ACCESS;
    *dev_handle = (libusb_device_handle *)dev;
    return 0;
}

void libusb_close(libusb_device_handle *dev_handle)
{
    (void)dev_handle;
}

int libusb_get_string_descriptor_ascii(libusb_device_handle *dev_handle, uint8_t desc_index,
                                       unsigned char *data, int length)
{
    const char *texts[] = {NULL, PROBE_PRODUCT, ((struct usb_probe *)dev_handle)->serial,
                           "CMSIS-DAP v2", "WebUSB"};
    if (desc_index == 0 || desc_index > STRING_OTHER_INTERFACE)
        return LIBUSB_ERROR_INVALID_PARAM;
    return snprintf((char *)data, (size_t)length, "%s", texts[desc_index]);
}

int libusb_get_configuration(libusb_device_handle *dev, int *config)
{
    (void)dev;
    *config = 1;
    return 0;
}

int libusb_claim_interface(libusb_device_handle *dev_handle, int interface_number)
{
    if (interface_number != DAP_INTERFACE)
        return LIBUSB_ERROR_NOT_FOUND;
    return usb_probe_open((struct usb_probe *)dev_handle) ? 0 : LIBUSB_ERROR_BUSY;
}

int libusb_release_interface(libusb_device_handle *dev_handle, int interface_number)
{
    (void)interface_number;
    usb_probe_close((struct usb_probe *)dev_handle);
    return 0;
}

int libusb_bulk_transfer(libusb_device_handle *dev_handle, unsigned char endpoint,
                         unsigned char *data, int length, int *actual_length, unsigned int timeout)
{
    struct usb_probe *probe = (struct usb_probe *)dev_handle;
    *actual_length = 0;
    if (endpoint != ENDPOINT_OUT && endpoint != ENDPOINT_IN)
        return LIBUSB_ERROR_PIPE;
    int size = length;
    if (endpoint == ENDPOINT_IN)
        size = usb_probe_receive(probe, data, (size_t)length, timeout ? (int)timeout : -1);
    else if (!usb_probe_send(probe, data, (size_t)length))
        size = PROBE_GONE;
    if (size <= 0)
        return size == PROBE_GONE ? LIBUSB_ERROR_NO_DEVICE : LIBUSB_ERROR_TIMEOUT;
    if (size > length)
        return LIBUSB_ERROR_OVERFLOW;
    *actual_length = size;
    return 0;
}
