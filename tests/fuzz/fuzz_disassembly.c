#include "fuzz.h"

#include "view/disassembly.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct image_symbol function = {"function", 0x100, 0x100};
    struct buffer text = {0};
    struct disassembly result = {0};
    buffer_append(&text, data, size);
    disassembly_parse(&result, buffer_text(&text), 0, &function);
    for (size_t i = 0; i < result.instructions.count; i++) {
        const struct disassembled *at = &result.instructions.items[i];
        if (at->address - function.address >= function.size ||
            (i && at->address <= at[-1].address) ||
            strchr(buffer_text(&result.texts) + at->text, '\n'))
            abort();
    }
    disassembly_free(&result);
    buffer_free(&text);
    return 0;
}
