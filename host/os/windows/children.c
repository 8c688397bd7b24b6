/* A started program opens its pipes by name. */
#include "os/system.h"

#include <string.h>

enum {
    NAME_TRIES = 100
};

static const char pipe_folder[] = "\\\\.\\pipe\\";

/* There is room for only a few characters, so a name may well be taken. */
static int choose_pipe_path(char path[PROCESS_LONGEST_PIPE_PATH + 1])
{
    static const char letters[] = "0123456789abcdefghijklmnopqrstuvwxyz";
    uint8_t lots[PROCESS_LONGEST_PIPE_PATH] = {0};
    int result = uv_random(NULL, NULL, lots, sizeof lots, 0, NULL);
    memcpy(path, pipe_folder, sizeof pipe_folder);
    for (size_t i = strlen(pipe_folder); i < PROCESS_LONGEST_PIPE_PATH; i++)
        path[i] = letters[lots[i] % strlen(letters)];
    path[PROCESS_LONGEST_PIPE_PATH] = '\0';
    return result;
}

int system_open_pipe(struct process *process, size_t index, const char *name, const bool *ended,
                     uv_file *theirs)
{
    char *path = process->pipe_paths[index];
    int result = UV_EADDRINUSE;
    for (int tries = 0; tries < NAME_TRIES && result == UV_EADDRINUSE; tries++) {
        if ((result = choose_pipe_path(path)) == 0)
            result = channel_listen(&process->pipes[index], path, name, ended);
    }
    if (result < 0 || index > PROCESS_ERRORS)
        return result;
    *theirs = file_open(path, UV_FS_O_WRONLY);
    return *theirs < 0 ? *theirs : 0;
}

int system_spawn(uv_process_t *handle, const uv_process_options_t *options)
{
    /* A program inherits this, and libuv sees to it that none outlives us. */
    SetConsoleCtrlHandler(NULL, TRUE);
    int result = uv_spawn(loop_get(), handle, options);
    SetConsoleCtrlHandler(NULL, FALSE);
    return result;
}
