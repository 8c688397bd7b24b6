#include "probes.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    HEADER_SIZE = 8,
    LONGEST_PACKET = 65535,
};

static size_t read_list(struct usb_probe *probes)
{
    const char *text = getenv("SIMULATED_PROBES");
    size_t count = 0;
    char kind[16];
    for (int used; text && count < MAX_PROBES; text += used, count++) {
        struct usb_probe *probe = &probes[count];
        if (sscanf(text, " %15[^:]:%63[^:]:%u:%u%n", kind, probe->serial, &probe->port,
                   &probe->packet_size, &used) != 4)
            break;
        probe->kitprog = strcmp(kind, "kitprog") == 0;
        probe->picoprobe = strcmp(kind, "picoprobe") == 0;
        probe->lacks_queue = probe->picoprobe || strcmp(kind, "clone") == 0;
        probe->hid = strcmp(kind, "bulk") != 0 && !probe->kitprog && !probe->lacks_queue;
        probe->edbg = strcmp(kind, "edbg") == 0;
        probe->bulk = strcmp(kind, "hid") != 0 && !probe->edbg;
        probe->denied = strcmp(kind, "denied") == 0;
        probe->socket = -1;
    }
    return count;
}

struct usb_probe *usb_probe_at(size_t index)
{
    static struct usb_probe probes[MAX_PROBES];
    static size_t count;
    if (count == 0)
        count = read_list(probes);
    return index < count ? &probes[index] : NULL;
}

bool usb_probe_open(struct usb_probe *probe)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)probe->port),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int on = 1;
    usb_probe_close(probe);
    probe->socket = socket(AF_INET, SOCK_STREAM, 0);
    setsockopt(probe->socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return connect(probe->socket, (struct sockaddr *)&address, sizeof address) == 0;
}

void usb_probe_close(struct usb_probe *probe)
{
    if (probe->socket >= 0)
        close(probe->socket);
    probe->socket = -1;
}

bool usb_probe_send(struct usb_probe *probe, const uint8_t *data, size_t size)
{
    if (probe->lacks_queue && probe->busy)
        return true;
    probe->busy = true;
    uint8_t header[HEADER_SIZE] = {'D', 'A', 'P', 0, (uint8_t)size, (uint8_t)(size >> 8), 1, 0};
    return send(probe->socket, header, sizeof header, MSG_NOSIGNAL | MSG_MORE) == sizeof header &&
           send(probe->socket, data, size, MSG_NOSIGNAL) == (ssize_t)size;
}

int usb_probe_receive(struct usb_probe *probe, uint8_t *data, size_t room, int milliseconds)
{
    struct pollfd wait = {probe->socket, POLLIN};
    int ready;
    do
        ready = poll(&wait, 1, milliseconds);
    while (ready < 0 && errno == EINTR);
    if (ready == 0)
        return PROBE_TIMED_OUT;
    probe->busy = false;
    static uint8_t packet[LONGEST_PACKET];
    if (recv(probe->socket, packet, HEADER_SIZE, MSG_WAITALL) != HEADER_SIZE)
        return PROBE_GONE;
    size_t size = (size_t)(packet[4] | packet[5] << 8);
    if (recv(probe->socket, packet, size, MSG_WAITALL) != (ssize_t)size)
        return PROBE_GONE;
    memcpy(data, packet, size < room ? size : room);
    return (int)size;
}
