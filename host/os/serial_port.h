/* Serial ports, and the pseudo-terminals that emulators offer in their place. */
#ifndef OS_SERIAL_PORT_H
#define OS_SERIAL_PORT_H

#include "base/buffer.h"

struct serial_port;

/*
 * For raw bytes: eight bits, no parity, one stop bit, no flow control, and DTR up. Gives
 * STATUS_END, and leaves `err` alone, where the name is not that of a port.
 */
enum status serial_port_open(const char *device, unsigned baud, struct serial_port **port,
                             struct error *err);
void serial_port_close(struct serial_port *port);
/* These give STATUS_TIMEOUT when the time is up, and STATUS_END once the port has gone. */
enum status serial_port_read(struct serial_port *port, void *data, size_t size, size_t *got,
                             double timeout);
enum status serial_port_write(struct serial_port *port, const void *data, size_t size,
                              double timeout);
/* Appends the name of each port that a board could be on, after a space. */
void serial_port_list(struct buffer *names);

#endif
