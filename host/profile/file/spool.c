#include "profile/file/spool.h"

#include <math.h>

enum {
    FULL_PENDING = 256 * 1024
};

static enum status open_file(struct spool *spool, struct error *err)
{
    enum status status = temporary_file_create(&spool->file, "", 0, err);
    if (status == STATUS_OK)
        status = output_open(&spool->output, spool->file.path, err);
    return status == STATUS_OK ? output_publish(&spool->output, false, err) : status;
}

static void close_file(struct spool *spool)
{
    output_close(&spool->output);
    temporary_file_close(&spool->file);
}

static void write_pending(struct spool *spool)
{
    struct error *err = &spool->failure;
    if (spool->status == STATUS_OK)
        spool->status = buffer_status(&spool->pending, err);
    if (spool->status == STATUS_OK && !spool->file.open)
        spool->status = open_file(spool, err);
    if (spool->status == STATUS_OK)
        spool->status = output_write(&spool->output, spool->pending.data, spool->pending.size, err);
    /* A disk that it has filled is given back. */
    if (spool->status != STATUS_OK)
        close_file(spool);
    buffer_truncate(&spool->pending, 0);
}

static enum status take_event(void *context, const struct event *event, struct error *err)
{
    (void)err;
    struct spool *spool = context;
    if (!event->stamp.has_time)
        return STATUS_OK;
    spool->latest = fmax(spool->latest, event->stamp.time);
    struct event shifted = *event;
    shifted.stamp.time -= spool->origin;
    timed_encoder_add(&spool->encoder, &shifted, &spool->pending);
    if (spool->pending.size >= FULL_PENDING)
        write_pending(spool);
    return STATUS_OK;
}

struct event_consumer spool_consumer(struct spool *spool)
{
    return (struct event_consumer){spool, take_event};
}

void spool_restart(struct spool *spool)
{
    spool_free(spool);
    *spool = (struct spool){.origin = spool->latest, .latest = spool->latest};
}

enum status spool_read(struct spool *spool, struct input *records, struct error *err)
{
    timed_encoder_flush(&spool->encoder, &spool->pending);
    write_pending(spool);
    if (spool->status == STATUS_OK)
        return input_open(records, spool->file.path, err);
    *err = spool->failure;
    return spool->status;
}

void spool_free(struct spool *spool)
{
    close_file(spool);
    timed_encoder_free(&spool->encoder);
    buffer_free(&spool->pending);
}
