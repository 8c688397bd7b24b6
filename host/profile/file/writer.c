/* Writes capture files. */
#include "profile/file/file.h"

#include "os/clock.h"
#include "profile/file/timed_record.h"

#include <string.h>

enum {
    /* Small records keep the loss small when one is damaged. */
    FULL_PAYLOAD = 4096,
    FULL_PENDING = 1024 * 1024,
    /*
     * A file is written anew once it has grown by this factor, plus the slack, since it last was.
     * So the rewriting costs a fixed share of the writing.
     */
    GROWTH_TO_COMPACT = 3,
    COMPACTION_SLACK = 256 * 1024,
};

struct profile_writer {
    struct output output;
    bool published;
    uint64_t size;
    uint64_t compact_size; /* After the first flush, when it held each entry once. */
    enum status status;
    struct error failure;

    struct buffer pending; /* Whole records. */
    struct buffer payload; /* Of the record being made. */
    enum record_kind kind;
    struct timed_encoder timed;

    /* What the file holds so far. */
    struct map file_numbers;
    size_t functions;
    size_t places;
    size_t frames;
    size_t task_details;
    size_t handlers;
    size_t labels;
    VECTOR(const char *) task_names;
    bool has_build;
    VECTOR(uint64_t) function_traits;
    VECTOR(uint64_t) weights;
    VECTOR(struct call) calls;
    VECTOR(struct buffer) warnings;
};

static void write_pending(struct profile_writer *writer)
{
    if (writer->status == STATUS_OK)
        writer->status = buffer_status(&writer->pending, &writer->failure);
    if (writer->status == STATUS_OK)
        writer->status = output_write(&writer->output, writer->pending.data, writer->pending.size,
                                      &writer->failure);
    writer->size += writer->pending.size;
    buffer_truncate(&writer->pending, 0);
}

static void end_record(struct profile_writer *writer)
{
    if (writer->payload.size || writer->payload.failed)
        record_append(&writer->pending, writer->kind, &writer->payload);
    buffer_truncate(&writer->payload, 0);
    if (writer->pending.size >= FULL_PENDING)
        write_pending(writer);
}

/* Where to put one more entry of that kind. */
static struct buffer *entry(struct profile_writer *writer, enum record_kind kind)
{
    if (kind != writer->kind || writer->payload.size >= FULL_PAYLOAD)
        end_record(writer);
    writer->kind = kind;
    return &writer->payload;
}

static void put_numbers(struct buffer *payload, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        buffer_varint(payload, numbers[i]);
}

#define PUT_NUMBERS(payload, ...) \
    put_numbers(payload, (uint64_t[]){__VA_ARGS__}, ARRAY_COUNT(((uint64_t[]){__VA_ARGS__})))

/* 0 stands for no file. */
static uint32_t file_number(const struct profile_writer *writer, const char *file)
{
    return map_get(&writer->file_numbers, (uintptr_t)file, 0) + 1;
}

static void put_file(struct profile_writer *writer, const char *file)
{
    if (!file || file_number(writer, file))
        return;
    struct buffer *payload = entry(writer, RECORD_FILES);
    payload->failed |=
        !map_put(&writer->file_numbers, (uintptr_t)file, 0, (uint32_t)writer->file_numbers.count);
    buffer_varint(payload, file_number(writer, file));
    record_put_text(payload, file);
}

/* A function that was first seen inlined gets its traits later. A place comes with its own. */
static void put_traits(struct profile_writer *writer, const struct profile *profile,
                       size_t first_place)
{
    if (profile->has_traits && !writer->has_build)
        PUT_NUMBERS(entry(writer, RECORD_BUILD), profile->fpu);
    writer->has_build = profile->has_traits;
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct function *function = &profile->functions.items[i];
        uint64_t now = map_pack(function->size, function->traits);
        if (now != writer->function_traits.items[i])
            PUT_NUMBERS(entry(writer, RECORD_FUNCTION_TRAITS), i, function->size, function->traits);
        writer->function_traits.items[i] = now;
    }
    for (size_t i = first_place; i < profile->places.count; i++) {
        const struct place *place = &profile->places.items[i];
        struct place_traits traits = place->traits;
        unsigned flags = traits.frame_is_exact | (unsigned)traits.section_part << 1;
        if (traits.frame_size || flags || traits.polling_depth)
            PUT_NUMBERS(entry(writer, RECORD_PLACE_TRAITS), place->address, traits.frame_size,
                        flags, traits.polling_depth);
    }
}

static void put_symbols(struct profile_writer *writer, const struct profile *profile)
{
    for (size_t i = writer->functions; i < profile->functions.count; i++)
        put_file(writer, profile->functions.items[i].file);
    for (size_t i = writer->places; i < profile->places.count; i++) {
        const struct place *place = &profile->places.items[i];
        for (size_t level = 0; level < place->depth; level++)
            put_file(writer, profile->lines.items[place->first + level].file);
    }

    for (; writer->functions < profile->functions.count; writer->functions++) {
        const struct function *function = &profile->functions.items[writer->functions];
        struct buffer *payload = entry(writer, RECORD_FUNCTIONS);
        PUT_NUMBERS(payload, writer->functions, file_number(writer, function->file),
                    function->line);
        record_put_text(payload, function->name);
    }
    size_t first_place = writer->places;
    for (; writer->places < profile->places.count; writer->places++) {
        const struct place *place = &profile->places.items[writer->places];
        struct buffer *payload = entry(writer, RECORD_PLACES);
        PUT_NUMBERS(payload, place->address, place->depth);
        for (size_t level = 0; level < place->depth; level++) {
            const struct source_line *line = &profile->lines.items[place->first + level];
            PUT_NUMBERS(payload, line->function, file_number(writer, line->file), line->line);
        }
    }
    put_traits(writer, profile, first_place);
}

static void put_tasks(struct profile_writer *writer, const struct profile *profile)
{
    for (size_t i = 1; i < profile->tasks.count; i++) {
        if (writer->task_names.items[i] == profile->tasks.items[i])
            continue;
        writer->task_names.items[i] = profile->tasks.items[i];
        struct buffer *payload = entry(writer, RECORD_TASKS);
        buffer_varint(payload, i);
        record_put_text(payload, profile->tasks.items[i]);
    }
}

static void put_labels(struct profile_writer *writer, const struct profile *profile)
{
    for (; writer->labels < profile->labels.texts.count; writer->labels++) {
        struct buffer *payload = entry(writer, RECORD_LABELS);
        buffer_varint(payload, writer->labels);
        record_put_text(payload, profile->labels.texts.items[writer->labels]);
    }
}

/* A task's details are set with its first name. */
static void put_contexts(struct profile_writer *writer, const struct profile *profile)
{
    for (; writer->task_details < profile->task_details.count; writer->task_details++) {
        struct task_details details = profile->task_details.items[writer->task_details];
        unsigned flags = (details.is_idle ? DETAILS_IDLE : 0U) |
                         (details.has_priority ? DETAILS_HAS_PRIORITY : 0U) |
                         (details.lower_is_urgent ? DETAILS_LOWER_IS_URGENT : 0U);
        if (task_details_are_known(details))
            PUT_NUMBERS(entry(writer, RECORD_TASK_DETAILS), writer->task_details, flags,
                        (uint32_t)details.priority, details.stack_bottom, details.stack_top);
    }
    /* These are read only as a capture ends. */
    for (size_t i = 0; i < profile->task_details.count; i++)
        if (profile->task_details.items[i].has_stack_unused)
            PUT_NUMBERS(entry(writer, RECORD_STACK_FILL), i,
                        profile->task_details.items[i].stack_unused);
    for (; writer->handlers < profile->handlers.count; writer->handlers++) {
        const struct interrupt_handler *handler = &profile->handlers.items[writer->handlers];
        if (!handler->name[0])
            continue;
        struct buffer *payload = entry(writer, RECORD_HANDLERS);
        buffer_varint(payload, (uint32_t)handler->space << 16 | handler->interrupt);
        record_put_text(payload, handler->name);
    }
}

static void put_sample(struct profile_writer *writer, enum record_kind kind,
                       const struct sample *sample, uint64_t value)
{
    const struct sample_context *context = &sample->context;
    PUT_NUMBERS(entry(writer, kind), sample->stack, context->task, context->interrupt,
                context->core, context->flags, value);
}

/* A delay can have grown only where the weight has, so this comes before the weights. */
static void put_delays(struct profile_writer *writer, const struct profile *profile)
{
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct sample *sample = &profile->samples.items[i];
        if (sample->longest_delay > 0 && sample->weight > writer->weights.items[i])
            put_sample(writer, RECORD_DELAYS, sample,
                       saturating_round((double)sample->longest_delay * RECORD_DELAYS_PER_SECOND));
    }
}

static void put_samples(struct profile_writer *writer, const struct profile *profile)
{
    for (; writer->frames < profile->frames.count; writer->frames++) {
        const struct stack_frame *frame = &profile->frames.items[writer->frames];
        PUT_NUMBERS(entry(writer, RECORD_FRAMES), writer->frames, frame->parent, frame->address);
    }
    put_delays(writer, profile);
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct sample *sample = &profile->samples.items[i];
        if (sample->weight <= writer->weights.items[i])
            continue;
        put_sample(writer, RECORD_SAMPLES, sample, sample->weight - writer->weights.items[i]);
        writer->weights.items[i] = sample->weight;
    }
}

static void put_calls(struct profile_writer *writer, const struct profile *profile)
{
    for (size_t i = 0; i < profile->calls.count; i++) {
        const struct call *now = &profile->calls.items[i];
        struct call *was = &writer->calls.items[i];
        if (now->count == was->count && now->self == was->self && now->total == was->total &&
            now->longest == was->longest && now->flags == was->flags)
            continue;
        PUT_NUMBERS(entry(writer, RECORD_CALLS), now->site, now->callee, now->count - was->count,
                    now->self - was->self, now->total - was->total, now->longest, now->flags);
        *was = *now;
    }
}

static void put_warnings(struct profile_writer *writer, const struct profile *profile)
{
    for (size_t i = 0; i < profile->warnings.count; i++) {
        const struct warning *warning = &profile->warnings.items[i];
        struct buffer *written = &writer->warnings.items[i];
        if (strcmp(buffer_text(written), warning->text) == 0)
            continue;
        buffer_truncate(written, 0);
        buffer_string(written, warning->text);
        struct buffer *payload = entry(writer, RECORD_WARNINGS);
        record_put_text(payload, warning->code);
        record_put_text(payload, warning->text);
    }
}

static void put_metadata(struct profile_writer *writer, const struct profile *profile)
{
    metadata_encode(entry(writer, RECORD_METADATA), &profile->meta, clock_calendar());
    end_record(writer);
}

/* Each kind comes before the kinds that refer to it, so a file cut anywhere is consistent. */
static void put_changes(struct profile_writer *writer, const struct profile *profile, bool last)
{
    if (!vector_resize(&writer->task_names, profile->tasks.count) ||
        !vector_resize(&writer->function_traits, profile->functions.count) ||
        !vector_resize(&writer->weights, profile->samples.count) ||
        !vector_resize(&writer->calls, profile->calls.count) ||
        !vector_resize(&writer->warnings, profile->warnings.count)) {
        writer->pending.failed = true;
        return;
    }
    put_metadata(writer, profile);
    put_warnings(writer, profile);
    put_symbols(writer, profile);
    put_tasks(writer, profile);
    put_labels(writer, profile);
    put_contexts(writer, profile);
    put_samples(writer, profile);
    put_calls(writer, profile);
    end_record(writer);
    timed_encoder_flush(&writer->timed, &writer->pending);
    if (last) {
        /* A second copy, so that no one damaged record takes the unit and the rate with it. */
        put_metadata(writer, profile);
        record_append(&writer->pending, RECORD_END, &writer->payload);
    }
}

enum status profile_writer_open(const char *path, struct profile_writer **writer, struct error *err)
{
    *writer = calloc(1, sizeof **writer);
    if (!*writer)
        return error_no_memory(err);
    (*writer)->frames = STACK_FIRST;
    (*writer)->labels = 1;
    buffer_string(&(*writer)->pending, FILE_SIGNATURE);
    enum status status = output_open(&(*writer)->output, path, err);
    /* Writing the signature now finds a full disk before the capture starts. */
    if (status == STATUS_OK) {
        write_pending(*writer);
        status = (*writer)->status;
        *err = (*writer)->failure;
    }
    if (status != STATUS_OK) {
        profile_writer_close(*writer);
        *writer = NULL;
    }
    return status;
}

static enum status append(struct profile_writer *writer, const struct profile *profile, bool last,
                          bool keep_old)
{
    if (writer->status == STATUS_OK) {
        put_changes(writer, profile, last);
        write_pending(writer);
    }
    if (!writer->published)
        writer->compact_size = writer->size;
    if (writer->status == STATUS_OK && (last || !writer->published)) {
        writer->status = output_publish(&writer->output, keep_old, &writer->failure);
        writer->published |= writer->status == STATUS_OK;
    }
    return writer->status;
}

/* The old file stays until the new one is on the disk. If that fails, the old one goes on. */
static bool compact(struct profile_writer *writer, const struct profile *profile, bool last)
{
    struct profile_writer *fresh = NULL;
    struct error ignored;
    bool done = output_keeps_name(&writer->output) &&
                profile_writer_open(writer->output.path, &fresh, &ignored) == STATUS_OK &&
                append(fresh, profile, last, false) == STATUS_OK;
    if (done) {
        struct profile_writer old = *writer;
        *writer = *fresh;
        *fresh = old;
    } else {
        writer->compact_size = writer->size;
    }
    profile_writer_close(fresh);
    return done;
}

enum status profile_writer_flush(struct profile_writer *writer, const struct profile *profile,
                                 bool last, struct error *err)
{
    bool bloated = writer->status == STATUS_OK && writer->published && !writer->timed.used &&
                   writer->size > GROWTH_TO_COMPACT * writer->compact_size + COMPACTION_SLACK;
    if (bloated && compact(writer, profile, last))
        return STATUS_OK;
    if (append(writer, profile, last, true) != STATUS_OK)
        *err = writer->failure;
    return writer->status;
}

static enum status take_event(void *context, const struct event *event, struct error *err)
{
    struct profile_writer *writer = context;
    timed_encoder_add(&writer->timed, event, &writer->pending);
    if (writer->pending.size >= FULL_PENDING || writer->pending.failed)
        write_pending(writer);
    if (writer->status != STATUS_OK)
        *err = writer->failure;
    return writer->status;
}

struct event_consumer profile_writer_consumer(struct profile_writer *writer)
{
    return (struct event_consumer){writer, take_event};
}

bool profile_writer_published(const struct profile_writer *writer)
{
    return writer && writer->published;
}

const char *profile_writer_file(const struct profile_writer *writer)
{
    return writer->output.is_file ? writer->output.path : NULL;
}

void profile_writer_close(struct profile_writer *writer)
{
    if (!writer)
        return;
    output_close(&writer->output);
    buffer_free(&writer->pending);
    buffer_free(&writer->payload);
    timed_encoder_free(&writer->timed);
    map_free(&writer->file_numbers);
    for (size_t i = 0; i < writer->warnings.count; i++)
        buffer_free(&writer->warnings.items[i]);
    vector_free(&writer->warnings);
    vector_free(&writer->task_names);
    vector_free(&writer->function_traits);
    vector_free(&writer->weights);
    vector_free(&writer->calls);
    free(writer);
}

static enum status copy_records(struct input *records, struct output *output, struct error *err)
{
    uint8_t block[16 * 1024];
    size_t size = sizeof block;
    enum status status = STATUS_OK;
    while (status == STATUS_OK && size == sizeof block) {
        status = input_read(records, block, sizeof block, &size, err);
        if (status == STATUS_OK)
            status = output_write(output, block, size, err);
    }
    return status;
}

enum status profile_save(const struct profile *profile, struct input *timed, const char *path,
                         struct error *err)
{
    struct profile_writer *writer;
    enum status status = profile_writer_open(path, &writer, err);
    if (status == STATUS_OK && timed)
        status = copy_records(timed, &writer->output, err);
    if (status == STATUS_OK)
        status = profile_writer_flush(writer, profile, true, err);
    profile_writer_close(writer);
    return status;
}
