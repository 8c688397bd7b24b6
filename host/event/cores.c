#include "event/cores.h"

#include "base/buffer.h"
#include "event/sink.h"
#include "image/image.h"
#include "os/file.h"

#include <math.h>
#include <string.h>

struct core_sink {
    struct sink sink;
    uint8_t core;
    uint8_t space;
    struct capture_metadata meta;
    struct warnings warnings;
    bool is_claimed;
    double start;
    double carried; /* The weight that rounding has left over. */

    /* With a firmware of its own: its stacks, and their numbers in the capture. */
    struct stack_tree stacks;
    VECTOR(uint32_t) placed;
};

void core_sinks_free(struct core_sinks *cores)
{
    for (size_t i = 0; i < cores->sinks.count; i++) {
        struct core_sink *own = cores->sinks.items[i];
        warnings_free(&own->warnings);
        stack_tree_free(&own->stacks);
        vector_free(&own->placed);
        free(own);
    }
    for (size_t i = 0; i < cores->images.count; i++)
        image_close(cores->images.items[i]);
    vector_free(&cores->sinks);
    vector_free(&cores->images);
    map_free(&cores->shared_tasks);
}

static enum status describe(struct sink *whole, const struct image *image,
                            struct core_firmware *firmware, struct error *err)
{
    const struct image_info *info = image_info(image);
    struct buffer path = {0};
    path_absolute(&path, info->path);
    firmware->path = path.failed ? NULL : strings_keep(whole->strings, buffer_text(&path));
    firmware->cpu = strings_keep(whole->strings, info->cpu_name);
    firmware->identity = strings_keep(whole->strings, info->identity);
    buffer_free(&path);
    return firmware->path && firmware->cpu && firmware->identity ? STATUS_OK : error_no_memory(err);
}

static enum status warn_of_debug_info(struct sink *whole, uint8_t core, struct error *err)
{
    const struct image_info *info = image_info(cores_image(whole, core));
    const char *code = info->has_dwarf ? "partial-debug-info" : "no-debug-info";
    if (!info->debug_problem)
        return STATUS_OK;
    const struct warning *earlier = warnings_find(whole->warnings, code);
    return sink_warn(whole, err, code, "%s%s%s", earlier ? earlier->text : "", earlier ? "; " : "",
                     info->debug_problem);
}

enum status cores_give_image(struct sink *whole, uint8_t core, struct image *image,
                             struct error *err)
{
    struct capture_metadata *meta = whole->meta;
    struct core_firmware firmware = {core};
    whole->cores->are_several = true;
    enum status status = describe(whole, image, &firmware, err);
    if (status == STATUS_OK)
        status = metadata_add_firmware(meta, &firmware, err);
    if (status == STATUS_OK && firmware.space > whole->cores->images.count) {
        if (vector_push(&whole->cores->images, image))
            return warn_of_debug_info(whole, core, err);
        status = error_no_memory(err);
    }
    image_close(image);
    return status;
}

struct image *cores_image(const struct sink *whole, uint8_t core)
{
    uint8_t space = metadata_firmware_of(whole->meta, core).space;
    return space ? whole->cores->images.items[space - 1] : whole->image;
}

static enum status place_stack(struct core_sink *own, uint32_t *stack, struct error *err)
{
    while (own->placed.count <= *stack) {
        uint32_t placed = (uint32_t)own->placed.count;
        const struct stack_frame *frame = &own->stacks.items[placed];
        if (placed >= STACK_FIRST &&
            stack_tree_add(own->sink.whole->stacks, own->placed.items[frame->parent],
                           address_in_space(frame->address, own->space), &placed, err) != STATUS_OK)
            return STATUS_FAILED;
        if (!vector_push(&own->placed, placed))
            return error_no_memory(err);
    }
    *stack = own->placed.items[*stack];
    return STATUS_OK;
}

/* The first core to have a rate gives the capture its own. */
static uint64_t at_common_rate(struct core_sink *own, uint64_t weight)
{
    struct capture_metadata *whole = own->sink.whole->meta;
    if (own->meta.rate == 0)
        return weight;
    if (whole->rate == 0)
        whole->rate = own->meta.rate;
    double exact = (double)weight * (whole->rate / own->meta.rate) + own->carried;
    weight = saturating_round(fmax(exact, 0));
    own->carried = exact - (double)weight;
    return weight;
}

static enum status pass_on(void *context, const struct event *given, struct error *err)
{
    struct core_sink *own = context;
    struct event event = *given;
    event.stamp.core = own->core;
    event.stamp.time += own->start;
    if (event.kind == EVENT_SAMPLE) {
        event.sample.context.core = own->core;
        event.sample.weight = at_common_rate(own, event.sample.weight);
        if (event.sample.weight == 0)
            return STATUS_OK;
        if (own->space && place_stack(own, &event.sample.stack, err) != STATUS_OK)
            return STATUS_FAILED;
    } else if (event.kind == EVENT_CALL && own->space) {
        event.call.site = event.call.site ? address_in_space(event.call.site, own->space) : 0;
        event.call.callee = address_in_space(event.call.callee, own->space);
    }
    return sink_forward(own->sink.whole, &event, err);
}

static void pass_notice(void *context, const char *text)
{
    struct core_sink *own = context;
    sink_notice(own->sink.whole, "core %u: %s", own->core, text);
}

static void pass_log(void *context, const uint8_t *data, size_t size)
{
    sink_log(((struct core_sink *)context)->sink.whole, data, size);
}

static int by_core(const void *left, const void *right)
{
    return COMPARE((*(struct core_sink *const *)left)->core,
                   (*(struct core_sink *const *)right)->core);
}

enum status cores_sink(struct sink *whole, uint8_t core, struct sink **sink, struct error *err)
{
    struct core_sinks *cores = whole->cores;
    for (size_t i = 0; i < cores->sinks.count; i++) {
        *sink = &cores->sinks.items[i]->sink;
        if (cores->sinks.items[i]->core == core)
            return STATUS_OK;
    }
    struct core_sink *own = calloc(1, sizeof *own);
    if (!own || !vector_push(&cores->sinks, own)) {
        free(own);
        return error_no_memory(err);
    }
    struct core_firmware firmware = metadata_firmware_of(whole->meta, core);
    own->core = core;
    own->space = firmware.space;
    own->meta = (struct capture_metadata){.cpu = firmware.cpu,
                                          .firmware = firmware.path,
                                          .identity = firmware.identity,
                                          .method = "",
                                          .source = "",
                                          .until = ""};
    own->sink = (struct sink){
        .image = cores_image(whole, core),
        .force = whole->force,
        .drops_times = whole->drops_times,
        .console = {own, pass_notice, pass_log},
        .whole = whole,
        .meta = &own->meta,
        .stacks = own->space ? &own->stacks : whole->stacks,
        .tasks = whole->tasks,
        .task_details = whole->task_details,
        .labels = whole->labels,
        .warnings = &own->warnings,
        .strings = whole->strings,
        .consumers = {{own, pass_on}},
        .consumer_count = 1,
    };
    if (own->sink.image) {
        own->meta.big_endian = image_info(own->sink.image)->big_endian;
        own->meta.address_size = image_info(own->sink.image)->address_size;
    }
    vector_sort(&cores->sinks, by_core);
    *sink = &own->sink;
    return !own->space || stack_tree_start(&own->stacks) ? STATUS_OK : error_no_memory(err);
}

enum status cores_claim_sink(struct sink *whole, uint8_t core, struct sink **sink,
                             struct error *err)
{
    enum status status = cores_sink(whole, core, sink, err);
    if (status != STATUS_OK)
        return status;
    struct core_sink *own = (struct core_sink *)*sink;
    if (own->is_claimed)
        return error_set(err,
                         "two streams say that they are core %u; give each core's configuration "
                         "its own number, in .core",
                         core);
    own->is_claimed = true;
    return STATUS_OK;
}

struct shared_time *cores_shared_time(struct sink *sink)
{
    return &sink->whole->cores->times[((struct core_sink *)sink)->space];
}

void cores_set_start(struct sink *sink, double seconds)
{
    ((struct core_sink *)sink)->start = seconds;
}

/* What all cores say alike is said once. */
static enum status gather_warning(struct sink *whole, const struct warning *warning,
                                  struct error *err)
{
    const struct core_sinks *cores = whole->cores;
    struct buffer text = {0};
    bool alike = true;
    for (size_t i = 0; i < cores->sinks.count; i++) {
        const struct core_sink *own = cores->sinks.items[i];
        const struct warning *found = warnings_find(&own->warnings, warning->code);
        alike = alike && found && strcmp(found->text, warning->text) == 0;
        if (found)
            buffer_printf(&text, "%son core %u: %s", text.size ? "; " : "", own->core, found->text);
    }
    enum status status = buffer_status(&text, err);
    if (status == STATUS_OK)
        status =
            sink_warn(whole, err, warning->code, "%s", alike ? warning->text : buffer_text(&text));
    buffer_free(&text);
    return status;
}

enum status cores_gather_metadata(struct sink *whole, struct error *err)
{
    const struct core_sinks *cores = whole->cores;
    struct capture_metadata *sum = whole->meta;
    double overhead = 0, worth = 0, weight = 0;
    size_t measured = 0;
    size_t bounded = 0; /* Or measured. */
    const struct core_sink *first = NULL;
    for (size_t i = 0; i < cores->sinks.count; i++) {
        const struct core_sink *own = cores->sinks.items[i];
        const struct capture_metadata *meta = &own->meta;
        whole->discard |= own->sink.discard;
        sum->time_error = fmax(sum->time_error, meta->time_error);
        sum->has_stacks |= meta->has_stacks;
        sum->has_calls |= meta->has_calls;
        sum->has_call_times |= meta->has_call_times;
        if (sink_is_empty(&own->sink))
            continue;
        first = first ? first : own;
        if (meta->unit != first->meta.unit)
            return error_set(err,
                             "one of cores %u and %u times its calls, and the other takes samples; "
                             "one capture cannot hold both, so record each by itself",
                             first->core, own->core);
        sum->unit = meta->unit;
        if (sink_seconds(&own->sink) > 0)
            sum->seconds = fmax(sum->seconds, own->start + sink_seconds(&own->sink));
        measured += meta->has_overhead;
        bounded += meta->has_overhead || meta->unseen_overhead > 0;
        overhead += meta->unseen_overhead;
        /* A core that is slower than the capture's rate has heavier samples. */
        double scale = meta->rate > 0 && sum->rate > 0 ? sum->rate / meta->rate : 1;
        weight += (double)own->sink.weight * scale;
        worth += (double)own->sink.weight * scale * fmax(fmax(meta->sample_weight, 1) * scale, 1);
    }
    sum->sample_weight = worth > weight ? worth / weight : 0;
    if (bounded) {
        sum->has_overhead = measured == bounded;
        sum->unseen_overhead = overhead / (double)bounded;
    }
    return STATUS_OK;
}

enum status cores_gather(struct sink *whole, struct error *err)
{
    const struct core_sinks *cores = whole->cores;
    enum status status = cores->sinks.count ? cores_gather_metadata(whole, err) : STATUS_OK;
    for (size_t i = 0; i < cores->sinks.count; i++) {
        const struct warnings *warnings = &cores->sinks.items[i]->warnings;
        for (size_t j = 0; status == STATUS_OK && j < warnings->count; j++)
            status = gather_warning(whole, &warnings->items[j], err);
    }
    return status;
}

static uint32_t find_shared_task(struct sink *sink, uint64_t key, const char *name)
{
    if (!sink->whole)
        return MAP_NONE;
    uint32_t task =
        map_get(&sink->whole->cores->shared_tasks, key, ((struct core_sink *)sink)->space);
    return task != MAP_NONE && strcmp(sink->tasks->items[task], name) == 0 ? task : MAP_NONE;
}

enum status cores_share_task(struct sink *sink, uint64_t key, uint32_t *task, struct error *err)
{
    uint32_t known = find_shared_task(sink, key, sink->tasks->items[*task]);
    if (known != MAP_NONE)
        *task = known;
    else if (sink->whole && !map_put(&sink->whole->cores->shared_tasks, key,
                                     ((struct core_sink *)sink)->space, *task))
        return error_no_memory(err);
    return STATUS_OK;
}

enum status cores_add_task(struct sink *sink, uint64_t key, const char *name, uint32_t *task,
                           struct error *err)
{
    *task = find_shared_task(sink, key, name);
    if (*task != MAP_NONE)
        return STATUS_OK;
    enum status status = sink_add_task(sink, name, task, err);
    return status == STATUS_OK ? cores_share_task(sink, key, task, err) : status;
}
