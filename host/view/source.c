#include "view/source.h"

#include "os/file.h"
#include "os/lines.h"

#include <ctype.h>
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

static bool has_drive(const char *path)
{
    return isalpha((unsigned char)path[0]) && path[1] == ':' && is_separator(path[2]);
}

/* Windows makes nothing of case. */
static bool is_same_character(char one, char other, bool on_windows)
{
    return one == other || (is_separator(one) && is_separator(other)) ||
           (on_windows && tolower((unsigned char)one) == tolower((unsigned char)other));
}

/* Appends the mapped path. FROM matches whole folders; an empty one matches every path. */
static bool apply_mapping(const char *mapping, const char *path, struct buffer *result)
{
    const char *to = strchr(mapping, '=') + 1;
    size_t size = (size_t)(to - 1 - mapping);
    while (size && is_separator(mapping[size - 1]))
        size--;
    for (size_t i = 0; i < size; i++)
        if (!is_same_character(path[i], mapping[i], has_drive(path)))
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

/* Keeps the path in `found` only if it is that of a source. */
static bool keep_if_usable(struct buffer *found)
{
    bool usable = is_usable_file(buffer_text(found));
    if (!usable)
        buffer_truncate(found, 0);
    return usable;
}

/* C:/src is /mnt/c/src to WSL, /cygdrive/c/src to Cygwin, and /c/src to MSYS2. */
static bool locate_on_drive(const char *path, struct buffer *found)
{
    static const char *const mounts[] = {"/mnt/", "/cygdrive/", "/"};
    for (size_t i = 0; i < ARRAY_COUNT(mounts); i++) {
        size_t size = strlen(mounts[i]);
        if (has_drive(path))
            buffer_printf(found, "%s%c%s", mounts[i], tolower((unsigned char)path[0]), path + 2);
        else if (strncmp(path, mounts[i], size) == 0 && isalpha((unsigned char)path[size]) &&
                 path[size + 1] == '/')
            buffer_printf(found, "%c:%s", path[size], path + size + 1);
        if (keep_if_usable(found))
            return true;
    }
    return false;
}

/* Whether not even the top folders of an absolute path, such as /home/ada, are on this machine. */
static bool is_from_elsewhere(const char *path, struct buffer *scratch)
{
    const char *end = path + (has_drive(path) ? strlen("C:") : 0);
    for (int depth = 0; depth < 2 && end && *end == '/'; depth++)
        end = strchr(end + 1, '/');
    if (!end || end == path)
        return false;
    buffer_append(scratch, path, (size_t)(end - path));
    bool is_here = file_exists(buffer_text(scratch));
    buffer_truncate(scratch, 0);
    return !is_here;
}

/*
 * In a copy of the project that holds the current folder, by the longest end of the path. A name
 * alone is not enough: a library's init.c is not the project's.
 */
static bool locate_nearby(const char *path, struct buffer *found)
{
    static const char *const folders[] = {".", "..", "../.."};
    for (const char *end = strchr(path, '/'); end && strchr(end + 1, '/');
         end = strchr(end + 1, '/')) {
        for (size_t i = 0; i < ARRAY_COUNT(folders); i++) {
            buffer_printf(found, "%s%s", folders[i], end);
            if (keep_if_usable(found))
                return true;
        }
    }
    return false;
}

static bool locate(const struct sources *sources, const char *path, struct buffer *found)
{
    for (size_t i = 0; i < sources->mappings.count; i++) {
        if (apply_mapping(sources->mappings.items[i], path, found) && keep_if_usable(found))
            return true;
    }
    /* A lone dash would mean standard input. */
    buffer_printf(found, "%s%s", strcmp(path, "-") == 0 ? "./" : "", path);
    return keep_if_usable(found) || locate_on_drive(path, found) ||
           (is_from_elsewhere(path, found) && locate_nearby(path, found));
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
