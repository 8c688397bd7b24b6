#include "format/memory_text.h"

#include "base/lines.h"
#include "format/text_scan.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum {
    /* Of an Intel record: the length, the address and the type, the data, and the checksum. */
    INTEL_HEAD = 4,
    MAX_RECORD = INTEL_HEAD + 255 + 1,
    INTEL_DATA = 0,
};

struct record {
    uint8_t bytes[MAX_RECORD];
    size_t data_at;
    size_t data_size;
};

enum verdict {
    NO_RECORD,
    BAD_RECORD,
    GOOD_RECORD,
};

static enum verdict parse_record(const char *line, struct record *record)
{
    const char *text = scan_skip_spaces(line);
    bool intel = text[0] == ':';
    if (!intel && !(toupper((unsigned char)text[0]) == 'S' && isdigit((unsigned char)text[1])))
        return NO_RECORD;
    unsigned kind = intel ? 0 : (unsigned)(text[1] - '0');
    text += intel ? 1 : 2;

    size_t size = 0;
    uint8_t sum = 0;
    for (uint64_t byte; size < MAX_RECORD && scan_hexadecimal(&text, 2, &byte) == 2; size++) {
        record->bytes[size] = (uint8_t)byte;
        sum = (uint8_t)(sum + byte);
    }
    if (size < INTEL_HEAD || *scan_skip_spaces(text))
        return NO_RECORD;
    if (size != record->bytes[0] + (intel ? INTEL_HEAD + 1U : 1U) || sum != (intel ? 0 : 0xff))
        return BAD_RECORD;
    /* S1, S2 and S3 have addresses of 2, 3 and 4 bytes. */
    bool has_data = intel ? record->bytes[3] == INTEL_DATA : kind >= 1 && kind <= 3;
    record->data_at = intel ? INTEL_HEAD : 2 + kind;
    record->data_size = has_data && size > record->data_at ? size - record->data_at - 1 : 0;
    return GOOD_RECORD;
}

bool memory_text_is_record(const char *line)
{
    struct record record;
    return parse_record(line, &record) == GOOD_RECORD;
}

/* Where the last line of values began, in the target and in the result. */
struct position {
    uint64_t address;
    size_t offset;
};

/* As GDB's x, OpenOCD's mdw and J-Link's mem print: "0x2000 <name+8>: 0x01020304 ...". */
static void read_values(const char *line, struct position *last, struct buffer *memory)
{
    const char *text = scan_skip_spaces(line);
    uint64_t address, value;
    scan_prefix(&text);
    if (!scan_hexadecimal(&text, 16, &address))
        return;
    text = scan_skip_spaces(text);
    if (*text == '<' && strstr(text, ">:"))
        text = strstr(text, ">:") + 1;
    if (*text != ':' && *text != '=')
        return;
    /* Text to the right of the values may have passed for more of them. */
    if (address > last->address && address - last->address < memory->size - last->offset)
        buffer_truncate(memory, last->offset + (size_t)(address - last->address));
    *last = (struct position){address, memory->size};

    for (text++;;) {
        text = scan_skip_spaces(text);
        scan_prefix(&text);
        size_t digits = scan_hexadecimal(&text, 16, &value);
        if (digits < 2 || digits & (digits - 1) || (*text && *text != ' ' && *text != '\t'))
            return;
        buffer_uint(memory, value, digits / 2);
    }
}

enum status memory_text_read(struct input *input, size_t limit, struct buffer *memory,
                             struct error *err)
{
    struct lines lines = {.input = input};
    struct position last = {0, memory->size};
    const char *line;
    enum status status;
    while ((status = lines_next(&lines, &line, err)) == STATUS_OK && line) {
        struct record record;
        enum verdict verdict = parse_record(line, &record);
        if (verdict == GOOD_RECORD)
            buffer_append(memory, record.bytes + record.data_at, record.data_size);
        else if (verdict == NO_RECORD)
            read_values(line, &last, memory);
        else
            status =
                error_set(err, "line %" PRIu64 " has a wrong length or checksum", lines.number);
        if (memory->size > limit)
            status = error_set(err, "it holds more than %zu bytes", limit);
        if (status != STATUS_OK)
            break;
    }
    lines_free(&lines);
    return status == STATUS_OK ? buffer_status(memory, err) : status;
}
