/* All that fwprof itself reads of an ELF file. DWARF is left to libdwarf. */
#include "fuzz.h"

#include "image/loader.h"
#include "image/traits/critical_sections.h"
#include "image/traits/traits.h"

static void read_functions(struct module *module)
{
    enum {
        LARGEST_READ = 4096
    };
    struct spans loops = {0};
    module_fpu_use(module);
    for (size_t i = 0; !module->has_overlays && i < module->functions.count; i++) {
        struct module_function *function = &module->functions.items[i];
        if (module_function_at(module, function->start) != function)
            abort();
        if (module->info.cpu && function->end - function->start <= LARGEST_READ) {
            module_moves_only_bytes(module, function);
            module_find_polling(module, function, &loops);
            struct critical_sections sections = {0};
            critical_sections_find(&sections, module, function);
            critical_sections_free(&sections);
        }
    }
    vector_free(&loops.list);
}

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
        read_functions(&module);
    module_clear(&module);
    strings_free(&strings);
    return 0;
}
