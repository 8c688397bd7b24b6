/* Reading files, and writing them so that no failure harms an earlier one. */
#ifndef OS_FILE_H
#define OS_FILE_H

#include "base/buffer.h"

#include <stdio.h>

/* A file, or standard input, read from start to end. */
struct input {
    const char *name; /* For messages. */
    int descriptor;
    bool owned; /* Closing the input closes the descriptor. */
    bool in_memory;
    bool has_more;       /* The descriptor has not come to its end. */
    struct buffer ahead; /* Fetched, and from `ahead_used` on not yet read. */
    size_t ahead_used;
    bool live;         /* A pipe or a terminal: it may be slow, and cannot be read again. */
    bool stopped;      /* `poll` has ended it early. */
    bool has_position; /* It reads at `position`, and leaves the descriptor's own alone. */
    uint64_t position;

    /*
     * May be set. It is called before each block is fetched, and ten times a second while none
     * comes. STATUS_END ends the input after what has come; a failure fails the read.
     */
    enum status (*poll)(void *context, struct error *err);
    void *context;
};

/* "-" is standard input. `path` must outlive the input. */
enum status input_open(struct input *input, const char *path, struct error *err);
/* An input over a copy of some bytes. */
enum status input_open_memory(struct input *input, const char *name, const void *data, size_t size,
                              struct error *err);
/* Reads another input's file or memory again, from `offset`. That one must stay open, and not be
 * live. */
enum status input_open_again(struct input *input, const struct input *other, uint64_t offset,
                             struct error *err);
void input_close(struct input *input);
/* Shows the next `wanted` bytes, or fewer at the end, and leaves them to be read. */
enum status input_peek(struct input *input, size_t wanted, const uint8_t **data, size_t *size,
                       struct error *err);
/* Shows all that has come, which is at least `wanted` bytes but at the end. */
enum status input_peek_available(struct input *input, size_t wanted, const uint8_t **data,
                                 size_t *size, struct error *err);
/* Fetches until `wanted` bytes can be peeked at; of a live input, only until `deadline`. */
enum status input_gather(struct input *input, size_t wanted, double deadline, struct error *err);
/* Steps over bytes that a peek has shown. */
void input_skip(struct input *input, size_t size);
/* `*got` is less than `size` only at the end. */
enum status input_read(struct input *input, void *data, size_t size, size_t *got,
                       struct error *err);
/* Appends all that is left. More than `limit` bytes is an error. */
enum status input_read_all(struct input *input, size_t limit, struct buffer *content,
                           struct error *err);
enum status file_read(const char *path, size_t limit, struct buffer *content, struct error *err);

/* A file that is written under a temporary name, and takes its real one only when published. */
struct output {
    char *path;
    char *temporary;     /* Null once published, and for devices and pipes, written in place. */
    bool nameless;       /* It takes even its temporary name only when it is published. */
    bool is_file;        /* And so not written in place. */
    uint64_t earlier[3]; /* Tells the file that had the name at the start from any later one. */
    FILE *stream;
};

/* Whether the path is "-", or another name for standard output, such as /dev/stdout. */
bool output_is_standard(const char *path);
/* Fails now if the path cannot be written, or if another run is writing it. */
enum status output_open(struct output *output, const char *path, struct error *err);
/* Hands the bytes to the system, so that they outlive this process. */
enum status output_write(struct output *output, const void *data, size_t size, struct error *err);
/* Waits until they are on the disk. */
enum status output_sync(struct output *output, struct error *err);
/*
 * Gives the file its name, anew if it was deleted since; writing may go on. `keep_old` renames an
 * earlier file to NAME.old. If another run has taken the name meanwhile, `path` changes to NAME.1
 * or the like; without `keep_old`, an error then says so. It changes too where Windows will not
 * rename the earlier file.
 */
enum status output_publish(struct output *output, bool keep_old, struct error *err);
/* Whether it is a file that its path still names, and so no pipe, device or file that was moved. */
bool output_keeps_name(const struct output *output);
/* Removes the file unless it was published. Safe on a zeroed or closed output. */
void output_close(struct output *output);
/* Writes a file whole or not at all. */
enum status file_write(const char *path, const void *data, size_t size, struct error *err);

struct file_info {
    bool regular;  /* Reading it cannot block, or go on for ever. */
    bool readable; /* And regular. */
    uint64_t size;
    double modified; /* In seconds since 1970. */
};

/* All zeros where there is no such file. */
struct file_info file_info_of(const char *path);
bool file_exists(const char *path);
/* Whether both paths name one existing file. */
bool file_is_same(const char *one, const char *other);
/* The part after the last separator. */
const char *path_base_name(const char *path);
/* Appends the path with links resolved, or as it is where it does not exist. */
void path_absolute(struct buffer *result, const char *path);
/* Appends the folder that holds the running program. */
enum status path_of_program(struct buffer *folder, struct error *err);

#endif
