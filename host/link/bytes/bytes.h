/* A link that only moves bytes: a serial port or a TCP connection. */
#ifndef LINK_BYTES_BYTES_H
#define LINK_BYTES_BYTES_H

#include "os/channel.h"

enum {
    BYTE_LINK_DEFAULT_BAUD = 115200
};

struct byte_link;

struct byte_link_operations {
    enum status (*read)(struct byte_link *link, void *data, size_t size, size_t *got,
                        double timeout, struct error *err);
    enum status (*write)(struct byte_link *link, const void *data, size_t size, double timeout,
                         struct error *err);
    void (*close)(struct byte_link *link);
};

/* Each kind of link has this as its first member. */
struct byte_link {
    const struct byte_link_operations *operations;
    char name[280]; /* For messages: "/dev/ttyACM0", "localhost:4444". */
    unsigned baud;  /* 0 where the link has no such rate. */
};

/* TCP where `where` has the form of an address, and otherwise a serial port at `baud`. */
enum status byte_link_open(const char *where, unsigned baud, struct byte_link **link,
                           struct error *err);
/* A link over an open channel, which it takes over even if it fails. */
enum status byte_link_over_channel(struct channel *channel, struct byte_link **link,
                                   struct error *err);

/*
 * Waits up to `timeout` seconds for at least one byte. Gives STATUS_TIMEOUT if none came, and
 * STATUS_END once the other side has closed or was unplugged. Both fill `err`.
 */
enum status byte_link_read(struct byte_link *link, void *data, size_t size, size_t *got,
                           double timeout, struct error *err);
/* Writes all of the bytes. */
enum status byte_link_write(struct byte_link *link, const void *data, size_t size, double timeout,
                            struct error *err);
/* Closes and frees the link, which may be null. */
void byte_link_close(struct byte_link *link);

#endif
