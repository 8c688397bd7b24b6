#include "link/bytes/tcp.h"

enum {
    CONNECT_SECONDS = 5
};

enum status tcp_open(const char *address, struct byte_link **link, struct error *err)
{
    *link = NULL;
    struct channel channel;
    enum status status = channel_connect(&channel, address, CONNECT_SECONDS, err);
    if (status == STATUS_FAILED)
        error_append(err, "; check the address, and that the server is running");
    return status == STATUS_OK ? byte_link_over_channel(&channel, link, err) : status;
}

static const struct option options[] = {
    {"tcp", OPTION_TEXT, "HOST:PORT",
     "Read the runtime's stream, or SWO, by TCP. Each core may have a port.", .repeats = true},
    {0},
};

static enum status open_link(const struct arguments *arguments, unsigned baud,
                             struct byte_link **link, struct error *err)
{
    (void)baud;
    return tcp_open(arguments_text(arguments, "tcp", ""), link, err);
}

const struct link_kind link_tcp = {.options = options, .open_wire = open_link};
