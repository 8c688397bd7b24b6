#include "profile/profile.h"

#include "base/numbers.h"
#include "profile/cores.h"
#include "profile/file/timed_index.h"

#include <math.h>

enum status profile_create(struct profile **profile, struct error *err)
{
    struct profile *made = calloc(1, sizeof *made);
    *profile = NULL;
    if (!made)
        return error_no_memory(err);
    made->meta = (struct capture_metadata){.cpu = "",
                                           .firmware = "",
                                           .identity = "",
                                           .method = "",
                                           .source = "",
                                           .until = "",
                                           .address_size = 4};
    made->range.to = INFINITY;
    made->frames_resolved = STACK_FIRST;
    if (!stack_tree_start(&made->frames) || !vector_push(&made->tasks, "") ||
        strings_add(&made->labels, "") == MAP_NONE) {
        profile_free(made);
        return error_no_memory(err);
    }
    *profile = made;
    return STATUS_OK;
}

void profile_free(struct profile *profile)
{
    if (!profile)
        return;
    core_sinks_free(&profile->core_sinks);
    stack_tree_free(&profile->frames);
    vector_free(&profile->samples);
    vector_free(&profile->calls);
    vector_free(&profile->tasks);
    vector_free(&profile->task_details);
    vector_free(&profile->handlers);
    strings_free(&profile->labels);
    vector_free(&profile->traced_interrupts);
    timed_index_free(profile->timed);
    vector_free(&profile->functions);
    vector_free(&profile->lines);
    vector_free(&profile->places);
    warnings_free(&profile->warnings);
    strings_free(&profile->strings);
    map_free(&profile->sample_index);
    vector_free(&profile->first_samples);
    map_free(&profile->call_index);
    map_free(&profile->function_index);
    map_free(&profile->place_index);
    free(profile);
}

enum status profile_set_text(struct profile *profile, const char **field, const char *text,
                             struct error *err)
{
    const char *copy = text ? strings_keep(&profile->strings, text) : NULL;
    if (text && !copy)
        return error_no_memory(err);
    *field = copy;
    return STATUS_OK;
}

enum status profile_warn(struct profile *profile, struct error *err, const char *code,
                         const char *format, ...)
{
    code = strings_keep(&profile->strings, code);
    if (!code)
        return error_no_memory(err);
    va_list arguments;
    va_start(arguments, format);
    enum status status = warnings_set(&profile->warnings, err, code, format, arguments);
    va_end(arguments);
    return status;
}

const char *profile_warning(const struct profile *profile, const char *code)
{
    const struct warning *warning = warnings_find(&profile->warnings, code);
    return warning ? warning->text : NULL;
}

static uint64_t context_key(struct sample_context context)
{
    return map_pack(context.task, (uint32_t)context.interrupt << 16 | (uint32_t)context.core << 8 |
                                      context.flags);
}

enum status profile_add_frame(struct profile *profile, uint32_t parent, uint64_t address,
                              uint32_t *stack, struct error *err)
{
    return stack_tree_add(&profile->frames, parent, address, stack, err);
}

/* Most stacks are seen in one context only, so a stack's first sample needs no hash look-up. */
enum status profile_find_sample(struct profile *profile, uint32_t stack,
                                struct sample_context context, uint32_t *index, struct error *err)
{
    if (stack >= profile->first_samples.count &&
        !vector_resize(&profile->first_samples, profile->frames.count))
        return error_no_memory(err);
    uint32_t *first = &profile->first_samples.items[stack];
    uint64_t key = context_key(context);
    *index = *first - 1;
    if (*first && context_key(profile->samples.items[*index].context) != key)
        *index = map_get(&profile->sample_index, stack, key);
    if (*index != MAP_NONE)
        return STATUS_OK;

    *index = (uint32_t)profile->samples.count;
    if (!vector_reserve(&profile->samples, profile->samples.count + 1) ||
        (*first && !map_put(&profile->sample_index, stack, key, *index)))
        return error_no_memory(err);
    if (!*first)
        *first = *index + 1;
    profile->samples.items[profile->samples.count++] = (struct sample){0, stack, context};
    return STATUS_OK;
}

/* A bound on the total keeps every sum of weights from wrapping, in every view. */
static enum status add_weight(struct profile *profile, uint32_t index, uint64_t weight,
                              struct error *err)
{
    if (weight > INT64_MAX - profile->total)
        return error_set(err, "the counts add up to more than 2^63, so the data must be damaged");
    profile->samples.items[index].weight += weight;
    profile->total += weight;
    return STATUS_OK;
}

enum status profile_add_sample(struct profile *profile, const struct sample *sample,
                               struct error *err)
{
    uint32_t index;
    enum status status = profile_find_sample(profile, sample->stack, sample->context, &index, err);
    if (status != STATUS_OK)
        return status;
    if (sample->longest_delay > profile->samples.items[index].longest_delay)
        profile->samples.items[index].longest_delay = sample->longest_delay;
    return add_weight(profile, index, sample->weight, err);
}

enum status profile_add_call(struct profile *profile, const struct call *call, struct error *err)
{
    uint32_t index = map_get(&profile->call_index, call->site, call->callee);
    if (index == MAP_NONE) {
        index = (uint32_t)profile->calls.count;
        if (!vector_reserve(&profile->calls, profile->calls.count + 1) ||
            !map_put(&profile->call_index, call->site, call->callee, index))
            return error_no_memory(err);
        profile->calls.items[profile->calls.count++] =
            (struct call){.site = call->site, .callee = call->callee};
    }
    call_add(&profile->calls.items[index], call);
    profile->meta.has_calls = true;
    return STATUS_OK;
}

static const char *find_handler(const struct profile *profile, uint8_t space, uint16_t interrupt)
{
    for (size_t i = 0; i < profile->handlers.count; i++) {
        const struct interrupt_handler *handler = &profile->handlers.items[i];
        if (handler->interrupt == interrupt && handler->space == space)
            return handler->name;
    }
    return NULL;
}

const char *profile_handler_name(const struct profile *profile, uint8_t core, uint16_t interrupt)
{
    return find_handler(profile, metadata_firmware_of(&profile->meta, core).space, interrupt);
}

enum status profile_add_handler(struct profile *profile, struct interrupt_handler handler,
                                struct error *err)
{
    if (find_handler(profile, handler.space, handler.interrupt))
        return STATUS_OK;
    handler.name = strings_keep(&profile->strings, handler.name);
    return handler.name && vector_push(&profile->handlers, handler) ? STATUS_OK
                                                                    : error_no_memory(err);
}

enum status profile_add_task(struct profile *profile, const char *name, uint32_t *task,
                             struct error *err)
{
    *task = (uint32_t)profile->tasks.count;
    name = strings_keep(&profile->strings, name);
    return name && vector_push(&profile->tasks, name) ? STATUS_OK : error_no_memory(err);
}

void profile_reset(struct profile *profile)
{
    for (size_t i = 0; i < profile->samples.count; i++)
        profile->samples.items[i] =
            (struct sample){0, profile->samples.items[i].stack, profile->samples.items[i].context};
    for (size_t i = 0; i < profile->calls.count; i++) {
        struct call *call = &profile->calls.items[i];
        *call = (struct call){.site = call->site, .callee = call->callee};
    }
    profile->total = 0;
    profile->meta.dropped_samples = 0;
    profile->meta.dropped_calls = 0;
    profile->meta.gaps = 0;
    profile->meta.invalid_reads = 0;
}

enum status profile_add_function(struct profile *profile, const struct function *function,
                                 uint32_t *number, struct error *err)
{
    struct function kept = *function;
    if (profile_set_text(profile, &kept.name, function->name, err) != STATUS_OK ||
        profile_set_text(profile, &kept.file, function->file, err) != STATUS_OK)
        return STATUS_FAILED;
    *number = map_get(&profile->function_index, (uintptr_t)kept.name, (uintptr_t)kept.file);
    if (*number != MAP_NONE) {
        struct function *known = &profile->functions.items[*number];
        known->size = known->size ? known->size : kept.size;
        known->traits |= kept.traits;
        return STATUS_OK;
    }

    *number = (uint32_t)profile->functions.count;
    if (!vector_reserve(&profile->functions, profile->functions.count + 1) ||
        !map_put(&profile->function_index, (uintptr_t)kept.name, (uintptr_t)kept.file, *number))
        return error_no_memory(err);
    profile->functions.items[profile->functions.count++] = kept;
    return STATUS_OK;
}

enum status profile_add_place(struct profile *profile, uint64_t address,
                              const struct source_line *lines, size_t depth, struct error *err)
{
    if (map_get(&profile->place_index, address, 0) != MAP_NONE)
        return STATUS_OK;
    /* A timed call's address stands for its whole function, and not for the line that is there. */
    struct source_line whole;
    if (profile->meta.unit == UNIT_TICKS && depth > 0) {
        whole = (struct source_line){.function = lines[depth - 1].function};
        whole.file = profile->functions.items[whole.function].file;
        lines = &whole;
        depth = 1;
    }
    struct place place = {address, (uint32_t)profile->lines.count, (uint32_t)depth};
    for (size_t i = 0; i < depth; i++) {
        struct source_line line = lines[i];
        if (profile_set_text(profile, &line.file, line.file, err) != STATUS_OK ||
            !vector_push(&profile->lines, line))
            return error_no_memory(err);
    }
    if (!vector_reserve(&profile->places, profile->places.count + 1) ||
        !map_put(&profile->place_index, address, 0, (uint32_t)profile->places.count))
        return error_no_memory(err);
    profile->places.items[profile->places.count++] = place;
    return STATUS_OK;
}

const struct place *profile_place_at(const struct profile *profile, uint64_t address)
{
    uint32_t index = map_get(&profile->place_index, address, 0);
    return index == MAP_NONE ? NULL : &profile->places.items[index];
}

const struct source_line *profile_lines_at(const struct profile *profile, uint64_t address,
                                           size_t *depth)
{
    const struct place *place = profile_place_at(profile, address);
    *depth = place ? place->depth : 0;
    return *depth ? &profile->lines.items[place->first] : NULL;
}

const struct function *profile_function_of(const struct profile *profile, uint32_t stack)
{
    size_t depth = 0;
    const struct source_line *lines =
        stack < STACK_FIRST
            ? NULL
            : profile_lines_at(profile, profile->frames.items[stack].address, &depth);
    return depth ? &profile->functions.items[lines[depth - 1].function] : NULL;
}

double profile_seconds(const struct profile *profile)
{
    /* An emulator gives its cores turns on one clock; any others run side by side. */
    if (profile->meta.seconds > 0 || profile->meta.unit == UNIT_INSTRUCTIONS)
        return metadata_seconds(&profile->meta, profile->total);
    struct profile_cores cores;
    uint64_t heaviest = 0;
    profile_find_cores(profile, &cores);
    for (size_t core = 0; core < PROFILE_MAX_CORES; core++)
        heaviest = cores.weights[core] > heaviest ? cores.weights[core] : heaviest;
    return metadata_seconds(&profile->meta, heaviest);
}

uint64_t profile_idle_weight(const struct profile *profile)
{
    uint64_t weight = 0;
    for (size_t i = 0; i < profile->samples.count; i++) {
        if (profile_is_idle(profile, profile->samples.items[i].context))
            weight += profile->samples.items[i].weight;
    }
    return weight;
}

double profile_idle_share(const struct profile *profile)
{
    const struct capture_metadata *meta = &profile->meta;
    if (meta->selection || meta->unit == UNIT_TICKS || profile->total == 0)
        return -1;
    double busy = (double)(profile->total - profile_idle_weight(profile));
    if (meta->unit == UNIT_SAMPLES)
        return 1 - busy / (double)profile->total;
    /* Sleep takes no instructions, and shows only in the duration. */
    if (meta->rate == 0 || profile_warning(profile, WARNING_SLEEP_NOT_TIMED) ||
        (meta->core_chosen && profile_warning(profile, WARNING_SHARED_CLOCK)))
        return -1;
    double busy_seconds = busy / meta->rate;
    return busy_seconds < profile_seconds(profile) ? 1 - busy_seconds / profile_seconds(profile)
                                                   : 0;
}

uint64_t profile_call_count(const struct profile *profile)
{
    uint64_t count = 0;
    for (size_t i = 0; i < profile->calls.count; i++)
        count = saturating_add(count, profile->calls.items[i].count);
    return count;
}

bool profile_is_empty(const struct profile *profile)
{
    return profile->total == 0 && profile_call_count(profile) == 0 && profile->trace_events == 0;
}

const char *profile_unit_name(enum weight_unit unit)
{
    static const char *const names[] = {
        [UNIT_SAMPLES] = "samples", [UNIT_INSTRUCTIONS] = "instructions", [UNIT_TICKS] = "ticks"};
    return names[unit];
}
