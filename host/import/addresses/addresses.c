/* A text list of sampled PCs, as people's own scripts and debuggers write them. */
#include "base/text.h"
#include "image/image.h"
#include "import/addresses/layout.h"
#include "import/importer.h"
#include "os/lines.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum {
    /* The layout is worked out from the lines that reach the first of these limits. */
    SURVEY_LINES = 1000,
    SURVEY_BYTES = 128 * 1024,
    LINES_BETWEEN_POLLS = 4096,
};

/* Far above any real count, and far below where sums would saturate. */
#define MAX_COUNT (UINT64_C(1) << 48)

struct reader {
    struct import *import;
    struct address_layout layout;
    uint64_t line_number;
    bool found_any;
    uint64_t skipped, first_skipped; /* Lines, other than titles, that gave no address. */
};

static enum status add_address(struct reader *reader, uint64_t address, uint64_t count,
                               struct error *err)
{
    struct sink *sink = reader->import->sink;
    const struct image *image = reader->import->sink->image;
    uint64_t all_ones = sink->meta->address_size == 8 ? UINT64_MAX : UINT32_MAX;
    /* Tools for MIPS print addresses sign-extended. */
    if (all_ones == UINT32_MAX && address >> 31 == UINT64_MAX >> 31)
        address &= UINT32_MAX;
    if (address > all_ones)
        return error_set(err, "0x%" PRIx64 " is too large for an address of this CPU", address);
    if (count > MAX_COUNT)
        return error_set(err, "%" PRIu64 " is too large for a count", count);
    reader->found_any = true;
    if (address == 0 || address == all_ones)
        return sink_loss(sink, UNSTAMPED, LOSS_INVALID_READS, count, err);
    if (image && image_info(image)->cpu)
        address &= image_info(image)->cpu->code_mask;
    return count ? sink_pc(sink, UNSTAMPED, address, count, err) : STATUS_OK;
}

static bool is_blank_or_comment(const char *line)
{
    line += strspn(line, " \t,;\"[]{}");
    /* A spreadsheet's #N/A is a cell. */
    return !*line || (*line == '#' && !isupper((unsigned char)line[1])) ||
           strncmp(line, "//", 2) == 0;
}

/* Lines before the first address pass for titles, unless they too point into the code. */
static bool points_into_code(const struct image *image, const char *line)
{
    struct address_scanner scanner = {line};
    for (struct address_number number; image && addresses_next_number(&scanner, &number);) {
        if ((number.marked_hexadecimal || number.zero_padded) &&
            image_code_range_at(image, number.hexadecimal))
            return true;
    }
    return false;
}

static enum status add_row(struct reader *reader, const char *line, struct error *err)
{
    struct address_row row = {&reader->layout, {line, reader->layout.separator}};
    if (reader->layout.separator && is_blank_or_comment(line))
        return STATUS_OK;
    for (bool first = true;; first = false) {
        uint64_t address, count;
        enum address_result result = addresses_next(&row, &address, &count);
        if (result == ADDRESS_TOO_LARGE)
            return error_set(err, "the address has more than 64 bits");
        if (result == ADDRESS_BAD_COUNT)
            return error_set(err, "the count is missing, or is not one plain whole number");
        if (result == ADDRESS_NONE) {
            if (first && !is_blank_or_comment(line) &&
                (reader->found_any || points_into_code(reader->import->sink->image, line)) &&
                !reader->skipped++)
                reader->first_skipped = reader->line_number;
            return STATUS_OK;
        }
        if (add_address(reader, address, count, err) != STATUS_OK)
            return STATUS_FAILED;
    }
}

static enum status add_line(struct reader *reader, const char *line, struct error *err)
{
    if (reader->line_number++ < reader->layout.first_line)
        return STATUS_OK;
    if (add_row(reader, line, err) != STATUS_OK) {
        error_prefix(err, "%s, line %" PRIu64, reader->import->input->name, reader->line_number);
        return STATUS_FAILED;
    }
    return reader->line_number % LINES_BETWEEN_POLLS ? STATUS_OK : import_poll(reader->import, err);
}

static enum status next_line(struct lines *lines, const char **line, struct error *err)
{
    enum status status = lines_next(lines, line, err);
    if (status == STATUS_OK && *line && lines->too_long)
        return error_set(err,
                         "%s, line %" PRIu64 ": longer than %d bytes; write one address a line",
                         lines->input->name, lines->number, LINES_MAX_LENGTH);
    return status;
}

/* Keeps the first lines in `text`, each with its zero byte. */
static enum status read_head(struct lines *lines, struct buffer *text, const char **head,
                             size_t *count, struct error *err)
{
    for (*count = 0; *count < SURVEY_LINES && text->size < SURVEY_BYTES; ++*count) {
        const char *line;
        enum status status = next_line(lines, &line, err);
        if (status != STATUS_OK)
            return status;
        if (!line)
            break;
        buffer_append(text, line, strlen(line) + 1);
    }
    if (text->failed)
        return error_no_memory(err);
    for (size_t i = 0; i < *count; i++)
        head[i] = i ? head[i - 1] + strlen(head[i - 1]) + 1 : buffer_text(text);
    return STATUS_OK;
}

static enum status add_head(struct reader *reader, struct lines *lines, struct error *err)
{
    struct buffer text = {0};
    const char *head[SURVEY_LINES];
    size_t count;
    enum status status = read_head(lines, &text, head, &count, err);
    if (status == STATUS_OK) {
        status =
            addresses_find_layout(head, count, reader->import->sink->image, &reader->layout, err);
        if (status != STATUS_OK)
            error_prefix(err, "%s", lines->input->name);
    }
    for (size_t i = 0; status == STATUS_OK && i < count; i++)
        status = add_line(reader, head[i], err);
    buffer_free(&text);
    return status;
}

static enum status explain(const struct reader *reader, struct error *err)
{
    struct sink *sink = reader->import->sink;
    const char *name = reader->import->input->name;
    if (!reader->found_any)
        return error_set(err, "%s holds no addresses; write one on each line, such as 0x08000214",
                         name);
    if (!sink->weight && sink->lost[LOSS_INVALID_READS])
        return error_set(err,
                         "every address in %s is 0 or all ones, which the PC sample register "
                         "gives where it is absent or off, or while the core is halted",
                         name);
    enum status status = STATUS_OK;
    if (sink->lost[LOSS_INVALID_READS])
        status = sink_warn(sink, err, "invalid-reads",
                           "%s samples were 0 or all ones, and are left out; the PC sample "
                           "register gives those while it is off, or the core is halted",
                           text_count(sink->lost[LOSS_INVALID_READS]).text);
    if (status == STATUS_OK && reader->layout.kind == LAYOUT_HEADER &&
        reader->layout.count_column < 0 && sink->weight == sink->stacks->count - STACK_FIRST)
        status = sink_warn(sink, err, "no-count-column",
                           "each address in %s occurs once, and counts as one sample; if a "
                           "column holds counts, name it \"count\"",
                           name);
    if (status == STATUS_OK && reader->skipped)
        status = sink_warn(sink, err, "skipped-lines",
                           "no address was found on %s of the lines of %s, first on line %" PRIu64,
                           text_count(reader->skipped).text, name, reader->first_skipped);
    return status;
}

static enum status read_addresses(struct import *import, struct error *err)
{
    struct reader reader = {import};
    struct lines lines = {.input = import->input};
    enum status status = add_head(&reader, &lines, err);
    for (const char *line = ""; status == STATUS_OK && line;) {
        status = next_line(&lines, &line, err);
        if (status == STATUS_OK && line)
            status = add_line(&reader, line, err);
    }
    lines_free(&lines);
    return status == STATUS_OK || status == STATUS_END ? explain(&reader, err) : status;
}

/* How much a line speaks for a list. A PC by name makes up for a debugger's chatter around it. */
static size_t weight_of(const char *line)
{
    enum {
        SMALLEST_BARE_ADDRESS = 0x100,
        NAMED_PC_WEIGHT = 8,
    };
    struct address_scanner scanner = {line, line[strcspn(line, ",;")]};
    bool found = false;
    for (struct address_number number; addresses_next_number(&scanner, &number);) {
        if (number.label == LABEL_PC)
            return NAMED_PC_WEIGHT;
        found |= number.marked_hexadecimal || number.hexadecimal >= SMALLEST_BARE_ADDRESS;
    }
    return found;
}

/* There is no signature: a list is text in which most lines have an address. */
static enum likelihood probe(const uint8_t *data, size_t size)
{
    struct input input;
    struct error ignored;
    if (input_open_memory(&input, "", data, size, &ignored) != STATUS_OK)
        return LIKELIHOOD_NONE;
    struct lines lines = {.input = &input};
    size_t with = 0, without = 0;
    bool is_text = true;
    for (const char *line; is_text && lines_next(&lines, &line, &ignored) == STATUS_OK && line;) {
        is_text = !strpbrk(line, "\1\2\3\4\5\6\16\17\20\25\27");
        size_t weight = weight_of(line);
        with += weight;
        without += !weight && !is_blank_or_comment(line);
    }
    lines_free(&lines);
    input_close(&input);
    return is_text && with && with >= without ? LIKELIHOOD_LIKELY : LIKELIHOOD_NONE;
}

const struct importer importer_addresses = {"addresses", probe, read_addresses};
