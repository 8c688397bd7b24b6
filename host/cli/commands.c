/* The table of commands. */
#include "cli/command.h"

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
