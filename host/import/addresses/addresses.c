/* A text list of sampled PCs, as people's own scripts and debuggers write them. */
#include "base/text.h"
#include "cpu/instruction.h"
#include "image/module.h"
#include "import/addresses/columns.h"
#include "import/backtraces/backtraces.h"
#include "os/clock.h"
#include "os/lines.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum {
    MAX_HEAD_SIZE = 128 * 1024,
    SMALLEST_ADDRESS = 0x100, /* Outside the code, anything less is a count or a depth. */
    ENOUGH_STACKS = 8,
};

/* Far above any real count, and far below where sums would saturate. */
#define MAX_COUNT (UINT64_C(1) << 48)

struct reader {
    struct import *import;
    struct lines lines;
    char *rest;         /* Of a line that holds several records. */
    struct buffer head; /* The first records, each with its zero byte. */
    const char *records[MAX_HEAD_LINES];
    uint64_t line_numbers[MAX_HEAD_LINES];
    size_t count;

    struct columns columns;
    struct backtraces *backtraces; /* Where the list is of those. */
    uint64_t line_number, addresses, too_small;
    uint64_t skipped, first_skipped; /* Lines, other than titles, that gave no address. */
    uint64_t leaves;                 /* Addresses that follow no call. */
    bool after_leaf, is_flat; /* Two of those have come in a row, as they never do in stacks. */
};

/* A line, or one item of a line such as "[(1, 2), (3, 4)]". Null at the end. */
static enum status next_record(struct reader *reader, const char **record, struct error *err)
{
    struct lines *lines = &reader->lines;
    *record = reader->rest;
    enum status status = *record ? STATUS_OK : lines_next(lines, record, err);
    if (status == STATUS_OK && lines->too_long)
        return error_set(err,
                         "%s, line %" PRIu64 ": longer than %d bytes; write one address a line",
                         lines->input->name, lines->number, LINES_MAX_LENGTH);
    reader->rest = NULL;
    char *end = *record && strchr("[({", **record) ? (char *)*record : NULL;
    for (; end && !reader->rest && (end = strpbrk(end, "])}")); end++) {
        char *next = end[1] == ',' ? end + 2 + (end[2] == ' ') : NULL;
        if (next && *next && strchr("[({", *next)) {
            end[1] = '\0';
            reader->rest = next;
        }
    }
    return status;
}

static bool is_blank_or_comment(const char *line)
{
    line += strspn(line, " \t,;\"[]{}()|+=-");
    return !*line || line_starts_comment(line);
}

static void watch_for_stacks(struct reader *reader, uint64_t address)
{
    const struct module *module = image_module_at(reader->columns.image, address);
    struct instruction call;
    bool is_leaf = !module || !module_follows_call(module, address - module->offset, &call);
    reader->is_flat = is_leaf && reader->after_leaf;
    reader->after_leaf = is_leaf;
    reader->leaves += is_leaf;
}

static enum status add_address(struct reader *reader, uint64_t address, uint64_t count,
                               struct error *err)
{
    struct sink *sink = reader->import->sink;
    uint64_t all_ones = sink->meta->address_size == 8 ? UINT64_MAX : UINT32_MAX;
    /* Tools for MIPS print addresses sign-extended. */
    if (all_ones == UINT32_MAX && address >> 31 == UINT64_MAX >> 31)
        address &= UINT32_MAX;
    if (address > all_ones)
        return error_set(err, "0x%" PRIx64 " is too large for an address of this CPU", address);
    if (count > MAX_COUNT)
        return error_set(err, "%" PRIu64 " is too large for a count", count);
    reader->addresses++;
    if (address == 0 || address == all_ones)
        return sink_loss(sink, UNSTAMPED, LOSS_INVALID_READS, count, err);
    if (sink->image && image_info(sink->image)->cpu)
        address &= image_info(sink->image)->cpu->code_mask;
    if (sink->image && !reader->is_flat)
        watch_for_stacks(reader, address);
    return count ? sink_pc(sink, UNSTAMPED, address, count, err) : STATUS_OK;
}

/* Whether a number in the PC's place is written as the others are: "Took 500 ms" has none. */
static bool is_address(struct reader *reader, const struct row *row, const struct number *pc)
{
    const struct columns *columns = &reader->columns;
    bool in_code = number_is_code(pc, columns->image);
    bool is_sure = in_code && pc->hexadecimal >= LARGE_NUMBER;
    if (!pc->whole || pc->rounded || (columns->decimal && !pc->is_decimal && !pc->marked))
        return false;
    if (columns->label || columns->separator)
        return pc->marked || !columns->marked || is_sure || pc->hexadecimal == 0;
    if (pc->after_words && !columns->after_words)
        return false;
    if (!in_code && pc->hexadecimal && !reader->import->columns &&
        pc->hexadecimal < (pc->padded || !pc->is_decimal ? SMALLEST_ADDRESS : 0x10000)) {
        reader->too_small += !row->has_words && (row->width == 1 || columns->many);
        return false;
    }
    return pc->marked || is_sure ||
           (row->has_words <= columns->has_words &&
            (row->width == columns->width || columns->many) &&
            (!columns->marked || pc->hexadecimal == 0));
}

static enum status add_pc(struct reader *reader, const struct number *pc, uint64_t count,
                          struct error *err)
{
    if (pc->too_large)
        return error_set(err, "the address has more than 64 bits");
    bool is_decimal = reader->columns.decimal && pc->is_decimal;
    return add_address(reader, is_decimal ? pc->decimal : pc->hexadecimal, count, err);
}

/* Lines before the first address pass for titles, unless they too point into the code. */
static void skip(struct reader *reader, const struct row *row)
{
    bool counts = reader->addresses > 0;
    for (const struct number *number = row->numbers; number < &row->numbers[NO_COLUMN]; number++)
        counts |= (number->marked || number->padded || number->hexadecimal >= LARGE_NUMBER) &&
                  number_is_code(number, reader->columns.image);
    if (counts && !reader->skipped++)
        reader->first_skipped = reader->line_number;
}

static enum status add_many(struct reader *reader, const char *line, const struct row *row,
                            struct error *err)
{
    struct scanner scanner = {line_whole(line), reader->columns.image};
    struct number pc;
    bool all = row->width > reader->columns.pc;
    enum status status = STATUS_OK;
    for (unsigned i = 0; status == STATUS_OK && line_next_number(&scanner, &pc); i++) {
        if (i >= reader->columns.pc && is_address(reader, row, &pc))
            status = add_pc(reader, &pc, 1, err);
        else
            all &= i < reader->columns.pc;
    }
    if (!all)
        skip(reader, row);
    return status;
}

static enum status add_row(struct reader *reader, const char *line, struct error *err)
{
    struct columns *columns = &reader->columns;
    struct row row;
    if (is_blank_or_comment(line))
        return STATUS_OK;
    columns_read_row(columns, line, &row);
    if (columns->many)
        return add_many(reader, line, &row, err);
    const struct number *pc = &row.numbers[columns->label ? row.labelled : columns->pc];
    if (!is_address(reader, &row, pc)) {
        skip(reader, &row);
        return STATUS_OK;
    }
    /* A number too many may be the end of "1,234", or a count that only some lines have. */
    const struct number *count = &row.numbers[columns->count];
    bool is_wider = row.width > columns->width &&
                    !(reader->import->columns && !columns->separator) &&
                    (!columns->separator || (count->text.start && count[1].whole));
    if (columns->count != NO_COLUMN &&
        (!count->is_decimal || is_wider || pc != &row.numbers[columns->pc]))
        return error_set(err, "the count is missing, or is not one plain whole number");
    if (is_wider && !columns->warning) {
        columns->warning = "unused-column";
        error_write(&columns->doubt,
                    "line %" PRIu64 " has more numbers than the usual %u, and they "
                    "are left out; if a column holds counts, give it on every line",
                    reader->line_number, columns->width);
    }
    return add_pc(reader, pc, count->text.start ? count->decimal : 1, err);
}

static enum status add_record(struct reader *reader, const char *record, uint64_t line_number,
                              struct error *err)
{
    reader->line_number = line_number;
    enum status status = reader->backtraces ? backtraces_add_line(reader->backtraces, record, err)
                                            : add_row(reader, record, err);
    if (status != STATUS_OK)
        error_prefix(err, "%s, line %" PRIu64, reader->import->input->name, line_number);
    return status;
}

/* STATUS_END where the records are GDB's backtraces, or no list at all. */
static enum status judge_head(struct reader *reader, bool *is_backtraces, struct error *err)
{
    size_t frames = 0, values = 0;
    const char *record = buffer_text(&reader->head);
    for (size_t i = 0; i < reader->count; i++, record += strlen(record) + 1) {
        reader->records[i] = record;
        frames += backtraces_start_at(record);
        values += record[0] == '$' || strncmp(record, "pc ", strlen("pc ")) == 0;
    }
    *is_backtraces = frames && 2 * frames >= values && !reader->import->columns;
    return *is_backtraces ? STATUS_OK
                          : columns_find(&reader->columns, reader->records, reader->count,
                                         reader->import->columns, reader->import->sink->image, err);
}

/* A slow pipe is judged as soon as it leaves no doubt, so that its samples can be flushed. */
static enum status read_head(struct reader *reader, bool *is_backtraces, struct error *err)
{
    double deadline = clock_now() + IMPORTER_PATIENCE;
    while (reader->count < MAX_HEAD_LINES && reader->head.size < MAX_HEAD_SIZE) {
        const char *record = NULL;
        bool ready = reader->rest;
        enum status status = ready ? STATUS_OK : lines_wait(&reader->lines, deadline, &ready, err);
        if (status == STATUS_OK && !ready && judge_head(reader, is_backtraces, err) == STATUS_OK &&
            (*is_backtraces || reader->columns.settled))
            return STATUS_OK;
        if (status != STATUS_OK || (status = next_record(reader, &record, err)) != STATUS_OK)
            return status;
        if (!record)
            break;
        buffer_append(&reader->head, record, strlen(record) + 1);
        if (reader->head.failed)
            return error_no_memory(err);
        reader->line_numbers[reader->count++] = reader->lines.number;
    }
    enum status status = judge_head(reader, is_backtraces, err);
    if (status != STATUS_OK)
        error_prefix(err, "%s", reader->import->input->name);
    return status == STATUS_END && !reader->import->guessed ? STATUS_FAILED : status;
}

static enum status explain(const struct reader *reader, struct error *err)
{
    struct sink *sink = reader->import->sink;
    const struct columns *columns = &reader->columns;
    const char *name = reader->import->input->name;
    if (reader->too_small > 1 && 10 * reader->too_small > reader->addresses)
        return error_set(err,
                         "%s has %s numbers that are too small for addresses. If they are counts, "
                         "write each on its address's line; if they are depths, these are stacks",
                         name, text_count(reader->too_small).text);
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
    if (status == STATUS_OK && columns->warning)
        status = sink_warn(sink, err, columns->warning, "in %s, %s", name, columns->doubt.text);
    if (status == STATUS_OK && !reader->is_flat && reader->leaves >= ENOUGH_STACKS &&
        !reader->import->columns)
        status =
            sink_warn(sink, err, "return-addresses",
                      "in %s, return addresses follow every other address, as in stacks; if they "
                      "are callers, they have wrongly been counted as samples",
                      name);
    /* A third column, such as a task, would explain the repeats. */
    if (status == STATUS_OK && columns->repeats && columns->count != NO_COLUMN &&
        columns->width == 2 && !reader->skipped)
        status = sink_warn(sink, err, "repeated-addresses",
                           "in %s, an address has several counts, which have been added up; if "
                           "they are running totals, keep only the last table",
                           name);
    if (status == STATUS_OK && reader->skipped)
        status =
            sink_warn(sink, err, "skipped-lines",
                      "no address was found on %s of the lines of %s, first on line %" PRIu64 "%s",
                      text_count(reader->skipped).text, name, reader->first_skipped,
                      columns->repeats && columns->count != NO_COLUMN
                          ? "; if they part several tables, those have been added up"
                          : "");
    return status;
}

static enum status read_all(struct reader *reader, struct error *err)
{
    bool is_backtraces = false;
    enum status status = read_head(reader, &is_backtraces, err);
    if (status == STATUS_OK && is_backtraces)
        status = backtraces_create(reader->import->sink, &reader->backtraces, err);
    for (size_t i = 0; status == STATUS_OK && i < reader->count; i++)
        status = add_record(reader, reader->records[i], reader->line_numbers[i], err);
    const char *record;
    while (status == STATUS_OK && (status = next_record(reader, &record, err)) == STATUS_OK &&
           record)
        status = add_record(reader, record, reader->lines.number, err);
    if (status != STATUS_OK)
        return status;
    return is_backtraces ? backtraces_finish(reader->backtraces, err) : explain(reader, err);
}

static enum status read_addresses(struct import *import, struct error *err)
{
    struct reader reader = {import, .lines.input = import->input};
    enum status status = read_all(&reader, err);
    backtraces_free(reader.backtraces);
    buffer_free(&reader.head);
    lines_free(&reader.lines);
    return status;
}

/* How much a line speaks for a list. A PC by name makes up for a debugger's chatter around it. */
static size_t weight_of(const char *line)
{
    enum {
        NAMED_PC_WEIGHT = 16
    };
    struct scanner scanner = {line_whole(line)};
    bool found = false, named = backtraces_start_at(line);
    for (struct number number; line_next_number(&scanner, &number);) {
        named |= number.name == NAME_PC;
        found |= number.marked || number.hexadecimal >= SMALLEST_ADDRESS;
    }
    return named ? NAMED_PC_WEIGHT : found;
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
