/*
 * Under another name, such as qemu-system-arm.exe, this stands for Linux's program of that name.
 * wine.py runs that one, and sends back what it writes. Here it goes to the standard
 * streams and named pipes, as it would from a Windows build of the program.
 *
 * Out go the folder, the simulated probes and the command line, each word with a zero byte, and
 * then a byte of all ones. In come records: a path in 16 bytes, a size in 4, and the data. The path
 * "exit" ends with that status.
 */
#include <fcntl.h>
#include <io.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <winsock2.h>

enum {
    MAX_FILES = 8,
    FAILURE = 97,
};

struct record {
    char path[16];
    uint32_t size;
};

static SOCKET server;

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "bridge: cannot %s\n", what);
    exit(FAILURE);
}

static void send_word(const char *word)
{
    require(send(server, word, (int)strlen(word) + 1, 0) > 0, "send");
}

static void receive(void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        int got = recv(server, (char *)data + done, (int)(size - done), 0);
        require(got > 0, "receive");
        done += (size_t)got;
    }
}

static int file_for(const char *path)
{
    static struct {
        char path[16];
        int file;
    } files[MAX_FILES] = {{"output", 1}, {"errors", 2}};
    size_t i = 0;
    while (i + 1 < MAX_FILES && files[i].file && strcmp(files[i].path, path) != 0)
        i++;
    if (!files[i].file) {
        memcpy(files[i].path, path, sizeof files[i].path);
        /* As QEMU opens a file for semihosting, or for a character device. */
        files[i].file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_BINARY, S_IREAD | S_IWRITE);
    }
    return files[i].file;
}

int main(int argc, char **argv)
{
    const char *port = getenv("FWPROF_TEST_BRIDGE");
    require(port && WSAStartup(MAKEWORD(2, 2), &(WSADATA){0}) == 0, "start");
    struct sockaddr_in place = {.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)strtol(port, NULL, 10))};
    place.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    server = socket(AF_INET, SOCK_STREAM, 0);
    require(connect(server, (struct sockaddr *)&place, sizeof place) == 0, "connect");
    char folder[MAX_PATH];
    send_word(getcwd(folder, sizeof folder));
    const char *probes = getenv("SIMULATED_PROBES");
    send_word(probes ? probes : "");
    for (int i = 0; i < argc; i++)
        send_word(argv[i]);
    send(server, "\xff", 1, 0);

    _setmode(1, O_BINARY);
    _setmode(2, O_BINARY);
    for (;;) {
        static char data[65536];
        struct record record;
        receive(&record, sizeof record);
        if (strcmp(record.path, "exit") == 0)
            return (int)record.size;
        receive(data, record.size);
        require(write(file_for(record.path), data, record.size) == (int)record.size, "write");
    }
}
