/*
 * console FILE COMMAND_LINE
 *
 * Runs a command on this console. Writes to FILE the code page and the mode, before and after.
 */
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

static void note_state(FILE *file)
{
    DWORD mode = 0;
    GetConsoleMode(GetStdHandle(STD_OUTPUT_HANDLE), &mode);
    fprintf(file, "%u %lu\n", GetConsoleOutputCP(), mode);
}

int main(int argc, char **argv)
{
    FILE *file = argc == 3 ? fopen(argv[1], "wb") : NULL;
    if (!file)
        return EXIT_FAILURE;
    note_state(file);
    int status = system(argv[2]);
    note_state(file);
    fclose(file);
    return status;
}
