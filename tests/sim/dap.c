/* A CMSIS-DAP 2.1 probe, with SWD and SWO. */
#include "chip.h"

#include <string.h>

enum command {
    DAP_INFO = 0x00,
    DAP_HOST_STATUS = 0x01,
    DAP_CONNECT = 0x02,
    DAP_DISCONNECT = 0x03,
    DAP_TRANSFER_CONFIGURE = 0x04,
    DAP_TRANSFER = 0x05,
    DAP_TRANSFER_BLOCK = 0x06,
    DAP_WRITE_ABORT = 0x08,
    DAP_DELAY = 0x09,
    DAP_SWJ_PINS = 0x10,
    DAP_SWJ_CLOCK = 0x11,
    DAP_SWJ_SEQUENCE = 0x12,
    DAP_SWD_CONFIGURE = 0x13,
    DAP_SWO_TRANSPORT = 0x17,
    DAP_SWO_MODE = 0x18,
    DAP_SWO_BAUDRATE = 0x19,
    DAP_SWO_CONTROL = 0x1a,
    DAP_SWO_STATUS = 0x1b,
    DAP_SWO_DATA = 0x1c,
    DAP_SWD_SEQUENCE = 0x1d,
    DAP_INVALID = 0xff,
};

enum {
    REQUEST_AP = 1,
    REQUEST_READ = 2,
    REQUEST_MATCH = 0x10,
    REQUEST_MASK = 0x20,
    READ_RDBUFF = 12 | REQUEST_READ,
    VALUE_MISMATCH = 0x10,
    PIN_RESET = 0x80,
    SEQUENCE_INPUT = 0x80,
};

struct exchange {
    struct chip *chip;
    const uint8_t *request, *end;
    uint8_t *reply;
    bool read_posted;  /* An AP read has been made, and its data not yet fetched. */
    bool write_posted; /* The outcome of the last write is not yet known. */
};

static uint32_t take(struct exchange *exchange, unsigned size)
{
    uint32_t value = 0;
    if (exchange->end - exchange->request < (ptrdiff_t)size) {
        exchange->chip->count.protocol_errors++;
        return 0;
    }
    memcpy(&value, exchange->request, size);
    exchange->request += size;
    return value;
}

static void give(struct exchange *exchange, uint64_t value, unsigned size)
{
    memcpy(exchange->reply, &value, size);
    exchange->reply += size;
}

static unsigned transact(struct exchange *exchange, unsigned request, uint32_t *data)
{
    struct chip *chip = exchange->chip;
    enum ack ack;
    unsigned retries = chip->probe.wait_retries;
    do
        ack = chip->probe.connected ? swd_transact(chip, request & 15, data) : ACK_NONE;
    while (ack == ACK_WAIT && retries--);
    return ack;
}

static unsigned read_into_reply(struct exchange *exchange, unsigned request)
{
    uint32_t data = 0;
    unsigned ack = transact(exchange, request, &data);
    if (ack == ACK_OK)
        give(exchange, data, 4);
    return ack;
}

static unsigned read_until_match(struct exchange *exchange, unsigned request)
{
    const struct probe *probe = &exchange->chip->probe;
    uint32_t wanted = take(exchange, 4);
    uint32_t data = 0;
    unsigned ack = request & REQUEST_AP ? transact(exchange, request, &data) : ACK_OK;
    for (unsigned tries = 0; ack == ACK_OK && tries <= probe->match_retries; tries++) {
        ack = transact(exchange, request, &data);
        if (ack == ACK_OK && (data & probe->match_mask) == wanted)
            return ACK_OK;
    }
    /* As Arm's firmware may, it flags a mismatch after a refused read too. */
    return ack | VALUE_MISMATCH;
}

static unsigned transfer_one(struct exchange *exchange, unsigned request)
{
    uint32_t data = 0;
    bool plain_ap_read = (request & (REQUEST_AP | REQUEST_READ | REQUEST_MATCH)) == 3;
    if (exchange->read_posted) {
        unsigned ack = read_into_reply(exchange, plain_ap_read ? request : READ_RDBUFF);
        exchange->read_posted = plain_ap_read;
        if (ack != ACK_OK || plain_ap_read)
            return ack;
    }
    if (request & REQUEST_READ) {
        exchange->write_posted = false;
        exchange->read_posted = plain_ap_read;
        if (request & REQUEST_MATCH)
            return read_until_match(exchange, request);
        return plain_ap_read ? transact(exchange, request, &data)
                             : read_into_reply(exchange, request);
    }
    data = take(exchange, 4);
    if (request & REQUEST_MASK) {
        exchange->chip->probe.match_mask = data;
        return ACK_OK;
    }
    exchange->write_posted = true;
    return transact(exchange, request, &data);
}

static unsigned settle(struct exchange *exchange)
{
    uint32_t data;
    if (exchange->read_posted)
        return read_into_reply(exchange, READ_RDBUFF);
    return exchange->write_posted ? transact(exchange, READ_RDBUFF, &data) : ACK_OK;
}

/* As in Arm's firmware, a posted read counts as done before its data has come. */
static void transfer(struct exchange *exchange)
{
    take(exchange, 1);
    unsigned count = take(exchange, 1);
    uint8_t *header = exchange->reply;
    exchange->reply += 2;
    unsigned done = 0;
    unsigned ack = ACK_OK;
    while (done < count && (ack = transfer_one(exchange, take(exchange, 1))) == ACK_OK)
        done++;
    header[0] = (uint8_t)done;
    header[1] = (uint8_t)(ack == ACK_OK ? settle(exchange) : ack);
}

static void transfer_block(struct exchange *exchange)
{
    take(exchange, 1);
    unsigned count = take(exchange, 2);
    unsigned request = take(exchange, 1) & 15;
    uint8_t *header = exchange->reply;
    exchange->reply += 3;
    uint32_t data = 0;
    bool posted = request & REQUEST_READ && request & REQUEST_AP;
    unsigned ack = posted && count ? transact(exchange, request, &data) : ACK_OK;
    uint16_t done = 0;
    while (ack == ACK_OK && done < count) {
        if (request & REQUEST_READ) {
            ack = read_into_reply(exchange, posted && done + 1U == count ? READ_RDBUFF : request);
        } else {
            data = take(exchange, 4);
            exchange->write_posted = true;
            ack = transact(exchange, request, &data);
        }
        if (ack == ACK_OK)
            done++;
    }
    memcpy(header, &done, 2);
    header[2] = (uint8_t)(ack == ACK_OK ? settle(exchange) : ack);
}

static void give_info(struct exchange *exchange)
{
    static const char *const texts[] = {NULL, "fwprof", "Simulated CMSIS-DAP", "SIM", "2.1.0"};
    const struct settings *set = &exchange->chip->set;
    const struct {
        unsigned id, size;
        uint64_t value;
    } numbers[] = {{0xf0, 1, set->swd ? 5 : 2}, /* SWD and SWO as a UART, or JTAG. */
                   {0xfd, 4, SWO_BUFFER_SIZE},
                   {0xfe, 1, set->packet_count},
                   {0xff, 2, set->packet_size}};
    unsigned id = take(exchange, 1);
    uint8_t *size = exchange->reply++;
    if (id >= 1 && id <= 4) {
        memcpy(exchange->reply, texts[id], strlen(texts[id]) + 1);
        exchange->reply += strlen(texts[id]) + 1;
    }
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        if (numbers[i].id == id)
            give(exchange, numbers[i].value, numbers[i].size);
    }
    *size = (uint8_t)(exchange->reply - size - 1);
}

static void send_bits(struct exchange *exchange, unsigned count)
{
    uint32_t byte = 0;
    for (unsigned i = 0; i < count; i++) {
        if (i % 8 == 0)
            byte = take(exchange, 1);
        swd_send_bit(exchange->chip, byte >> i % 8 & 1);
    }
}

/* Only for TARGETSEL, in which no chip drives the line, so that it reads high. */
static void run_swd_sequences(struct exchange *exchange)
{
    give(exchange, 0, 1);
    for (unsigned left = take(exchange, 1); left; left--) {
        unsigned info = take(exchange, 1);
        unsigned count = (info + 63) % 64 + 1;
        if (!(info & SEQUENCE_INPUT)) {
            send_bits(exchange, count);
            continue;
        }
        for (unsigned i = 0; i < count; i++)
            swd_send_bit(exchange->chip, true);
        give(exchange, UINT64_MAX, (count + 7) / 8);
    }
}

static void give_swo_data(struct exchange *exchange)
{
    struct chip *chip = exchange->chip;
    size_t most = take(exchange, 2);
    if (most > chip->set.packet_size - 4)
        most = chip->set.packet_size - 4;
    size_t size = chip->probe.swo_on ? trace_collect(chip, exchange->reply + 3, most) : 0;
    give(exchange, chip->probe.swo_on, 1);
    give(exchange, size, 2);
    exchange->reply += size;
}

/* The commands whose reply is a bare status. False for any other. */
static bool obey(struct exchange *exchange, unsigned command)
{
    struct probe *probe = &exchange->chip->probe;
    uint32_t data;
    switch (command) {
    case DAP_DISCONNECT:
        probe->connected = false;
        return true;
    case DAP_TRANSFER_CONFIGURE:
        probe->idle_cycles = take(exchange, 1);
        probe->wait_retries = take(exchange, 2);
        probe->match_retries = take(exchange, 2);
        return true;
    case DAP_WRITE_ABORT:
        take(exchange, 1);
        data = take(exchange, 4);
        transact(exchange, 0, &data);
        return true;
    case DAP_SWJ_CLOCK:
        probe->clock_hz = take(exchange, 4);
        return true;
    case DAP_SWJ_SEQUENCE:
        send_bits(exchange, (take(exchange, 1) + 255) % 256 + 1);
        return true;
    case DAP_SWO_CONTROL:
        probe->swo_on = take(exchange, 1);
        exchange->chip->cpus[0].trace.wire_used = 0;
        return true;
    default:
        return command == DAP_HOST_STATUS || command == DAP_DELAY || command == DAP_SWD_CONFIGURE ||
               command == DAP_SWO_TRANSPORT || command == DAP_SWO_MODE;
    }
}

static bool answer(struct exchange *exchange, unsigned command)
{
    struct chip *chip = exchange->chip;
    switch (command) {
    case DAP_INFO:
        give_info(exchange);
        return true;
    case DAP_CONNECT:
        chip->probe.connected = take(exchange, 1) <= 1 && chip->set.swd;
        give(exchange, chip->probe.connected, 1);
        return true;
    case DAP_TRANSFER:
        transfer(exchange);
        return true;
    case DAP_TRANSFER_BLOCK:
        transfer_block(exchange);
        return true;
    case DAP_SWD_SEQUENCE:
        run_swd_sequences(exchange);
        return true;
    case DAP_SWJ_PINS:
        if ((take(exchange, 2) & (PIN_RESET << 8 | PIN_RESET)) == PIN_RESET << 8)
            core_reset(chip);
        give(exchange, PIN_RESET | 3, 1);
        return true;
    case DAP_SWO_BAUDRATE:
        chip->probe.swo_baud = take(exchange, 4);
        give(exchange, chip->probe.swo_baud, 4);
        return true;
    case DAP_SWO_STATUS:
        give(exchange, chip->cpus[0].trace.wire_used << 8 | chip->probe.swo_on, 5);
        return true;
    case DAP_SWO_DATA:
        give_swo_data(exchange);
        return true;
    default:
        return false;
    }
}

size_t dap_serve(struct chip *chip, const uint8_t *request, size_t size, uint8_t *reply)
{
    struct exchange exchange = {chip, request, request + size, reply};
    chip->count.packets++;
    chip->count.stopped_packets += chip->cpus[0].core.halted || chip->cpus[1].core.halted;
    unsigned command = take(&exchange, 1);
    give(&exchange, command, 1);
    if (obey(&exchange, command))
        give(&exchange, 0, 1);
    else if (!answer(&exchange, command))
        reply[0] = DAP_INVALID;

    size_t reply_size = (size_t)(exchange.reply - reply);
    if (size > chip->set.packet_size || reply_size > chip->set.packet_size) {
        chip->count.protocol_errors++;
        reply[0] = DAP_INVALID;
        reply_size = 1;
    }
    for (size_t i = 0; chip->set.garble && i < reply_size; i++)
        reply[i] = (uint8_t)random_next(&chip->random);
    return reply_size;
}
