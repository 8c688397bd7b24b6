#include "os/channel.h"

#include "os/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    MAX_WAITED = 8,
    MAX_PORT = 65535,
    LONGEST_POLL_MS = 60000,
};

static bool wait_until(struct pollfd *waited, size_t count, double deadline)
{
    for (;;) {
        double left_ms = fmin(fmax(deadline - clock_now(), 0) * 1000, LONGEST_POLL_MS);
        if (poll(waited, (nfds_t)count, (int)ceil(left_ms)) > 0)
            return true;
        if (clock_now() >= deadline)
            return false;
    }
}

static bool wait_for(int descriptor, short events, double deadline)
{
    struct pollfd waited = {.fd = descriptor, .events = events};
    return wait_until(&waited, 1, deadline);
}

static const char *port_of(const char *address)
{
    const char *colon = strrchr(address, ':');
    return colon ? colon + 1 : address;
}

bool channel_is_address(const char *text)
{
    const char *port = port_of(text);
    return *port && port[strspn(port, "0123456789")] == '\0' && !strchr(text, '/');
}

static void prepare(int descriptor)
{
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) | O_NONBLOCK);
}

void channel_adopt(struct channel *channel, int descriptor, const char *name)
{
    prepare(descriptor);
    *channel = (struct channel){.open = true, .descriptor = descriptor};
    snprintf(channel->name, sizeof channel->name, "%s", name);
}

/* A connected socket, or -1 with the cause in `*failure`. */
static int connect_to(const struct addrinfo *place, double deadline, int *failure)
{
    int descriptor = socket(place->ai_family, place->ai_socktype, place->ai_protocol);
    if (descriptor < 0) {
        *failure = errno;
        return -1;
    }
    prepare(descriptor);
    *failure = connect(descriptor, place->ai_addr, place->ai_addrlen) == 0 ? 0 : errno;
    if (*failure == EINPROGRESS) {
        socklen_t size = sizeof *failure;
        *failure = ETIMEDOUT;
        if (wait_for(descriptor, POLLOUT, deadline))
            getsockopt(descriptor, SOL_SOCKET, SO_ERROR, failure, &size);
    }
    if (*failure) {
        close(descriptor);
        return -1;
    }
    int yes = 1;
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
    setsockopt(descriptor, SOL_SOCKET, SO_KEEPALIVE, &yes, sizeof yes);
    return descriptor;
}

enum status channel_connect(struct channel *channel, const char *address, double timeout,
                            struct error *err)
{
    *channel = (struct channel){0};
    const char *port = port_of(address);
    long number = strtol(port, NULL, 10);
    char host[256] = "localhost";
    size_t host_size = port > address ? (size_t)(port - address - 1) : 0;
    if (!channel_is_address(address) || number < 1 || number > MAX_PORT || host_size >= sizeof host)
        return error_usage(err, "'%s' is no address; write HOST:PORT, with a port from 1 to %d",
                           address, MAX_PORT);
    bool bracketed = host_size > 2 && address[0] == '[' && address[host_size - 1] == ']';
    if (host_size)
        snprintf(host, sizeof host, "%.*s", (int)host_size - 2 * bracketed, address + bracketed);

    char name[sizeof channel->name];
    snprintf(name, sizeof name, bracketed ? "[%s]:%ld" : "%s:%ld", host, number);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *places;
    /* With no host, the resolver gives the loopback addresses without asking anyone. */
    int result = getaddrinfo(host_size ? host : NULL, port, &hints, &places);
    if (result != 0)
        return error_set(err, "cannot find the host %s: %s", host, gai_strerror(result));

    double deadline = clock_now() + timeout;
    int descriptor = -1;
    int cause = 0;
    for (const struct addrinfo *place = places; place && descriptor < 0; place = place->ai_next) {
        int failure;
        descriptor = connect_to(place, deadline, &failure);
        /* A refusal says more than a missing address family. */
        if (cause != ECONNREFUSED)
            cause = failure;
    }
    freeaddrinfo(places);
    if (descriptor < 0)
        return error_system(err, cause, "cannot connect to %s", name);
    channel_adopt(channel, descriptor, name);
    return STATUS_OK;
}

void channel_close(struct channel *channel)
{
    if (channel->open)
        close(channel->descriptor);
    channel->open = false;
}

/* What the last read's or write's errno means. STATUS_OK where it is worth another try. */
static enum status judge_errno(const struct channel *channel, struct error *err)
{
    if (errno == EAGAIN || errno == EINTR)
        return STATUS_OK;
    if (errno == ECONNRESET || errno == EPIPE)
        return error_status(err, STATUS_END, "%s closed the connection", channel->name);
    return error_system(err, errno, "lost the link to %s", channel->name);
}

enum status channel_read(struct channel *channel, void *data, size_t size, size_t *got,
                         double timeout, struct error *err)
{
    double deadline = clock_now() + timeout;
    *got = 0;
    while (channel->open) {
        if (!wait_for(channel->descriptor, POLLIN, deadline))
            return error_status(err, STATUS_TIMEOUT, "%s did not answer within %.3g s",
                                channel->name, timeout);
        ssize_t result = read(channel->descriptor, data, size);
        if (result > 0) {
            *got = (size_t)result;
            return STATUS_OK;
        }
        if (result == 0)
            break;
        enum status status = judge_errno(channel, err);
        if (status != STATUS_OK)
            return status;
    }
    return error_status(err, STATUS_END, "%s closed the connection", channel->name);
}

enum status channel_write(struct channel *channel, const void *data, size_t size, double timeout,
                          struct error *err)
{
    if (!channel->open)
        return error_status(err, STATUS_END, "%s closed the connection", channel->name);
    double deadline = clock_now() + timeout;
    for (size_t done = 0; done < size;) {
        const char *rest = (const char *)data + done;
        ssize_t result = send(channel->descriptor, rest, size - done, MSG_NOSIGNAL);
        if (result < 0 && errno == ENOTSOCK)
            result = write(channel->descriptor, rest, size - done);
        if (result >= 0) {
            done += (size_t)result;
            continue;
        }
        enum status status = judge_errno(channel, err);
        if (status != STATUS_OK)
            return status;
        if (!wait_for(channel->descriptor, POLLOUT, deadline))
            return error_status(err, STATUS_TIMEOUT, "%s took no data for %.3g s", channel->name,
                                timeout);
    }
    return STATUS_OK;
}

bool channel_wait_any(struct channel *const *channels, size_t count, double timeout)
{
    struct pollfd waited[MAX_WAITED];
    size_t used = 0;
    for (size_t i = 0; i < count && used < MAX_WAITED; i++) {
        if (channels[i]->open)
            waited[used++] = (struct pollfd){.fd = channels[i]->descriptor, .events = POLLIN};
    }
    return wait_until(waited, used, clock_now() + timeout);
}
