#include "link/bytes/serial.h"

#include "os/file.h"
#include "os/serial_port.h"

#include <stdlib.h>

struct serial_link {
    struct byte_link link;
    struct serial_port *port;
};

static struct serial_port *port_of(struct byte_link *link)
{
    return ((struct serial_link *)link)->port;
}

static enum status explain(const struct byte_link *link, enum status status, const char *silence,
                           double timeout, struct error *err)
{
    if (status == STATUS_TIMEOUT)
        error_write(err, "%s %s %.3g s", link->name, silence, timeout);
    else if (status != STATUS_OK)
        error_write(err, "lost the serial port %s; was it unplugged?", link->name);
    return status;
}

static enum status read_port(struct byte_link *link, void *data, size_t size, size_t *got,
                             double timeout, struct error *err)
{
    return explain(link, serial_port_read(port_of(link), data, size, got, timeout),
                   "did not answer within", timeout, err);
}

static enum status write_port(struct byte_link *link, const void *data, size_t size, double timeout,
                              struct error *err)
{
    return explain(link, serial_port_write(port_of(link), data, size, timeout), "took no data for",
                   timeout, err);
}

static void close_port(struct byte_link *link)
{
    serial_port_close(port_of(link));
    free(link);
}

static enum status not_a_port(const char *device, struct error *err)
{
    struct buffer ports = {0};
    serial_port_list(&ports);
    error_write(err, file_exists(device) ? "%s is not a serial port" : "there is no device %s",
                device);
    if (ports.size)
        error_append(err, "; the serial ports here are%s", buffer_text(&ports));
    else
        error_append(err, "; is the board plugged in?");
    buffer_free(&ports);
    return STATUS_FAILED;
}

enum status serial_open(const char *device, unsigned baud, struct byte_link **link,
                        struct error *err)
{
    static const struct byte_link_operations operations = {read_port, write_port, close_port};
    *link = NULL;
    struct serial_link *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory(err);
    enum status status = serial_port_open(device, baud, &made->port, err);
    if (status != STATUS_OK) {
        free(made);
        return status == STATUS_END ? not_a_port(device, err) : status;
    }
    made->link = (struct byte_link){.operations = &operations, .baud = baud};
    snprintf(made->link.name, sizeof made->link.name, "%s", device);
    *link = &made->link;
    return STATUS_OK;
}

static const struct option options[] = {
    {"serial", OPTION_PATH, "DEVICE",
     "Read the runtime's stream, or SWO, from a serial port. Each core may have one.",
     .repeats = true},
    {0},
};

static enum status open_link(const struct arguments *arguments, unsigned baud,
                             struct byte_link **link, struct error *err)
{
    return serial_open(arguments_text(arguments, "serial", ""), baud, link, err);
}

const struct link_kind link_serial = {.options = options, .open_wire = open_link};
