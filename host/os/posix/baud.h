/* Apart from serial_port.c, because Linux's header for it clashes with <termios.h>. */
#ifndef OS_POSIX_BAUD_H
#define OS_POSIX_BAUD_H

#include <stdbool.h>

/* Any rate that the port can make, and not only the standard ones. */
bool baud_set(int descriptor, unsigned baud);

#endif
