/*
 * Reads capture files. Every number in the file goes through a map, so an entry that refers to a
 * lost record finds nothing, and is charged to [unknown] instead of to something else.
 */
#include "profile/file/file.h"

#include "base/text.h"
#include "profile/file/timed_index.h"

enum {
    MAX_INLINE_DEPTH = 1024,
    MAX_WARNINGS = 1024,
};

struct reader {
    struct profile *profile;
    struct map numbers; /* From a record kind and the file's number, to the profile's. */
    VECTOR(const char *) files;
    VECTOR(struct source_line) lines;
    uint64_t malformed;
    bool ended;
};

typedef enum status entry_reader(struct reader *reader, struct cursor *payload, struct error *err);

static enum status remember(struct reader *reader, enum record_kind kind, uint64_t number,
                            uint32_t ours, struct error *err)
{
    return map_put(&reader->numbers, kind, number, ours) ? STATUS_OK : error_no_memory(err);
}

static uint32_t take_reference(struct reader *reader, enum record_kind kind, struct cursor *payload)
{
    return map_get(&reader->numbers, kind, cursor_varint(payload));
}

static const char *take_file(struct reader *reader, struct cursor *payload)
{
    uint32_t index = take_reference(reader, RECORD_FILES, payload);
    return index == MAP_NONE ? NULL : reader->files.items[index];
}

static uint32_t take_stack(struct reader *reader, struct cursor *payload)
{
    uint64_t number = cursor_varint(payload);
    uint32_t stack =
        number < STACK_FIRST ? (uint32_t)number : map_get(&reader->numbers, RECORD_FRAMES, number);
    return stack == MAP_NONE ? STACK_CUT_SHORT : stack;
}

static enum status read_metadata(struct reader *reader, struct cursor *payload, struct error *err)
{
    return metadata_decode(payload, reader->profile, err);
}

static enum status read_file(struct reader *reader, struct cursor *payload, struct error *err)
{
    uint64_t number = cursor_varint(payload);
    const char *path = record_take_text(payload, reader->profile);
    if (payload->failed)
        return STATUS_OK;
    if (!path || !vector_push(&reader->files, path))
        return error_no_memory(err);
    return remember(reader, RECORD_FILES, number, (uint32_t)reader->files.count - 1, err);
}

static enum status read_function(struct reader *reader, struct cursor *payload, struct error *err)
{
    uint64_t number = cursor_varint(payload);
    struct function function = {.file = take_file(reader, payload)};
    function.line = (uint32_t)cursor_varint(payload);
    function.name = record_take_text(payload, reader->profile);
    if (payload->failed)
        return STATUS_OK;
    uint32_t ours;
    if (!function.name || profile_add_function(reader->profile, &function, &ours, err) != STATUS_OK)
        return error_no_memory(err);
    return remember(reader, RECORD_FUNCTIONS, number, ours, err);
}

static enum status read_place(struct reader *reader, struct cursor *payload, struct error *err)
{
    uint64_t address = cursor_varint(payload);
    uint64_t depth = cursor_varint(payload);
    payload->failed |= depth > MAX_INLINE_DEPTH;
    bool whole = true;
    reader->lines.count = 0;
    while (reader->lines.count < depth && !payload->failed) {
        struct source_line line = {.function = take_reference(reader, RECORD_FUNCTIONS, payload)};
        line.file = take_file(reader, payload);
        line.line = (uint32_t)cursor_varint(payload);
        whole &= line.function != MAP_NONE;
        if (!vector_push(&reader->lines, line))
            return error_no_memory(err);
    }
    if (payload->failed || !whole)
        return STATUS_OK;
    return profile_add_place(reader->profile, address, reader->lines.items, (size_t)depth, err);
}

static enum status read_build(struct reader *reader, struct cursor *payload, struct error *err)
{
    (void)err;
    uint64_t fpu = cursor_varint(payload);
    reader->profile->fpu = fpu < FPU_USE_COUNT ? (enum fpu_use)fpu : FPU_UNKNOWN;
    reader->profile->has_traits = true;
    return STATUS_OK;
}

static enum status read_function_traits(struct reader *reader, struct cursor *payload,
                                        struct error *err)
{
    (void)err;
    uint32_t number = take_reference(reader, RECORD_FUNCTIONS, payload);
    uint32_t size = (uint32_t)cursor_varint(payload);
    uint32_t traits = (uint32_t)cursor_varint(payload);
    if (!payload->failed && number != MAP_NONE) {
        reader->profile->functions.items[number].size = size;
        reader->profile->functions.items[number].traits = traits;
    }
    return STATUS_OK;
}

static enum status read_place_traits(struct reader *reader, struct cursor *payload,
                                     struct error *err)
{
    (void)err;
    uint32_t index = map_get(&reader->profile->place_index, cursor_varint(payload), 0);
    struct place_traits traits = {(uint32_t)cursor_varint(payload)};
    uint64_t flags = cursor_varint(payload);
    traits.frame_is_exact = flags & 1;
    traits.section_part = flags >> 1 & 3;
    traits.polling_depth = (uint8_t)cursor_varint(payload);
    if (!payload->failed && index != MAP_NONE)
        reader->profile->places.items[index].traits = traits;
    return STATUS_OK;
}

static enum status read_frame(struct reader *reader, struct cursor *payload, struct error *err)
{
    uint64_t number = cursor_varint(payload);
    uint32_t stack = take_stack(reader, payload);
    uint64_t address = cursor_varint(payload);
    if (payload->failed)
        return STATUS_OK;
    enum status status = profile_add_frame(reader->profile, stack, address, &stack, err);
    return status == STATUS_OK ? remember(reader, RECORD_FRAMES, number, stack, err) : status;
}

static enum status read_task(struct reader *reader, struct cursor *payload, struct error *err)
{
    uint64_t number = cursor_varint(payload);
    const char *name = record_take_text(payload, reader->profile);
    if (payload->failed)
        return STATUS_OK;
    if (!name)
        return error_no_memory(err);
    uint32_t task = map_get(&reader->numbers, RECORD_TASKS, number);
    if (task != MAP_NONE)
        return profile_set_text(reader->profile, &reader->profile->tasks.items[task], name, err);
    enum status status = profile_add_task(reader->profile, name, &task, err);
    return status == STATUS_OK ? remember(reader, RECORD_TASKS, number, task, err) : status;
}

static enum status read_label(struct reader *reader, struct cursor *payload, struct error *err)
{
    uint64_t number = cursor_varint(payload);
    const char *name = record_take_text(payload, reader->profile);
    if (payload->failed)
        return STATUS_OK;
    uint32_t label = name ? strings_add(&reader->profile->labels, name) : MAP_NONE;
    return remember(reader, RECORD_LABELS, number, label, err);
}

static enum status read_task_details(struct reader *reader, struct cursor *payload,
                                     struct error *err)
{
    uint32_t task = take_reference(reader, RECORD_TASKS, payload);
    uint64_t flags = cursor_varint(payload);
    struct task_details details = {flags & DETAILS_IDLE, flags & DETAILS_HAS_PRIORITY};
    details.lower_is_urgent = flags & DETAILS_LOWER_IS_URGENT;
    details.priority = (int32_t)(uint32_t)cursor_varint(payload);
    details.stack_bottom = cursor_varint(payload);
    details.stack_top = cursor_varint(payload);
    if (payload->failed || task == MAP_NONE)
        return STATUS_OK;
    return task_details_set(&reader->profile->task_details, task, details) ? STATUS_OK
                                                                           : error_no_memory(err);
}

static enum status read_stack_fill(struct reader *reader, struct cursor *payload, struct error *err)
{
    (void)err;
    struct task_details_list *list = &reader->profile->task_details;
    uint32_t task = take_reference(reader, RECORD_TASKS, payload);
    uint32_t unused = (uint32_t)cursor_varint(payload);
    if (!payload->failed && task < list->count) {
        list->items[task].has_stack_unused = true;
        list->items[task].stack_unused = unused;
    }
    return STATUS_OK;
}

static enum status read_handler(struct reader *reader, struct cursor *payload, struct error *err)
{
    uint64_t number = cursor_varint(payload);
    struct interrupt_handler handler = {(uint16_t)number, .space = (uint8_t)(number >> 16)};
    handler.name = record_take_text(payload, reader->profile);
    if (payload->failed)
        return STATUS_OK;
    return handler.name ? profile_add_handler(reader->profile, handler, err) : error_no_memory(err);
}

/* What tells one sample's entry from another's. */
static struct sample take_sample_key(struct reader *reader, struct cursor *payload)
{
    struct sample sample = {.stack = take_stack(reader, payload)};
    uint32_t task = take_reference(reader, RECORD_TASKS, payload);
    sample.context.task = task == MAP_NONE ? 0 : task;
    sample.context.interrupt = (uint16_t)cursor_varint(payload);
    sample.context.core = (uint8_t)cursor_varint(payload);
    sample.context.flags = (uint8_t)cursor_varint(payload);
    return sample;
}

static enum status read_sample(struct reader *reader, struct cursor *payload, struct error *err)
{
    struct sample sample = take_sample_key(reader, payload);
    sample.weight = cursor_varint(payload);
    return payload->failed ? STATUS_OK : profile_add_sample(reader->profile, &sample, err);
}

static enum status read_delay(struct reader *reader, struct cursor *payload, struct error *err)
{
    struct sample sample = take_sample_key(reader, payload);
    sample.longest_delay = (float)((double)cursor_varint(payload) / RECORD_DELAYS_PER_SECOND);
    return payload->failed ? STATUS_OK : profile_add_sample(reader->profile, &sample, err);
}

static enum status read_call(struct reader *reader, struct cursor *payload, struct error *err)
{
    struct call call = {.site = cursor_varint(payload)};
    call.callee = cursor_varint(payload);
    call.count = cursor_varint(payload);
    call.self = cursor_varint(payload);
    call.total = cursor_varint(payload);
    call.longest = cursor_varint(payload);
    call.flags = (uint32_t)cursor_varint(payload);
    return payload->failed ? STATUS_OK : profile_add_call(reader->profile, &call, err);
}

static enum status read_warning(struct reader *reader, struct cursor *payload, struct error *err)
{
    const char *code = record_take_text(payload, reader->profile);
    /* The text may change with every flush, so it must not pile up in the profile's strings. */
    size_t size = (size_t)cursor_varint(payload);
    const char *text = (const char *)cursor_take(payload, size);
    payload->failed |= reader->profile->warnings.count >= MAX_WARNINGS;
    if (payload->failed)
        return STATUS_OK;
    return code ? profile_warn(reader->profile, err, code, "%.*s", (int)size, text)
                : error_no_memory(err);
}

static enum status read_record(struct reader *reader, unsigned kind, struct cursor *payload,
                               struct error *err)
{
    static entry_reader *const readers[] = {
        [RECORD_METADATA] = read_metadata,
        [RECORD_FILES] = read_file,
        [RECORD_FUNCTIONS] = read_function,
        [RECORD_PLACES] = read_place,
        [RECORD_FRAMES] = read_frame,
        [RECORD_TASKS] = read_task,
        [RECORD_SAMPLES] = read_sample,
        [RECORD_CALLS] = read_call,
        [RECORD_WARNINGS] = read_warning,
        [RECORD_TASK_DETAILS] = read_task_details,
        [RECORD_HANDLERS] = read_handler,
        [RECORD_DELAYS] = read_delay,
        [RECORD_LABELS] = read_label,
        [RECORD_BUILD] = read_build,
        [RECORD_STACK_FILL] = read_stack_fill,
        [RECORD_FUNCTION_TRAITS] = read_function_traits,
        [RECORD_PLACE_TRAITS] = read_place_traits,
    };
    reader->ended |= kind == RECORD_END;
    enum status status = STATUS_OK;
    if (kind >= ARRAY_COUNT(readers) || !readers[kind])
        return status;
    while (status == STATUS_OK && payload->left && !payload->failed)
        status = readers[kind](reader, payload, err);
    reader->malformed += payload->failed;
    return status;
}

/* Its entries stay in the file, for a replay. */
static enum status note_timed_record(struct reader *reader, enum record_kind kind,
                                     struct cursor *payload, uint64_t offset, struct error *err)
{
    struct profile *profile = reader->profile;
    struct timed_header header = timed_header_take(payload);
    reader->malformed += payload->failed;
    if (payload->failed)
        return STATUS_OK;
    if (kind == RECORD_TRACE)
        profile->trace_events = saturating_add(profile->trace_events, header.amount);
    return timed_index_add(&profile->timed, kind, &header, offset) ? STATUS_OK
                                                                   : error_no_memory(err);
}

static void keep_for_replay(struct reader *reader, struct input *input)
{
    struct timed_index *timed = reader->profile->timed;
    timed->seconds = reader->profile->meta.seconds;
    timed->numbers = reader->numbers;
    reader->numbers = (struct map){0};
    timed->is_lost = input->live;
    if (!timed->is_lost) {
        timed->input = *input;
        *input = (struct input){.name = input->name};
    }
}

static enum status judge_file(const struct reader *reader, const struct record_reader *records,
                              struct error *err)
{
    struct profile *profile = reader->profile;
    const char *name = records->input->name;
    if (!records->recognised)
        return error_set(err,
                         "%s is not an fwprof capture file; `fwprof import` makes one from a "
                         "stream, a gmon.out or a log",
                         name);
    enum status status = STATUS_OK;
    uint64_t damaged = records->damaged + reader->malformed;
    profile->meta.gaps += damaged;
    if (damaged)
        status = profile_warn(profile, err, "damaged-file",
                              "%s is damaged in %s %s; what was stored there is missing, or shown "
                              "as [unknown]",
                              name, text_count(damaged).text, damaged == 1 ? "place" : "places");
    bool unfinished = !reader->ended || records->cut;
    if (unfinished && !ending_is_bad(profile->meta.ending))
        profile->meta.ending = ENDING_UNFINISHED;
    if (status == STATUS_OK && unfinished)
        status = profile_warn(profile, err, "incomplete-file",
                              "%s ends early: its capture is still running, was killed, or the "
                              "file was cut short; everything up to there is shown",
                              name);
    return status;
}

enum status profile_read(struct input *input, struct profile **profile, struct error *err)
{
    struct record_reader records = {.input = input};
    struct reader reader = {0};
    enum status status = profile_create(&reader.profile, err);
    while (status == STATUS_OK) {
        unsigned kind;
        struct cursor payload;
        status = record_next(&records, &kind, &payload, err);
        if (status == STATUS_OK && (kind == RECORD_TIMED_SAMPLES || kind == RECORD_TRACE))
            status =
                note_timed_record(&reader, (enum record_kind)kind, &payload, records.offset, err);
        else if (status == STATUS_OK)
            status = read_record(&reader, kind, &payload, err);
    }
    if (status == STATUS_END)
        status = judge_file(&reader, &records, err);
    if (status == STATUS_OK && reader.profile->timed)
        keep_for_replay(&reader, input);

    record_reader_free(&records);
    map_free(&reader.numbers);
    vector_free(&reader.files);
    vector_free(&reader.lines);
    if (status != STATUS_OK)
        profile_free(reader.profile);
    *profile = status == STATUS_OK ? reader.profile : NULL;
    return status;
}

enum status profile_load(const char *path, struct profile **profile, struct error *err)
{
    struct input input;
    *profile = NULL;
    enum status status = input_open(&input, path, err);
    if (status == STATUS_OK)
        status = profile_read(&input, profile, err);
    input_close(&input);
    return status;
}
