/* The table of commands. */
#include "cli/command.h"

#include "base/text.h"

#include <string.h>

#define COMMAND(name) extern const struct command command_##name;
#include "command_list.inc"
#undef COMMAND

const struct command *command_at(size_t index)
{
#define COMMAND(name) &command_##name,
    static const struct command *const commands[] = {
#include "command_list.inc"
        NULL};
#undef COMMAND
    return index < ARRAY_COUNT(commands) ? commands[index] : NULL;
}

enum status command_find(const char *name, const struct command **command, struct error *err)
{
    const char *nearest = NULL;
    for (size_t i = 0; (*command = command_at(i)) != NULL; i++) {
        if (strcmp((*command)->name, name) == 0)
            return STATUS_OK;
        if (!nearest && text_distance((*command)->name, name) <= TEXT_LARGEST_TYPO)
            nearest = (*command)->name;
    }
    error_write(err, "there is no command '%s'", name);
    if (nearest)
        error_append(err, "; did you mean '%s'?", nearest);
    return STATUS_USAGE;
}
