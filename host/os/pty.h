/* Pseudo-terminals, which emulators and network bridges offer in place of a serial port. */
#ifndef OS_PTY_H
#define OS_PTY_H

#include "os/channel.h"

/* Whether the path leads to one. */
bool pty_is_at(const char *path);
/* Opens it for raw bytes: no echo, and no changes to line ends. */
enum status pty_open(struct channel *channel, const char *path, struct error *err);

#endif
