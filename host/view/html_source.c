#include "view/html_source.h"

#include "view/html_facts.h"
#include "view/html_heat.h"
#include "view/json.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    /* On each side of a line that took time, and of a function's first. */
    CONTEXT_LINES = 8
};

/* A line whose surroundings go into the page. */
struct anchor {
    uint32_t file;
    uint32_t line;
};

struct anchors {
    VECTOR(struct anchor) list;
    size_t next;
};

void html_files_free(struct html_files *files)
{
    strings_free(&files->paths);
}

void html_file_member(struct buffer *out, struct html_files *files, const char *path)
{
    uint32_t number = path ? strings_add(&files->paths, path) : 0;
    out->failed |= number == MAP_NONE;
    json_real(out, "file", path ? (double)number : -1, true);
}

/* Where the line's function begins, if that is in the same file; else 0. */
static uint32_t start_of(const struct profile *profile, const struct heat_line *line)
{
    const struct function *function = &profile->functions.items[line->source.function];
    return function->file == line->source.file ? function->line : 0;
}

static void write_heat(struct buffer *out, const struct profile *profile, const struct heat *heat,
                       struct html_files *files)
{
    json_open(out, "heat", '[');
    for (size_t i = 0; i < heat->lines.count; i++) {
        const struct heat_line *line = &heat->lines.items[i];
        json_open(out, NULL, '{');
        json_count(out, "routine", line->row, true);
        if (line->inlined)
            html_text(out, "inlined", profile->functions.items[line->source.function].name);
        json_count(out, "start", start_of(profile, line), true);
        html_file_member(out, files, line->source.file);
        json_count(out, "line", line->source.line, true);
        json_count(out, "self", line->self, true);
        json_count(out, "total", line->total, true);
        buffer_u8(out, '}');
    }
    buffer_u8(out, ']');
}

static int compare_anchors(const void *left, const void *right)
{
    const struct anchor *a = left;
    const struct anchor *b = right;
    return a->file != b->file ? COMPARE(a->file, b->file) : COMPARE(a->line, b->line);
}

static bool collect_anchors(struct anchors *anchors, const struct profile *profile,
                            const struct heat *heat, struct html_files *files)
{
    for (size_t i = 0; i < heat->lines.count; i++) {
        const struct heat_line *line = &heat->lines.items[i];
        struct anchor hot = {strings_add(&files->paths, line->source.file), line->source.line};
        struct anchor start = {hot.file, start_of(profile, line)};
        if (hot.file == MAP_NONE || !vector_push(&anchors->list, hot) ||
            (start.line && !vector_push(&anchors->list, start)))
            return false;
    }
    vector_sort(&anchors->list, compare_anchors);
    return true;
}

/* Null once that file's anchors are used up. */
static const struct anchor *next_anchor(const struct anchors *anchors, uint32_t file)
{
    if (anchors->next == anchors->list.count || anchors->list.items[anchors->next].file != file)
        return NULL;
    return &anchors->list.items[anchors->next];
}

static void write_lines(struct buffer *out, const struct source_file *source, uint32_t file,
                        struct anchors *anchors)
{
    json_open(out, "lines", '{');
    uint32_t number = 1;
    for (const struct anchor *anchor; (anchor = next_anchor(anchors, file)); anchors->next++) {
        if (anchor->line > CONTEXT_LINES && anchor->line - CONTEXT_LINES > number)
            number = anchor->line - CONTEXT_LINES;
        for (; number <= (uint64_t)anchor->line + CONTEXT_LINES && source_text(source, number);
             number++) {
            char key[16];
            snprintf(key, sizeof key, "%" PRIu32, number);
            json_text(out, key, source_text(source, number));
        }
    }
    buffer_u8(out, '}');
}

static enum status write_files(struct buffer *out, const struct html_files *files,
                               struct anchors *anchors, struct sources *sources, struct error *err)
{
    enum status status = STATUS_OK;
    json_open(out, "files", '[');
    for (uint32_t file = 0; status == STATUS_OK && file < files->paths.texts.count; file++) {
        const char *path = files->paths.texts.items[file];
        const struct source_file *source = NULL;
        if (sources && next_anchor(anchors, file))
            status = sources_open(sources, path, &source, err);
        json_open(out, NULL, '{');
        html_text(out, "path", path);
        if (source) {
            json_real(out, "modified", source->modified, true);
            write_lines(out, source, file, anchors);
        }
        buffer_u8(out, '}');
        while (next_anchor(anchors, file))
            anchors->next++;
    }
    buffer_u8(out, ']');
    return status;
}

enum status html_source(struct buffer *out, struct summary *summary, struct html_files *files,
                        struct sources *sources, struct error *err)
{
    struct heat heat = {0};
    struct anchors anchors = {0};
    bool fits =
        heat_build(&heat, summary) && collect_anchors(&anchors, summary->profile, &heat, files);
    if (fits) {
        write_heat(out, summary->profile, &heat, files);
        json_flag(out, "hasSource", sources != NULL);
    }
    enum status status =
        fits ? write_files(out, files, &anchors, sources, err) : error_no_memory(err);
    vector_free(&anchors.list);
    vector_free(&heat.lines);
    return status;
}
