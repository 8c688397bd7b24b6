#include "view/html_source.h"

#include "view/html_facts.h"
#include "view/html_heat.h"
#include "view/json.h"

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

enum status html_source(struct buffer *out, struct summary *summary, struct html_files *files,
                        struct sources *sources, struct error *err)
{
    struct heat heat = {0};
    out->failed |= !heat_build(&heat, summary);
    write_heat(out, summary->profile, &heat, files);
    json_flag(out, "hasSource", sources != NULL);
    json_open(out, "files", '[');
    for (size_t i = 0; i < files->paths.texts.count; i++) {
        json_open(out, NULL, '{');
        html_text(out, "path", files->paths.texts.items[i]);
        buffer_u8(out, '}');
    }
    buffer_u8(out, ']');
    vector_free(&heat.lines);
    return buffer_status(out, err);
}
