#include "task.h"

#include "memory.h"
#include "trace.h"

static void put_memory_as(unsigned core, uint64_t address, size_t size, uint64_t told_address)
{
    uint8_t data[PLUGIN_MAX_BYTES];
    if (!address || size > sizeof data || !memory_read(core, address, data, size))
        return;
    trace_record(PLUGIN_MEMORY, (uint32_t)size);
    trace_data(&told_address, sizeof told_address);
    trace_data(data, size);
}

static void put_memory(unsigned core, uint64_t address, size_t size)
{
    put_memory_as(core, address, size, address);
}

void task_report(const struct plugin_settings *settings, unsigned core)
{
    const struct plugin_task_layout *layout = &settings->task;
    size_t pointer_size = settings->pointer_size;
    uint64_t pointer = layout->pointer + core * layout->stride;
    uint64_t block = memory_number(core, pointer, pointer_size);
    put_memory_as(core, pointer, pointer_size, layout->pointer);
    put_memory(core, layout->state, pointer_size);
    if (block)
        put_memory(core, block + layout->offset, layout->size);
    if (block && layout->name_size)
        put_memory(core, memory_number(core, block + layout->name_pointer, pointer_size),
                   layout->name_size);
    trace_record(PLUGIN_TASK, 0);
}
