#include "emulator/plugin_setup.h"

#include "cpu/instruction.h"
#include "flow/code.h"

struct setup {
    const struct image *image;
    enum plugin_tracing tracing;
    struct buffer *file;
};

static void watch(struct setup *setup, uint64_t address, enum plugin_watch_kind kind, uint64_t size)
{
    struct plugin_watch entry = {address, kind, (uint32_t)size};
    buffer_append(setup->file, &entry, sizeof entry);
}

static void watch_for_flow(void *context, struct watch found)
{
    struct setup *setup = context;
    if (found.kind == WATCH_SLEEP)
        watch(setup, found.address, PLUGIN_WATCH_SLEEP, 0);
    else if (setup->tracing == TRACE_STACKS)
        watch(setup, found.address, PLUGIN_WATCH_MEMORY, found.offset);
}

/* A loop may begin at a function's first instruction, and its rounds are not entries. */
static void watch_entries(struct setup *setup, const struct image_symbol *function)
{
    const struct cpu *cpu = image_info(setup->image)->cpu;
    watch(setup, function->address, PLUGIN_WATCH_ENTRY, cpu ? 0 : function->size);
    struct instruction jump;
    for (uint64_t offset = 0; cpu && offset < function->size; offset += jump.size) {
        uint64_t address = function->address + offset;
        if (!image_decode(setup->image, address, &jump)) {
            jump.size = cpu->instructions->alignment;
        } else if (jump.flow == FLOW_JUMP && jump.target == function->address) {
            watch(setup, address, PLUGIN_WATCH_LOOP, 0);
            watch(setup, address + (jump.delay_slot ? 2 * jump.size : jump.size),
                  PLUGIN_WATCH_AFTER_LOOP, 0);
        }
    }
}

static void mark(struct setup *setup, const char *name)
{
    struct image_symbol function;
    if (image_find_symbol(setup->image, name, &function))
        watch(setup, function.address, PLUGIN_WATCH_MARK, 0);
}

void plugin_setup(const struct image *image, const struct plugin_request *request,
                  struct buffer *file)
{
    const struct image_info *info = image_info(image);
    struct image_symbol rtt;
    bool exact = request->tracing != TRACE_CLOCK;
    struct plugin_settings settings = {
        .reports_blocks = exact,
        .needs_clock = request->needs_clock,
        .keeps_pace = request->keeps_pace,
        .exits_at_last_entry = exact,
        .big_endian = info->big_endian,
        .pointer_size = (uint8_t)info->address_size,
        .last_entry = request->until.entries,
        .rtt_pointer = image_find_symbol(image, RTT_POINTER_SYMBOL, &rtt) ? rtt.address : 0,
        .task = request->task,
    };
    settings.rtt_count = settings.rtt_pointer ? rtt.size / info->address_size : 0;
    buffer_append(file, &settings, sizeof settings);

    struct setup setup = {image, request->tracing, file};
    code_list_watches(image, &setup, watch_for_flow);
    for (size_t i = 0; i < request->until.clone_count; i++)
        watch_entries(&setup, &request->until.clones[i]);
    if (!exact) {
        mark(&setup, PROFILER_START_SYMBOL);
        mark(&setup, PROFILER_STOP_SYMBOL);
    }
}
