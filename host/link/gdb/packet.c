#include "link/gdb/packet.h"

#include "base/vector.h"

#include <string.h>

enum {
    ESCAPE = '}',
    ESCAPE_FLIP = 0x20,
    RUN_BIAS = 29,
};

static int digit_value(int digit)
{
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    digit |= 'a' - 'A';
    return digit >= 'a' && digit <= 'f' ? digit - 'a' + 10 : -1;
}

static void begin_packet(struct gdb_decoder *decoder, bool notification)
{
    buffer_truncate(&decoder->payload, 0);
    decoder->place = GDB_BODY;
    decoder->sum = 0;
    decoder->corrupt = false;
    decoder->notification = notification;
}

static void add_bytes(struct gdb_decoder *decoder, uint8_t byte, size_t count)
{
    if (decoder->payload.size + count > GDB_MAX_PACKET)
        decoder->corrupt = true;
    else
        buffer_repeat(&decoder->payload, byte, count);
}

static void add_run(struct gdb_decoder *decoder, uint8_t length)
{
    const struct buffer *payload = &decoder->payload;
    if (payload->size == 0 || length < ' ' || length > '~')
        decoder->corrupt = true;
    else
        add_bytes(decoder, payload->data[payload->size - 1], length - RUN_BIAS);
}

static enum gdb_event end_packet(struct gdb_decoder *decoder, uint8_t sum_low)
{
    const char digits[] = {(char)decoder->sum_high, (char)sum_low};
    uint8_t sum;
    decoder->place = GDB_BETWEEN;
    if (decoder->notification)
        return GDB_NOTHING;
    bool whole = !decoder->corrupt && gdb_hex_decode(digits, &sum, 1) && sum == decoder->sum;
    return whole ? GDB_PACKET : GDB_CORRUPT;
}

enum gdb_event gdb_decoder_feed(struct gdb_decoder *decoder, uint8_t byte)
{
    /* The protocol never uses this byte for anything else, so it ends any garbage. */
    if (byte == '$') {
        begin_packet(decoder, false);
        return GDB_NOTHING;
    }
    switch (decoder->place) {
    case GDB_BETWEEN:
        if (byte == '%')
            begin_packet(decoder, true);
        return byte == '+' ? GDB_ACK : byte == '-' ? GDB_NAK : GDB_NOTHING;
    case GDB_BODY:
        if (byte == '#') {
            decoder->place = GDB_SUM_HIGH;
            break;
        }
        decoder->sum += byte;
        if (byte == '*')
            decoder->place = GDB_RUN;
        else
            add_bytes(decoder, byte, 1);
        break;
    case GDB_RUN:
        decoder->sum += byte;
        decoder->place = GDB_BODY;
        add_run(decoder, byte);
        break;
    case GDB_SUM_HIGH:
        decoder->sum_high = byte;
        decoder->place = GDB_SUM_LOW;
        break;
    case GDB_SUM_LOW:
        return end_packet(decoder, byte);
    }
    return GDB_NOTHING;
}

void gdb_packet_append(struct buffer *out, const void *payload, size_t size)
{
    const uint8_t *bytes = payload;
    uint8_t sum = 0;
    buffer_u8(out, '$');
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = bytes[i];
        if (byte == '$' || byte == '#' || byte == '*' || byte == ESCAPE) {
            buffer_u8(out, ESCAPE);
            sum += ESCAPE;
            byte ^= ESCAPE_FLIP;
        }
        buffer_u8(out, byte);
        sum += byte;
    }
    buffer_u8(out, '#');
    gdb_hex_append(out, &sum, 1);
}

bool gdb_unescape(struct buffer *out, const uint8_t *data, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (data[i] != ESCAPE)
            buffer_u8(out, data[i]);
        else if (++i < size)
            buffer_u8(out, data[i] ^ ESCAPE_FLIP);
        else
            return false;
    }
    return true;
}

void gdb_hex_append(struct buffer *out, const void *data, size_t size)
{
    static const uint8_t digits[] = "0123456789abcdef";
    const uint8_t *bytes = data;
    for (size_t i = 0; i < size; i++) {
        buffer_u8(out, digits[bytes[i] >> 4]);
        buffer_u8(out, digits[bytes[i] & 0xf]);
    }
}

bool gdb_hex_decode(const char *digits, uint8_t *data, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        int high = digit_value(digits[2 * i]);
        int low = high < 0 ? -1 : digit_value(digits[2 * i + 1]);
        if (low < 0)
            return false;
        data[i] = (uint8_t)(high << 4 | low);
    }
    return true;
}

bool gdb_hex_number(const char **text, uint64_t *value)
{
    const char *start = *text;
    *value = 0;
    for (int digit; (digit = digit_value(**text)) >= 0; (*text)++) {
        if (*value >> 60)
            return false;
        *value = *value << 4 | (unsigned)digit;
    }
    return *text > start;
}

bool gdb_is_error(const char *reply)
{
    uint8_t number;
    return reply[0] == 'E' &&
           (reply[1] == '.' || (gdb_hex_decode(reply + 1, &number, 1) && reply[3] == '\0'));
}

bool gdb_is_console(const char *reply)
{
    return reply[0] == 'O' && reply[1 + strspn(reply + 1, "0123456789abcdefABCDEF")] == '\0';
}

bool gdb_is_call(const char *reply)
{
    if (reply[0] != 'F')
        return false;
    size_t name_size = strspn(reply + 1, "abcdefghijklmnopqrstuvwxyz");
    return name_size > 0 && reply[1 + name_size] == ',';
}

bool gdb_stop_parse(const char *reply, struct gdb_stop *stop)
{
    static const char *const causes[] = {"swbreak:", "hwbreak:", "watch:", "rwatch:", "awatch:"};
    *stop = (struct gdb_stop){.exited = reply[0] == 'W' || reply[0] == 'X'};
    if (stop->exited) {
        const char *digits = reply + 1;
        uint64_t code;
        bool whole = gdb_hex_number(&digits, &code) && (*digits == '\0' || *digits == ';');
        stop->code = (uint8_t)code;
        return whole;
    }
    if ((reply[0] != 'S' && reply[0] != 'T') || !gdb_hex_decode(reply + 1, &stop->code, 1))
        return false;
    for (size_t i = 0; i < ARRAY_COUNT(causes); i++)
        stop->at_breakpoint |= gdb_list_find(reply + 3, causes[i]) != NULL;
    return true;
}

const char *gdb_list_find(const char *list, const char *name)
{
    size_t size = strlen(name);
    while (strncmp(list, name, size) != 0) {
        list = strchr(list, ';');
        if (!list)
            return NULL;
        list++;
    }
    return list + size;
}
