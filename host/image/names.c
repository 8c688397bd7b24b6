#include "image/names.h"

#include "base/buffer.h"

#include <ctype.h>
#include <string.h>

/* Keeps libiberty.h from declaring the C library's functions again. */
#define HAVE_DECL_BASENAME 1
#include <demangle.h>

static const char *const clone_words[] = {
    "isra",  "part", "constprop", "cold",   "lto_priv", "localalias",
    "clone", "llvm", "__uniq",    "__part", "argelim",  "specialized",
};

bool names_is_mangled(const char *name)
{
    return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

static bool is_clone_word(const char *word, size_t size)
{
    if (size && strspn(word, "0123456789") >= size)
        return true;
    for (size_t i = 0; i < ARRAY_COUNT(clone_words); i++)
        if (strlen(clone_words[i]) == size && memcmp(clone_words[i], word, size) == 0)
            return true;
    return false;
}

size_t names_stem_length(const char *name)
{
    /* From the end, because Rust's older scheme has dots inside names. */
    size_t length = strlen(name);
    size_t word_end = length;
    for (size_t at = length; at > 1; at--) {
        if (name[at - 1] != '.' && name[at - 1] != '$')
            continue;
        if (!is_clone_word(name + at, word_end - at))
            break;
        word_end = at - 1;
        /* GCC for Xtensa writes "$isra$0", but a name may end in "$0" by itself. */
        if (name[word_end] == '.' || !isdigit((unsigned char)name[at]))
            length = word_end;
    }
    return length;
}

static void collect(const char *text, size_t size, void *buffer)
{
    buffer_append(buffer, text, size);
}

static bool demangle(const char *name, struct buffer *result)
{
    /* Rust first: its older names are also valid C++ ones, with a hash at the end. */
    if (rust_demangle_callback(name, 0, collect, result))
        return true;
    buffer_truncate(result, 0);
    int options = DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
    return cplus_demangle_v3_callback(name, options, collect, result);
}

const char *names_for_source(struct strings *strings, const char *name)
{
    size_t length = names_stem_length(name);
    uint32_t number = strings_add_sized(strings, name, length);
    if (number == MAP_NONE)
        return NULL;
    const char *kept = strings->texts.items[number];
    if (!names_is_mangled(kept) || length > NAMES_MAX_MANGLED)
        return kept;

    struct buffer plain = {0};
    if (demangle(kept, &plain))
        kept = plain.failed ? NULL : strings_keep(strings, buffer_text(&plain));
    buffer_free(&plain);
    return kept;
}

/* Rust's default scheme ends a name with a hash, in place of its generic arguments. */
static bool has_rust_hash(const char *name)
{
    const size_t size = strlen("17h0123456789abcdefE");
    size_t length = names_stem_length(name);
    return strncmp(name, "_ZN", 3) == 0 && length > size &&
           strncmp(name + length - size, "17h", 3) == 0 &&
           strspn(name + length - size + 3, "0123456789abcdef") == size - 4;
}

const char *names_for_entry(struct strings *strings, const char *name, const char *dwarf_name)
{
    const char *plain = names_for_source(strings, name);
    const char *colon = plain && dwarf_name ? strrchr(plain, ':') : NULL;
    if (!colon)
        return plain;
    const char *last = colon + 1;
    size_t bare_size = strcspn(dwarf_name, "<");
    size_t size = 0;
    if (has_rust_hash(name) && ((dwarf_name[0] == '{' && strcmp(last, "{{closure}}") == 0) ||
                                (strncmp(last, dwarf_name, bare_size) == 0 && !last[bare_size])))
        size = strlen(dwarf_name);
    else if (strncmp(last, "{closure#", 9) == 0 && !strchr(last, '>') &&
             strncmp(dwarf_name, "{async_", 7) == 0)
        size = bare_size;
    if (!size)
        return plain;

    struct buffer text = {0};
    buffer_append(&text, plain, (size_t)(last - plain));
    buffer_append(&text, dwarf_name, size);
    const char *kept = text.failed ? NULL : strings_keep(strings, buffer_text(&text));
    buffer_free(&text);
    return kept;
}

bool names_path_is_absolute(const char *path)
{
    const char *rest = isalpha((unsigned char)path[0]) && path[1] == ':' ? path + 2 : path;
    return rest[0] == '/' || rest[0] == '\\';
}

/* Where a path from Windows starts, after any folder that was wrongly put before it. */
static const char *skip_to_drive(const char *path)
{
    const char *colon = strrchr(path, ':');
    bool drive = colon && colon - path >= 2 && colon[-2] == '/' &&
                 isalpha((unsigned char)colon[-1]) && (colon[1] == '/' || colon[1] == '\\');
    return drive ? colon - 1 : path;
}

/* Takes the last folder off a path, unless that would change its meaning. */
static bool drop_folder(struct buffer *path, size_t root)
{
    const char *text = buffer_text(path);
    size_t start = path->size;
    while (start > root && text[start - 1] != '/')
        start--;
    if (start == path->size || strcmp(text + start, "..") == 0)
        return false;
    buffer_truncate(path, start > root ? start - 1 : start);
    return true;
}

const char *names_for_path(struct strings *strings, const char *path)
{
    struct buffer result = {0};
    path = skip_to_drive(path);
    size_t root = path[0] == '/' || path[0] == '\\';
    buffer_repeat(&result, '/', root);
    while (*path) {
        size_t size = strcspn(path, "/\\");
        bool up = size == 2 && path[0] == '.' && path[1] == '.';
        bool idle = size == 0 || (size == 1 && path[0] == '.');
        if (!idle && !(up && drop_folder(&result, root))) {
            buffer_repeat(&result, '/', result.size > root);
            buffer_append(&result, path, size);
        }
        path += size + (path[size] != '\0');
    }
    const char *kept = result.failed ? NULL : strings_keep(strings, buffer_text(&result));
    buffer_free(&result);
    return kept;
}
