/* A whole session on OpenOCD's Tcl port. The input is what the server says. */
#include "fuzz.h"
#include "link/openocd/openocd.h"
#include "scripted_server.h"

#include <stdlib.h>

enum {
    WINDOW_LOW = 0x100,
    WINDOW_HIGH = 0x200,
};

static enum status check_count(void *context, uint64_t address, uint64_t count, struct error *err)
{
    (void)err;
    const struct link *link = context;
    bool outside = address < WINDOW_LOW || address >= WINDOW_HIGH;
    if ((outside && !link->needs_no_windows) || count == 0)
        abort();
    return STATUS_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct link_settings settings = {.cpu = cpu_find("cortex-m")};
    struct scripted_server server = scripted_server(data, size, 0x1a);
    struct link *link;
    struct error err;
    if (size == 0 || openocd_open_over(&server.link, false, &settings, &link, &err) != STATUS_OK)
        return 0;
    uint64_t value;
    enum core_state state;
    link->operations->sample_window(link, WINDOW_LOW, WINDOW_HIGH, check_count, link, &value, &err);
    link->operations->sample_pc(link, &value, &state, &err);
    scripted_take_sample(link);
    link->operations->close(link);
    return 0;
}
