/* CMSIS-DAP over TCP: each packet follows "DAP\0", its length, its type and a spare byte. */
#include "base/buffer.h"
#include "base/cursor.h"
#include "link/dap/transport.h"
#include "link/link.h"
#include "os/channel.h"
#include "os/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LENGTH_AT = 4,
    TYPE_AT = 6,
    HEADER_SIZE = 8,
    TYPE_REQUEST = 1,
    TYPE_RESPONSE = 2,
};

static const uint8_t signature[LENGTH_AT] = {'D', 'A', 'P', 0};

struct tcp_probe {
    struct dap_transport transport;
    struct channel channel;
    size_t start, end; /* Of the unread bytes; one read often brings several replies. */
    uint8_t received[4 * DAP_MAX_PACKET];
};

static enum status send_packet(struct dap_transport *transport, const uint8_t *data, size_t size,
                               struct error *err)
{
    struct tcp_probe *probe = (struct tcp_probe *)transport;
    uint8_t packet[HEADER_SIZE + DAP_MAX_PACKET];
    memcpy(packet, signature, sizeof signature);
    bytes_store(packet + LENGTH_AT, size, 2, false);
    bytes_store(packet + TYPE_AT, TYPE_REQUEST, 2, false);
    memcpy(packet + HEADER_SIZE, data, size);
    return channel_write(&probe->channel, packet, HEADER_SIZE + size, LINK_TIMEOUT, err);
}

static enum status await_bytes(struct tcp_probe *probe, size_t size, double deadline,
                               struct error *err)
{
    while (probe->end - probe->start < size) {
        probe->end -= probe->start;
        memmove(probe->received, probe->received + probe->start, probe->end);
        probe->start = 0;
        size_t got;
        double left = deadline - clock_now();
        enum status status =
            channel_read(&probe->channel, probe->received + probe->end,
                         sizeof probe->received - probe->end, &got, left > 0 ? left : 0, err);
        if (status == STATUS_TIMEOUT)
            return error_status(err, status, "%s does not answer; another program may be using it",
                                probe->transport.name);
        if (status == STATUS_END)
            return error_set(err, "%s closed the connection", probe->transport.name);
        if (status != STATUS_OK)
            return status;
        probe->end += got;
    }
    return STATUS_OK;
}

static enum status receive_packet(struct dap_transport *transport, uint8_t *data, size_t *size,
                                  struct error *err)
{
    struct tcp_probe *probe = (struct tcp_probe *)transport;
    double deadline = clock_now() + LINK_TIMEOUT;
    enum status status = await_bytes(probe, HEADER_SIZE, deadline, err);
    if (status != STATUS_OK)
        return status;
    const uint8_t *header = probe->received + probe->start;
    *size = bytes_load(header + LENGTH_AT, 2, false);
    if (memcmp(header, signature, sizeof signature) != 0 || header[TYPE_AT] != TYPE_RESPONSE ||
        *size > DAP_MAX_PACKET)
        return error_set(err,
                         "the server at %s does not speak CMSIS-DAP; check the port, or use --gdb "
                         "or --openocd for a debug server",
                         probe->channel.name);
    status = await_bytes(probe, HEADER_SIZE + *size, deadline, err);
    if (status != STATUS_OK)
        return status;
    memcpy(data, probe->received + probe->start + HEADER_SIZE, *size);
    probe->start += HEADER_SIZE + *size;
    return STATUS_OK;
}

static void close_probe(struct dap_transport *transport)
{
    channel_close(&((struct tcp_probe *)transport)->channel);
    free(transport);
}

enum status dap_tcp_open(const char *address, struct dap_transport **transport, struct error *err)
{
    static const struct dap_transport_operations operations = {send_packet, receive_packet,
                                                               close_probe};
    struct tcp_probe *probe = calloc(1, sizeof *probe);
    if (!probe)
        return error_no_memory(err);
    enum status status = channel_connect(&probe->channel, address, LINK_TIMEOUT, err);
    if (status != STATUS_OK) {
        free(probe);
        return status;
    }
    probe->transport.operations = &operations;
    probe->transport.packet_size = DAP_MIN_PACKET;
    snprintf(probe->transport.name, sizeof probe->transport.name, "the CMSIS-DAP probe at %s",
             probe->channel.name);
    *transport = &probe->transport;
    return STATUS_OK;
}
