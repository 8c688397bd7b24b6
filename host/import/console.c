/* What fwprof_dump prints, somewhere in a terminal's log. */
#include "decode/tables/snapshot.h"
#include "fwprof_wire.h"
#include "import/importer.h"
#include "import/text_scan.h"
#include "os/lines.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* A record's first word, the others, and the line's check. */
    MAX_WORDS = FWPROF_SNAPSHOT_MAX_WORDS + 2,
    MAX_LINE = 256,
};

static const char dump_characters[] = "0123456789abcdefABCDEF,;";

struct reader {
    struct import *import;
    struct snapshot arriving;
    struct snapshot chosen;
    uint64_t dumps;
    uint64_t chosen_number;
    uint64_t first_damaged_line;
    uint64_t marked_line;      /* The last with a mark. */
    char unfinished[MAX_LINE]; /* The start of a line that a terminal may have wrapped. */
};

/* Unless the user has chosen, the last whole dump is best, and else the last that has a header. */
static enum status receive(void *context, struct snapshot *snapshot, struct error *err)
{
    (void)err;
    struct reader *reader = context;
    uint64_t wanted = reader->import->dump;
    reader->dumps++;
    if (wanted ? wanted == reader->dumps
               : snapshot_has_header(snapshot) && (snapshot->whole || !reader->chosen.whole)) {
        reader->chosen_number = reader->dumps;
        snapshot_move(&reader->chosen, snapshot);
    }
    return STATUS_OK;
}

/* Gives the number of words, without the check; 0 for a damaged line. */
static size_t parse_words(const char *text, uint8_t *bytes, bool big_endian)
{
    uint32_t check = FWPROF_CHECK_SEED;
    for (size_t count = 0; count < MAX_WORDS; count++) {
        uint64_t word;
        if (!scan_hexadecimal(&text, 2 * sizeof check, &word))
            return 0;
        if (*text == ';')
            return word == check ? count : 0;
        if (*text++ != ',')
            return 0;
        bytes_store(bytes + count * sizeof check, word, sizeof check, big_endian);
        check = fwprof_wire_check(check, (uint32_t)word);
    }
    return 0;
}

static void keep_unfinished(struct reader *reader, const char *text)
{
    size_t kept = strlen(reader->unfinished), length = strspn(text, dump_characters);
    if (kept + length < sizeof reader->unfinished) {
        memcpy(reader->unfinished + kept, text, length);
        reader->unfinished[kept + length] = '\0';
    }
}

static bool starts_with_words(const char *text)
{
    return strcspn(text, ",;") < strspn(text, dump_characters);
}

/* The rest of a wrapped line starts the next one, or ends it after a timestamp. "" if neither. */
static const char *find_rest(const char *line)
{
    const char *start = scan_skip_spaces(line), *rest = start + strlen(start);
    if (starts_with_words(start))
        return start;
    while (rest > start && strchr(dump_characters, rest[-1]))
        rest--;
    return starts_with_words(rest) ? rest : "";
}

static void note_damage(struct reader *reader, uint64_t line_number)
{
    if (!reader->first_damaged_line)
        reader->first_damaged_line = line_number;
}

static enum status try_unfinished(struct reader *reader, struct error *err)
{
    if (!strchr(reader->unfinished, ';'))
        return STATUS_OK;
    bool big_endian = reader->import->sink->meta->big_endian;
    uint8_t bytes[MAX_WORDS * sizeof(uint32_t)];
    size_t size = parse_words(reader->unfinished, bytes, big_endian) * sizeof(uint32_t);
    reader->unfinished[0] = '\0';
    if (size == 0)
        note_damage(reader, reader->marked_line);
    return snapshot_add(&reader->arriving, cursor_over(bytes, size, big_endian), receive, reader,
                        err);
}

static enum status read_line(struct reader *reader, const char *line, uint64_t number,
                             struct error *err)
{
    const char *mark = scan_find(line, FWPROF_DUMP_MARK);
    if (!mark && reader->unfinished[0]) {
        keep_unfinished(reader, find_rest(line));
        return try_unfinished(reader, err);
    }
    enum status status = STATUS_OK;
    for (; mark && status == STATUS_OK; mark = scan_find(mark, FWPROF_DUMP_MARK)) {
        mark += strlen(FWPROF_DUMP_MARK);
        if (reader->unfinished[0])
            note_damage(reader, reader->marked_line);
        reader->marked_line = number;
        reader->unfinished[0] = '\0';
        keep_unfinished(reader, mark);
        status = try_unfinished(reader, err);
    }
    return status;
}

static enum status read_lines(struct reader *reader, struct error *err)
{
    struct lines lines = {.input = reader->import->input};
    const char *line;
    enum status status;
    while ((status = lines_next(&lines, &line, err)) == STATUS_OK && line) {
        status = read_line(reader, line, lines.number, err);
        if (status != STATUS_OK)
            break;
    }
    lines_free(&lines);
    if (status != STATUS_OK)
        return status;
    if (reader->unfinished[0])
        note_damage(reader, reader->marked_line);
    return snapshot_end(&reader->arriving, receive, reader, err);
}

static enum status check_choice(const struct reader *reader, struct error *err)
{
    const char *name = reader->import->input->name;
    if (reader->dumps == 0 && reader->first_damaged_line)
        return error_set(err, "every line of the dump in %s is damaged, from line %" PRIu64 " on",
                         name, reader->first_damaged_line);
    if (reader->dumps == 0 && reader->import->guessed)
        return STATUS_END;
    if (reader->dumps == 0)
        return error_set(err,
                         "%s has no lines with \"" FWPROF_DUMP_MARK "\"; have the firmware call "
                         "fwprof_dump, or name the input's format with --format",
                         name);
    if (import_choose_dump(reader->import, reader->dumps, reader->chosen_number, err) != STATUS_OK)
        return STATUS_FAILED;
    if (!snapshot_has_header(&reader->chosen))
        return error_set(err,
                         "the first lines of the dump in %s are missing or damaged; start the log "
                         "before the firmware calls fwprof_dump",
                         name);
    return STATUS_OK;
}

static enum status warn(const struct reader *reader, struct error *err)
{
    struct sink *sink = reader->import->sink;
    if (reader->chosen.whole)
        return STATUS_OK;
    struct error where = {""};
    if (reader->first_damaged_line)
        error_write(&where, " (see line %" PRIu64 ")", reader->first_damaged_line);
    if (sink_loss(sink, UNSTAMPED, LOSS_GAPS, 1, err) != STATUS_OK)
        return STATUS_FAILED;
    return sink_warn(sink, err, "partial-tables",
                     "the dump is cut off, or has lost lines%s, so some calls or samples are "
                     "missing; dump again",
                     where.text);
}

static enum status decode_chosen(struct reader *reader, struct error *err)
{
    struct import *import = reader->import;
    struct tables tables;
    enum status status = snapshot_tables(&reader->chosen, import->sink->meta, &tables, err);
    if (status == STATUS_OK)
        status = reader->chosen.whole ? tables_decode_some(&tables, import->sink, err)
                                      : tables_decode(&tables, import->sink, err);
    if (status == STATUS_OK && sink_is_empty(import->sink))
        status = error_set(err, "the dump is cut off before its first count; dump again");
    if (status != STATUS_OK)
        error_prefix(err, "%s", import->input->name);
    return status;
}

static enum status read_console(struct import *import, struct error *err)
{
    struct reader reader = {.import = import};
    enum status status = read_lines(&reader, err);
    if (status == STATUS_OK)
        status = check_choice(&reader, err);
    if (status == STATUS_OK)
        status = decode_chosen(&reader, err);
    if (status == STATUS_OK)
        status = warn(&reader, err);
    snapshot_free(&reader.arriving);
    snapshot_free(&reader.chosen);
    return status;
}

static bool has_mark(const char *line)
{
    return scan_find(line, FWPROF_DUMP_MARK) != NULL;
}

static enum likelihood probe(const uint8_t *data, size_t size)
{
    if (scan_any_line(data, size, has_mark))
        return LIKELIHOOD_CERTAIN;
    /* Only a log that goes on can have its dump further down. It may have a little line noise. */
    size_t controls = 0;
    for (size_t i = 0; i < size; i++)
        controls += data[i] > 0 && data[i] < '\a';
    return size == IMPORTER_PROBE_SIZE && memchr(data, '\n', size) && controls < size / 100
               ? LIKELIHOOD_POSSIBLE
               : LIKELIHOOD_NONE;
}

const struct importer importer_console = {"console", probe, read_console};
