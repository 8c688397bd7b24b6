/*
 * feeder COMMAND_LINE
 *
 * Passes its input to a command through one of Windows's pipes, which neither Linux's pipes nor
 * those of Wine's cmd are.
 */
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    FILE *command = argc == 2 ? _popen(argv[1], "wb") : NULL;
    if (!command)
        return EXIT_FAILURE;
    _setmode(0, O_BINARY);
    char data[4096];
    for (int size; (size = read(0, data, sizeof data)) > 0;) {
        fwrite(data, 1, (size_t)size, command);
        fflush(command);
    }
    return _pclose(command);
}
