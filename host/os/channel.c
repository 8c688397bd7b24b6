#include "os/channel.h"

#include "os/clock.h"
#include "os/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_PORT = 65535,
    READ_AHEAD = 64 * 1024,
    KEEPALIVE_SECONDS = 7200, /* The usual default, which libuv wants spelt out. */
    CONNECTING = 1,           /* libuv's results are 0 or negative. */
};

static const double write_retry_seconds = 0.001;

/*
 * It goes on reading between the calls, for as long as there is room: stopping and starting would
 * add two system calls to each round trip.
 */
struct channel_stream {
    union {
        uv_stream_t any;
        uv_tcp_t tcp;
        uv_pipe_t pipe;
    } handle;
    uv_connect_t connection;
    int result; /* Of connecting, and then the failure or the end that stopped the reading. */
    const bool *is_over;         /* Set in a named pipe, which is read through its writers. */
    struct channel_stream *next; /* Its first writer, and in that the second. */
    size_t start;
    size_t end;
    char received[READ_AHEAD];
};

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

static struct channel_stream *new_stream(void)
{
    return loop_get() ? calloc(1, sizeof(struct channel_stream)) : NULL;
}

static void take_stream(struct channel *channel, struct channel_stream *stream, const char *name)
{
    *channel = (struct channel){.open = true, .stream = stream};
    snprintf(channel->name, sizeof channel->name, "%s", name);
}

enum status channel_adopt(struct channel *channel, int descriptor, const char *name,
                          struct error *err)
{
    *channel = (struct channel){0};
    struct channel_stream *stream = new_stream();
    if (!stream) {
        file_close(descriptor);
        return error_no_memory(err);
    }
    uv_pipe_init(loop_get(), &stream->handle.pipe, false);
    take_stream(channel, stream, name);
    stream->result = uv_pipe_open(&stream->handle.pipe, descriptor);
    return STATUS_OK;
}

static void note_connection(uv_connect_t *connection, int result)
{
    ((struct channel_stream *)connection->handle)->result = result;
}

/* Gives libuv's result. */
static int connect_to(struct channel *channel, const struct sockaddr *place, const char *name,
                      double deadline)
{
    struct channel_stream *stream = new_stream();
    if (!stream)
        return UV_ENOMEM;
    uv_tcp_t *tcp = &stream->handle.tcp;
    uv_tcp_init(loop_get(), tcp);
    take_stream(channel, stream, name);
    int result = uv_tcp_connect(&stream->connection, tcp, place, note_connection);
    stream->result = result < 0 ? result : CONNECTING;
    while (stream->result == CONNECTING && loop_run(deadline))
        continue;
    result = stream->result == CONNECTING ? UV_ETIMEDOUT : stream->result;
    if (result < 0) {
        channel_close(channel);
        return result;
    }
    uv_tcp_nodelay(tcp, true);
    uv_tcp_keepalive(tcp, true, KEEPALIVE_SECONDS);
    return 0;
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
    uv_getaddrinfo_t lookup;
    /* With no host, the resolver gives the loopback addresses without asking anyone. */
    int result = uv_getaddrinfo(loop_get(), &lookup, NULL, host_size ? host : NULL, port, &hints);
    if (result < 0)
        return error_set(err, "cannot find the host %s: %s", host, uv_strerror(result));

    double deadline = clock_now() + timeout;
    for (struct addrinfo *place = lookup.addrinfo; place && !channel->open;
         place = place->ai_next) {
        int failure = connect_to(channel, place->ai_addr, name, deadline);
        /* A refusal says more than a missing address family. */
        if (result != UV_ECONNREFUSED && result != UV_ENOMEM)
            result = failure;
    }
    uv_freeaddrinfo(lookup.addrinfo);
    if (channel->open)
        return STATUS_OK;
    return result == UV_ENOMEM ? error_no_memory(err)
                               : error_uv(err, result, "cannot connect to %s", name);
}

static void accept_writer(uv_stream_t *handle, int result)
{
    struct channel_stream *pipe = (struct channel_stream *)handle;
    struct channel_stream *writer = result < 0 ? NULL : new_stream();
    if (!writer) {
        pipe->result = result < 0 ? result : UV_ENOMEM;
        return;
    }
    uv_pipe_init(loop_get(), &writer->handle.pipe, false);
    writer->result = uv_accept(handle, &writer->handle.any);
    struct channel_stream *last = pipe;
    while (last->next)
        last = last->next;
    last->next = writer;
}

int channel_listen(struct channel *channel, const char *path, const char *name, const bool *is_over)
{
    struct channel_stream *stream = new_stream();
    if (!stream)
        return UV_ENOMEM;
    stream->is_over = is_over;
    uv_pipe_init(loop_get(), &stream->handle.pipe, false);
    take_stream(channel, stream, name);
    int result = uv_pipe_bind(&stream->handle.pipe, path);
    if (result == 0)
        result = uv_listen(&stream->handle.any, 1, accept_writer);
    if (result < 0)
        channel_close(channel);
    return result;
}

static void drop_next(struct channel_stream *stream)
{
    struct channel_stream *dropped = stream->next;
    stream->next = dropped->next;
    loop_free_handle(dropped);
}

void channel_close(struct channel *channel)
{
    while (channel->open && channel->stream->next)
        drop_next(channel->stream);
    if (channel->open)
        loop_free_handle(channel->stream);
    channel->open = false;
}

static enum status link_error(const struct channel *channel, int result, struct error *err)
{
    if (result == UV_EOF || result == UV_ECONNRESET || result == UV_ECONNABORTED ||
        result == UV_EPIPE)
        return error_status(err, STATUS_END, "%s closed the connection", channel->name);
    return error_uv(err, result, "lost the link to %s", channel->name);
}

static void offer_room(uv_handle_t *handle, size_t suggested, uv_buf_t *room)
{
    (void)suggested;
    struct channel_stream *stream = (struct channel_stream *)handle;
    *room = uv_buf_init(stream->received + stream->end, (unsigned)(READ_AHEAD - stream->end));
}

static void note_received(uv_stream_t *handle, ssize_t size, const uv_buf_t *room)
{
    (void)room;
    struct channel_stream *stream = (struct channel_stream *)handle;
    if (size < 0)
        stream->result = (int)size;
    else
        stream->end += (size_t)size;
    if (size < 0 || stream->end == READ_AHEAD)
        uv_read_stop(handle);
}

/* Whether there are bytes or an end to report. If not, the loop will fetch them. */
static bool poll_stream(struct channel_stream *stream)
{
    if (stream->start < stream->end || stream->result < 0)
        return true;
    stream->start = stream->end = 0;
    int result = uv_read_start(&stream->handle.any, offer_room, note_received);
    stream->result = result == UV_EALREADY ? 0 : result;
    return stream->result < 0;
}

/* The stream that has something to report, or null. */
static struct channel_stream *poll_channel(const struct channel *channel)
{
    struct channel_stream *own = channel->stream;
    if (!own->is_over)
        return poll_stream(own) ? own : NULL;
    for (struct channel_stream *before = own, *writer; (writer = before->next);) {
        if (!poll_stream(writer))
            before = writer;
        else if (writer->start < writer->end || writer->result != UV_EOF)
            return writer;
        else
            drop_next(before);
    }
    if (own->result == 0 && !own->next && *own->is_over)
        own->result = UV_EOF;
    return own->result < 0 ? own : NULL;
}

bool channel_wait_any(struct channel *const *channels, size_t count, double timeout)
{
    double deadline = clock_now() + timeout;
    for (bool in_time = true;; in_time = loop_run(deadline)) {
        for (size_t i = 0; i < count; i++) {
            if (channels[i]->open && poll_channel(channels[i]))
                return true;
        }
        if (!in_time)
            return false;
    }
}

enum status channel_read(struct channel *channel, void *data, size_t size, size_t *got,
                         double timeout, struct error *err)
{
    *got = 0;
    if (!channel->open)
        return link_error(channel, UV_EOF, err);
    if (!channel_wait_any(&channel, 1, timeout))
        return error_status(err, STATUS_TIMEOUT, "%s did not answer within %.3g s", channel->name,
                            timeout);
    struct channel_stream *stream = poll_channel(channel);
    size_t ready = stream->end - stream->start;
    if (ready == 0)
        return link_error(channel, stream->result, err);
    *got = ready < size ? ready : size;
    memcpy(data, stream->received + stream->start, *got);
    stream->start += *got;
    return STATUS_OK;
}

enum status channel_write(struct channel *channel, const void *data, size_t size, double timeout,
                          struct error *err)
{
    if (!channel->open)
        return link_error(channel, UV_EOF, err);
    double deadline = clock_now() + timeout;
    /* A write that is left to the loop could not be taken back when the time is up. */
    for (size_t done = 0; done < size;) {
        uv_buf_t rest = uv_buf_init((char *)data + done, (unsigned)(size - done));
        int result = uv_try_write(&channel->stream->handle.any, &rest, 1);
        if (result >= 0)
            done += (size_t)result;
        else if (result != UV_EAGAIN)
            return link_error(channel, result, err);
        else if (clock_now() < deadline)
            clock_sleep(write_retry_seconds);
        else
            return error_status(err, STATUS_TIMEOUT, "%s took no data for %.3g s", channel->name,
                                timeout);
    }
    return STATUS_OK;
}
