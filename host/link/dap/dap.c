#include "link/dap/dap.h"

#include "link/cortex_m.h"
#include "link/dap/probe.h"
#include "os/channel.h"

#include <limits.h>
#include <string.h>

#define USB_PREFIX "usb:"

enum {
    DEFAULT_SPEED_HZ = 4000000
};

static const struct option options[] = {
    {"dap", OPTION_TEXT, "usb[:SERIAL]|HOST:PORT",
     "Use a CMSIS-DAP probe directly, with no server."},
    {"ap", OPTION_INTEGER, "N", "With --dap, the number or address of the core's access port.",
     .most = INT_MAX},
    {"speed", OPTION_COUNT, "HZ", "With --dap, the debug clock. The default is 4000000.",
     .most = INT_MAX},
    {"packets", OPTION_COUNT, "N",
     "With --dap, the most packets to have in flight. 1 suits a faulty probe.", .most = UINT8_MAX},
    {0},
};

enum status dap_open_over(struct dap_transport *transport, uint32_t speed_hz, int ap,
                          const struct link_settings *settings, struct link **link,
                          struct error *err)
{
    struct adi_probe *probe = NULL;
    enum status status = dap_probe_open(transport, speed_hz, &probe, err);
    return status == STATUS_OK ? adi_open(probe, ap, settings, link, err) : status;
}

static enum status open_transport(const char *address, struct dap_transport **transport,
                                  struct error *err)
{
    if (strcmp(address, "usb") == 0)
        return dap_usb_open(NULL, transport, err);
    if (strncmp(address, USB_PREFIX, strlen(USB_PREFIX)) == 0)
        return dap_usb_open(address + strlen(USB_PREFIX), transport, err);
    if (channel_is_address(address))
        return dap_tcp_open(address, transport, err);
    return error_usage(err, "--dap takes usb, usb:SERIAL or HOST:PORT, and not '%s'", address);
}

static enum status open_link(const struct arguments *arguments,
                             const struct link_settings *settings, struct link **link,
                             struct error *err)
{
    if (!cortex_m_can_debug(settings))
        return error_set(err, "--dap reaches only Cortex-M cores, and the ELF is for another; use "
                              "--openocd or --gdb");
    struct dap_transport *transport = NULL;
    enum status status = open_transport(arguments_text(arguments, "dap", ""), &transport, err);
    if (status != STATUS_OK)
        return status;
    if (arguments_has(arguments, "packets"))
        transport->most_in_flight = (size_t)arguments_integer(arguments, "packets", 0);
    uint32_t speed_hz = (uint32_t)arguments_integer(arguments, "speed", DEFAULT_SPEED_HZ);
    int ap =
        arguments_has(arguments, "ap") ? (int)arguments_integer(arguments, "ap", 0) : ADI_ANY_AP;
    return dap_open_over(transport, speed_hz, ap, settings, link, err);
}

const struct link_kind link_dap = {.options = options, .open_debugger = open_link};
