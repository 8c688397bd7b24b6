/* The input is a CPU, its code, and the QEMU plugin's trace of it. */
#include "fuzz.h"

#include "bare_image.h"
#include "flow/code.h"
#include "flow/flow.h"

enum {
    CODE_SIZE = 256
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor input = cursor_over(data, size, false);
    const struct cpu *cpu = cpu_at(cursor_u8(&input) % 16);
    unsigned flags = cursor_u8(&input);
    const uint8_t *code = cursor_take(&input, CODE_SIZE);
    if (!cpu || !code)
        return 0;

    struct image *image = image_of(cpu, flags, cursor_over(code, CODE_SIZE, false));
    struct buffer watches = {0};
    blocks_list_watches(image, true, &watches);
    buffer_free(&watches);

    struct blocks_settings settings = {image, .stacks = true};
    struct blocks_decoder *decoder;
    struct error err;
    if (profile_create(&settings.profile, &err) != STATUS_OK ||
        blocks_decoder_create(&settings, &decoder, &err) != STATUS_OK)
        abort();
    (void)blocks_decoder_feed(decoder, input.data, input.left, &err);
    if (blocks_decoder_flush(decoder, true, &err) != STATUS_OK ||
        settings.profile->total > input.left / sizeof(uint32_t) * BLOCKS_MAX_LENGTH)
        abort();
    blocks_decoder_free(decoder);
    profile_free(settings.profile);
    image_close(image);
    return 0;
}
