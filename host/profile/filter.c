#include "profile/filter.h"

#include "profile/cores.h"

#include <string.h>

static void drop_sample(struct profile *profile, struct sample *sample)
{
    profile->total -= sample->weight;
    sample->weight = 0;
}

static void drop_call(struct call *call)
{
    *call = (struct call){.site = call->site, .callee = call->callee};
}

void profile_keep_range(struct profile *profile, uint64_t start, uint64_t end)
{
    profile->meta.seconds = profile_seconds(profile);
    for (size_t i = 0; i < profile->samples.count; i++) {
        struct sample *sample = &profile->samples.items[i];
        uint64_t pc =
            metadata_own_address(&profile->meta, profile->frames.items[sample->stack].address);
        if (sample->stack < STACK_FIRST || pc < start || pc >= end)
            drop_sample(profile, sample);
    }
    for (size_t i = 0; i < profile->calls.count; i++) {
        struct call *call = &profile->calls.items[i];
        uint64_t callee = metadata_own_address(&profile->meta, call->callee);
        if (callee < start || callee >= end)
            drop_call(call);
    }
}

void profile_keep_task(struct profile *profile, const char *name)
{
    profile->meta.seconds = profile_seconds(profile);
    for (size_t i = 0; i < profile->samples.count; i++) {
        struct sample *sample = &profile->samples.items[i];
        if (!sample->context.task || sample->context.interrupt ||
            strcmp(profile->tasks.items[sample->context.task], name) != 0)
            drop_sample(profile, sample);
    }
    for (size_t i = 0; i < profile->calls.count; i++)
        drop_call(&profile->calls.items[i]);
    profile->meta.has_calls = false;
    profile->meta.has_call_times = false;
}

static uint8_t swapped_space(uint8_t space, uint8_t chosen)
{
    return space == chosen ? 0 : space == 0 ? chosen : space;
}

static void swap_space(uint64_t *address, uint8_t chosen)
{
    *address = address_in_space(*address,
                                swapped_space((uint8_t)(*address >> ADDRESS_SPACE_SHIFT), chosen));
}

/* The chosen space and space 0 change places, so that stacks keep their numbers. */
static bool make_space_first(struct profile *profile, uint8_t chosen)
{
    bool fits = true;
    map_free(&profile->frames.index);
    map_free(&profile->place_index);
    map_free(&profile->call_index);
    for (uint32_t i = STACK_FIRST; i < profile->frames.count; i++) {
        struct stack_frame *frame = &profile->frames.items[i];
        swap_space(&frame->address, chosen);
        fits = fits && map_put(&profile->frames.index, frame->address, frame->parent, i);
    }
    for (uint32_t i = 0; i < profile->places.count; i++) {
        swap_space(&profile->places.items[i].address, chosen);
        fits = fits && map_put(&profile->place_index, profile->places.items[i].address, 0, i);
    }
    for (uint32_t i = 0; i < profile->calls.count; i++) {
        struct call *call = &profile->calls.items[i];
        if (call->site)
            swap_space(&call->site, chosen);
        swap_space(&call->callee, chosen);
        fits = fits && map_put(&profile->call_index, call->site, call->callee, i);
    }
    for (size_t i = 0; i < profile->handlers.count; i++) {
        struct interrupt_handler *handler = &profile->handlers.items[i];
        handler->space = swapped_space(handler->space, chosen);
    }
    return fits;
}

static void keep_calls_of(struct profile *profile, struct core_firmware firmware)
{
    struct capture_metadata *meta = &profile->meta;
    struct profile_cores cores;
    profile_find_cores(profile, &cores);
    bool is_shared = false;
    for (unsigned i = 0; i < cores.count; i++) {
        is_shared |= cores.numbers[i] != firmware.core &&
                     metadata_firmware_of(meta, cores.numbers[i]).space == firmware.space;
    }
    /* Counts with no samples beside them are core 0's. */
    is_shared |= cores.count == 0 && firmware.core != 0 && firmware.space == 0;
    for (size_t i = 0; i < profile->calls.count; i++) {
        struct call *call = &profile->calls.items[i];
        if (is_shared || metadata_space_of(meta, call->callee) != firmware.space)
            drop_call(call);
    }
    if (is_shared || (meta->other_count && profile_call_count(profile) == 0))
        meta->has_calls = meta->has_call_times = false;
}

enum status profile_keep_core(struct profile *profile, uint8_t core, struct error *err)
{
    struct capture_metadata *meta = &profile->meta;
    struct core_firmware firmware = metadata_firmware_of(meta, core);
    meta->seconds = profile_seconds(profile);
    keep_calls_of(profile, firmware);
    for (size_t i = 0; i < profile->samples.count; i++) {
        if (profile->samples.items[i].context.core != core)
            drop_sample(profile, &profile->samples.items[i]);
    }
    meta->cpu = firmware.cpu;
    meta->firmware = firmware.path;
    meta->identity = firmware.identity;
    meta->other_count = 0;
    meta->core_chosen = true;
    meta->chosen_core = core;
    return !firmware.space || make_space_first(profile, firmware.space) ? STATUS_OK
                                                                        : error_no_memory(err);
}
