/* The profiler's block, or more of the RAM around it, as a debugger saves it. */
#include "import/gmon/ecos.h"
#include "import/importer.h"
#include "import/memory/text.h"
#include "import/text_scan.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_INPUT_SIZE = 256 * 1024 * 1024,
    /* The runtime aligns the header within the block. */
    MAX_PADDING = 8,
    NOT_FOUND = -1,
};

static ptrdiff_t find_magic(const uint8_t *data, size_t size, size_t from)
{
    for (size_t at = from; at + TABLES_HEADER_SIZE <= size; at++) {
        if (data[at] != (uint8_t)FWPROF_TABLES_MAGIC && data[at] != FWPROF_TABLES_MAGIC >> 24)
            continue;
        if (bytes_load(data + at, sizeof(uint32_t), false) == FWPROF_TABLES_MAGIC ||
            bytes_load(data + at, sizeof(uint32_t), true) == FWPROF_TABLES_MAGIC)
            return (ptrdiff_t)at;
    }
    return NOT_FOUND;
}

/*
 * The magic number is in the runtime's code too, so the first good header counts. With none, it
 * gives STATUS_END, and says in `err` what was wrong with the last, if there was one.
 */
static enum status find_tables(const struct buffer *memory, const struct capture_metadata *meta,
                               struct tables *tables, struct error *err)
{
    for (ptrdiff_t at = find_magic(memory->data, memory->size, 0); at != NOT_FOUND;
         at = find_magic(memory->data, memory->size, (size_t)at + 1)) {
        if (tables_parse_header(tables, memory->data + at, meta, err) != STATUS_OK)
            continue;
        size_t size = memory->size - (size_t)at;
        if (size < tables->header.size)
            return error_set(err,
                             "it holds only %zu of the tables' %" PRIu32 " bytes; save the whole "
                             "block, of %" PRIu32,
                             size, tables->header.size, tables->header.block_size);
        tables->data = memory->data + at;
        return STATUS_OK;
    }
    return STATUS_END;
}

/* Replaces the text by the run of memory that has the tables. */
static enum status find_in_text(struct buffer *content, const struct capture_metadata *meta,
                                struct tables *tables, struct error *err)
{
    struct input input;
    struct memory_text text = {.lines.input = &input};
    enum status status = input_open_memory(&input, "", content->data, content->size, err);
    content->big_endian = meta->big_endian;
    while (status == STATUS_OK &&
           (status = memory_text_next_run(&text, MAX_INPUT_SIZE, content, err)) == STATUS_OK) {
        status = find_tables(content, meta, tables, err);
        if (status == STATUS_FAILED && text.held)
            error_prefix(err, "line %" PRIu64 " does not follow on from the one before",
                         text.lines.number);
        if (status != STATUS_END || !text.held)
            break;
        status = STATUS_OK;
    }
    lines_free(&text.lines);
    input_close(&input);
    return status;
}

static enum status decode(struct import *import, struct buffer *content, struct error *err)
{
    if (ecos_is_dump(content->data, content->size))
        return ecos_decode(content->data, content->size, import->sink, err);

    const struct capture_metadata *meta = import->sink->meta;
    struct tables tables;
    error_write(err, "it holds none of the profiler's tables; save the whole block that "
                     "fwprof_start was given, after that has run");
    enum status status = find_magic(content->data, content->size, 0) == NOT_FOUND
                             ? find_in_text(content, meta, &tables, err)
                             : find_tables(content, meta, &tables, err);
    if (status == STATUS_END)
        return STATUS_FAILED;
    return status == STATUS_OK ? tables_decode_some(&tables, import->sink, err) : status;
}

static enum status read_memory(struct import *import, struct error *err)
{
    struct buffer content = {0};
    enum status status = input_read_all(import->input, MAX_INPUT_SIZE, &content, err);
    if (status == STATUS_OK) {
        status = decode(import, &content, err);
        if (status != STATUS_OK)
            error_prefix(err, "%s", import->input->name);
    }
    buffer_free(&content);
    return status;
}

static bool shows_memory(const char *line)
{
    return memory_text_is_record(line) || scan_find(line, "f7b1e5f5") ||
           scan_find(line, "f5 e5 b1 f7");
}

static enum likelihood probe(const uint8_t *data, size_t size)
{
    ptrdiff_t at = find_magic(data, size, 0);
    if (ecos_is_dump(data, size) || (at != NOT_FOUND && at < MAX_PADDING))
        return LIKELIHOOD_CERTAIN;
    /* A stream or a log with tables has the magic number too, and is certain of itself. */
    return at != NOT_FOUND || scan_any_line(data, size, shows_memory) ? LIKELIHOOD_LIKELY
                                                                      : LIKELIHOOD_NONE;
}

const struct importer importer_memory = {"memory", probe, read_memory};
