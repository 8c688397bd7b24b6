/* Checks a command line against a command's description. */
#include "cli/command.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

const struct option *command_option_at(const struct command *command, size_t index)
{
    for (size_t list = 0; list < COMMAND_MAX_OPTION_LISTS; list++) {
        for (const struct option *option = command->options[list]; option && option->name;
             option++) {
            if (index-- == 0)
                return option;
        }
    }
    return NULL;
}

/* Takes "--name", "--name=value", "-l" or "-lvalue". `*attached` is the value, or null. */
static enum status find_option(const struct command *command, const char *word,
                               const struct option **found, const char **attached,
                               struct error *err)
{
    bool is_long = word[1] == '-';
    size_t length = is_long ? strcspn(word + 2, "=") : 0;
    const char *rest = word + 2 + length;
    *attached = *rest ? rest + is_long : NULL;

    const struct option *nearest = NULL;
    size_t nearest_distance = TEXT_LARGEST_TYPO + 1;
    for (size_t i = 0; (*found = command_option_at(command, i)) != NULL; i++) {
        const char *name = (*found)->name;
        if (is_long ? strncmp(name, word + 2, length) == 0 && name[length] == '\0'
                    : (*found)->letter == word[1])
            return STATUS_OK;
        size_t distance = text_distance(name, word + 1 + is_long);
        if (distance < nearest_distance) {
            nearest = *found;
            nearest_distance = distance;
        }
    }
    error_write(err, "%s has no option %s", command->name, word);
    if (nearest)
        error_append(err, "; did you mean --%s?", nearest->name);
    return STATUS_USAGE;
}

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

static enum status check_values(const struct given_option *given, struct error *err)
{
    const struct option *option = given->option;
    const char *need = unmet_need(given);
    if (!need)
        return STATUS_OK;
    error_write(err, "--%s takes %s", option->name, need);
    for (size_t i = 0; option->kind == OPTION_CHOICE && option->choices(i); i++)
        error_append(err, "%s %s", i ? "," : "", option->choices(i));
    error_append(err, ", not '%s%s%s'", given->values[0], given->values[1] ? " " : "",
                 given->values[1] ? given->values[1] : "");
    return STATUS_USAGE;
}

/* Reads the option at words[*next] and its values, and steps over them. */
static enum status take_option(struct arguments *arguments, const struct command *command,
                               int count, char *const *words, int *next, struct error *err)
{
    struct given_option given = {0};
    enum status status =
        find_option(command, words[(*next)++], &given.option, &given.values[0], err);
    if (status != STATUS_OK)
        return status;
    const struct option *option = given.option;
    size_t wanted = option->kind == OPTION_RANGE ? 2 : option->kind != OPTION_FLAG;
    if (wanted == 0 && given.values[0])
        return error_usage(err, "--%s takes no value", option->name);
    for (size_t i = given.values[0] != NULL; i < wanted; i++) {
        if (*next == count)
            return error_usage(err, "--%s needs %s", option->name, option->value);
        given.values[i] = words[(*next)++];
    }
    if (wanted > 0 && !option->repeats && arguments_has(arguments, option->name))
        return error_usage(err, "--%s is given twice", option->name);
    if (wanted > 0 && (status = check_values(&given, err)) != STATUS_OK)
        return status;
    return vector_push(&arguments->options, given) ? STATUS_OK : error_no_memory(err);
}

enum status arguments_parse(struct arguments *arguments, const struct command *command, int count,
                            char *const *words, struct error *err)
{
    *arguments = (struct arguments){0};
    bool options_ended = false;
    for (int next = 0; next < count;) {
        const char *word = words[next];
        if (!options_ended && strcmp(word, "--") == 0) {
            options_ended = true;
            next++;
        } else if (!options_ended && word[0] == '-' && word[1] != '\0') {
            enum status status = take_option(arguments, command, count, words, &next, err);
            if (status != STATUS_OK)
                return status;
        } else {
            next++;
            if (options_ended && command->passes_on ? !vector_push(&arguments->passed_on, word)
                                                    : !vector_push(&arguments->operands, word))
                return error_no_memory(err);
        }
    }
    if (arguments->operands.count < command->min_operands)
        return error_usage(err, "%s needs more arguments", command->name);
    if (arguments->operands.count > command->max_operands)
        return error_usage(err, "%s has no use for '%s'", command->name,
                           arguments->operands.items[command->max_operands]);
    return STATUS_OK;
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
