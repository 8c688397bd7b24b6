/*
 * Decodes a stream, and prints each sample's stack on a line: its addresses in hexadecimal from the
 * innermost, and then "whole" or "cut". The last line is the number of samples that were lost.
 */
#include "base/buffer.h"
#include "decode/stream/stream.h"
#include "image/image.h"
#include "os/file.h"
#include "profile/profile.h"

#include <inttypes.h>
#include <stdio.h>

static enum status print_sample(void *context, const struct event *event, struct error *err)
{
    const struct stack_tree *stacks = context;
    (void)err;
    if (event->kind != EVENT_SAMPLE)
        return STATUS_OK;
    uint32_t stack = event->sample.stack;
    for (; stack >= STACK_FIRST; stack = stacks->items[stack].parent)
        printf("%" PRIx64 " ", stacks->items[stack].address);
    puts(stack == STACK_ROOT ? "whole" : "cut");
    return STATUS_OK;
}

static enum status decode(struct sink *sink, const struct buffer *stream, struct error *err)
{
    struct stream_decoder *decoder = NULL;
    sink->consumers[sink->consumer_count++] = (struct event_consumer){sink->stacks, print_sample};
    enum status status = stream_decoder_create(sink, 0, &decoder, err);
    if (status == STATUS_OK)
        status = stream_decoder_feed(decoder, (const uint8_t *)stream->data, stream->size, err);
    if (status == STATUS_OK)
        status = stream_decoder_finish(decoder, true, err);
    printf("%" PRIu64 "\n", sink->lost[LOSS_SAMPLES]);
    stream_decoder_free(decoder);
    return status;
}

int main(int count, char **words)
{
    struct image *image = NULL;
    struct profile *profile = NULL;
    struct buffer stream = {0};
    struct error err;
    enum status status = count == 3 ? image_open(words[1], &image, &err)
                                    : error_usage(&err, "usage: stream_samples ELF STREAM");
    if (status == STATUS_OK)
        status = file_read(words[2], INT32_MAX, &stream, &err);
    if (status == STATUS_OK)
        status = profile_create(&profile, &err);
    if (status == STATUS_OK) {
        struct sink sink = profile_sink(profile, image);
        status = decode(&sink, &stream, &err);
    }
    if (status != STATUS_OK)
        fprintf(stderr, "%s\n", err.text);
    profile_free(profile);
    buffer_free(&stream);
    image_close(image);
    return status != STATUS_OK;
}
