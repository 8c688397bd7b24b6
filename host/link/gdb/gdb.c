/* Memory and run control over a GDB connection that connect.c has set up. */
#include "link/gdb/state.h"
#include "os/clock.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define INTERRUPT "\x03"
#define CONTINUE_PACKET "$c#63"
/* Closing with bytes unread resets the connection, and the server may lose our last packet. */
#define DISCONNECT_WAIT 0.05
/* pyOCD drops an interrupt that comes before it has acted on the `c`. */
#define INTERRUPT_RETRY_TIME 0.5

enum {
    FILE_IO_EACCES = 13,
    FILE_IO_LAST_CONSOLE = 2,
};

static size_t smaller(uint64_t left, size_t right)
{
    return left < right ? (size_t)left : right;
}

static enum status read_memory(struct link *link, uint64_t address, void *data, size_t size,
                               struct error *err)
{
    struct gdb_link *gdb = (struct gdb_link *)link;
    for (size_t done = 0; done < size;) {
        size_t wanted = smaller(size - done, gdb->transfer_size);
        enum status status = gdb_threads_select(gdb, err);
        if (status == STATUS_OK)
            status = gdb_request(&gdb->session, err, "m%" PRIx64 ",%zx", address + done, wanted);
        if (status != STATUS_OK)
            return status;
        const char *reply = gdb_reply(&gdb->session);
        size_t digit_count = strlen(reply);
        if (gdb_is_error(reply) || digit_count == 0)
            return error_set(err, "%s cannot read the memory at 0x%08" PRIx64, link->name,
                             address + done);
        /* A server may give fewer bytes than were asked for. */
        if (digit_count % 2 || digit_count / 2 > wanted ||
            !gdb_hex_decode(reply, (uint8_t *)data + done, digit_count / 2))
            return gdb_unexpected(&gdb->session, "read memory", reply, err);
        done += digit_count / 2;
    }
    return STATUS_OK;
}

static enum status write_memory(struct link *link, uint64_t address, const void *data, size_t size,
                                struct error *err)
{
    struct gdb_link *gdb = (struct gdb_link *)link;
    struct buffer request = {0};
    enum status status = gdb_threads_select(gdb, err);
    for (size_t done = 0; status == STATUS_OK && done < size; done += gdb->transfer_size) {
        size_t count = smaller(size - done, gdb->transfer_size);
        buffer_truncate(&request, 0);
        buffer_printf(&request, "M%" PRIx64 ",%zx:", address + done, count);
        gdb_hex_append(&request, (const uint8_t *)data + done, count);
        status = gdb_exchange(&gdb->session, &request, LINK_TIMEOUT, err);
        if (status == STATUS_OK && strcmp(gdb_reply(&gdb->session), "OK") != 0)
            status = error_set(err, "%s cannot write the memory at 0x%08" PRIx64, link->name,
                               address + done);
    }
    buffer_free(&request);
    return status;
}

static enum status refuse_call(struct gdb_link *gdb, struct error *err)
{
    return gdb_start(&gdb->session, err, "F-1,%x", FILE_IO_EACCES);
}

static enum status serve_write(struct gdb_link *gdb, const char *arguments, struct error *err)
{
    uint64_t address;
    uint64_t size;
    if (*arguments++ != ',' || !gdb_hex_number(&arguments, &address) || *arguments++ != ',' ||
        !gdb_hex_number(&arguments, &size))
        return refuse_call(gdb, err);
    size = smaller(size, LINK_MAX_CONSOLE_WRITE);
    if (link_log_memory(&gdb->link, address, (size_t)size, err) != STATUS_OK)
        return gdb->link.broken ? STATUS_FAILED : refuse_call(gdb, err);
    return gdb_start(&gdb->session, err, "F%" PRIx64, size);
}

/* Semihosting that the server passes on. The firmware gets a console, and none of our files. */
static enum status serve_call(struct gdb_link *gdb, const char *call, struct error *err)
{
    const char *arguments = strchr(call, ',') + 1;
    uint64_t descriptor;
    if (!gdb_hex_number(&arguments, &descriptor) || descriptor > FILE_IO_LAST_CONSOLE)
        return refuse_call(gdb, err);
    if (gdb_list_find(call, "Fwrite,"))
        return serve_write(gdb, arguments, err);
    if (gdb_list_find(call, "Fisatty,"))
        return gdb_start(&gdb->session, err, "F1");
    if (gdb_list_find(call, "Fread,") || gdb_list_find(call, "Fclose,"))
        return gdb_start(&gdb->session, err, "F0");
    return refuse_call(gdb, err);
}

static enum core_state state_after_stop(struct gdb_link *gdb, const struct gdb_stop *stop,
                                        bool asked)
{
    if (stop->exited)
        return CORE_EXITED;
    if (!asked || stop->at_breakpoint)
        return CORE_STOPPED;
    if (stop->code == GDB_SIGNAL_TRAP)
        return gdb->interrupts_by_sigint ? CORE_STOPPED : CORE_HELD;
    gdb->interrupts_by_sigint |= stop->code == GDB_SIGNAL_INTERRUPT;
    bool is_ours = stop->code == GDB_SIGNAL_INTERRUPT || stop->code == GDB_SIGNAL_STOP ||
                   stop->code == GDB_SIGNAL_NONE;
    return is_ours ? CORE_HELD : CORE_STOPPED;
}

/* Acts on the event that the session holds, if any. `asked` says that we sent an interrupt. */
static enum status take_event(struct gdb_link *gdb, bool asked, struct error *err)
{
    struct gdb_session *session = &gdb->session;
    if (session->event.size == 0)
        return STATUS_OK;

    gdb->thread_selected = false;
    struct gdb_stop stop;
    if (!gdb_stop_parse(buffer_text(&session->event), &stop))
        return serve_call(gdb, buffer_text(&session->event), err);
    buffer_truncate(&session->event, 0);
    gdb->state = state_after_stop(gdb, &stop, asked);
    gdb->link.held = gdb->state == CORE_HELD;
    return STATUS_OK;
}

static enum status resume(struct link *link, struct error *err)
{
    struct gdb_link *gdb = (struct gdb_link *)link;
    enum status status = gdb_start(&gdb->session, err, "c");
    if (status == STATUS_OK) {
        gdb->state = CORE_RUNNING;
        link->held = false;
    }
    return status;
}

static enum status poll_events(struct link *link, enum core_state *state, struct error *err)
{
    struct gdb_link *gdb = (struct gdb_link *)link;
    enum status status = STATUS_OK;
    if (gdb->state == CORE_RUNNING)
        status = gdb_await_event(&gdb->session, 0, err);
    bool ran = gdb->state == CORE_RUNNING;
    if (status == STATUS_OK)
        status = take_event(gdb, gdb->spare_interrupt || gdb->crossed_interrupt, err);
    if (status == STATUS_OK && ran && gdb->state == CORE_HELD) {
        gdb->spare_interrupt = gdb->crossed_interrupt = false;
        status = resume(link, err);
    }
    *state = gdb->state;
    return status;
}

static enum status read_state(struct link *link, enum core_state *state, struct error *err)
{
    struct gdb_link *gdb = (struct gdb_link *)link;
    enum status status = STATUS_OK;
    /* OpenOCD looks at the core ten times a second, and before any command, even a blank one. */
    if (gdb->server == GDB_SERVER_OPENOCD && gdb->state == CORE_RUNNING)
        status = gdb_request(&gdb->session, err, "qRcmd,%x", ' ');
    return status == STATUS_OK ? poll_events(link, state, err) : status;
}

static enum status halt(struct link *link, enum core_state *state, struct error *err)
{
    struct gdb_link *gdb = (struct gdb_link *)link;
    double deadline = clock_now() + LINK_TIMEOUT;
    enum status status = poll_events(link, state, err);
    double retry_time = gdb->server == GDB_SERVER_OTHER ? INTERRUPT_RETRY_TIME : LINK_TIMEOUT;
    gdb->spare_interrupt = false;
    /* An interrupt that crosses a system call is lost too, and must be sent again. */
    while (status == STATUS_OK && gdb->state == CORE_RUNNING) {
        if (clock_now() >= deadline) {
            link->broken = true;
            return error_status(err, STATUS_TIMEOUT,
                                "%s did not stop the core within %.0f s; check the server, the "
                                "cable and the target's power",
                                link->name, LINK_TIMEOUT);
        }
        link->held = true; /* As it may be, even if the answer is lost. */
        status = gdb_send_raw(&gdb->session, INTERRUPT, err);
        if (status == STATUS_OK)
            status = gdb_await_event(&gdb->session, fmin(retry_time, deadline - clock_now()), err);
        gdb->spare_interrupt |= gdb->session.event.size == 0;
        if (status == STATUS_OK)
            status = take_event(gdb, true, err);
        gdb->crossed_interrupt |= gdb->server == GDB_SERVER_OPENOCD && gdb->state == CORE_STOPPED;
    }
    *state = gdb->state;
    return status;
}

static enum status park(struct link *link, struct error *err)
{
    struct gdb_link *gdb = (struct gdb_link *)link;
    enum core_state state;
    enum status status = halt(link, &state, err);
    if (status == STATUS_OK && state == CORE_HELD) {
        gdb->state = CORE_STOPPED;
        link->held = false;
    }
    return status;
}

static bool detach(struct gdb_link *gdb)
{
    struct error ignored;
    enum status status = STATUS_OK;
    for (unsigned process = gdb->process_count; status == STATUS_OK && process > 0; process--)
        status = gdb_request(&gdb->session, &ignored, "D;%x", process);
    if (gdb->process_count == 0)
        status = gdb_request(&gdb->session, &ignored, "D");
    return status == STATUS_OK && gdb_answered(gdb, "OK");
}

/*
 * Servers differ in what `D` does to the core, so most connections just end. QEMU would go on
 * passing system calls to a debugger that is gone, and a probe on a serial port sees no end; both
 * resume on `D`. probe-rs exits without it, and leaves the core as it is.
 */
static void disconnect(struct gdb_link *gdb)
{
    struct gdb_session *session = &gdb->session;
    struct error ignored;
    enum core_state state = gdb->state;
    bool detaches = gdb->server == GDB_SERVER_QEMU || gdb->on_serial_port;
    if (!gdb->link.broken && state == CORE_RUNNING && detaches &&
        halt(&gdb->link, &state, &ignored) == STATUS_OK && state == CORE_HELD && detach(gdb)) {
        /* QEMU takes any byte as an interrupt, even the acknowledgement of that answer. */
        if (gdb->server != GDB_SERVER_QEMU)
            gdb_send_raw(session, "", &ignored);
        return;
    }
    /* A server that garbles its answers may still understand us. */
    gdb_send_raw(session, gdb->link.held ? CONTINUE_PACKET : "", &ignored);
    if (gdb->server == GDB_SERVER_PROBE_RS && !gdb->link.broken && detach(gdb)) {
        gdb_send_raw(session, "", &ignored);
        return;
    }
    buffer_truncate(&session->event, 0);
    gdb_await_event(session, DISCONNECT_WAIT, &ignored);
}

static void close_link(struct link *link)
{
    struct gdb_link *gdb = (struct gdb_link *)link;
    disconnect(gdb);
    gdb_session_free(&gdb->session);
    buffer_free(&gdb->threads);
    free(gdb);
}

const struct link_operations gdb_operations = {
    .close = close_link,
    .read = read_memory,
    .write = write_memory,
    .state = read_state,
    .halt = halt,
    .resume = resume,
    .read_registers = gdb_registers_read,
    .write_register = gdb_registers_write,
    .park = park,
    .select_core = gdb_threads_pick,
    .describe = gdb_describe,
};
