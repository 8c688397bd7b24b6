/* Checks a command line against a command's description. */
#include "cli/command.h"

#include "base/text.h"

#include <string.h>

/* Where the list is too short, takes its length from `*index`. */
static const struct option *option_in(const struct option *list, size_t *index)
{
    for (; list && list->name; list++) {
        if (!list->lists && (*index)-- == 0)
            return list;
        for (size_t i = 0; list->lists && list->lists(i); i++) {
            const struct option *option = option_in(list->lists(i), index);
            if (option)
                return option;
        }
    }
    return NULL;
}

const struct option *command_option_at(const struct command *command, size_t index)
{
    const struct option *option = NULL;
    for (size_t list = 0; !option && list < COMMAND_MAX_OPTION_LISTS; list++)
        option = option_in(command->options[list], &index);
    return option;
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
    if (wanted > 0 && (status = option_check(&given, err)) != STATUS_OK)
        return status;
    return vector_push(&arguments->options, given) ? STATUS_OK : error_no_memory(err);
}

bool option_takes_list(const struct option *option)
{
    return option->value && strstr(option->value, "...");
}

enum status arguments_parse(struct arguments *arguments, const struct command *command, int count,
                            char *const *words, struct error *err)
{
    *arguments = (struct arguments){0};
    bool options_ended = false;
    const struct option *list = NULL;
    for (int next = 0; next < count;) {
        const char *word = words[next];
        if (!options_ended && strcmp(word, "--") == 0) {
            options_ended = true;
            next++;
        } else if (!options_ended && word[0] == '-' && word[1] != '\0') {
            enum status status = take_option(arguments, command, count, words, &next, err);
            if (status != STATUS_OK)
                return status;
            list = arguments->options.items[arguments->options.count - 1].option;
            list = option_takes_list(list) ? list : NULL;
        } else if (list && !options_ended && arguments->operands.count == command->max_operands) {
            next++;
            if (!vector_push(&arguments->options, ((struct given_option){list, {word}})))
                return error_no_memory(err);
        } else {
            list = NULL;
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
