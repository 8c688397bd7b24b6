/*
 * Stand-ins for hidapi and libusb, to preload into OpenOCD or fwprof. They show the probes that
 * SIMULATED_PROBES lists, as "KIND:SERIAL:PORT:PACKET-SIZE ...", and no real device. KIND is hid,
 * bulk, both (a probe with both interfaces), denied (one that the user may not open), edbg
 * (Atmel's, which takes only whole reports), kitprog (bulk, of class 0), picoprobe (bulk, and loses
 * a packet that is sent while another is in flight), or clone (the same, with another USB ID). Each
 * packet goes to the simulated chip on that port.
 */
#ifndef SIM_USB_PROBES_H
#define SIM_USB_PROBES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PROBE_PRODUCT "Simulated CMSIS-DAP"

enum {
    MAX_PROBES = 8,
    PROBE_VENDOR_ID = 0x1209,
    PROBE_PRODUCT_ID = 0xda42,
    EDBG_VENDOR_ID = 0x03eb,
    EDBG_PRODUCT_ID = 0x2111,
    PICOPROBE_VENDOR_ID = 0x2e8a,
    PICOPROBE_PRODUCT_ID = 0x000c,
    PICOPROBE_RELEASE = 0x0103,
    PROBE_TIMED_OUT = 0,
    PROBE_GONE = -1,
};

struct usb_probe {
    bool hid, bulk, denied, edbg, kitprog, picoprobe, lacks_queue;
    bool busy;
    char serial[64];
    unsigned port;
    unsigned packet_size;
    int socket;
};

/* Null past the last. */
struct usb_probe *usb_probe_at(size_t index);
bool usb_probe_open(struct usb_probe *probe);
void usb_probe_close(struct usb_probe *probe);
bool usb_probe_send(struct usb_probe *probe, const uint8_t *data, size_t size);
/* Gives the reply's size, even if that is more than `room`; or PROBE_TIMED_OUT, or PROBE_GONE. */
int usb_probe_receive(struct usb_probe *probe, uint8_t *data, size_t room, int milliseconds);

#endif
