#include "timeline/names.h"

#include "cpu/cpu.h"
#include "profile/summary.h"

#include <inttypes.h>

void timeline_names_free(struct timeline_names *names)
{
    vector_free(&names->tasks);
    map_free(&names->interrupts);
    strings_free(&names->strings);
}

static bool name_tasks(struct timeline_names *names)
{
    const struct task_names *tasks = &names->profile->tasks;
    struct map namesakes = {0};
    struct buffer text = {0};
    bool fits = vector_resize(&names->tasks, tasks->count);
    for (size_t i = 0; fits && i < tasks->count; i++) {
        uint32_t earlier = map_get(&namesakes, (uintptr_t)tasks->items[i], 0) + 1;
        buffer_truncate(&text, 0);
        buffer_string(&text, i ? tasks->items[i] : "[no task]");
        if (earlier)
            buffer_printf(&text, " #%" PRIu32, earlier + 1);
        names->tasks.items[i] = strings_keep(&names->strings, buffer_text(&text));
        fits = !text.failed && names->tasks.items[i] &&
               map_put(&namesakes, (uintptr_t)tasks->items[i], 0, earlier);
    }
    if (!fits)
        vector_free(&names->tasks);
    map_free(&namesakes);
    buffer_free(&text);
    return fits;
}

const char *timeline_task_name(struct timeline_names *names, uint32_t task)
{
    return names->tasks.count || name_tasks(names) ? names->tasks.items[task] : NULL;
}

const char *timeline_interrupt_name(struct timeline_names *names, uint32_t interrupt, uint8_t core)
{
    if (interrupt == TRACE_PROFILER_INTERRUPT)
        return "[profiler]";
    uint32_t number = map_get(&names->interrupts, interrupt, core);
    if (number == MAP_NONE) {
        struct error name;
        cpu_interrupt_name(cpu_find(metadata_firmware_of(&names->profile->meta, core).cpu),
                           interrupt, name.text, sizeof name.text);
        if (core && !names->profile->meta.core_chosen)
            error_append(&name, " on core %u", core);
        number = strings_add(&names->strings, name.text);
        if (!map_put(&names->interrupts, interrupt, core, number))
            return NULL;
    }
    return names->strings.texts.items[number];
}

const char *timeline_handler_name(const struct profile *profile, uint32_t interrupt, uint8_t core)
{
    const char *name = profile_handler_name(profile, core, (uint16_t)interrupt);
    return name && *name ? name : NULL;
}

const char *timeline_label_name(const struct profile *profile, uint32_t label)
{
    return label ? profile->labels.texts.items[label] : ROW_UNKNOWN;
}

const char *timeline_interval_name(struct timeline_names *names, const struct interval *interval)
{
    const struct function *function;
    switch (interval->kind) {
    case INTERVAL_INTERRUPT:
        return timeline_interrupt_name(names, interval->id, interval->core);
    case INTERVAL_SPAN:
        return timeline_label_name(names->profile, interval->id);
    case INTERVAL_FUNCTION:
        function = profile_function_of(names->profile, interval->id);
        return function ? function->name : ROW_UNKNOWN;
    case INTERVAL_GAP:
        return interval->id ? "[reset]" : "[gap]";
    default:
        return interval->interrupt
                   ? timeline_interrupt_name(names, interval->interrupt, interval->core)
                   : timeline_task_name(names, interval->task);
    }
}

void timeline_describe_block(struct buffer *out, const struct profile *profile,
                             struct blocking block)
{
    static const char *const reasons[BLOCK_REASON_COUNT] = {
        [BLOCK_OTHER] = "kernel object", [BLOCK_MUTEX] = "mutex",
        [BLOCK_SEMAPHORE] = "semaphore", [BLOCK_QUEUE] = "queue",
        [BLOCK_DELAY] = "delay",         [BLOCK_NOTIFICATION] = "notification",
        [BLOCK_SUSPENDED] = "suspension"};
    if (block.object)
        buffer_printf(out, "%s %s", reasons[block.reason],
                      timeline_label_name(profile, block.object));
    else
        buffer_printf(out, "a %s", reasons[block.reason]);
}
