/* pprof's gzipped protobuf. The field numbers are those of its profile.proto. */
#include "base/numbers.h"
#include "base/text.h"
#include "cpu/cpu.h"
#include "export/exporter.h"
#include "export/stack_walk.h"

#define ZLIB_CONST
#include <limits.h>
#include <zlib.h>

enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_TIME = 9,
    PROFILE_DURATION = 10,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_SAMPLE_TYPE = 14,

    VALUE_TYPE = 1,
    VALUE_UNIT = 2,

    SAMPLE_LOCATIONS = 1,
    SAMPLE_VALUES = 2,
    SAMPLE_LABEL = 3,

    LABEL_KEY = 1,
    LABEL_TEXT = 2,

    MAPPING_ID = 1,
    MAPPING_LIMIT = 3,
    MAPPING_FILE = 5,
    MAPPING_BUILD_ID = 6,
    MAPPING_HAS_FUNCTIONS = 7,
    MAPPING_HAS_FILES = 8,
    MAPPING_HAS_LINES = 9,
    MAPPING_HAS_INLINING = 10,

    LOCATION_ID = 1,
    LOCATION_MAPPING = 2,
    LOCATION_ADDRESS = 3,
    LOCATION_LINE = 4,

    LINE_FUNCTION = 1,
    LINE_NUMBER = 2,

    FUNCTION_ID = 1,
    FUNCTION_NAME = 2,
    FUNCTION_FILE = 4,
    FUNCTION_LINE = 5,
};

enum {
    WIRE_VARINT = 0,
    WIRE_BYTES = 2,
    WIRE_TYPE_BITS = 3,
    FIRST_MAPPING = 1,
    GZIP_WINDOW_BITS = MAX_WBITS + 16,
    ZLIB_MEMORY_LEVEL = 8,
    GZIP_BLOCK = 64 * 1024,
};

static const double nanoseconds = 1e9;

/* Any failure to allocate ends up in `message.failed`. */
struct pprof {
    const struct profile *profile;
    struct buffer message; /* The part that has not been compressed yet. */
    struct strings strings;
    struct map functions;             /* By name and file. */
    struct map locations;             /* By address, special name and depth. */
    VECTOR(uint32_t) frame_locations; /* By frame; 0 until it is needed. */
    struct buffer stack;              /* The locations of one sample. */
    bool has_cores;

    struct buffer *out;
    z_stream gzip;
};

static void put_number(struct buffer *message, unsigned field, uint64_t value)
{
    buffer_varint(message, field << WIRE_TYPE_BITS | WIRE_VARINT);
    buffer_varint(message, value);
}

static void put_head(struct buffer *message, unsigned field, size_t size)
{
    buffer_varint(message, field << WIRE_TYPE_BITS | WIRE_BYTES);
    buffer_varint(message, size);
}

/* Frees `content`. */
static void put_bytes(struct buffer *message, unsigned field, struct buffer *content)
{
    put_head(message, field, content->size);
    buffer_append(message, buffer_text(content), content->size);
    message->failed = message->failed || content->failed;
    buffer_free(content);
    *content = (struct buffer){0};
}

static uint64_t within_int64(uint64_t value)
{
    return value < INT64_MAX ? value : INT64_MAX;
}

static uint32_t string_index(struct pprof *pprof, const char *text)
{
    size_t known = pprof->strings.texts.count;
    uint32_t index = strings_add(&pprof->strings, text ? text : "");
    if (index == MAP_NONE) {
        pprof->message.failed = true;
    } else if (index == known) {
        struct buffer safe = {0};
        text_append_safe(&safe, pprof->strings.texts.items[index]);
        put_bytes(&pprof->message, PROFILE_STRING, &safe);
    }
    return index;
}

/* Numbers keys from 1. True where the key is new. */
static bool assign_id(struct pprof *pprof, struct map *ids, uint64_t first, uint64_t second,
                      uint32_t *id)
{
    *id = map_get(ids, first, second);
    if (*id != MAP_NONE)
        return false;
    *id = (uint32_t)ids->count + 1;
    if (!map_put(ids, first, second, *id))
        pprof->message.failed = true;
    return true;
}

/* pprof keeps a line's file in its function, so a function is repeated for each file it spans. */
static void put_line(struct pprof *pprof, struct buffer *location, const struct function *function,
                     const char *file, uint32_t number)
{
    uint32_t name_index = string_index(pprof, function->name);
    uint32_t file_index = string_index(pprof, file ? file : function->file);
    uint32_t id;
    struct buffer message = {0};
    if (assign_id(pprof, &pprof->functions, name_index, file_index, &id)) {
        /* With no system name beside it, pprof leaves a C++ name whole. */
        put_number(&message, FUNCTION_ID, id);
        put_number(&message, FUNCTION_NAME, name_index);
        put_number(&message, FUNCTION_FILE, file_index);
        put_number(&message, FUNCTION_LINE, function->line);
        put_bytes(&pprof->message, PROFILE_FUNCTION, &message);
    }
    put_number(&message, LINE_FUNCTION, id);
    put_number(&message, LINE_NUMBER, number);
    put_bytes(location, LOCATION_LINE, &message);
}

static uint32_t location_id(struct pprof *pprof, const struct stack_step *step)
{
    uint32_t id;
    uint32_t special = step->special ? string_index(pprof, step->special) : 0;
    uint64_t variant = map_pack(special, (uint32_t)step->depth);
    if (!assign_id(pprof, &pprof->locations, step->address, variant, &id))
        return id;

    struct buffer location = {0};
    put_number(&location, LOCATION_ID, id);
    const struct capture_metadata *meta = &pprof->profile->meta;
    put_number(&location, LOCATION_MAPPING, FIRST_MAPPING + metadata_space_of(meta, step->address));
    put_number(&location, LOCATION_ADDRESS, metadata_own_address(meta, step->address));
    if (step->special)
        put_line(pprof, &location, &(struct function){step->special}, NULL, 0);
    for (const struct source_line *line = step->lines; line && line < step->lines + step->depth;
         line++)
        put_line(pprof, &location, &pprof->profile->functions.items[line->function], line->file,
                 line->line);
    put_bytes(&pprof->message, PROFILE_LOCATION, &location);
    return id;
}

static void put_value_type(struct pprof *pprof, unsigned field, const char *type, const char *unit)
{
    struct buffer message = {0};
    put_number(&message, VALUE_TYPE, string_index(pprof, type));
    put_number(&message, VALUE_UNIT, string_index(pprof, unit));
    put_bytes(&pprof->message, field, &message);
}

static void put_sample_types(struct pprof *pprof)
{
    const struct capture_metadata *meta = &pprof->profile->meta;
    const char *unit = profile_unit_name(meta->unit);
    put_value_type(pprof, PROFILE_SAMPLE_TYPE, unit, "count");
    if (meta->rate > 0) {
        put_value_type(pprof, PROFILE_SAMPLE_TYPE, "cpu", "nanoseconds");
        put_value_type(pprof, PROFILE_PERIOD_TYPE, "cpu", "nanoseconds");
        put_number(&pprof->message, PROFILE_PERIOD,
                   within_int64(saturating_round(nanoseconds / meta->rate)));
    }
    if (meta->has_calls)
        put_value_type(pprof, PROFILE_SAMPLE_TYPE, "calls", "count");
    put_number(&pprof->message, PROFILE_DEFAULT_SAMPLE_TYPE,
               string_index(pprof, pprof->profile->total ? unit : "calls"));
}

/* One value for each of put_sample_types' types. */
static void put_values(const struct pprof *pprof, struct buffer *sample, uint64_t weight,
                       uint64_t calls)
{
    const struct capture_metadata *meta = &pprof->profile->meta;
    struct buffer values = {0};
    buffer_varint(&values, within_int64(weight));
    if (meta->rate > 0)
        buffer_varint(&values,
                      within_int64(saturating_round((double)weight * nanoseconds / meta->rate)));
    if (meta->has_calls)
        buffer_varint(&values, within_int64(calls));
    put_bytes(sample, SAMPLE_VALUES, &values);
}

static void put_label(struct pprof *pprof, struct buffer *sample, const char *key, const char *text)
{
    struct buffer label = {0};
    put_number(&label, LABEL_KEY, string_index(pprof, key));
    put_number(&label, LABEL_TEXT, string_index(pprof, text));
    put_bytes(sample, SAMPLE_LABEL, &label);
}

static void put_labels(struct pprof *pprof, struct buffer *sample, struct sample_context context)
{
    const struct profile *profile = pprof->profile;
    char name[64];
    /* As in the report, a handler's time is not that of the task that it interrupted. */
    if (context.interrupt) {
        cpu_interrupt_name(cpu_find(profile->meta.cpu), context.interrupt, name, sizeof name);
        put_label(pprof, sample, "interrupt", name);
    } else if (context.task) {
        put_label(pprof, sample, "task", profile->tasks.items[context.task]);
    }
    if (pprof->has_cores)
        put_label(pprof, sample, "core", text_count(context.core).text);
}

/* The format repeats the whole stack in each sample, so the message can be far larger than the
 * file. */
static void compress_message(struct pprof *pprof, int flush)
{
    z_stream *gzip = &pprof->gzip;
    if (pprof->message.size < GZIP_BLOCK && flush != Z_FINISH)
        return;
    gzip->next_in = pprof->message.data;
    gzip->avail_in = (uInt)pprof->message.size;
    do {
        gzip->avail_out = GZIP_BLOCK;
        gzip->next_out = buffer_extend(pprof->out, GZIP_BLOCK);
        if (!gzip->next_out)
            break;
        deflate(gzip, flush);
        buffer_truncate(pprof->out, pprof->out->size - gzip->avail_out);
    } while (gzip->avail_out == 0);
    pprof->message.failed |= pprof->out->failed || gzip->total_in > INT_MAX;
    buffer_truncate(&pprof->message, 0);
}

static void put_locations(struct pprof *pprof, struct buffer *locations, struct stack_walk walk)
{
    struct stack_step step;
    if (walk.leaf && stack_walk_next(&walk, &step))
        buffer_varint(locations, location_id(pprof, &step));
    const struct stack_frame *frames = pprof->profile->frames.items;
    for (uint32_t frame = walk.stack; frame != STACK_ROOT; frame = frames[frame].parent) {
        uint32_t *id = &pprof->frame_locations.items[frame];
        walk.stack = frame;
        if (!*id && stack_walk_next(&walk, &step))
            *id = location_id(pprof, &step);
        buffer_varint(locations, *id);
    }
}

static void put_sample(struct pprof *pprof, const struct sample *sample)
{
    struct buffer *stack = &pprof->stack;
    struct buffer fields = {0};
    buffer_truncate(stack, 0);
    put_locations(pprof, stack, stack_walk_start(pprof->profile, sample));
    put_values(pprof, &fields, sample->weight, 0);
    put_labels(pprof, &fields, sample->context);
    /* The stack goes last, so that it is copied only once. */
    put_head(&fields, SAMPLE_LOCATIONS, stack->size);
    put_head(&pprof->message, PROFILE_SAMPLE, fields.size + stack->size);
    buffer_append(&pprof->message, buffer_text(&fields), fields.size);
    buffer_append(&pprof->message, buffer_text(stack), stack->size);
    pprof->message.failed |= fields.failed || stack->failed;
    buffer_free(&fields);
}

/* A stack of two frames, with no weight. */
static void put_call(struct pprof *pprof, const struct call *call)
{
    struct buffer message = {0};
    struct buffer locations = {0};
    struct stack_step callee = stack_step_at(pprof->profile, call->callee);
    struct stack_step caller = stack_step_at(pprof->profile, call->site);
    /* The call is to the function itself, though its first instruction may be inlined code. */
    if (callee.depth > 1) {
        callee.lines += callee.depth - 1;
        callee.depth = 1;
    }
    buffer_varint(&locations, location_id(pprof, &callee));
    if (call->site)
        buffer_varint(&locations, location_id(pprof, &caller));
    put_bytes(&message, SAMPLE_LOCATIONS, &locations);
    put_values(pprof, &message, 0, call->count);
    put_bytes(&pprof->message, PROFILE_SAMPLE, &message);
}

/* It spans all memory, and tells pprof not to look for the ELF. */
static void put_mapping(struct pprof *pprof, struct core_firmware firmware)
{
    struct buffer mapping = {0};
    put_number(&mapping, MAPPING_ID, FIRST_MAPPING + firmware.space);
    put_number(&mapping, MAPPING_LIMIT, UINT64_MAX);
    put_number(&mapping, MAPPING_FILE, string_index(pprof, firmware.path));
    put_number(&mapping, MAPPING_BUILD_ID, string_index(pprof, firmware.identity));
    put_number(&mapping, MAPPING_HAS_FUNCTIONS, true);
    put_number(&mapping, MAPPING_HAS_FILES, true);
    put_number(&mapping, MAPPING_HAS_LINES, true);
    put_number(&mapping, MAPPING_HAS_INLINING, true);
    put_bytes(&pprof->message, PROFILE_MAPPING, &mapping);
}

static void put_mappings(struct pprof *pprof)
{
    const struct capture_metadata *meta = &pprof->profile->meta;
    put_mapping(pprof, (struct core_firmware){.path = meta->firmware, .identity = meta->identity});
    for (unsigned i = 0, spaces = 0; i < meta->other_count; i++) {
        if (meta->others[i].space > spaces) {
            spaces = meta->others[i].space;
            put_mapping(pprof, meta->others[i]);
        }
    }
}

static void put_profile(struct pprof *pprof)
{
    const struct profile *profile = pprof->profile;
    pprof->message.failed = !vector_resize(&pprof->frame_locations, profile->frames.count);
    string_index(pprof, "");
    put_sample_types(pprof);
    put_mappings(pprof);
    put_number(&pprof->message, PROFILE_TIME,
               within_int64(saturating_round(profile->meta.date * nanoseconds)));
    put_number(&pprof->message, PROFILE_DURATION,
               within_int64(saturating_round(profile_seconds(profile) * nanoseconds)));
    for (size_t i = 0; i < profile->warnings.count; i++)
        put_number(&pprof->message, PROFILE_COMMENT,
                   string_index(pprof, profile->warnings.items[i].text));

    for (size_t i = 0; i < profile->samples.count; i++)
        pprof->has_cores = pprof->has_cores || profile->samples.items[i].context.core;
    for (size_t i = 0; i < profile->samples.count && !pprof->message.failed; i++) {
        if (profile->samples.items[i].weight)
            put_sample(pprof, &profile->samples.items[i]);
        compress_message(pprof, Z_NO_FLUSH);
    }
    for (size_t i = 0; i < profile->calls.count && profile->meta.has_calls; i++) {
        if (profile->calls.items[i].count)
            put_call(pprof, &profile->calls.items[i]);
    }
}

static enum status write_pprof(struct buffer *out, const struct export_request *request,
                               struct error *err)
{
    struct pprof pprof = {request->profile, .out = out};
    if (deflateInit2(&pprof.gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
                     ZLIB_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        return error_no_memory(err);
    put_profile(&pprof);
    compress_message(&pprof, Z_FINISH);
    enum status status = buffer_status(&pprof.message, err);
    if (pprof.gzip.total_in > INT_MAX)
        status = error_set(err, "the profile passes protobuf's limit of 2 GiB; narrow it with "
                                "--range or --task");
    deflateEnd(&pprof.gzip);
    vector_free(&pprof.frame_locations);
    buffer_free(&pprof.stack);
    buffer_free(&pprof.message);
    strings_free(&pprof.strings);
    map_free(&pprof.functions);
    map_free(&pprof.locations);
    return status;
}

const struct exporter exporter_pprof = {"pprof", {".pb.gz", ".pprof"}, 0, true, write_pprof};
