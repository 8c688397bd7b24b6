#include "os/posix/baud.h"

#include <sys/ioctl.h>

#ifdef __linux__
#include <asm/ioctls.h>
#include <asm/termbits.h>
#include <math.h>

/* A UART misreads bytes beyond about this much. */
static const double greatest_error = 0.04;

bool baud_set(int descriptor, unsigned baud)
{
    struct termios2 modes;
    if (ioctl(descriptor, TCGETS2, &modes) != 0)
        return false;
    modes.c_cflag = (modes.c_cflag & ~(tcflag_t)(CBAUD | CIBAUD)) | BOTHER;
    modes.c_ispeed = modes.c_ospeed = baud;
    /* A driver that cannot make the rate takes another, and does not fail. */
    return ioctl(descriptor, TCSETS2, &modes) == 0 && ioctl(descriptor, TCGETS2, &modes) == 0 &&
           fabs((double)modes.c_ospeed - baud) <= greatest_error * baud;
}

#else
#include <termios.h>

/* macOS's call for other rates, from IOKit/serial/ioss.h. Pseudo-terminals lack it. */
#define IOSSIOSPEED _IOW('T', 2, speed_t)

bool baud_set(int descriptor, unsigned baud)
{
    struct termios modes;
    speed_t speed = baud;
    return (tcgetattr(descriptor, &modes) == 0 && cfsetspeed(&modes, speed) == 0 &&
            tcsetattr(descriptor, TCSANOW, &modes) == 0) ||
           ioctl(descriptor, IOSSIOSPEED, &speed) == 0;
}
#endif
