/* Sockets and pipes, with a limit on every wait. */
#ifndef OS_CHANNEL_H
#define OS_CHANNEL_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

/* All zeros is a closed one. It may be moved by assignment. */
struct channel {
    bool open;
    struct channel_stream *stream;
    char name[280]; /* For messages. */
};

/* Whether the text has the form HOST:PORT, [IPV6]:PORT, :PORT or PORT, and so is no device. */
bool channel_is_address(const char *text);
/* Connects by TCP, with no send delay. Without a host, to this machine. */
enum status channel_connect(struct channel *channel, const char *address, double timeout,
                            struct error *err);
/* Takes over the descriptor of a pipe or a terminal, even if it fails. */
enum status channel_adopt(struct channel *channel, int descriptor, const char *name,
                          struct error *err);
void channel_close(struct channel *channel);

/*
 * Waits up to `timeout` seconds for at least one byte; a signal does not cut the wait short. Gives
 * STATUS_TIMEOUT if none came, and STATUS_END once the other side has closed.
 */
enum status channel_read(struct channel *channel, void *data, size_t size, size_t *got,
                         double timeout, struct error *err);
enum status channel_write(struct channel *channel, const void *data, size_t size, double timeout,
                          struct error *err);
/* Waits until one of the channels can be read or has ended. Closed ones are passed over. */
bool channel_wait_any(struct channel *const *channels, size_t count, double timeout);

#endif
