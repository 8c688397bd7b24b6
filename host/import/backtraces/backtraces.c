#include "import/backtraces/backtraces.h"

#include "base/text.h"
#include "import/backtraces/line_index.h"
#include "import/text_scan.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    LONGEST_NAME = 96
};

/* GDB leaves out the address where the PC starts a line, and for the callers of inlined code. */
struct frame {
    uint64_t address;
    bool has_address;
    bool is_exception; /* "<signal handler called>": the next frame was interrupted. */
    char function[LONGEST_NAME];
    uint64_t file_key;
    uint32_t line; /* 0 where there is none. */
};

struct backtraces {
    struct sink *sink;
    struct line_index lines;
    VECTOR(struct frame) frames; /* Of the backtrace that is being read. */
    VECTOR(uint64_t) addresses;
    bool cut_short;
    uint32_t task, next_task;
    struct map tasks; /* By GDB's number of the thread. */
    uint64_t unplaced;
    bool has_counts; /* Perhaps: a bare number stands before a frame #0, as `uniq -c` puts it. */
};

/* Reads the " at FILE:LINE" that ends a frame. */
static void parse_line(const char *text, struct frame *frame)
{
    const char *file = NULL, *colon = strrchr(text, ':');
    for (const char *at = text; (at = strstr(at, " at ")); at++)
        file = at + strlen(" at ");
    if (!file || !colon || colon < file)
        return;
    frame->file_key = line_index_file_key(file, (size_t)(colon - file));
    frame->line = (uint32_t)strtoul(colon + 1, NULL, 10);
}

/* "#1  0x08000046 in main (n=1) at a.c:14", perhaps after a prompt or a timestamp. */
static bool parse_frame(const char *line, unsigned long *number, struct frame *frame)
{
    const char *text = strchr(line, '#');
    char *end;
    if (!text || !isdigit((uint8_t)text[1]))
        return false;
    *number = strtoul(text + 1, &end, 10);
    *frame = (struct frame){0};
    text = scan_skip_spaces(end);
    if (scan_prefix(&text)) {
        frame->has_address = scan_hexadecimal(&text, 16, &frame->address);
        if (strncmp(text, " in ", strlen(" in ")) != 0)
            return false;
        text += strlen(" in ");
    }
    frame->is_exception = strncmp(text, "<signal handler", strlen("<signal handler")) == 0;
    const char *arguments = strstr(text, " (");
    if (arguments)
        snprintf(frame->function, sizeof frame->function, "%.*s", (int)(arguments - text), text);
    parse_line(text, frame);
    return *end == ' ' && !isdigit((uint8_t)*text) && (arguments || frame->is_exception);
}

bool backtraces_start_at(const char *line)
{
    unsigned long number;
    struct frame frame;
    return parse_frame(line, &number, &frame) && number == 0;
}

static bool is_at(const struct frame *frame, const struct image_level *level)
{
    return level->file && level->line == frame->line &&
           line_index_file_key(level->file, strlen(level->file)) == frame->file_key;
}

/* How many of the frames from the first on, which have no address, the place has around `level`. */
static size_t inlined_in(const struct frame *frames, size_t count, const struct image_place *place,
                         size_t level)
{
    size_t found = 0;
    while (found < count && level + found + 1 < place->depth && !frames[found].has_address &&
           !frames[found].is_exception)
        found++;
    return found;
}

/* Of the pieces of code for a frame's line, the one whose function and inlined callers fit best. */
static enum status find_address(struct backtraces *reader, const struct frame *frames, size_t count,
                                uint64_t *address, bool *found, struct error *err)
{
    struct image *image = reader->sink->image;
    struct image_symbol symbol;
    if ((*found = image_find_symbol(image, frames->function, &symbol)))
        *address = symbol.address;
    uint32_t next = MAP_NONE;
    enum status status = frames->line ? line_index_find(&reader->lines, image, frames->file_key,
                                                        frames->line, &next, err)
                                      : STATUS_OK;
    for (size_t best = 0; status == STATUS_OK && next != MAP_NONE;) {
        const struct line_start *start = &reader->lines.starts.items[next];
        struct image_place place;
        next = start->next;
        if ((status = image_resolve(image, start->address, &place, err)) != STATUS_OK)
            break;
        const struct image_level *levels = place.levels + start->level;
        size_t callers = inlined_in(frames + 1, count - 1, &place, start->level), same = 0;
        while (same < callers && is_at(&frames[1 + same], &levels[1 + same]))
            same++;
        bool is_named = levels->name && strstr(levels->name, frames->function) == levels->name;
        size_t fit = 8 * same + 4U * (start->level + same + 1 == place.depth) + 2U * is_named +
                     !start->level;
        if (fit >= best) {
            best = fit;
            *address = start->address;
            *found = true;
        }
    }
    return status;
}

/* Turns the frames into addresses, up to the first that is in no known code. */
static enum status place_frames(struct backtraces *reader, struct error *err)
{
    struct image *image = reader->sink->image;
    const struct cpu *cpu = image ? image_info(image)->cpu : NULL;
    const struct frame *frames = reader->frames.items;
    size_t count = reader->frames.count;
    reader->addresses.count = 0;
    for (size_t i = 0; image && i < count; i++) {
        if (frames[i].is_exception)
            continue;
        uint64_t address = frames[i].address & (cpu ? cpu->code_mask : UINT64_MAX);
        if (reader->sink->meta->address_size < sizeof address)
            address &= UINT32_MAX;
        bool is_caller = i > 0 && !frames[i - 1].is_exception;
        address -= is_caller;
        bool found = frames[i].has_address;
        struct image_place place;
        if ((!found &&
             find_address(reader, frames + i, count - i, &address, &found, err) != STATUS_OK) ||
            image_resolve(image, address, &place, err) != STATUS_OK)
            return STATUS_FAILED;
        if (!found || (i > 0 && !image_code_range_at(image, address))) {
            reader->unplaced += i == 0;
            reader->cut_short = true;
            break;
        }
        /* GDB may see more inlining there than the piece that was chosen has. */
        if (is_caller && !frames[i].has_address &&
            import_in_one_function(image, address,
                                   reader->addresses.items[reader->addresses.count - 1]))
            continue;
        if (!vector_push(&reader->addresses, address))
            return error_no_memory(err);
        /* At the first instruction of inlined code, GDB shows only the caller. */
        size_t level = 0;
        while (level < place.depth && !is_at(&frames[i], &place.levels[level]))
            level++;
        i += inlined_in(frames + i + 1, count - i - 1, &place, level < place.depth ? level : 0);
    }
    return STATUS_OK;
}

static enum status send_backtrace(struct backtraces *reader, struct error *err)
{
    if (reader->frames.count == 0)
        return STATUS_OK;
    enum status status = place_frames(reader, err);
    size_t depth = reader->addresses.count;
    struct raw_sample sample = {1, reader->addresses.items, depth,
                                reader->cut_short && depth ? STACK_CUT_SHORT : STACK_ROOT,
                                reader->task};
    reader->frames.count = 0;
    return status == STATUS_OK ? sink_sample(reader->sink, UNSTAMPED, &sample, err) : status;
}

/* `thread apply all bt` heads each backtrace: Thread 2 (Thread 536871 "radio" (Name: radio)): */
static enum status note_thread(struct backtraces *reader, const char *line, struct error *err)
{
    char *end;
    unsigned long number = strtoul(line + strlen("Thread "), &end, 10);
    if (strncmp(end, " (", 2) != 0 || line[strlen(line) - 1] != ':')
        return STATUS_OK;
    if ((reader->next_task = map_get(&reader->tasks, number, 0)) != MAP_NONE)
        return STATUS_OK;
    const char *quoted = strchr(end, '"'), *named = strstr(end, "Name: ");
    const char *text = quoted ? quoted + 1 : named ? named + strlen("Name: ") : line;
    char name[LONGEST_NAME];
    snprintf(name, sizeof name, "%.*s",
             (int)(text == line ? (size_t)(end - line) : strcspn(text, "\",)")), text);
    if (sink_add_task(reader->sink, name, &reader->next_task, err) != STATUS_OK)
        return STATUS_FAILED;
    return map_put(&reader->tasks, number, 0, reader->next_task) ? STATUS_OK : error_no_memory(err);
}

static bool starts_with_number(const char *line)
{
    const char *number = scan_skip_spaces(line);
    size_t digits = strspn(number, "0123456789");
    return digits && *scan_skip_spaces(number + digits) == '#';
}

enum status backtraces_add_line(struct backtraces *reader, const char *line, struct error *err)
{
    unsigned long number;
    struct frame frame;
    struct frame *last =
        reader->frames.count ? &reader->frames.items[reader->frames.count - 1] : NULL;
    if (strncmp(line, "Thread ", strlen("Thread ")) == 0)
        return note_thread(reader, line, err);
    if (!parse_frame(line, &number, &frame)) {
        /* A terminal makes GDB wrap long frames. */
        if (last && !last->line && *line == ' ')
            parse_line(line, last);
        reader->cut_short |= strstr(line, "Backtrace stopped") || strstr(line, "More stack frames");
        return STATUS_OK;
    }
    if (number == 0) {
        if (send_backtrace(reader, err) != STATUS_OK)
            return STATUS_FAILED;
        reader->cut_short = false;
        reader->has_counts |= starts_with_number(line);
        reader->task = reader->next_task;
        reader->next_task = 0;
    }
    /* A lower number is from `up` or `frame`, and a higher one comes after a lost line. */
    reader->cut_short |= number > reader->frames.count || number >= STACK_MAX_DEPTH;
    if (reader->cut_short || number < reader->frames.count)
        return STATUS_OK;
    return vector_push(&reader->frames, frame) ? STATUS_OK : error_no_memory(err);
}

enum status backtraces_finish(struct backtraces *reader, struct error *err)
{
    enum status status = send_backtrace(reader, err);
    if (status == STATUS_OK && reader->unplaced)
        status =
            sink_warn(reader->sink, err, "unplaced-frames",
                      "%s backtraces start with no address, at a line and a function that the "
                      "ELF lacks, and count as [unknown]; check the ELF, or have GDB `set print "
                      "frame-info location-and-address`",
                      text_count(reader->unplaced).text);
    if (status == STATUS_OK && reader->has_counts)
        status = sink_warn(reader->sink, err, "no-count-column",
                           "the number before #0 is left out, so each backtrace is one sample. If "
                           "it is a count, as from `uniq -c`, import GDB's log as it was");
    if (status == STATUS_OK && reader->tasks.count > 1)
        status = sink_warn(reader->sink, err, "all-threads",
                           "each thread's backtrace counts as a sample, whether the thread ran or "
                           "waited; for the CPU's time, collect `bt` alone");
    return status;
}

enum status backtraces_create(struct sink *sink, struct backtraces **reader, struct error *err)
{
    *reader = calloc(1, sizeof **reader);
    if (!*reader)
        return error_no_memory(err);
    (*reader)->sink = sink;
    return STATUS_OK;
}

void backtraces_free(struct backtraces *reader)
{
    if (!reader)
        return;
    line_index_free(&reader->lines);
    vector_free(&reader->frames);
    vector_free(&reader->addresses);
    map_free(&reader->tasks);
    free(reader);
}
