#include "os/serial_port.h"

#include "os/system.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    DATA_BITS = 8,
    LAST_PORT = 256,
    QUEUE_SIZE = 256 * 1024, /* Nothing reads the port while a capture is flushed. */
    LONGEST_WAIT_MS = 3600 * 1000,
};

struct serial_port {
    HANDLE handle;
    DWORD wait_ms; /* As last set: setting it takes a trip to the driver. */
};

static enum status start_port(HANDLE handle, const char *device, unsigned baud, struct error *err)
{
    DCB earlier = {.DCBlength = sizeof earlier};
    if (!GetCommState(handle, &earlier))
        return STATUS_END;
    SetupComm(handle, QUEUE_SIZE, QUEUE_SIZE);
    /* USB serial devices often send nothing until DTR is up. */
    DCB modes = {
        .DCBlength = sizeof modes,
        .BaudRate = baud,
        .fBinary = TRUE,
        .fDtrControl = DTR_CONTROL_ENABLE,
        .fRtsControl = RTS_CONTROL_ENABLE,
        .ByteSize = DATA_BITS,
        .Parity = NOPARITY,
        .StopBits = ONESTOPBIT,
        .XonLim = earlier.XonLim,
        .XoffLim = earlier.XoffLim,
        .XonChar = earlier.XonChar,
        .XoffChar = earlier.XoffChar,
    };
    if (!SetCommState(handle, &modes))
        return error_set(err, "%s cannot run at %u baud; pass another --baud", device, baud);
    /* What is waiting came at another speed, or long ago. */
    PurgeComm(handle, PURGE_RXCLEAR);
    return STATUS_OK;
}

static enum status explain_refusal(const char *device, DWORD cause, struct error *err)
{
    if (cause == ERROR_ACCESS_DENIED || cause == ERROR_SHARING_VIOLATION)
        return error_set(err, "cannot open %s; close any terminal program that holds it", device);
    int result = uv_translate_sys_error((int)cause);
    return result == UV_ENOENT ? STATUS_END : error_uv(err, result, "cannot open %s", device);
}

enum status serial_port_open(const char *device, unsigned baud, struct serial_port **port,
                             struct error *err)
{
    *port = NULL;
    /* From COM10 on, a port is found only in the folder of devices. */
    char path[MAX_PATH];
    snprintf(path, sizeof path, "%s%s", strpbrk(device, SYSTEM_FOLDER_ENDS) ? "" : "\\\\.\\",
             device);
    HANDLE handle =
        CreateFileA(path, GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING, 0, NULL);
    if (handle == INVALID_HANDLE_VALUE)
        return explain_refusal(device, GetLastError(), err);
    enum status status = start_port(handle, device, baud, err);
    *port = status == STATUS_OK ? malloc(sizeof **port) : NULL;
    if (!*port) {
        CloseHandle(handle);
        return status == STATUS_OK ? error_no_memory(err) : status;
    }
    **port = (struct serial_port){handle};
    return STATUS_OK;
}

void serial_port_close(struct serial_port *port)
{
    CloseHandle(port->handle);
    free(port);
}

static bool limit_wait(struct serial_port *port, double timeout)
{
    DWORD wait_ms = (DWORD)fmin(fmax(ceil(timeout * 1000), 1), LONGEST_WAIT_MS);
    if (wait_ms == port->wait_ms)
        return true;
    port->wait_ms = wait_ms;
    /* The two greatest values make a read end with the first bytes that come. */
    COMMTIMEOUTS limits = {.ReadIntervalTimeout = MAXDWORD,
                           .ReadTotalTimeoutMultiplier = MAXDWORD,
                           .ReadTotalTimeoutConstant = wait_ms,
                           .WriteTotalTimeoutConstant = wait_ms};
    return SetCommTimeouts(port->handle, &limits);
}

enum status serial_port_read(struct serial_port *port, void *data, size_t size, size_t *got,
                             double timeout)
{
    DWORD done = 0;
    bool is_there =
        limit_wait(port, timeout) && ReadFile(port->handle, data, (DWORD)size, &done, NULL);
    *got = done;
    if (done)
        return STATUS_OK;
    /* A port that has gone may read like a silent one, but fails when asked for its state. */
    DWORD errors;
    return is_there && ClearCommError(port->handle, &errors, &(COMSTAT){0}) ? STATUS_TIMEOUT
                                                                            : STATUS_END;
}

enum status serial_port_write(struct serial_port *port, const void *data, size_t size,
                              double timeout)
{
    DWORD done = 0;
    if (!limit_wait(port, timeout) || !WriteFile(port->handle, data, (DWORD)size, &done, NULL))
        return STATUS_END;
    return done < size ? STATUS_TIMEOUT : STATUS_OK;
}

void serial_port_list(struct buffer *names)
{
    for (int number = 1; number <= LAST_PORT; number++) {
        char name[sizeof "COM" + 10];
        char driver[MAX_PATH];
        snprintf(name, sizeof name, "COM%d", number);
        if (QueryDosDeviceA(name, driver, sizeof driver))
            buffer_printf(names, " %s", name);
    }
}
