/* Chrome's JSON trace format, which Perfetto, the Firefox Profiler and speedscope open. */
#include "base/text.h"
#include "export/exporter.h"
#include "export/trace/slices.h"
#include "os/file.h"

#include <inttypes.h>

enum {
    FIRST_TASK_THREAD = 10000
};

/* Viewers list threads by number, so those of one core or task stand together. */
static uint64_t thread_of(const struct slice *slice)
{
    return (slice->track >= TRACK_CODE ? FIRST_TASK_THREAD : 1U) +
           (uint64_t)slice->owner * TRACK_KIND_COUNT + slice->track;
}

static void append_microseconds(struct buffer *out, const char *key, uint64_t nanoseconds)
{
    buffer_printf(out, "\"%s\":%" PRIu64 ".%03u", key, nanoseconds / 1000,
                  (unsigned)(nanoseconds % 1000));
}

static void start_event(struct buffer *out, const char *phase, const struct slice *slice,
                        uint64_t time)
{
    buffer_printf(out,
                  ",\n{\"ph\":\"%s\",\"pid\":1,\"tid\":%" PRIu64 ",\"cat\":\"%s\",\"name\":", phase,
                  thread_of(slice), slice->category);
    text_append_json(out, slice->name);
    buffer_u8(out, ',');
    append_microseconds(out, "ts", time);
}

static void append_details(struct buffer *out, const struct slice *slice)
{
    if (slice->cut) {
        buffer_string(out, ",\"args\":{\"cut\":true}");
    } else if (slice->value >= 0 && (uint64_t)slice->value != slice->end - slice->begin) {
        buffer_string(out, ",\"args\":{");
        append_microseconds(out, "cpu_us", (uint64_t)slice->value);
        buffer_u8(out, '}');
    }
}

static void append_slice(struct buffer *out, const struct slice *slice)
{
    static const char *const phases[] = {
        [SLICE_NESTED] = "X", [SLICE_STRADDLING] = "b", [SLICE_MARK] = "i", [SLICE_VALUE] = "C"};
    start_event(out, phases[slice->shape], slice, slice->begin);
    switch (slice->shape) {
    case SLICE_NESTED:
        buffer_u8(out, ',');
        append_microseconds(out, "dur", slice->end - slice->begin);
        append_details(out, slice);
        break;
    case SLICE_STRADDLING:
        append_details(out, slice);
        buffer_printf(out, ",\"id\":\"0x%" PRIx32 "\"}", slice->serial);
        start_event(out, "e", slice, slice->end);
        buffer_printf(out, ",\"id\":\"0x%" PRIx32 "\"", slice->serial);
        break;
    case SLICE_MARK:
        buffer_string(out, ",\"s\":\"t\"");
        break;
    case SLICE_VALUE:
        buffer_printf(out, ",\"args\":{\"value\":%" PRId64 "}", slice->value);
        break;
    }
    buffer_u8(out, '}');
}

static void name_thread(struct buffer *out, struct timeline_names *names, const struct slice *slice)
{
    static const char *const endings[TRACK_KIND_COUNT] = {
        ": tasks", ": interrupts", "", ": samples", ": gaps", "", ": state"};
    struct buffer name = {0};
    const char *task = slice->track >= TRACK_CODE ? timeline_task_name(names, slice->owner) : "";
    if (slice->track < TRACK_CODE)
        buffer_printf(&name, "core %" PRIu32, slice->owner);
    buffer_printf(&name, "%s%s", task ? task : "", endings[slice->track]);
    buffer_printf(out,
                  ",\n{\"ph\":\"M\",\"pid\":1,\"tid\":%" PRIu64
                  ",\"name\":\"thread_name\",\"args\":{\"name\":",
                  thread_of(slice));
    text_append_json(out, buffer_text(&name));
    buffer_string(out, "}}");
    out->failed |= name.failed || !task;
    buffer_free(&name);
}

static enum status check(const struct profile *profile, struct error *err)
{
    if (profile->meta.selection)
        return error_usage(
            err, "a trace holds all tasks and code; only --from, --to and --core narrow it");
    if (replay_check(profile, err) != STATUS_OK)
        return STATUS_FAILED;
    if (profile->meta.unit == UNIT_INSTRUCTIONS && !profile->trace_events)
        return error_set(
            err, "the capture has counts but no events; make it with `fwprof run --exact --trace`");
    return STATUS_OK;
}

static enum status write_trace(struct buffer *out, const struct export_request *request,
                               struct error *err)
{
    struct slices slices = {0};
    struct map named = {0};
    enum status status = check(request->profile, err);
    if (status == STATUS_OK)
        status = slices_collect(&slices, request->profile, err);
    buffer_string(out, "{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":1,\"tid\":0,\"name\":\"process_"
                       "name\",\"args\":{\"name\":");
    text_append_json(out, path_base_name(request->profile->meta.firmware));
    buffer_string(out, "}}");
    for (size_t i = 0; status == STATUS_OK && i < slices.all.count; i++) {
        const struct slice *slice = &slices.all.items[i];
        if (map_get(&named, thread_of(slice), 0) == MAP_NONE) {
            out->failed |= !map_put(&named, thread_of(slice), 0, 0);
            name_thread(out, &slices.names, slice);
        }
        append_slice(out, slice);
    }
    buffer_string(out, "\n],\"displayTimeUnit\":\"ns\"}\n");
    map_free(&named);
    slices_free(&slices);
    return status == STATUS_OK ? buffer_status(out, err) : status;
}

const struct exporter exporter_trace = {"trace", {".json"}, .write = write_trace};
