/*
 * What `perf printbuf` prints in Zephyr's shell: "Perf buf length N", then N words of 16 digits,
 * one to a line. Each sample is its depth, the PC, and return addresses.
 */
#include "base/text.h"
#include "image/image.h"
#include "import/importer.h"
#include "import/text_scan.h"
#include "os/lines.h"

#include <string.h>

#define HEADING "perf buf length "
#define RECORD_COMMAND "perf record "

enum {
    WORD_DIGITS = 16,
    MAX_WORDS = 1 << 24,
    DEEPEST_LIKELY = 255, /* In a damaged dump, such a word outside any function is a depth. */
};

struct dump {
    uint64_t number;
    uint64_t length; /* As its heading says. */
    double rate;
    VECTOR(uint64_t) words;
};

struct reader {
    struct import *import;
    struct dump arriving, chosen;
    double rate; /* Of the recordings since the last dump: 0 if unknown, and negative if they
                    differ. */
};

static bool is_whole(const struct dump *dump)
{
    return dump->words.count > 0 && dump->words.count == dump->length;
}

static void end_dump(struct reader *reader)
{
    struct dump *arriving = &reader->arriving;
    uint64_t wanted = reader->import->dump;
    if (wanted ? wanted == arriving->number
               : is_whole(arriving) || (arriving->words.count && !is_whole(&reader->chosen))) {
        struct dump old = reader->chosen;
        reader->chosen = *arriving;
        arriving->words = old.words;
    }
    arriving->words.count = 0;
}

/* A word ends its line, but a timestamp or the shell's prompt may stand before it. */
static bool parse_word(const char *line, uint64_t *word)
{
    size_t size = strlen(line);
    while (size > 0 && line[size - 1] == ' ')
        size--;
    const char *text = line + (size < WORD_DIGITS ? 0 : size - WORD_DIGITS);
    return (text == line || strchr(" \t]", text[-1])) &&
           scan_hexadecimal(&text, WORD_DIGITS, word) == WORD_DIGITS;
}

static enum status read_line(struct reader *reader, const char *line, struct error *err)
{
    struct dump *dump = &reader->arriving;
    const char *text;
    uint64_t word;
    if (parse_word(line, &word) && dump->words.count < dump->length) {
        if (dump->words.count == MAX_WORDS)
            return error_set(err, "%s has a dump of more than %d words",
                             reader->import->input->name, MAX_WORDS);
        return vector_push(&dump->words, word) ? STATUS_OK : error_no_memory(err);
    }
    if ((text = scan_find(line, HEADING))) {
        end_dump(reader);
        dump->number++;
        dump->length = strtoull(text + strlen(HEADING), NULL, 10);
        dump->rate = reader->rate > 0 ? reader->rate : 0;
        reader->rate = 0;
    } else if ((text = scan_find(line, RECORD_COMMAND))) {
        /* The shell echoes "perf record MILLISECONDS HZ". */
        text = scan_skip_spaces(text + strlen(RECORD_COMMAND));
        double rate = (double)strtoul(text + strcspn(text, " "), NULL, 10);
        if (rate > 0)
            reader->rate = reader->rate == 0 || reader->rate == rate ? rate : -1;
    }
    return STATUS_OK;
}

static bool is_depth(const struct image *image, uint64_t word)
{
    struct image_symbol function;
    return word > 0 && word <= DEEPEST_LIKELY && !image_function_at(image, word, &function);
}

/* Whether a sample starts there, with all of its words. */
static bool starts_sample(const struct image *image, const struct dump *dump, size_t at)
{
    const uint64_t *words = dump->words.items + at;
    size_t left = dump->words.count - at - 1;
    if (words[0] == 0 || words[0] > left ||
        words[0] > (is_whole(dump) ? STACK_MAX_DEPTH : DEEPEST_LIKELY))
        return false;
    for (size_t i = 1; !is_whole(dump) && i <= words[0]; i++) {
        if (is_depth(image, words[i]))
            return false;
    }
    return true;
}

/* Changes the words. */
static enum status send_sample(struct sink *sink, uint64_t *words, size_t count, struct error *err)
{
    const struct cpu *cpu = image_info(sink->image)->cpu;
    for (size_t i = 0; i < count; i++)
        words[i] = (words[i] & (cpu ? cpu->code_mask : UINT64_MAX)) - (i > 0);
    size_t depth = 1, next = 1;
    /*
     * The link register comes second, as it was. Once the function has saved it, it repeats the
     * caller, points back into the function, or holds anything at all.
     */
    if (count > 1 &&
        (import_in_one_function(sink->image, words[0], words[1]) ||
         (count > 2 && words[1] == words[2]) || !image_code_range_at(sink->image, words[1])))
        next++;
    /* A thread's first frame returns to 0, or to the stack's fill. */
    while (next < count && image_code_range_at(sink->image, words[next]))
        words[depth++] = words[next++];
    struct raw_sample sample = {1, words, depth, next + 1 < count ? STACK_CUT_SHORT : STACK_ROOT};
    return sink_sample(sink, UNSTAMPED, &sample, err);
}

static enum status send_dump(struct sink *sink, struct dump *dump, struct error *err)
{
    enum status status = STATUS_OK;
    uint64_t used = 0;
    sink->meta->rate = dump->rate;
    for (size_t at = 0; status == STATUS_OK && at < dump->words.count; at++) {
        if (!starts_sample(sink->image, dump, at))
            continue;
        size_t depth = (size_t)dump->words.items[at];
        status = send_sample(sink, dump->words.items + at + 1, depth, err);
        used += 1 + depth;
        at += depth;
    }
    if (status != STATUS_OK || used == dump->length)
        return status;
    if (sink_loss(sink, UNSTAMPED, LOSS_GAPS, 1, err) != STATUS_OK)
        return STATUS_FAILED;
    return sink_warn(
        sink, err, "partial-tables",
        "the dump is cut off, or has lost lines: whole samples make up only %s of its %s words",
        text_count(used).text, text_count(dump->length).text);
}

static enum status read_perf(struct import *import, struct error *err)
{
    struct reader reader = {import};
    struct lines lines = {.input = import->input};
    enum status status = STATUS_OK;
    for (const char *line;
         status == STATUS_OK && (status = lines_next(&lines, &line, err)) == STATUS_OK && line;)
        status = read_line(&reader, line, err);
    end_dump(&reader);
    if (status == STATUS_OK && reader.arriving.number == 0)
        status = error_set(
            err, "%s has no line \"Perf buf length\"; save all that `perf printbuf` prints",
            import->input->name);
    if (status == STATUS_OK)
        status = import_choose_dump(import, reader.arriving.number, reader.chosen.number, err);
    if (status == STATUS_OK)
        status = send_dump(import->sink, &reader.chosen, err);
    vector_free(&reader.arriving.words);
    vector_free(&reader.chosen.words);
    lines_free(&lines);
    return status;
}

static bool is_heading(const char *line)
{
    return scan_find(line, HEADING) != NULL;
}

static enum likelihood probe(const uint8_t *data, size_t size)
{
    return scan_any_line(data, size, is_heading) ? LIKELIHOOD_CERTAIN : LIKELIHOOD_NONE;
}

const struct importer importer_zephyr_perf = {"zephyr-perf", probe, read_perf};
