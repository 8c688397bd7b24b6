/* The part of hidapi that a CMSIS-DAP driver uses. */
#include "probes.h"

#include <hidapi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct listed {
    struct hid_device_info info;
    char path[16];
    wchar_t serial[64];
    wchar_t product[32];
};

int hid_init(void)
{
    return 0;
}

int hid_exit(void)
{
    return 0;
}

struct hid_device_info *hid_enumerate(unsigned short vendor_id, unsigned short product_id)
{
    struct hid_device_info *first = NULL;
    (void)vendor_id;
    (void)product_id;
    for (size_t i = MAX_PROBES; i-- > 0;) {
        const struct usb_probe *probe = usb_probe_at(i);
        struct listed *listed = probe && probe->hid ? calloc(1, sizeof *listed) : NULL;
        if (!listed)
            continue;
        snprintf(listed->path, sizeof listed->path, "%zu", i);
        mbstowcs(listed->serial, probe->serial, 63);
        wcscpy(listed->product, L"" PROBE_PRODUCT);
        listed->info =
            (struct hid_device_info){.path = listed->path,
                                     .vendor_id = probe->edbg ? EDBG_VENDOR_ID : PROBE_VENDOR_ID,
                                     .product_id = probe->edbg ? EDBG_PRODUCT_ID : PROBE_PRODUCT_ID,
                                     .serial_number = listed->serial,
                                     .product_string = listed->product,
                                     .usage_page = 0xff00,
                                     .next = first};
        first = &listed->info;
    }
    return first;
}

void hid_free_enumeration(struct hid_device_info *devs)
{
    while (devs) {
        struct hid_device_info *next = devs->next;
        free(devs);
        devs = next;
    }
}

hid_device *hid_open_path(const char *path)
{
    struct usb_probe *probe = usb_probe_at(strtoul(path, NULL, 10));
    return probe && !probe->denied && usb_probe_open(probe) ? (hid_device *)probe : NULL;
}

void hid_close(hid_device *dev)
{
    usb_probe_close((struct usb_probe *)dev);
}

/* A report starts with its number, which is 0. Drivers ask a probe's size in reports of 64. */
int hid_write(hid_device *dev, const unsigned char *data, size_t length)
{
    struct usb_probe *probe = (struct usb_probe *)dev;
    bool whole =
        length == probe->packet_size + 1 || (!probe->edbg && length == 64 + 1 && data[1] == 0);
    return whole && data[0] == 0 && usb_probe_send(probe, data + 1, length - 1) ? (int)length : -1;
}

/* A report is always whole: what follows the reply is left over from before. */
int hid_read_timeout(hid_device *dev, unsigned char *data, size_t length, int milliseconds)
{
    struct usb_probe *probe = (struct usb_probe *)dev;
    size_t size = length < probe->packet_size ? length : probe->packet_size;
    memset(data, 0xa5, size);
    int got = usb_probe_receive(probe, data, size, milliseconds);
    return got > 0 ? (int)size : got;
}

const wchar_t *hid_error(hid_device *dev)
{
    return dev ? L"No such device" : L"Permission denied";
}
