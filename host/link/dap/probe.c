#include "link/dap/probe.h"

#include "base/buffer.h"

enum {
    INFO_CAPABILITIES = 0xf0,
    INFO_PACKET_COUNT = 0xfe,
    INFO_PACKET_SIZE = 0xff,
    PORT_SWD = 1,
    REPLY_OK = 0,
    REPLY_UNKNOWN_COMMAND = 0xff,

    TRANSFER_HEADER = 3, /* Of both the request and the reply. */
    BLOCK_REPLY_HEADER = 4,
    MAX_REQUESTS = 255,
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
    probe->broken = true;
    return error_set(err, "%s sent a garbled reply; close any program that uses it, or replug it",
                     probe->transport->name);
}

static enum status send(struct dap_probe *probe, const uint8_t *data, size_t size,
                        struct error *err)
{
    if (probe->broken)
        return error_set(err, "the link to %s is lost", probe->transport->name);
    enum status status = probe->transport->operations->send(probe->transport, data, size, err);
    probe->broken = status != STATUS_OK;
    return status == STATUS_END ? STATUS_FAILED : status;
}

static enum status receive(struct dap_probe *probe, uint8_t command, struct cursor *reply,
                           struct error *err)
{
    size_t size = 0;
    enum status status =
        probe->transport->operations->receive(probe->transport, probe->packet, &size, err);
    probe->broken = status != STATUS_OK;
    *reply = cursor_over(probe->packet, size, false);
    if (status != STATUS_OK)
        return status;
    uint8_t echo = cursor_u8(reply);
    if (echo == REPLY_UNKNOWN_COMMAND) {
        probe->broken = true;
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
    size_t size = DAP_MIN_PACKET, count = 1, capabilities = DAP_HAS_SWD;
    enum status status = ask(probe, INFO_PACKET_SIZE, &size, err);
    if (status != STATUS_OK)
        return status;
    if (size < DAP_MIN_PACKET)
        return dap_garbled(probe, err);
    probe->transport->packet_size = size < DAP_MAX_PACKET ? size : DAP_MAX_PACKET;
    status = ask(probe, INFO_PACKET_COUNT, &count, err);
    probe->packet_count = count < 1 ? 1 : count < MAX_IN_FLIGHT ? count : MAX_IN_FLIGHT;
    if (status == STATUS_OK)
        status = ask(probe, INFO_CAPABILITIES, &capabilities, err);
    probe->capabilities = (unsigned)capabilities;
    return status;
}

static enum status connect_pins(struct dap_probe *probe, struct error *err)
{
    if (!(probe->capabilities & DAP_HAS_SWD))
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
    bytes_store(clock + 1, probe->speed_hz, 4, false);
    enum status status = dap_order(probe, clock, sizeof clock, "run at that --speed", err);
    if (status != STATUS_OK)
        return status;

    /* No idle clocks, WAITs retried for about a tenth of a second, and no match retried. */
    uint32_t retries = 1 + probe->speed_hz / WAIT_CLOCKS / WAIT_SPELLS_A_SECOND;
    uint8_t transfers[6] = {DAP_TRANSFER_CONFIGURE};
    bytes_store(transfers + 2, retries < UINT16_MAX ? retries : UINT16_MAX, 2, false);
    status = dap_order(probe, transfers, sizeof transfers, "configure transfers", err);
    if (status != STATUS_OK)
        return status;
    return dap_order(probe, (uint8_t[]){DAP_SWD_CONFIGURE, 0}, 2, "configure SWD", err);
}

enum status dap_probe_start(struct dap_probe *probe, struct error *err)
{
    enum status status = learn_limits(probe, err);
    if (status == STATUS_OK)
        status = connect_pins(probe, err);
    return status == STATUS_OK ? configure(probe, err) : status;
}

void dap_probe_close(struct dap_probe *probe)
{
    struct error ignored;
    if (probe->connected)
        dap_order(probe, (uint8_t[]){DAP_DISCONNECT}, 1, "disconnect", &ignored);
    probe->transport->operations->close(probe->transport);
}

size_t dap_words_per_packet(const struct dap_probe *probe)
{
    return (probe->transport->packet_size - BLOCK_REPLY_HEADER) / sizeof(uint32_t);
}

static bool is_plain_read(const struct dap_request *request)
{
    return (request->code & (DAP_READ | DAP_MATCH)) == DAP_READ;
}

static size_t count_reads(const struct dap_request *requests, size_t count)
{
    size_t reads = 0;
    for (size_t i = 0; i < count; i++)
        reads += is_plain_read(&requests[i]);
    return reads;
}

bool dap_requests_fit(const struct dap_probe *probe, const struct dap_request *requests,
                      size_t count)
{
    size_t reads = count_reads(requests, count);
    return count <= MAX_REQUESTS && reads <= dap_words_per_packet(probe) &&
           TRANSFER_HEADER + count + sizeof(uint32_t) * (count - reads) <=
               probe->transport->packet_size;
}

static enum status send_batch(struct dap_probe *probe, const struct dap_batch *batch,
                              struct error *err)
{
    uint8_t *packet = probe->packet;
    packet[0] = batch->block ? DAP_TRANSFER_BLOCK : DAP_TRANSFER;
    packet[1] = 0; /* The position in a JTAG chain. */
    bytes_store(packet + 2, batch->count, 2, false);
    size_t size = TRANSFER_HEADER + batch->block;
    for (size_t i = 0; i < (batch->block ? 1 : batch->count); i++) {
        packet[size++] = batch->requests[i].code;
        if (!is_plain_read(&batch->requests[i])) {
            bytes_store(packet + size, batch->requests[i].value, sizeof(uint32_t), false);
            size += sizeof(uint32_t);
        }
    }
    return send(probe, packet, size, err);
}

static enum dap_outcome outcome_of(uint8_t acknowledgement)
{
    /* Arm's firmware compares the word even where the read failed. */
    switch (acknowledgement & ~ACK_MISMATCH) {
    case ACK_OK:
        return acknowledgement & ACK_MISMATCH ? DAP_MISMATCH : DAP_DONE;
    case ACK_WAIT:
        return DAP_WAIT;
    case ACK_FAULT:
        return DAP_FAULT;
    default:
        return DAP_NO_ANSWER;
    }
}

/* A read's word comes with the next transaction, so the last before a failure may be missing. */
static size_t words_in_reply(const struct dap_batch *batch)
{
    if (batch->block)
        return batch->done;
    bool all_came = batch->outcome == DAP_DONE || batch->outcome == DAP_MISMATCH;
    return count_reads(batch->requests, all_came || !batch->done ? batch->done : batch->done - 1);
}

static bool is_consistent(const struct dap_batch *batch)
{
    if (batch->outcome == DAP_MISMATCH)
        return !batch->block && batch->done < batch->count &&
               batch->requests[batch->done].code & DAP_MATCH;
    return batch->outcome == DAP_DONE ? batch->done == batch->count : batch->done <= batch->count;
}

static enum status receive_batch(struct dap_probe *probe, struct dap_batch *batch,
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

enum status dap_run(struct dap_probe *probe, struct dap_batch *batches, size_t count,
                    size_t *failed, struct error *err)
{
    *failed = count;
    for (size_t i = 0; i < count; i++)
        batches[i].done = 0;
    size_t sent = 0, received = 0;
    enum status status = STATUS_OK;
    while (status == STATUS_OK && (received < sent || sent < *failed)) {
        if (sent < *failed && sent - received < probe->packet_count) {
            status = send_batch(probe, &batches[sent++], err);
            continue;
        }
        status = receive_batch(probe, &batches[received], err);
        if (batches[received].outcome != DAP_DONE && received < *failed)
            *failed = received;
        received++;
    }
    return status;
}
