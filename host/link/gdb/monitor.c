/* A GDB server's own commands, and what they tell of it. */
#include "link/gdb/state.h"
#include "link/openocd/setup.h"

#include <string.h>

enum status gdb_run_monitor(struct gdb_link *gdb, const char *command, double timeout,
                            struct error *err)
{
    struct buffer request = {0};
    buffer_string(&request, "qRcmd,");
    gdb_hex_append(&request, command, strlen(command));
    enum status status = gdb_exchange(&gdb->session, &request, timeout, err);
    buffer_free(&request);
    /* Some servers give the command's output as the reply itself. */
    const char *reply = gdb_reply(&gdb->session);
    if (status == STATUS_OK && !gdb_is_error(reply))
        gdb_log_hex(&gdb->session, reply);
    return status;
}

static void keep_output(void *context, const uint8_t *data, size_t size)
{
    buffer_append(context, data, size);
}

enum status gdb_ask_monitor(struct gdb_link *gdb, const char *command, struct buffer *output,
                            struct error *err)
{
    struct link_settings settings = gdb->link.settings;
    gdb->link.settings.log = keep_output;
    gdb->link.settings.log_context = output;
    enum status status = gdb_run_monitor(gdb, command, LINK_TIMEOUT, err);
    gdb->link.settings = settings;
    return status == STATUS_OK ? buffer_status(output, err) : status;
}

/* OpenOCD probes the flash for each new client, to give it a memory map. */
static const char *effect_of_probing(const char *banks)
{
    if (strstr(banks, "driver rp2040") || strstr(banks, "driver rp2xxx"))
        return "OpenOCD probes the flash when a GDB client connects, which can leave an RP2040's "
               "or "
               "RP2350's flash in its slowest mode until the next reset, and so distort the "
               "profile; reset the chip, and use --openocd";
    if (strstr(banks, "driver esp"))
        return "OpenOCD probes the flash when a GDB client connects, and for that it resets an "
               "ESP32 that has memory protection; use --openocd to profile it undisturbed";
    return NULL;
}

enum status gdb_describe(struct link *link, struct link_setup *setup, struct error *err)
{
    struct gdb_link *gdb = (struct gdb_link *)link;
    if (gdb->server != GDB_SERVER_OPENOCD) {
        strcpy(setup->server, gdb->server == GDB_SERVER_QEMU       ? "QEMU's GDB stub"
                              : gdb->server == GDB_SERVER_PROBE_RS ? "probe-rs"
                                                                   : "a GDB server");
        return STATUS_OK;
    }
    struct buffer output = {0};
    enum status status = gdb_ask_monitor(gdb, OPENOCD_SETUP_SCRIPT, &output, err);
    openocd_setup_parse(buffer_text(&output), setup);
    if (link->reads_while_running)
        setup->slowness = "through OpenOCD's GDB port, each sample is an exchange of its own; its "
                          "Tcl port takes them in batches: --openocd :6666";
    buffer_truncate(&output, 0);
    if (status == STATUS_OK)
        status = gdb_ask_monitor(
            gdb, "lmap fwprof_bank [flash list] {list driver $fwprof_bank(driver)}", &output, err);
    setup->side_effect = effect_of_probing(buffer_text(&output));
    buffer_free(&output);
    return status;
}
