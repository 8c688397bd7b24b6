/* cygprofile's console dump: a line with the code's size, then "{ 0xSITE 0xCALLEE COUNT" lines. */
#include "decode/tables/tables.h"
#include "import/importer.h"
#include "import/text_scan.h"
#include "os/lines.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_ARCS = 1 << 22,
    SIZE_DIGITS = 8,
};

struct arc {
    uint64_t site;
    uint64_t callee;
    uint64_t count;
};

struct reader {
    struct import *import;
    VECTOR(struct arc) arcs; /* Of the chosen dump. */
    uint64_t dumps;
    uint64_t code_size; /* As the first dump gives it; a later one starts with the same. */
    bool dump_starts;
    uint64_t damaged_lines;
    uint64_t first_damaged_line;
};

/* Where the numbers start, on a line that looks like an arc's; else null. */
static const char *find_arc(const char *line)
{
    for (const char *brace = strchr(line, '{'); brace; brace = strchr(brace + 1, '{')) {
        const char *start = scan_skip_spaces(brace + 1), *rest = start;
        if (scan_prefix(&rest))
            return start;
    }
    return NULL;
}

static bool parse_arc(const char *text, struct arc *arc)
{
    uint64_t *const fields[] = {&arc->site, &arc->callee, &arc->count};
    for (size_t i = 0; i < ARRAY_COUNT(fields); i++) {
        if (!scan_prefix(&text) && fields[i] != &arc->count)
            return false;
        if (!scan_hexadecimal(&text, 16, fields[i]) || (*text && *text != ' ' && *text != '\t'))
            return false;
        text = scan_skip_spaces(text);
    }
    return *text == '\0' || *text == '}';
}

static bool is_arc(const char *line)
{
    struct arc arc;
    const char *text = find_arc(line);
    return text && parse_arc(text, &arc);
}

static void note_code_size(struct reader *reader, const char *line)
{
    const char *text = scan_find(line, "0x");
    uint64_t size;
    if (!text || !scan_prefix(&text) ||
        scan_hexadecimal(&text, SIZE_DIGITS, &size) != SIZE_DIGITS || *scan_skip_spaces(text))
        return;
    if (reader->dumps == 0)
        reader->code_size = size;
    reader->dump_starts |= size == reader->code_size;
}

static enum status read_line(struct reader *reader, const struct lines *lines, const char *line,
                             struct error *err)
{
    const char *text = find_arc(line);
    if (!text) {
        note_code_size(reader, line);
        return STATUS_OK;
    }
    uint64_t wanted = reader->import->dump;
    if (reader->dump_starts || reader->dumps == 0) {
        reader->dump_starts = false;
        reader->dumps++;
        if (!wanted)
            reader->arcs.count = reader->damaged_lines = 0;
    }
    if (wanted && wanted != reader->dumps)
        return STATUS_OK;
    struct arc arc;
    if (!parse_arc(text, &arc)) {
        if (reader->damaged_lines++ == 0)
            reader->first_damaged_line = lines->number;
        return STATUS_OK;
    }
    if (reader->arcs.count == MAX_ARCS)
        return error_set(err, "%s has more than %d calls in one dump", lines->input->name,
                         MAX_ARCS);
    if (!vector_push(&reader->arcs, arc))
        return error_no_memory(err);
    if (!lines->unterminated)
        return STATUS_OK;
    return sink_warn(reader->import->sink, err, "partial-tables",
                     "the last line has no line end, so its count may be cut short");
}

static enum status read_lines(struct reader *reader, struct error *err)
{
    struct lines lines = {.input = reader->import->input};
    const char *line;
    enum status status;
    while ((status = lines_next(&lines, &line, err)) == STATUS_OK && line) {
        status = read_line(reader, &lines, line, err);
        if (status != STATUS_OK)
            break;
    }
    lines_free(&lines);
    return status;
}

static enum status warn(const struct reader *reader, struct error *err)
{
    struct sink *sink = reader->import->sink;
    if (!reader->damaged_lines)
        return STATUS_OK;
    if (sink_loss(sink, UNSTAMPED, LOSS_GAPS, reader->damaged_lines, err) != STATUS_OK)
        return STATUS_FAILED;
    return sink_warn(sink, err, "partial-tables",
                     "%" PRIu64 " damaged lines were left out, from line %" PRIu64 " on",
                     reader->damaged_lines, reader->first_damaged_line);
}

static enum status add_arcs(const struct reader *reader, struct error *err)
{
    struct import *import = reader->import;
    if (reader->dumps && import_choose_dump(import, reader->dumps, reader->dumps, err) != STATUS_OK)
        return STATUS_FAILED;
    if (reader->arcs.count == 0)
        return error_set(err, "%s has no lines like \"{ 0xSITE 0xCALLEE COUNT\"",
                         import->input->name);
    import->sink->meta->has_calls = true;
    struct tables_growth growth = {0};
    enum status status = STATUS_OK;
    for (size_t i = 0; i < reader->arcs.count && status == STATUS_OK; i++) {
        const struct arc *arc = &reader->arcs.items[i];
        if (arc->count)
            status = tables_add_arc(&growth, import->sink->image, arc->site, arc->callee,
                                    arc->count, err);
    }
    if (status == STATUS_OK)
        status = tables_check_callees(&growth, import->sink, 0.5, err);
    if (status == STATUS_OK)
        status = tables_growth_send(&growth, true, import->sink, err);
    tables_growth_free(&growth);
    return status;
}

static enum status read_dump(struct import *import, struct error *err)
{
    struct reader reader = {.import = import};
    enum status status = read_lines(&reader, err);
    if (status == STATUS_OK)
        status = add_arcs(&reader, err);
    if (status == STATUS_OK)
        status = warn(&reader, err);
    vector_free(&reader.arcs);
    return status;
}

static enum likelihood probe(const uint8_t *data, size_t size)
{
    return scan_any_line(data, size, is_arc) ? LIKELIHOOD_CERTAIN : LIKELIHOOD_NONE;
}

const struct importer importer_cygprofile = {"cygprofile", probe, read_dump};
