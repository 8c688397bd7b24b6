#include "view/source.h"

#include "os/file.h"
#include "os/lines.h"

#include <string.h>

static void free_file(struct source_file *file)
{
    if (!file)
        return;
    vector_free(&file->starts);
    buffer_free(&file->text);
    free(file);
}

void sources_free(struct sources *sources)
{
    for (size_t i = 0; i < sources->files.count; i++)
        free_file(sources->files.items[i]);
    vector_free(&sources->files);
    vector_free(&sources->mappings);
    strings_free(&sources->paths);
    map_free(&sources->index);
}

enum status sources_add_mapping(struct sources *sources, const char *mapping, struct error *err)
{
    if (!strchr(mapping, '='))
        return error_usage(err, "--source-map takes FROM=TO, as in /build/app=., and not '%s'",
                           mapping);
    return vector_push(&sources->mappings, mapping) ? STATUS_OK : error_no_memory(err);
}

static bool is_separator(char character)
{
    return character == '/' || character == '\\';
}

/* Appends the mapped path. FROM matches whole folders; an empty one matches every path. */
static bool apply_mapping(const char *mapping, const char *path, struct buffer *result)
{
    const char *to = strchr(mapping, '=') + 1;
    size_t size = (size_t)(to - 1 - mapping);
    while (size && is_separator(mapping[size - 1]))
        size--;
    for (size_t i = 0; i < size; i++)
        if (path[i] != mapping[i] && !(is_separator(path[i]) && is_separator(mapping[i])))
            return false;
    const char *rest = path + size;
    if (size && *rest && !is_separator(*rest))
        return false;
    buffer_printf(result, "%s%s%s", *to ? to : ".", *rest && !is_separator(*rest) ? "/" : "", rest);
    return true;
}

static bool is_usable_file(const char *path)
{
    struct file_info facts = file_info_of(path);
    return facts.readable && facts.size && facts.size <= SOURCE_MAX_SIZE;
}

static bool locate(const struct sources *sources, const char *path, struct buffer *found)
{
    for (size_t i = 0; i < sources->mappings.count; i++) {
        if (apply_mapping(sources->mappings.items[i], path, found) &&
            is_usable_file(buffer_text(found)))
            return true;
        buffer_truncate(found, 0);
    }
    /* A lone dash would mean standard input. */
    buffer_printf(found, "%s%s", strcmp(path, "-") == 0 ? "./" : "", path);
    return is_usable_file(buffer_text(found));
}

static enum status read_lines(struct source_file *file, struct error *err)
{
    struct input input;
    enum status status = input_open(&input, file->path, err);
    if (status != STATUS_OK)
        return status;
    struct lines lines = {.input = &input};
    const char *line;
    while (file->text.size <= SOURCE_MAX_SIZE &&
           (status = lines_next(&lines, &line, err)) == STATUS_OK && line) {
        file->text.failed |= !vector_push(&file->starts, (uint32_t)file->text.size);
        buffer_append(&file->text, line, strlen(line) + 1);
    }
    lines_free(&lines);
    input_close(&input);
    return status == STATUS_OK ? buffer_status(&file->text, err) : status;
}

static enum status load(struct sources *sources, const char *path, struct source_file **file,
                        struct error *err)
{
    struct buffer found = {0};
    bool exists = locate(sources, path, &found);
    const char *kept = found.failed ? NULL : strings_keep(&sources->paths, buffer_text(&found));
    buffer_free(&found);
    if (!kept || (exists && !(*file = calloc(1, sizeof **file))))
        return error_no_memory(err);
    if (!exists)
        return STATUS_OK;
    (*file)->path = kept;
    (*file)->modified = file_info_of(kept).modified;
    return read_lines(*file, err);
}

enum status sources_open(struct sources *sources, const char *path, const struct source_file **file,
                         struct error *err)
{
    *file = NULL;
    uint32_t number = strings_add(&sources->paths, path);
    if (number == MAP_NONE)
        return error_no_memory(err);
    uint32_t index = map_get(&sources->index, number, 0);
    if (index == MAP_NONE) {
        struct source_file *loaded = NULL;
        index = (uint32_t)sources->files.count;
        enum status status = load(sources, path, &loaded, err);
        if (status == STATUS_OK && !vector_push(&sources->files, loaded))
            status = error_no_memory(err);
        if (status != STATUS_OK) {
            free_file(loaded);
            return status;
        }
        if (!map_put(&sources->index, number, 0, index))
            return error_no_memory(err);
    }
    *file = sources->files.items[index];
    return STATUS_OK;
}

const char *source_text(const struct source_file *file, uint32_t line)
{
    if (!file || !line || line > file->starts.count)
        return NULL;
    return (const char *)file->text.data + file->starts.items[line - 1];
}
