#include "link/dap/probe.h"

#include "base/buffer.h"
#include "link/dap/swo.h"

#include <stdlib.h>
#include <string.h>

enum {
    INFO_CAPABILITIES = 0xf0,
    INFO_PACKET_COUNT = 0xfe,
    INFO_PACKET_SIZE = 0xff,
    HAS_SWD = 1 << 0,
    HAS_SWO_UART = 1 << 2,
    PORT_SWD = 1,
    REPLY_OK = 0,
    REPLY_UNKNOWN_COMMAND = 0xff,

    TRANSFER_HEADER = 3, /* Of both the request and the reply. */
    BLOCK_REPLY_HEADER = 4,
    /* More gains nothing, and hidapi drops reports once about 30 are queued. */
    MAX_IN_FLIGHT = 16,

    ACK_OK = 1,
    ACK_WAIT = 2,
    ACK_FAULT = 4,
    ACK_MISMATCH = 1 << 4,

    WAIT_CLOCKS = 13,
    WAIT_SPELLS_A_SECOND = 10,
};

enum status dap_garbled(struct dap_probe *probe, struct error *err)
{
    probe->adi.broken = true;
    return error_set(err, "%s sent a garbled reply; close any program that uses it, or replug it",
                     probe->transport->name);
}

static enum status send(struct dap_probe *probe, const uint8_t *data, size_t size,
                        struct error *err)
{
    if (probe->adi.broken)
        return error_set(err, "the link to %s is lost", probe->transport->name);
    enum status status = probe->transport->operations->send(probe->transport, data, size, err);
    probe->adi.broken = status != STATUS_OK;
    return status == STATUS_END ? STATUS_FAILED : status;
}

static enum status receive(struct dap_probe *probe, uint8_t command, struct cursor *reply,
                           struct error *err)
{
    size_t size = 0;
    enum status status =
        probe->transport->operations->receive(probe->transport, probe->packet, &size, err);
    probe->adi.broken = status != STATUS_OK;
    *reply = cursor_over(probe->packet, size, false);
    if (status != STATUS_OK)
        return status;
    uint8_t echo = cursor_u8(reply);
    if (echo == REPLY_UNKNOWN_COMMAND) {
        probe->adi.broken = true;
        return error_set(err, "%s does not know command 0x%02x; update its firmware",
                         probe->transport->name, command);
    }
    return echo == command && reply->left ? STATUS_OK : dap_garbled(probe, err);
}

enum status dap_command(struct dap_probe *probe, const uint8_t *command, size_t size,
                        struct cursor *reply, struct error *err)
{
    enum status status = send(probe, command, size, err);
    return status == STATUS_OK ? receive(probe, command[0], reply, err) : status;
}

enum status dap_order(struct dap_probe *probe, const uint8_t *command, size_t size,
                      const char *what, struct error *err)
{
    struct cursor reply;
    enum status status = dap_command(probe, command, size, &reply, err);
    if (status == STATUS_OK && cursor_u8(&reply) != REPLY_OK)
        return error_set(err, "%s refuses to %s", probe->transport->name, what);
    return status;
}

/* Leaves `*value` alone where the probe has no answer. */
static enum status ask(struct dap_probe *probe, uint8_t item, size_t *value, struct error *err)
{
    struct cursor reply;
    enum status status = dap_command(probe, (uint8_t[]){DAP_INFO, item}, 2, &reply, err);
    if (status != STATUS_OK)
        return status;
    size_t size = cursor_u8(&reply);
    if (size)
        *value = cursor_uint(&reply, size < 2 ? size : 2);
    return reply.failed ? dap_garbled(probe, err) : STATUS_OK;
}

static enum status learn_limits(struct dap_probe *probe, struct error *err)
{
    size_t size = DAP_MIN_PACKET, count = 1, capabilities = HAS_SWD;
    enum status status = ask(probe, INFO_PACKET_SIZE, &size, err);
    if (status != STATUS_OK)
        return status;
    if (size < DAP_MIN_PACKET)
        return dap_garbled(probe, err);
    probe->transport->packet_size = size < DAP_MAX_PACKET ? size : DAP_MAX_PACKET;
    probe->adi.words_per_batch =
        (probe->transport->packet_size - BLOCK_REPLY_HEADER) / sizeof(uint32_t);
    status = ask(probe, INFO_PACKET_COUNT, &count, err);
    if (probe->transport->most_in_flight && count > probe->transport->most_in_flight)
        count = probe->transport->most_in_flight;
    probe->adi.batches_in_flight = count < 1 ? 1 : count < MAX_IN_FLIGHT ? count : MAX_IN_FLIGHT;
    if (status == STATUS_OK)
        status = ask(probe, INFO_CAPABILITIES, &capabilities, err);
    probe->capabilities = (unsigned)capabilities;
    probe->adi.has_swo = capabilities & HAS_SWO_UART;
    return status;
}

static enum status connect_pins(struct dap_probe *probe, struct error *err)
{
    if (!(probe->capabilities & HAS_SWD))
        return error_set(err, "%s has no SWD, and --dap speaks no JTAG; use --openocd",
                         probe->transport->name);
    struct cursor reply;
    enum status status = dap_command(probe, (uint8_t[]){DAP_CONNECT, PORT_SWD}, 2, &reply, err);
    if (status == STATUS_OK && cursor_u8(&reply) != PORT_SWD)
        return error_set(err, "%s refuses to start SWD; check that the target has power",
                         probe->transport->name);
    probe->connected = status == STATUS_OK;
    return status;
}

static enum status configure(struct dap_probe *probe, struct error *err)
{
    uint8_t clock[5] = {DAP_SWJ_CLOCK};
    bytes_store(clock + 1, probe->adi.speed_hz, 4, false);
    enum status status = dap_order(probe, clock, sizeof clock, "run at that --speed", err);
    if (status != STATUS_OK)
        return status;

    /* No idle clocks, WAITs retried for about a tenth of a second, and no match retried. */
    uint32_t retries = 1 + probe->adi.speed_hz / WAIT_CLOCKS / WAIT_SPELLS_A_SECOND;
    uint8_t transfers[6] = {DAP_TRANSFER_CONFIGURE};
    bytes_store(transfers + 2, retries < UINT16_MAX ? retries : UINT16_MAX, 2, false);
    status = dap_order(probe, transfers, sizeof transfers, "configure transfers", err);
    if (status != STATUS_OK)
        return status;
    return dap_order(probe, (uint8_t[]){DAP_SWD_CONFIGURE, 0}, 2, "configure SWD", err);
}

static void close_probe(struct adi_probe *adi)
{
    struct dap_probe *probe = (struct dap_probe *)adi;
    struct error ignored;
    if (probe->connected)
        dap_order(probe, (uint8_t[]){DAP_DISCONNECT}, 1, "disconnect", &ignored);
    probe->transport->operations->close(probe->transport);
    free(probe);
}

static enum status send_sequence(struct adi_probe *adi, const uint8_t *bytes, size_t size,
                                 struct error *err)
{
    /* A count of 0 stands for 256 bits. */
    uint8_t command[2 + ADI_MAX_SEQUENCE] = {DAP_SWJ_SEQUENCE, (uint8_t)(8 * size)};
    memcpy(command + 2, bytes, size);
    return dap_order((struct dap_probe *)adi, command, 2 + size, "drive the wire", err);
}

static bool is_plain_read(const struct adi_request *request)
{
    return (request->code & (ADI_READ | ADI_MATCH)) == ADI_READ;
}

static size_t count_reads(const struct adi_request *requests, size_t count)
{
    size_t reads = 0;
    for (size_t i = 0; i < count; i++)
        reads += is_plain_read(&requests[i]);
    return reads;
}

static bool fits(const struct adi_probe *adi, const struct adi_request *requests, size_t count)
{
    const struct dap_probe *probe = (const struct dap_probe *)adi;
    size_t reads = count_reads(requests, count);
    return count <= ADI_MAX_BATCH_REQUESTS && reads <= adi->words_per_batch &&
           TRANSFER_HEADER + count + sizeof(uint32_t) * (count - reads) <=
               probe->transport->packet_size;
}

static enum status send_batch(struct dap_probe *probe, const struct adi_batch *batch,
                              struct error *err)
{
    uint8_t *packet = probe->packet;
    packet[0] = batch->block ? DAP_TRANSFER_BLOCK : DAP_TRANSFER;
    packet[1] = 0; /* The position in a JTAG chain. */
    bytes_store(packet + 2, batch->count, 2, false);
    size_t size = TRANSFER_HEADER + batch->block;
    for (size_t i = 0; i < (batch->block ? 1 : batch->count); i++) {
        /* CMSIS-DAP lays a request out as `enum adi_request_bit` does. */
        packet[size++] = batch->requests[i].code;
        if (!is_plain_read(&batch->requests[i])) {
            bytes_store(packet + size, batch->requests[i].value, sizeof(uint32_t), false);
            size += sizeof(uint32_t);
        }
    }
    return send(probe, packet, size, err);
}

static enum adi_outcome outcome_of(uint8_t acknowledgement)
{
    /* Arm's firmware compares the word even where the read failed. */
    switch (acknowledgement & ~ACK_MISMATCH) {
    case ACK_OK:
        return acknowledgement & ACK_MISMATCH ? ADI_MISMATCH : ADI_DONE;
    case ACK_WAIT:
        return ADI_WAIT;
    case ACK_FAULT:
        return ADI_FAULT;
    default:
        return ADI_NO_ANSWER;
    }
}

/* A read's word comes with the next transaction, so the last before a failure may be missing. */
static size_t words_in_reply(const struct adi_batch *batch)
{
    if (batch->block)
        return batch->done;
    bool all_came = batch->outcome == ADI_DONE || batch->outcome == ADI_MISMATCH;
    return count_reads(batch->requests, all_came || !batch->done ? batch->done : batch->done - 1);
}

static bool is_consistent(const struct adi_batch *batch)
{
    if (batch->outcome == ADI_MISMATCH)
        return !batch->block && batch->done < batch->count &&
               batch->requests[batch->done].code & ADI_MATCH;
    return batch->outcome == ADI_DONE ? batch->done == batch->count : batch->done <= batch->count;
}

static enum status receive_batch(struct dap_probe *probe, struct adi_batch *batch,
                                 struct error *err)
{
    struct cursor reply;
    enum status status =
        receive(probe, batch->block ? DAP_TRANSFER_BLOCK : DAP_TRANSFER, &reply, err);
    if (status != STATUS_OK)
        return status;
    batch->done = cursor_uint(&reply, batch->block ? 2 : 1);
    batch->outcome = outcome_of(cursor_u8(&reply));
    if (!is_consistent(batch))
        return dap_garbled(probe, err);
    batch->words_read = words_in_reply(batch);
    for (size_t i = 0; i < batch->words_read; i++)
        batch->words[i] = cursor_u32(&reply);
    return reply.failed ? dap_garbled(probe, err) : STATUS_OK;
}

static enum status run(struct adi_probe *adi, struct adi_batch *batches, size_t count,
                       size_t *failed, struct error *err)
{
    struct dap_probe *probe = (struct dap_probe *)adi;
    *failed = count;
    for (size_t i = 0; i < count; i++)
        batches[i].done = 0;
    size_t sent = 0, received = 0;
    enum status status = STATUS_OK;
    while (status == STATUS_OK && (received < sent || sent < *failed)) {
        if (sent < *failed && sent - received < probe->adi.batches_in_flight) {
            status = send_batch(probe, &batches[sent++], err);
            continue;
        }
        status = receive_batch(probe, &batches[received], err);
        if (batches[received].outcome != ADI_DONE && received < *failed)
            *failed = received;
        received++;
    }
    return status;
}

enum status dap_probe_open(struct dap_transport *transport, uint32_t speed_hz,
                           struct adi_probe **out, struct error *err)
{
    static const struct adi_probe_operations operations = {close_probe, send_sequence, fits, run,
                                                           dap_swo_open};
    struct dap_probe *probe = calloc(1, sizeof *probe);
    if (!probe) {
        transport->operations->close(transport);
        return error_no_memory(err);
    }
    probe->adi = (struct adi_probe){&operations, transport->name, "--dap", "CMSIS-DAP", speed_hz};
    probe->transport = transport;
    enum status status = learn_limits(probe, err);
    if (status == STATUS_OK)
        status = connect_pins(probe, err);
    if (status == STATUS_OK)
        status = configure(probe, err);
    if (status == STATUS_OK)
        *out = &probe->adi;
    else
        close_probe(&probe->adi);
    return status;
}
