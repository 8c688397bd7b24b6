#include "capture/doctor/checklist.h"

#include "base/buffer.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define SEPARATORS "/\\"

void checklist_free(struct checklist *list)
{
    vector_free(&list->checks);
    vector_free(&list->paths);
    strings_free(&list->strings);
}

static bool is_device(const char *path)
{
    return strncmp(path, "/dev/", strlen("/dev/")) == 0 &&
           strncmp(path, "/dev/shm/", strlen("/dev/shm/")) != 0;
}

void checklist_hide(struct checklist *list, const char *path)
{
    list->failed |= !is_device(path) && !vector_push(&list->paths, path);
}

/* Of the first `size` bytes, up to and with the last separator. */
static size_t folder_size(const char *path, size_t size)
{
    while (size > 0 && !strchr(SEPARATORS, path[size - 1]))
        size--;
    return size;
}

static bool is_absolute(const char *word)
{
    if (isalpha((unsigned char)word[0]) && word[1] == ':')
        word += 2;
    word += *word == '~' ? 1 : strspn(word, ".");
    return *word && strchr(SEPARATORS, *word) && !is_device(word);
}

/* A folder's name may hold spaces, so a path that we were not told of runs to the clause's end. */
static size_t folder_at(const struct checklist *list, const char *word)
{
    size_t size = is_absolute(word) ? folder_size(word, strcspn(word, "\";")) : 0;
    for (size_t i = 0; i < list->paths.count; i++) {
        const char *path = list->paths.items[i];
        size_t known = folder_size(path, strlen(path));
        /* An offset may follow the name. */
        if (known > 0 && strncmp(word, path, known + strcspn(path + known, "@")) == 0)
            return known;
    }
    return size;
}

void checklist_add(struct checklist *list, const char *code, bool ok, const char *format, ...)
{
    struct error message;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message.text, sizeof message.text, format, arguments);
    va_end(arguments);

    struct buffer text = {0};
    for (const char *at = message.text; *at; at++) {
        if (at == message.text || strchr(" \"'`(<[{:=,", at[-1]))
            at += folder_at(list, at);
        if (!*at)
            break;
        buffer_u8(&text, (uint8_t)*at);
    }
    struct check check = {strings_keep(&list->strings, code), ok,
                          strings_keep(&list->strings, buffer_text(&text))};
    list->failed |= text.failed || !check.code || !check.text || !vector_push(&list->checks, check);
    buffer_free(&text);
}

void checklist_add_warnings(struct checklist *list, const struct warnings *warnings)
{
    for (size_t i = 0; i < warnings->count; i++)
        checklist_add(list, warnings->items[i].code, false, "%s", warnings->items[i].text);
}
