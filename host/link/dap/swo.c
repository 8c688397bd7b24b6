#include "link/dap/swo.h"

#include "base/buffer.h"
#include "os/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* At 2 Mbaud, this fills a tenth of a small probe's 4 KiB. */
#define POLL_SECONDS 0.002

enum {
    TRANSPORT_BY_COMMAND = 1,
    MODE_UART = 1,
    DATA_REPLY_HEADER = 4,
    STATUS_LOST_BYTES = 0xc0, /* A framing error, or a full buffer. */
};

struct swo_input {
    struct byte_link link;
    struct dap_probe *probe;
    bool *overran;
};

static enum status set_capturing(struct dap_probe *probe, bool on, struct error *err)
{
    return dap_order(probe, (uint8_t[]){DAP_SWO_CONTROL, on}, 2, "capture SWO", err);
}

static enum status fetch(struct swo_input *input, void *data, size_t size, size_t *got,
                         struct error *err)
{
    size_t most = input->probe->transport->packet_size - DATA_REPLY_HEADER;
    most = size < most ? size : most;
    uint8_t command[3] = {DAP_SWO_DATA};
    bytes_store(command + 1, most, 2, false);
    struct cursor reply;
    enum status status = dap_command(input->probe, command, sizeof command, &reply, err);
    if (status != STATUS_OK)
        return status;
    if (cursor_u8(&reply) & STATUS_LOST_BYTES)
        *input->overran = true;
    size_t count = cursor_u16(&reply);
    const uint8_t *bytes = cursor_take(&reply, count);
    if (reply.failed || count > most)
        return dap_garbled(input->probe, err);
    memcpy(data, bytes, count);
    *got = count;
    return STATUS_OK;
}

static enum status read_bytes(struct byte_link *link, void *data, size_t size, size_t *got,
                              double timeout, struct error *err)
{
    double deadline = clock_now() + timeout;
    for (*got = 0;; clock_sleep(POLL_SECONDS)) {
        if (fetch((struct swo_input *)link, data, size, got, err) != STATUS_OK)
            return STATUS_FAILED;
        if (*got)
            return STATUS_OK;
        if (clock_now() >= deadline)
            return error_status(err, STATUS_TIMEOUT, "no SWO came from %s", link->name);
    }
}

static enum status write_bytes(struct byte_link *link, const void *data, size_t size,
                               double timeout, struct error *err)
{
    (void)data, (void)size, (void)timeout;
    return error_set(err, "the SWO pin of %s is only an input", link->name);
}

static void close_input(struct byte_link *link)
{
    struct error ignored;
    set_capturing(((struct swo_input *)link)->probe, false, &ignored);
    free(link);
}

static enum status configure(struct dap_probe *probe, unsigned *baud, struct error *err)
{
    enum status status = set_capturing(probe, false, err);
    if (status == STATUS_OK)
        status = dap_order(probe, (uint8_t[]){DAP_SWO_TRANSPORT, TRANSPORT_BY_COMMAND}, 2,
                           "pass SWO on", err);
    if (status == STATUS_OK)
        status =
            dap_order(probe, (uint8_t[]){DAP_SWO_MODE, MODE_UART}, 2, "take SWO as a UART", err);
    uint8_t command[5] = {DAP_SWO_BAUDRATE};
    bytes_store(command + 1, *baud, 4, false);
    struct cursor reply;
    if (status == STATUS_OK)
        status = dap_command(probe, command, sizeof command, &reply, err);
    if (status != STATUS_OK)
        return status;
    uint32_t granted = cursor_u32(&reply);
    if (!granted)
        return error_set(err, "%s cannot take SWO at %u baud; lower --baud", probe->transport->name,
                         *baud);
    *baud = granted;
    return set_capturing(probe, true, err);
}

enum status dap_swo_open(struct adi_probe *adi, unsigned baud, bool *overran,
                         struct byte_link **bytes, struct error *err)
{
    static const struct byte_link_operations operations = {read_bytes, write_bytes, close_input};
    struct dap_probe *probe = (struct dap_probe *)adi;
    struct swo_input *input = calloc(1, sizeof *input);
    if (!input)
        return error_no_memory(err);
    enum status status = configure(probe, &baud, err);
    if (status != STATUS_OK) {
        free(input);
        return status;
    }
    input->link.operations = &operations;
    input->link.baud = baud;
    snprintf(input->link.name, sizeof input->link.name, "%s", probe->transport->name);
    input->probe = probe;
    input->overran = overran;
    *bytes = &input->link;
    return STATUS_OK;
}
