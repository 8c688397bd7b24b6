#include "base/options.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

static bool to_real(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    return end != text && *end == '\0' && isfinite(*value) && *value >= 0;
}

static bool to_choice(const struct option *option, const char *text, size_t *index)
{
    for (*index = 0; option->choices(*index); ++*index) {
        if (strcmp(option->choices(*index), text) == 0)
            return true;
    }
    return false;
}

/* What the option takes, where the values are not that; else null. */
static const char *unmet_need(const struct given_option *given)
{
    const char *text = given->values[0];
    uint64_t integer;
    uint64_t end;
    double real;
    size_t index;
    switch (given->option->kind) {
    case OPTION_CHOICE:
        return to_choice(given->option, text, &index) ? NULL : "one of";
    case OPTION_INTEGER:
        return text_to_uint(text, &integer) ? NULL : "a whole number";
    case OPTION_COUNT:
        return text_to_uint(text, &integer) && integer > 0 ? NULL : "a whole number above 0";
    case OPTION_REAL:
        return to_real(text, &real) ? NULL : "a number, 0 or more";
    case OPTION_AMOUNT:
        return to_real(text, &real) && real > 0 ? NULL : "a number above 0";
    case OPTION_TIME:
        return text_to_seconds(text, &real) ? NULL : "a time, such as 1.5, 10ms or 250us";
    case OPTION_RANGE:
        return text_to_uint(text, &integer) && text_to_uint(given->values[1], &end) && integer < end
                   ? NULL
                   : "two addresses, the lower first, such as 0x8000000 0x8004000";
    case OPTION_PATH:
        return *text ? NULL : "a path";
    default:
        return NULL;
    }
}

enum status option_check(const struct given_option *given, struct error *err)
{
    const struct option *option = given->option;
    const char *need = unmet_need(given);
    uint64_t integer;
    if (!need && option->most && text_to_uint(given->values[0], &integer) && integer > option->most)
        return error_usage(err, "--%s is at most %s", option->name, text_count(option->most).text);
    if (!need)
        return STATUS_OK;
    error_write(err, "--%s takes %s", option->name, need);
    for (size_t i = 0; option->kind == OPTION_CHOICE && option->choices(i); i++)
        error_append(err, "%s %s", i ? "," : "", option->choices(i));
    error_append(err, ", not '%s%s%s'", given->values[0], given->values[1] ? " " : "",
                 given->values[1] ? given->values[1] : "");
    return STATUS_USAGE;
}

void arguments_free(struct arguments *arguments)
{
    vector_free(&arguments->operands);
    vector_free(&arguments->passed_on);
    vector_free(&arguments->options);
}

static const struct given_option *find_given(const struct arguments *arguments, const char *name,
                                             size_t index)
{
    for (size_t i = 0; i < arguments->options.count; i++) {
        const struct given_option *given = &arguments->options.items[i];
        if (strcmp(given->option->name, name) == 0 && index-- == 0)
            return given;
    }
    return NULL;
}

bool arguments_has(const struct arguments *arguments, const char *name)
{
    return find_given(arguments, name, 0) != NULL;
}

const char *arguments_nth(const struct arguments *arguments, const char *name, size_t index)
{
    const struct given_option *given = find_given(arguments, name, index);
    return given ? given->values[0] : NULL;
}

const char *arguments_text(const struct arguments *arguments, const char *name,
                           const char *fallback)
{
    const char *text = arguments_nth(arguments, name, 0);
    return text ? text : fallback;
}

uint64_t arguments_integer(const struct arguments *arguments, const char *name, uint64_t fallback)
{
    uint64_t value;
    return text_to_uint(arguments_text(arguments, name, ""), &value) ? value : fallback;
}

double arguments_real(const struct arguments *arguments, const char *name, double fallback)
{
    double value;
    return to_real(arguments_text(arguments, name, ""), &value) ? value : fallback;
}

double arguments_seconds(const struct arguments *arguments, const char *name, double fallback)
{
    double value;
    return text_to_seconds(arguments_text(arguments, name, ""), &value) ? value : fallback;
}

size_t arguments_choice(const struct arguments *arguments, const char *name, size_t fallback)
{
    const struct given_option *given = find_given(arguments, name, 0);
    size_t index;
    return given && to_choice(given->option, given->values[0], &index) ? index : fallback;
}

bool arguments_range(const struct arguments *arguments, const char *name, uint64_t *start,
                     uint64_t *end)
{
    const struct given_option *given = find_given(arguments, name, 0);
    return given && text_to_uint(given->values[0], start) && text_to_uint(given->values[1], end);
}
