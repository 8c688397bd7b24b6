#include "import/memory/text.h"

#include "base/cursor.h"
#include "import/text_scan.h"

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
    uint64_t address;
    uint64_t address_mask;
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
    /* An Intel record has only the lower half of its address. */
    record->address_mask = intel ? UINT16_MAX : UINT64_MAX;
    if (record->data_size)
        record->address = bytes_load(record->bytes + 1, intel ? 2 : 1 + kind, true);
    return GOOD_RECORD;
}

bool memory_text_is_record(const char *line)
{
    struct record record;
    return parse_record(line, &record) == GOOD_RECORD;
}

/* As GDB's x, OpenOCD's mdw and J-Link's mem print: "0x2000 <name+8>: 0x01020304 ...". */
static void parse_values(const char *line, bool big_endian, struct record *record)
{
    const char *text = scan_skip_spaces(line);
    record->data_at = record->data_size = 0;
    record->address_mask = UINT64_MAX;
    scan_prefix(&text);
    if (!scan_hexadecimal(&text, 16, &record->address))
        return;
    text = scan_skip_spaces(text);
    if (*text == '<' && strstr(text, ">:"))
        text = strstr(text, ">:") + 1;
    if (*text != ':' && *text != '=')
        return;

    for (text++;;) {
        uint64_t value;
        text = scan_skip_spaces(text);
        scan_prefix(&text);
        size_t digits = scan_hexadecimal(&text, 16, &value);
        if (digits < 2 || digits & (digits - 1) || (*text && *text != ' ' && *text != '\t') ||
            record->data_size + digits / 2 > MAX_RECORD)
            return;
        bytes_store(record->bytes + record->data_size, value, digits / 2, big_endian);
        record->data_size += digits / 2;
    }
}

enum status memory_text_next_run(struct memory_text *text, size_t limit, struct buffer *memory,
                                 struct error *err)
{
    uint64_t last_address = 0;
    size_t last_offset = 0;
    buffer_truncate(memory, 0);
    for (;; text->held = NULL) {
        enum status status = text->held ? STATUS_OK : lines_next(&text->lines, &text->held, err);
        if (status != STATUS_OK || !text->held)
            return status;
        struct record record;
        enum verdict verdict = parse_record(text->held, &record);
        if (verdict == BAD_RECORD)
            return error_set(err, "line %" PRIu64 " has a wrong length or checksum",
                             text->lines.number);
        if (verdict == NO_RECORD)
            parse_values(text->held, memory->big_endian, &record);
        if (record.data_size == 0)
            continue;

        uint64_t step = memory->size ? (record.address - last_address) & record.address_mask : 0;
        if (step > memory->size - last_offset)
            return STATUS_OK;
        last_address = record.address;
        last_offset += (size_t)step;
        /* Text to the right of the last line's values may have passed for more of them. */
        buffer_truncate(memory, last_offset);
        buffer_append(memory, record.bytes + record.data_at, record.data_size);
        if (memory->failed)
            return error_no_memory(err);
        if (memory->size > limit)
            return error_set(err, "it holds more than %zu bytes", limit);
    }
}
