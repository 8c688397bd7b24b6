/* Finds what tells one firmware from another, and where it starts. */
#include "image/loader.h"

#include "base/cursor.h"
#include "cpu/exceptions.h"

#include <inttypes.h>
#include <string.h>
#include <zlib.h>

enum {
    MAX_BUILD_ID_SIZE = 64
};

enum {
    NT_GNU_BUILD_ID = 3
};

static const char note_owner[] = "GNU";

static const uint8_t *take_padded(struct cursor *cursor, size_t size)
{
    const uint8_t *start = cursor_take(cursor, size);
    cursor_take(cursor, cursor->left ? -size % 4 : 0);
    return start;
}

static void read_notes(struct module *module, const struct elf_section_header *section)
{
    struct image_info *info = &module->info;
    const uint8_t *start = section->stored.data;
    struct cursor cursor = section->stored;
    while (cursor.left && !cursor.failed) {
        uint32_t name_size = cursor_u32(&cursor);
        uint32_t size = cursor_u32(&cursor);
        uint32_t type = cursor_u32(&cursor);
        const uint8_t *name = take_padded(&cursor, name_size);
        const uint8_t *content = take_padded(&cursor, size);
        if (cursor.failed || type != NT_GNU_BUILD_ID || name_size != sizeof note_owner ||
            memcmp(name, note_owner, name_size) != 0 || !size || size > MAX_BUILD_ID_SIZE)
            continue;
        info->build_id = content;
        info->build_id_size = size;
        info->build_id_loaded = section->flags & SHF_ALLOC;
        info->build_id_address = section->address + (uint64_t)(content - start);
    }
}

static void append_code_hash(const struct module *module, struct buffer *text)
{
    uLong crc = crc32(0, NULL, 0);
    uLong adler = adler32(0, NULL, 0);
    for (size_t i = 0; i < module->sections.count; i++) {
        const struct section *section = &module->sections.items[i];
        if (!section->code || !section->bytes)
            continue;
        uint8_t address[8];
        bytes_store(address, section->start, sizeof address, false);
        crc = crc32(crc, address, sizeof address);
        crc = crc32_z(crc, section->bytes, section->end - section->start);
        adler = adler32_z(adler, section->bytes, section->end - section->start);
    }
    buffer_printf(text, "%08" PRIx32 "%08" PRIx32, (uint32_t)crc, (uint32_t)adler);
}

static bool try_vector_table(struct module *module, uint64_t address)
{
    unsigned size = module->info.address_size;
    uint64_t words[2];
    uint64_t stack_top;
    uint64_t reset;
    if (!module_load(module, address, size, &words[0]) ||
        !module_load(module, address + size, size, &words[1]) ||
        !module->info.cpu->vector_table->parse(words, &stack_top, &reset))
        return false;
    const struct module_function *handler = module_function_at(module, reset);
    const struct module_function *here = module_function_at(module, address);
    if (!handler || handler->start != reset ||
        (here && here->symbol->kind == SYMBOL_FUNCTION && here->symbol->size))
        return false;
    module->info.vector_table = address;
    module->info.stack_top = stack_top;
    module->reset_handler = reset;
    return true;
}

static void find_vector_table(struct module *module)
{
    for (const char *const *name = module->info.cpu->vector_table->symbols; *name; name++) {
        const struct symbol *symbol = module_find_symbol(module, *name);
        if (symbol && try_vector_table(module, symbol->address))
            return;
    }
    for (size_t i = 0; i < module->sections.count; i++)
        if (try_vector_table(module, module->sections.items[i].start))
            return;
}

enum status module_identify(struct module *module, struct error *err)
{
    struct image_info *info = &module->info;
    for (size_t i = 0; i < module->file.sections.count; i++)
        if (module->file.sections.items[i].type == SHT_NOTE)
            read_notes(module, &module->file.sections.items[i]);
    module->reset_handler = info->entry;
    if (info->cpu && info->cpu->vector_table)
        find_vector_table(module);

    struct buffer text = {0};
    for (size_t i = 0; i < info->build_id_size; i++)
        buffer_printf(&text, "%02x", info->build_id[i]);
    if (!info->build_id)
        append_code_hash(module, &text);
    info->identity = text.failed ? NULL : strings_keep(module->strings, buffer_text(&text));
    buffer_free(&text);
    return info->identity ? STATUS_OK : error_no_memory(err);
}
