#include "os/serial_port.h"

#include "base/vector.h"
#include "os/channel.h"
#include "os/posix/baud.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

struct serial_port {
    struct channel channel;
};

static enum status start_port(int descriptor, const char *device, unsigned baud, struct error *err)
{
    struct termios modes;
    if (tcgetattr(descriptor, &modes) != 0)
        return STATUS_END;
    cfmakeraw(&modes);
    modes.c_iflag &= ~(tcflag_t)(IXOFF | IXANY | INPCK);
    modes.c_cflag = (modes.c_cflag & ~(tcflag_t)(CSTOPB | CRTSCTS)) | CLOCAL | CREAD;
    if (tcsetattr(descriptor, TCSANOW, &modes) != 0)
        return error_system(err, errno, "cannot set up %s", device);
    if (!baud_set(descriptor, baud))
        return error_set(err, "%s cannot run at %u baud; pass another --baud", device, baud);
    /*
     * USB serial devices often send nothing until DTR is up. What waits in a port with such lines
     * came at another speed, or long ago; in a pseudo-terminal it is sound.
     */
    if (ioctl(descriptor, TIOCMBIS, &(int){TIOCM_DTR}) == 0)
        tcflush(descriptor, TCIFLUSH);
    return STATUS_OK;
}

static enum status explain_refusal(const char *device, int cause, struct error *err)
{
    if (cause == ENOENT || cause == ENOTDIR || cause == EISDIR)
        return STATUS_END;
    error_write_system(err, cause, "cannot open %s", device);
    if (cause == EACCES)
        error_append(err, "; join the group that owns it, often dialout");
    if (cause == EBUSY)
        error_append(err, "; close any terminal program that holds it");
    return STATUS_FAILED;
}

enum status serial_port_open(const char *device, unsigned baud, struct serial_port **port,
                             struct error *err)
{
    *port = NULL;
    int descriptor = open(device, O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return explain_refusal(device, errno, err);
    enum status status = start_port(descriptor, device, baud, err);
    struct serial_port *made = status == STATUS_OK ? malloc(sizeof *made) : NULL;
    if (!made) {
        close(descriptor);
        return status == STATUS_OK ? error_no_memory(err) : status;
    }
    status = channel_adopt(&made->channel, descriptor, device, err);
    if (status == STATUS_OK)
        *port = made;
    else
        free(made);
    return status;
}

void serial_port_close(struct serial_port *port)
{
    channel_close(&port->channel);
    free(port);
}

enum status serial_port_read(struct serial_port *port, void *data, size_t size, size_t *got,
                             double timeout)
{
    struct error ignored;
    enum status status = channel_read(&port->channel, data, size, got, timeout, &ignored);
    return status == STATUS_FAILED ? STATUS_END : status;
}

enum status serial_port_write(struct serial_port *port, const void *data, size_t size,
                              double timeout)
{
    struct error ignored;
    enum status status = channel_write(&port->channel, data, size, timeout, &ignored);
    return status == STATUS_FAILED ? STATUS_END : status;
}

void serial_port_list(struct buffer *names)
{
    static const char *const patterns[] = {"/dev/ttyACM*", "/dev/ttyUSB*", "/dev/cu.*"};
    for (size_t i = 0; i < ARRAY_COUNT(patterns); i++) {
        glob_t found = {0};
        bool any = glob(patterns[i], 0, NULL, &found) == 0;
        for (size_t j = 0; any && j < found.gl_pathc; j++)
            buffer_printf(names, " %s", found.gl_pathv[j]);
        globfree(&found);
    }
}
