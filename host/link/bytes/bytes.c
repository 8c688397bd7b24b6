#include "link/bytes/bytes.h"

#include "link/bytes/serial.h"
#include "link/bytes/tcp.h"

#include <stdio.h>
#include <stdlib.h>

struct channel_link {
    struct byte_link link;
    struct channel channel;
};

static struct channel *channel_of(struct byte_link *link)
{
    return &((struct channel_link *)link)->channel;
}

static enum status read_channel(struct byte_link *link, void *data, size_t size, size_t *got,
                                double timeout, struct error *err)
{
    return channel_read(channel_of(link), data, size, got, timeout, err);
}

static enum status write_channel(struct byte_link *link, const void *data, size_t size,
                                 double timeout, struct error *err)
{
    return channel_write(channel_of(link), data, size, timeout, err);
}

static void close_channel(struct byte_link *link)
{
    channel_close(channel_of(link));
    free(link);
}

enum status byte_link_over_channel(struct channel *channel, struct byte_link **link,
                                   struct error *err)
{
    static const struct byte_link_operations operations = {read_channel, write_channel,
                                                           close_channel};
    struct channel_link *made = calloc(1, sizeof *made);
    if (!made) {
        channel_close(channel);
        return error_no_memory(err);
    }
    made->link.operations = &operations;
    made->channel = *channel;
    snprintf(made->link.name, sizeof made->link.name, "%s", channel->name);
    *link = &made->link;
    return STATUS_OK;
}

enum status byte_link_open(const char *where, unsigned baud, struct byte_link **link,
                           struct error *err)
{
    return channel_is_address(where) ? tcp_open(where, link, err)
                                     : serial_open(where, baud, link, err);
}

enum status byte_link_read(struct byte_link *link, void *data, size_t size, size_t *got,
                           double timeout, struct error *err)
{
    return link->operations->read(link, data, size, got, timeout, err);
}

enum status byte_link_write(struct byte_link *link, const void *data, size_t size, double timeout,
                            struct error *err)
{
    return link->operations->write(link, data, size, timeout, err);
}

void byte_link_close(struct byte_link *link)
{
    if (link)
        link->operations->close(link);
}
