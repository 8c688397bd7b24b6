#include "event/warnings.h"

#include "base/buffer.h"
#include "base/vector.h"

#include <string.h>

void warnings_free(struct warnings *warnings)
{
    for (size_t i = 0; i < warnings->count; i++)
        free(warnings->items[i].text);
    vector_free(warnings);
}

struct warning *warnings_find(const struct warnings *warnings, const char *code)
{
    for (size_t i = 0; i < warnings->count; i++) {
        if (strcmp(warnings->items[i].code, code) == 0)
            return &warnings->items[i];
    }
    return NULL;
}

void warnings_remove(struct warnings *warnings, const char *code)
{
    struct warning *warning = warnings_find(warnings, code);
    if (!warning)
        return;
    free(warning->text);
    const struct warning *last = &warnings->items[--warnings->count];
    memmove(warning, warning + 1, (size_t)(last - warning) * sizeof *warning);
}

enum status warnings_set(struct warnings *warnings, struct error *err, const char *code,
                         const char *format, va_list arguments)
{
    struct buffer text = {0};
    buffer_vprintf(&text, format, arguments);
    struct warning *warning = warnings_find(warnings, code);
    if (text.failed || (!warning && !vector_resize(warnings, warnings->count + 1))) {
        buffer_free(&text);
        return error_no_memory(err);
    }
    if (!warning)
        warning = &warnings->items[warnings->count - 1];
    free(warning->text);
    *warning = (struct warning){code, (char *)text.data};
    return STATUS_OK;
}
