/* The input is a CPU, its code, and the QEMU plugin's trace of it. */
#include "fuzz.h"

#include "bare_image.h"
#include "emulator/plugin_reader.h"
#include "flow/code.h"
#include "profile/profile.h"

enum {
    CODE_SIZE = 256
};

static void ignore_watch(void *context, struct watch watch)
{
    (void)context;
    (void)watch;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor input = cursor_over(data, size, false);
    const struct cpu *cpu = cpu_at(cursor_u8(&input) % 16);
    unsigned flags = cursor_u8(&input);
    const uint8_t *code = cursor_take(&input, CODE_SIZE);
    if (!cpu || !code)
        return 0;

    struct image *image = image_of(cpu, flags, cursor_over(code, CODE_SIZE, false));
    code_list_watches(image, NULL, ignore_watch);

    struct profile *profile;
    struct guest_tasks tasks;
    struct plugin_reader reader = {.tasks = &tasks};
    struct error err;
    if (profile_create(&profile, &err) != STATUS_OK)
        abort();
    struct sink sink = profile_sink(profile, image);
    if (guest_tasks_open(&tasks, &sink, &err) != STATUS_OK ||
        flow_create(&sink, true, guest_tasks_kernel(&tasks), &reader.flow, &err) != STATUS_OK)
        abort();
    (void)plugin_reader_feed(&reader, input.data, input.left, &err);
    if (flow_flush(reader.flow, true, &err) != STATUS_OK ||
        profile->total > input.left / sizeof(uint32_t) * PLUGIN_MAX_BLOCK_LENGTH)
        abort();
    flow_free(reader.flow);
    guest_tasks_close(&tasks);
    plugin_reader_free(&reader);
    profile_free(profile);
    image_close(image);
    return 0;
}
