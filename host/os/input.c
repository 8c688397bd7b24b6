/* The reading half of os/file.h. */
#include "os/file.h"

#include "os/clock.h"
#include "os/system.h"

#include <math.h>
#include <string.h>

enum {
    CHUNK_SIZE = 64 * 1024
};

static const double poll_interval = 0.1;

enum status input_open(struct input *input, const char *path, struct error *err)
{
    *input = (struct input){.name = "standard input"};
    if (strcmp(path, "-") != 0) {
        /* Opening a named pipe or a serial port would otherwise wait, deaf to Ctrl-C. */
        int flags = UV_FS_O_RDONLY | UV_FS_O_NONBLOCK | UV_FS_O_NOCTTY;
        int file = file_open(path, flags);
        *input = (struct input){.name = path, .descriptor = file, .owned = file >= 0};
        if (file < 0)
            return error_uv(err, file, "cannot open %s", path);
    }
    input->has_more = true;
    input->live = uv_guess_handle(input->descriptor) != UV_FILE;
    return STATUS_OK;
}

enum status input_open_memory(struct input *input, const char *name, const void *data, size_t size,
                              struct error *err)
{
    *input = (struct input){.name = name, .in_memory = true};
    buffer_append(&input->ahead, data, size);
    return buffer_status(&input->ahead, err);
}

enum status input_open_again(struct input *input, const struct input *other, uint64_t offset,
                             struct error *err)
{
    if (other->in_memory)
        return input_open_memory(input, other->name, buffer_text(&other->ahead) + offset,
                                 other->ahead.size - (size_t)offset, err);
    *input = (struct input){.name = other->name,
                            .descriptor = other->descriptor,
                            .has_more = true,
                            .has_position = true,
                            .position = offset};
    return STATUS_OK;
}

void input_close(struct input *input)
{
    if (input->owned)
        file_close(input->descriptor);
    buffer_free(&input->ahead);
    *input = (struct input){0};
}

static enum status fetch_chunk(struct input *input, struct error *err)
{
    struct buffer *ahead = &input->ahead;
    buffer_drop_front(ahead, input->ahead_used);
    input->ahead_used = 0;
    size_t had = ahead->size;
    uv_buf_t room = uv_buf_init((char *)buffer_extend(ahead, CHUNK_SIZE), CHUNK_SIZE);
    if (!room.base)
        return error_no_memory(err);
    uv_fs_t request;
    int64_t at = input->has_position ? (int64_t)input->position : -1;
    int got =
        file_finish(&request, uv_fs_read(NULL, &request, input->descriptor, &room, 1, at, NULL));
    input->position += got > 0 ? (uint64_t)got : 0;
    buffer_truncate(ahead, had + (got > 0 ? (size_t)got : 0));
    input->has_more = got != 0;
    /* A terminal that has been closed gives EIO, and on Windows a pipe gives EOF. */
    if ((got == UV_EIO && input->live) || got == UV_EOF)
        input->has_more = false;
    else if (got < 0 && got != UV_EINTR && got != UV_EAGAIN)
        return error_uv(err, got, "cannot read %s", input->name);
    return STATUS_OK;
}

static enum status ask_owner(struct input *input, struct error *err)
{
    enum status status = input->poll ? input->poll(input->context, err) : STATUS_OK;
    input->stopped |= status == STATUS_END;
    return status == STATUS_END ? STATUS_OK : status;
}

enum status input_gather(struct input *input, size_t wanted, double deadline, struct error *err)
{
    enum status status = STATUS_OK;
    while (status == STATUS_OK && input->has_more &&
           input->ahead.size - input->ahead_used < wanted) {
        if ((status = ask_owner(input, err)) != STATUS_OK)
            break;
        /* What was written before a stop is still fetched. */
        double wait = input->stopped ? 0 : fmin(fmax(deadline - clock_now(), 0), poll_interval);
        bool ready = !input->live || system_wait_readable(input->descriptor, wait);
        if (ready)
            status = fetch_chunk(input, err);
        /* Ctrl-C ends a pipe's writer too, perhaps in the middle of a line. */
        if (status == STATUS_OK && input->live && !input->has_more)
            status = ask_owner(input, err);
        input->has_more &= !input->stopped;
        if (!ready && clock_now() >= deadline)
            break;
    }
    return status;
}

enum status input_peek_available(struct input *input, size_t wanted, const uint8_t **data,
                                 size_t *size, struct error *err)
{
    enum status status = input_gather(input, wanted, INFINITY, err);
    *data = (const uint8_t *)buffer_text(&input->ahead) + input->ahead_used;
    *size = input->ahead.size - input->ahead_used;
    return status;
}

enum status input_peek(struct input *input, size_t wanted, const uint8_t **data, size_t *size,
                       struct error *err)
{
    enum status status = input_peek_available(input, wanted, data, size, err);
    *size = *size < wanted ? *size : wanted;
    return status;
}

void input_skip(struct input *input, size_t size)
{
    input->ahead_used += size;
}

enum status input_read(struct input *input, void *data, size_t size, size_t *got, struct error *err)
{
    for (*got = 0; *got < size;) {
        const uint8_t *piece;
        size_t length = size - *got < CHUNK_SIZE ? size - *got : CHUNK_SIZE;
        enum status status = input_peek(input, length, &piece, &length, err);
        if (status != STATUS_OK || length == 0)
            return status;
        memcpy((uint8_t *)data + *got, piece, length);
        input_skip(input, length);
        *got += length;
    }
    return STATUS_OK;
}

enum status input_read_all(struct input *input, size_t limit, struct buffer *content,
                           struct error *err)
{
    size_t start = content->size;
    for (size_t got = CHUNK_SIZE; got == CHUNK_SIZE;) {
        size_t had = content->size;
        uint8_t *space = buffer_extend(content, CHUNK_SIZE);
        if (!space)
            return error_no_memory(err);
        enum status status = input_read(input, space, CHUNK_SIZE, &got, err);
        buffer_truncate(content, had + got);
        if (status != STATUS_OK)
            return status;
        if (content->size - start > limit)
            return error_set(err, "%s is larger than the limit of %zu bytes", input->name, limit);
    }
    return STATUS_OK;
}

enum status file_read(const char *path, size_t limit, struct buffer *content, struct error *err)
{
    struct input input;
    enum status status = input_open(&input, path, err);
    if (status == STATUS_OK)
        status = input_read_all(&input, limit, content, err);
    input_close(&input);
    return status;
}
