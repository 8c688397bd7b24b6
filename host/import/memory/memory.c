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

struct search {
    struct import *import;
    uint64_t dumps;
    uint64_t taken;       /* Its number, or 0. */
    struct buffer block;  /* Its bytes. */
    struct error problem; /* What was wrong with the last header, or the last dump. */
    bool is_cut_short;    /* That is the problem. */
};

/* The magic number is in the runtime's code too, so only a good header counts. */
static void find_tables(struct search *search, const struct buffer *memory)
{
    uint64_t wanted = search->import->dump;
    for (ptrdiff_t at = find_magic(memory->data, memory->size, 0); at != NOT_FOUND;
         at = find_magic(memory->data, memory->size, (size_t)at + 1)) {
        struct tables tables;
        struct error ignored;
        if (tables_parse_header(&tables, memory->data + at, search->import->sink->meta,
                                search->dumps ? &ignored : &search->problem) != STATUS_OK)
            continue;
        if (++search->dumps != wanted && wanted)
            continue;
        size_t size = memory->size - (size_t)at;
        search->is_cut_short = size < tables.header.size;
        if (search->is_cut_short) {
            error_write(&search->problem,
                        "it holds only %zu of the tables' %" PRIu32 " bytes; save the whole "
                        "block, of %" PRIu32,
                        size, tables.header.size, tables.header.block_size);
            continue;
        }
        search->taken = search->dumps;
        buffer_truncate(&search->block, 0);
        buffer_append(&search->block, memory->data + at, tables.header.size);
        at += (ptrdiff_t)tables.header.size - 1;
    }
}

static enum status find_in_text(struct search *search, struct buffer *content, struct error *err)
{
    struct input input;
    struct memory_text text = {.lines.input = &input};
    enum status status = input_open_memory(&input, "", content->data, content->size, err);
    content->big_endian = search->import->sink->meta->big_endian;
    for (bool more = true; status == STATUS_OK && more; more = text.held) {
        search->is_cut_short = false;
        if ((status = memory_text_next_run(&text, MAX_INPUT_SIZE, content, err)) == STATUS_OK)
            find_tables(search, content);
        if (search->is_cut_short && text.held)
            error_prefix(&search->problem,
                         "line %" PRIu64 " does not follow on from the one before",
                         text.lines.number);
    }
    lines_free(&text.lines);
    input_close(&input);
    return status;
}

static enum status decode(struct search *search, struct buffer *content, struct error *err)
{
    struct import *import = search->import;
    if (ecos_is_dump(content->data, content->size))
        return ecos_decode(content->data, content->size, import->sink, err);

    if (find_magic(content->data, content->size, 0) != NOT_FOUND)
        find_tables(search, content);
    else if (find_in_text(search, content, err) != STATUS_OK)
        return STATUS_FAILED;
    if (search->dumps && import->dump > search->dumps)
        return error_set(err, "it has no dump %" PRIu64 ", but only %" PRIu64, import->dump,
                         search->dumps);
    if (!search->taken)
        return error_set(err, "%s", search->problem.text);

    struct tables tables;
    enum status status = buffer_status(&search->block, err);
    if (status == STATUS_OK)
        status = tables_parse_header(&tables, search->block.data, import->sink->meta, err);
    tables.data = search->block.data;
    if (status == STATUS_OK)
        status = import_choose_dump(import, search->dumps, search->taken, err);
    return status == STATUS_OK ? tables_decode_some(&tables, import->sink, err) : status;
}

static enum status read_memory(struct import *import, struct error *err)
{
    struct buffer content = {0};
    struct search search = {import,
                            .problem = {"it holds none of the profiler's tables; save the whole "
                                        "block that fwprof_start was given, after that has run"}};
    enum status status = input_read_all(import->input, MAX_INPUT_SIZE, &content, err);
    if (status == STATUS_OK) {
        status = decode(&search, &content, err);
        if (status != STATUS_OK)
            error_prefix(err, "%s", import->input->name);
    }
    buffer_free(&content);
    buffer_free(&search.block);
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
