/*
 * holder FILE all|reading
 *
 * Holds a file open, and lets others do all or only read. At the end of its input, prints the file.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return EXIT_FAILURE;
    DWORD sharing = FILE_SHARE_READ;
    if (strcmp(argv[2], "all") == 0)
        sharing |= FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    HANDLE file = CreateFileA(argv[1], GENERIC_READ, sharing, NULL, OPEN_EXISTING, 0, NULL);
    puts("holding");
    fflush(stdout);
    getchar();
    char content[100] = "";
    ReadFile(file, content, sizeof content - 1, &(DWORD){0}, NULL);
    fputs(content, stdout);
    return EXIT_SUCCESS;
}
