/* All that fwprof itself reads of an ELF file. DWARF is left to libdwarf. */
#include "fuzz.h"

#include "image/loader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct strings strings = {0};
    struct module module = {.info.path = "fuzz", .strings = &strings};
    struct error err;
    buffer_append(&module.file.content, data, size);
    if (elf_file_parse(&module.file, &err) == STATUS_OK &&
        module_read_headers(&module, &err) == STATUS_OK &&
        module_read_symbols(&module, &err) == STATUS_OK &&
        module_find_functions(&module, &err) == STATUS_OK &&
        module_identify(&module, &err) == STATUS_OK &&
        module_find_sleeps(&module, &err) == STATUS_OK)
        for (size_t i = 0; !module.has_overlays && i < module.functions.count; i++)
            if (module_function_at(&module, module.functions.items[i].start) !=
                &module.functions.items[i])
                abort();
    module_clear(&module);
    strings_free(&strings);
    return 0;
}
