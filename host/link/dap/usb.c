#include "link/dap/usb.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

void dap_usb_add(struct dap_usb_list *list, const struct dap_usb_probe *probe)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct dap_usb_probe *other = &list->probes[i];
        if (other->open != probe->open && other->vendor == probe->vendor &&
            other->product == probe->product && strcmp(other->serial, probe->serial) == 0)
            return;
    }
    if (list->count < DAP_USB_MAX_PROBES)
        list->probes[list->count++] = *probe;
}

void dap_usb_name(const struct dap_usb_probe *probe, struct dap_transport *transport)
{
    snprintf(transport->name, sizeof transport->name, "the probe %s (usb:%s)", probe->title,
             probe->serial);
}

static void append_probes(const struct dap_usb_list *list, struct error *err)
{
    for (size_t i = 0; i < list->count; i++)
        error_append(err, "%s --dap usb:%s (%s)", i ? "," : "", list->probes[i].serial,
                     list->probes[i].title);
}

static enum status explain_none(const struct dap_usb_list *list, struct error *err)
{
    if (list->denied)
        return error_set(err,
                         "no CMSIS-DAP probe was found, but USB device %04x:%04x may be one and "
                         "cannot be opened; " DAP_USB_PERMISSION_ADVICE,
                         list->denied_vendor, list->denied_product);
    return error_set(err, "no CMSIS-DAP probe is plugged in; for an ST-Link or a J-Link, start its "
                          "server and use --openocd or --gdb");
}

static enum status choose(const struct dap_usb_list *list, const char *serial,
                          const struct dap_usb_probe **chosen, struct error *err)
{
    if (list->count == 0)
        return explain_none(list, err);
    size_t matches = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (!serial || strcasecmp(serial, list->probes[i].serial) == 0) {
            *chosen = &list->probes[i];
            matches++;
        }
    }
    if (matches == 1)
        return STATUS_OK;
    if (matches == 0)
        error_write(err, "no CMSIS-DAP probe has the serial number %s; choose from", serial);
    else if (serial)
        error_write(err, "%zu probes have the serial number %s; unplug all but one of", matches,
                    serial);
    else
        error_write(err, "%zu CMSIS-DAP probes are plugged in; choose from", matches);
    append_probes(list, err);
    return STATUS_FAILED;
}

enum status dap_usb_open(const char *serial, struct dap_transport **transport, struct error *err)
{
    struct dap_usb_list *list = calloc(1, sizeof *list);
    if (!list)
        return error_no_memory(err);
    /* Bulk comes first: it is several times faster, and many probes have both. */
    dap_bulk_list(list);
    dap_hid_list(list);
    const struct dap_usb_probe *chosen = NULL;
    enum status status = choose(list, serial, &chosen, err);
    if (status == STATUS_OK)
        status = chosen->open(chosen, transport, err);
    free(list);
    return status;
}
