#include "view/html/source.h"

#include "view/html/facts.h"
#include "view/json.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    /* On each side of a line that took time, and of a function's first. */
    CONTEXT_LINES = 8
};

/* A line whose surroundings go into the page. */
struct excerpt {
    uint32_t file;
    uint32_t line;
};

struct excerpts {
    VECTOR(struct excerpt) list;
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

static int compare_excerpts(const void *left, const void *right)
{
    const struct excerpt *a = left;
    const struct excerpt *b = right;
    return a->file != b->file ? COMPARE(a->file, b->file) : COMPARE(a->line, b->line);
}

static bool collect_excerpts(struct excerpts *excerpts, const struct profile *profile,
                             const struct heat *heat, struct html_files *files)
{
    for (size_t i = 0; i < heat->lines.count; i++) {
        const struct heat_line *line = &heat->lines.items[i];
        struct excerpt hot = {strings_add(&files->paths, line->source.file), line->source.line};
        struct excerpt start = {hot.file, start_of(profile, line)};
        if (hot.file == MAP_NONE || !vector_push(&excerpts->list, hot) ||
            (start.line && !vector_push(&excerpts->list, start)))
            return false;
    }
    vector_sort(&excerpts->list, compare_excerpts);
    return true;
}

/* Null once that file's excerpts are used up. */
static const struct excerpt *next_excerpt(const struct excerpts *excerpts, uint32_t file)
{
    if (excerpts->next == excerpts->list.count || excerpts->list.items[excerpts->next].file != file)
        return NULL;
    return &excerpts->list.items[excerpts->next];
}

static void write_lines(struct buffer *out, const struct source_file *source, uint32_t file,
                        struct excerpts *excerpts)
{
    json_open(out, "lines", '{');
    uint32_t number = 1;
    for (const struct excerpt *excerpt; (excerpt = next_excerpt(excerpts, file));
         excerpts->next++) {
        if (excerpt->line > CONTEXT_LINES && excerpt->line - CONTEXT_LINES > number)
            number = excerpt->line - CONTEXT_LINES;
        for (; number <= (uint64_t)excerpt->line + CONTEXT_LINES && source_text(source, number);
             number++) {
            char key[16];
            snprintf(key, sizeof key, "%" PRIu32, number);
            json_text(out, key, source_text(source, number));
        }
    }
    buffer_u8(out, '}');
}

static enum status write_files(struct buffer *out, const struct html_files *files,
                               struct excerpts *excerpts, struct sources *sources,
                               struct error *err)
{
    enum status status = STATUS_OK;
    json_open(out, "files", '[');
    for (uint32_t file = 0; status == STATUS_OK && file < files->paths.texts.count; file++) {
        const char *path = files->paths.texts.items[file];
        const struct source_file *source = NULL;
        if (sources && next_excerpt(excerpts, file))
            status = sources_open(sources, path, &source, err);
        json_open(out, NULL, '{');
        html_text(out, "path", path);
        if (source) {
            json_real(out, "modified", source->modified, true);
            write_lines(out, source, file, excerpts);
        }
        buffer_u8(out, '}');
        while (next_excerpt(excerpts, file))
            excerpts->next++;
    }
    buffer_u8(out, ']');
    return status;
}

enum status html_source(struct buffer *out, const struct profile *profile, const struct heat *heat,
                        struct html_files *files, struct sources *sources, struct error *err)
{
    struct excerpts excerpts = {0};
    bool fits = collect_excerpts(&excerpts, profile, heat, files);
    if (fits) {
        write_heat(out, profile, heat, files);
        json_flag(out, "hasSource", sources != NULL);
    }
    enum status status =
        fits ? write_files(out, files, &excerpts, sources, err) : error_no_memory(err);
    vector_free(&excerpts.list);
    return status;
}
