#include "link/bytes/serial.h"

#include "os/file.h"

#include <errno.h>
#include <libserialport.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>

enum {
    DATA_BITS = 8,
    STOP_BITS = 1,
    MAX_PORTS_NAMED = 8,
};

struct serial_link {
    struct byte_link link;
    struct sp_port *port;
};

static struct sp_port *port_of(struct byte_link *link)
{
    return ((struct serial_link *)link)->port;
}

/* To libserialport, 0 means no limit. */
static unsigned milliseconds(double seconds)
{
    return (unsigned)fmin(fmax(ceil(seconds * 1000), 1), INT_MAX);
}

static enum status unplugged(const struct byte_link *link, struct error *err)
{
    return error_status(err, STATUS_END, "lost the serial port %s; was it unplugged?", link->name);
}

static enum status read_port(struct byte_link *link, void *data, size_t size, size_t *got,
                             double timeout, struct error *err)
{
    int result = sp_blocking_read_next(port_of(link), data, size, milliseconds(timeout));
    *got = result > 0 ? (size_t)result : 0;
    if (result > 0)
        return STATUS_OK;
    /* A port that has gone reads like a silent one, but fails when asked for its state. */
    if (result < 0 || sp_input_waiting(port_of(link)) < 0)
        return unplugged(link, err);
    return error_status(err, STATUS_TIMEOUT, "%s did not answer within %.3g s", link->name,
                        timeout);
}

static enum status write_port(struct byte_link *link, const void *data, size_t size, double timeout,
                              struct error *err)
{
    int result = sp_blocking_write(port_of(link), data, size, milliseconds(timeout));
    if (result < 0)
        return unplugged(link, err);
    if ((size_t)result < size)
        return error_status(err, STATUS_TIMEOUT, "%s took no data for %.3g s", link->name, timeout);
    return STATUS_OK;
}

static void close_port(struct byte_link *link)
{
    sp_close(port_of(link));
    sp_free_port(port_of(link));
    free(link);
}

static enum status not_a_port(const char *device, struct error *err)
{
    error_write(err, file_exists(device) ? "%s is not a serial port" : "there is no device %s",
                device);
    struct sp_port **ports;
    if (sp_list_ports(&ports) != SP_OK)
        return STATUS_FAILED;
    error_append(err, ports[0] ? "; the serial ports here are" : "; is the board plugged in?");
    for (size_t i = 0; ports[i] && i < MAX_PORTS_NAMED; i++)
        error_append(err, "%s %s", i ? "," : "", sp_get_port_name(ports[i]));
    sp_free_port_list(ports);
    return STATUS_FAILED;
}

static enum status start_port(struct sp_port *port, const char *device, unsigned baud,
                              struct error *err)
{
    if (sp_open(port, SP_MODE_READ_WRITE) != SP_OK) {
        int cause = sp_last_error_code();
        error_write_system(err, cause, "cannot open %s", device);
        error_append(err, cause == EACCES ? "; join the group that owns it, often dialout"
                                          : "; close any terminal program that holds it");
        return STATUS_FAILED;
    }
    if (baud > INT_MAX || sp_set_baudrate(port, (int)baud) != SP_OK ||
        sp_set_bits(port, DATA_BITS) != SP_OK || sp_set_parity(port, SP_PARITY_NONE) != SP_OK ||
        sp_set_stopbits(port, STOP_BITS) != SP_OK ||
        sp_set_flowcontrol(port, SP_FLOWCONTROL_NONE) != SP_OK)
        return error_set(err, "%s cannot run at %u baud; pass another --baud", device, baud);
    /* USB serial devices often send nothing until DTR is up. Not every port has the line. */
    sp_set_dtr(port, SP_DTR_ON);
    /* What is waiting came at another speed, or long ago. */
    sp_flush(port, SP_BUF_INPUT);
    return STATUS_OK;
}

static enum status open_port(const char *device, unsigned baud, struct byte_link **link,
                             struct error *err)
{
    static const struct byte_link_operations operations = {read_port, write_port, close_port};
    struct serial_link *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory(err);
    if (sp_get_port_by_name(device, &made->port) != SP_OK) {
        free(made);
        return not_a_port(device, err);
    }
    made->link = (struct byte_link){.operations = &operations, .baud = baud};
    snprintf(made->link.name, sizeof made->link.name, "%s", device);
    enum status status = start_port(made->port, device, baud, err);
    if (status == STATUS_OK)
        *link = &made->link;
    else
        close_port(&made->link);
    return status;
}

enum status serial_open(const char *device, unsigned baud, struct byte_link **link,
                        struct error *err)
{
    *link = NULL;
    /* libserialport refuses a pseudo-terminal, which has no driver entry and no modem lines. */
    if (!channel_is_pty(device))
        return open_port(device, baud, link, err);
    struct channel channel;
    enum status status = channel_open_pty(&channel, device, err);
    return status == STATUS_OK ? byte_link_over_channel(&channel, link, err) : status;
}

static const struct option options[] = {
    {"serial", OPTION_PATH, "DEVICE", "Read the runtime's stream, or SWO, from a serial port."},
    {0},
};

static enum status open_link(const struct arguments *arguments, unsigned baud,
                             struct byte_link **link, struct error *err)
{
    return serial_open(arguments_text(arguments, "serial", ""), baud, link, err);
}

const struct link_kind link_serial = {.options = options, .open_wire = open_link};
