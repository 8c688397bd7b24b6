/* Works out from the ELF what the QEMU plugin is to watch. */
#ifndef EMULATOR_PLUGIN_SETUP_H
#define EMULATOR_PLUGIN_SETUP_H

#include "base/buffer.h"
#include "emulator/plugin_protocol.h"
#include "image/image.h"

enum plugin_tracing {
    TRACE_NOTHING, /* The plugin is not loaded. */
    TRACE_CLOCK,
    TRACE_BLOCKS,
    TRACE_STACKS, /* Blocks, and what tells tasks apart. */
};

/* The place where a run is to end. All zeros is none. */
struct run_until {
    const char *name;
    const struct image_symbol *clones; /* The compiler's copies of the function. */
    size_t clone_count;
    uint64_t entries;
};

struct plugin_request {
    enum plugin_tracing tracing;
    struct run_until until;
    /* As in plugin_settings. */
    bool needs_clock;
    bool keeps_pace;
    struct plugin_task_layout task;
};

/* The runtime's functions that the plugin reports as marks. */
#define PROFILER_START_SYMBOL "fwprof_start"
#define PROFILER_STOP_SYMBOL "fwprof_stop"
#define RTT_POINTER_SYMBOL "fwprof_rtt_control"

/* Appends the file that the plugin reads. */
void plugin_setup(const struct image *image, const struct plugin_request *request,
                  struct buffer *file);

#endif
