/* Connecting to a GDB server: what it is, what it can do, and how it found the core. */
#include "link/gdb/gdb.h"
#include "link/gdb/state.h"
#include "link/openocd/setup.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

/* A scan of the debug port or a reset takes longer than other requests. */
#define MONITOR_TIMEOUT 30.0

enum {
    DEFAULT_PACKET_SIZE = 400,
    MIN_PACKET_SIZE = 64,
    MAX_PACKET_SIZE = 16384,
    PACKET_OVERHEAD = 32, /* The longest "Maddress,size:", with the framing. */
};

bool gdb_answered(const struct gdb_link *gdb, const char *text)
{
    return strcmp(gdb_reply(&gdb->session), text) == 0;
}

static size_t transfer_size_of(const char *features)
{
    const char *digits = gdb_list_find(features, "PacketSize=");
    uint64_t size;
    if (!digits || !gdb_hex_number(&digits, &size))
        size = DEFAULT_PACKET_SIZE;
    size = size < MIN_PACKET_SIZE   ? MIN_PACKET_SIZE
           : size > MAX_PACKET_SIZE ? MAX_PACKET_SIZE
                                    : size;
    return (size_t)(size - PACKET_OVERHEAD) / 2 / sizeof(uint32_t) * sizeof(uint32_t);
}

static enum status agree_on_features(struct gdb_link *gdb, struct error *err)
{
    struct gdb_session *session = &gdb->session;
    session->ack_owed = true; /* Frees a server that still waits for an earlier client's. */
    enum status status = gdb_request(session, err, "qSupported:swbreak+;hwbreak+");
    if (status == STATUS_END)
        error_append(err, "; most servers take one GDB at a time, and say why in their own log");
    if (status != STATUS_OK)
        return status;

    const char *features = gdb_reply(session);
    gdb->transfer_size = transfer_size_of(features);
    gdb->has_description = gdb_list_find(features, "qXfer:features:read+") != NULL;
    if (!gdb_list_find(features, "QStartNoAckMode+"))
        return STATUS_OK;
    status = gdb_request(session, err, "QStartNoAckMode");
    session->no_acks = status == STATUS_OK && gdb_answered(gdb, "OK");
    return status;
}

/* Runs a monitor command of our own, and tells whether its output holds `text`. */
static enum status ask_monitor(struct gdb_link *gdb, const char *command, const char *text,
                               bool *found, struct error *err)
{
    struct buffer output = {0};
    enum status status = gdb_ask_monitor(gdb, command, &output, err);
    *found = strstr(buffer_text(&output), text) != NULL;
    buffer_free(&output);
    return status;
}

static enum status ask_for_version(struct gdb_link *gdb, struct error *err)
{
    struct buffer output = {0};
    enum status status = gdb_ask_monitor(gdb, "version", &output, err);
    if (strstr(buffer_text(&output), "Open On-Chip Debugger"))
        gdb->server = GDB_SERVER_OPENOCD;
    /* It has no such command, and answers with its help. */
    if (strstr(buffer_text(&output), "info - print session information"))
        gdb->server = GDB_SERVER_PROBE_RS;
    buffer_free(&output);
    if (status != STATUS_OK || gdb->server != GDB_SERVER_OPENOCD)
        return status;
    status = ask_monitor(gdb, "concat < [" OPENOCD_IS_HIGH_LEVEL "] >", "< 1 >",
                         &gdb->link.rewrites_demcr, err);
    if (status != STATUS_OK)
        return status;
    return ask_monitor(gdb, "concat < [[target current] cget -event gdb-attach] >", "< >",
                       &gdb->connects_quietly, err);
}

static void name_link(struct gdb_link *gdb)
{
    static const char *const names[] = {
        [GDB_SERVER_OTHER] = "the GDB server",
        [GDB_SERVER_QEMU] = "QEMU's GDB stub",
        [GDB_SERVER_OPENOCD] = "OpenOCD's GDB port",
        [GDB_SERVER_PROBE_RS] = "probe-rs",
    };
    snprintf(gdb->link.name, sizeof gdb->link.name, "%s at %s", names[gdb->server],
             gdb->session.bytes->name);
}

static enum status identify_server(struct gdb_link *gdb, struct error *err)
{
    enum status status = gdb_request(&gdb->session, err, "qqemu.sstepbits");
    if (status != STATUS_OK)
        return status;
    if (gdb_list_find(gdb_reply(&gdb->session), "ENABLE="))
        gdb->server = GDB_SERVER_QEMU;
    else
        status = ask_for_version(gdb, err);
    name_link(gdb);
    gdb->link.halts_are_biased = gdb->server == GDB_SERVER_QEMU;
    gdb->link.reads_while_running =
        gdb->server == GDB_SERVER_OPENOCD && link_cpu_debug(&gdb->link)->reads_while_running;
    gdb->link.shared = gdb->server == GDB_SERVER_OPENOCD;
    if (gdb->server == GDB_SERVER_QEMU)
        gdb->link.cheap_read = gdb->transfer_size / 2;
    gdb->link.may_resume_at_close = gdb->server == GDB_SERVER_OTHER;
    gdb->interrupts_by_sigint = gdb->server != GDB_SERVER_OTHER;
    return status;
}

static enum status run_users_command(struct gdb_link *gdb, const char *command, struct error *err)
{
    enum status status = gdb_run_monitor(gdb, command, MONITOR_TIMEOUT, err);
    if (status != STATUS_OK)
        return status;
    const char *reply = gdb_reply(&gdb->session);
    if (!*reply || gdb_is_error(reply))
        return error_set(err, "%s refused the monitor command '%s'", gdb->link.name, command);

    return STATUS_OK;
}

/* `*stopped` is false where the server has no target, or refuses. */
static enum status ask_for_stop(struct gdb_link *gdb, const char *request, struct gdb_stop *stop,
                                bool *stopped, struct error *err)
{
    gdb->session.asks_for_stop = true;
    enum status status = gdb_request(&gdb->session, err, "%s", request);
    gdb->session.asks_for_stop = false;
    *stopped = gdb_stop_parse(gdb_reply(&gdb->session), stop) && !stop->exited;
    if (status == STATUS_OK && !*stopped)
        gdb->link.held = false;
    return status;
}

static enum status attach(struct gdb_link *gdb, unsigned target, struct error *err)
{
    struct gdb_stop stop;
    bool stopped;
    char request[32];
    snprintf(request, sizeof request, "vAttach;%x", target);
    enum status status = gdb_request(&gdb->session, err, "!");
    if (status == STATUS_OK)
        status = ask_for_stop(gdb, request, &stop, &stopped, err);
    if (status == STATUS_OK && !stopped)
        return error_set(err,
                         "%s cannot attach to target %u; scan for targets first, as with "
                         "--monitor swdp_scan, and give a number from that list",
                         gdb->link.name, target);
    return status;
}

/* Connecting stops the core, and only two servers let us tell whether it ran until then. */
static bool was_stopped_before(const struct gdb_link *gdb, const struct gdb_stop *stop)
{
    if (gdb->server == GDB_SERVER_QEMU)
        return gdb->session.event.size == 0; /* It tells of stopping a guest that ran. */
    return gdb->connects_quietly ||
           (gdb->server == GDB_SERVER_OPENOCD && stop->code == GDB_SIGNAL_TRAP);
}

static enum status learn_state(struct gdb_link *gdb, struct error *err)
{
    struct gdb_stop stop;
    bool stopped;
    enum status status = ask_for_stop(gdb, "?", &stop, &stopped, err);
    if (status != STATUS_OK)
        return status;
    if (!stopped)
        return error_set(err,
                         "%s has no target; a Black Magic Probe needs --monitor swdp_scan "
                         "--attach 1",
                         gdb->link.name);
    gdb->state = was_stopped_before(gdb, &stop) ? CORE_STOPPED : CORE_HELD;
    gdb->link.held = gdb->state == CORE_HELD;
    buffer_truncate(&gdb->session.event, 0);
    /* OpenOCD can be set to leave the core running, and then reports a stop only after a `c`. */
    if (gdb->server == GDB_SERVER_OPENOCD && stop.code == GDB_SIGNAL_NONE)
        return gdb_operations.resume(&gdb->link, err);
    return STATUS_OK;
}

static enum status set_up(struct gdb_link *gdb, const struct gdb_settings *opening,
                          struct error *err)
{
    enum status status = agree_on_features(gdb, err);
    if (status != STATUS_OK)
        return status;
    status = identify_server(gdb, err);
    /* So that a failure from here on resumes a core that our connecting stopped. */
    gdb->link.held =
        gdb->server == GDB_SERVER_QEMU ? gdb->session.event.size > 0 : !gdb->connects_quietly;

    for (size_t i = 0; status == STATUS_OK && i < opening->monitor_count; i++)
        status = run_users_command(gdb, opening->monitor[i], err);
    if (status == STATUS_OK && opening->attach)
        status = attach(gdb, opening->attach, err);
    if (status == STATUS_OK)
        status = learn_state(gdb, err);
    if (status == STATUS_OK)
        status = gdb_registers_locate(gdb, err);
    if (status == STATUS_OK)
        status = gdb_threads_list(gdb, err);
    return status;
}

enum status gdb_open_over(struct byte_link *bytes, const struct gdb_settings *opening,
                          const struct link_settings *settings, struct link **link,
                          struct error *err)
{
    struct gdb_link *gdb = calloc(1, sizeof *gdb);
    if (!gdb) {
        byte_link_close(bytes);
        return error_no_memory(err);
    }
    gdb->link = (struct link){.operations = &gdb_operations, .settings = *settings};
    gdb->session.link = &gdb->link;
    gdb->session.bytes = bytes;
    gdb->on_serial_port = opening->on_serial_port;
    gdb->state = CORE_STOPPED;
    name_link(gdb);

    enum status status = set_up(gdb, opening, err);
    if (status == STATUS_OK)
        *link = &gdb->link;
    else
        gdb_operations.close(&gdb->link);
    return status;
}

static const struct option options[] = {
    {"gdb", OPTION_TEXT, "HOST:PORT|DEVICE",
     "Use a GDB server: QEMU, OpenOCD, J-Link, pyOCD, or a Black Magic Probe's serial port. "
     "Where each core has a port, a capture takes it once for each.",
     .repeats = true},
    {"monitor", OPTION_TEXT, "COMMAND", "With --gdb, send this monitor command first.",
     .repeats = true},
    {"attach", OPTION_COUNT, "ID", "With --gdb, attach to the server's target with this number.",
     .most = INT_MAX},
    {0},
};

static enum status open_link(const struct arguments *arguments,
                             const struct link_settings *settings, struct link **link,
                             struct error *err)
{
    if (arguments_nth(arguments, "monitor", GDB_MAX_MONITOR_COMMANDS))
        return error_usage(err, "give --monitor at most %d times", GDB_MAX_MONITOR_COMMANDS);
    const char *address = arguments_text(arguments, "gdb", "");
    struct gdb_settings opening = {.on_serial_port = !channel_is_address(address),
                                   .attach = (unsigned)arguments_integer(arguments, "attach", 0)};
    for (const char *command;
         (command = arguments_nth(arguments, "monitor", opening.monitor_count));)
        opening.monitor[opening.monitor_count++] = command;

    struct byte_link *bytes;
    enum status status = byte_link_open(address, settings->baud, &bytes, err);
    return status == STATUS_OK ? gdb_open_over(bytes, &opening, settings, link, err) : status;
}

const struct link_kind link_gdb = {.options = options, .open_debugger = open_link};
