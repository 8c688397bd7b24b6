/* The reading half of os/file.h. */
#include "os/file.h"

#include <errno.h>
#include <string.h>

enum {
    CHUNK_SIZE = 64 * 1024
};

enum status input_open(struct input *input, const char *path, struct error *err)
{
    if (strcmp(path, "-") == 0) {
        *input = (struct input){.name = "standard input", .stream = stdin};
        return STATUS_OK;
    }
    *input = (struct input){.name = path, .stream = fopen(path, "rbe")};
    return input->stream ? STATUS_OK : error_system(err, errno, "cannot open %s", path);
}

enum status input_open_memory(struct input *input, const char *name, const void *data, size_t size,
                              struct error *err)
{
    *input = (struct input){.name = name};
    buffer_append(&input->ahead, data, size);
    return buffer_status(&input->ahead, err);
}

void input_close(struct input *input)
{
    if (input->stream && input->stream != stdin)
        fclose(input->stream);
    buffer_free(&input->ahead);
    *input = (struct input){0};
}

static enum status read_stream(struct input *input, void *data, size_t size, size_t *got,
                               struct error *err)
{
    *got = input->stream && size ? fread(data, 1, size, input->stream) : 0;
    if (input->stream && ferror(input->stream))
        return error_system(err, errno, "cannot read %s", input->name);
    return STATUS_OK;
}

enum status input_peek(struct input *input, size_t wanted, const uint8_t **data, size_t *size,
                       struct error *err)
{
    struct buffer *ahead = &input->ahead;
    if (input->stream && ahead->size - input->ahead_used < wanted) {
        buffer_drop_front(ahead, input->ahead_used);
        input->ahead_used = 0;
        size_t had = ahead->size;
        size_t got;
        uint8_t *space = buffer_extend(ahead, wanted - had);
        if (!space)
            return error_no_memory(err);
        enum status status = read_stream(input, space, wanted - had, &got, err);
        buffer_truncate(ahead, had + got);
        if (status != STATUS_OK)
            return status;
    }
    size_t left = ahead->size - input->ahead_used;
    *data = (const uint8_t *)buffer_text(ahead) + input->ahead_used;
    *size = left < wanted ? left : wanted;
    return STATUS_OK;
}

enum status input_read(struct input *input, void *data, size_t size, size_t *got, struct error *err)
{
    size_t ready = input->ahead.size - input->ahead_used;
    if (ready > size)
        ready = size;
    if (ready)
        memcpy(data, input->ahead.data + input->ahead_used, ready);
    input->ahead_used += ready;
    enum status status = read_stream(input, (uint8_t *)data + ready, size - ready, got, err);
    *got += ready;
    return status;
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
