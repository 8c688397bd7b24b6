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
