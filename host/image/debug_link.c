/* Follows .gnu_debuglink to the file in which objcopy put a program's symbols and DWARF. */
#include "image/loader.h"

#include "os/file.h"

#include <string.h>
#include <zlib.h>

/* Where GDB looks, from the program's folder. */
static const char *const folders[] = {"", ".debug/"};

void module_path_beside(const struct module *module, const char *name, struct buffer *path)
{
    buffer_truncate(path, 0);
    path_absolute(path, module->info.path);
    const char *text = buffer_text(path);
    buffer_truncate(path, (size_t)(path_base_name(text) - text));
    buffer_string(path, name);
}

static enum status try_file(struct module *module, const struct buffer *path, uint32_t crc,
                            struct error *err)
{
    struct elf_file *file = &module->debug_file;
    const char *name = buffer_text(path);
    if (path->failed || !file_info_of(name).readable || file_is_same(name, module->info.path))
        return buffer_status(path, err);
    enum status status = elf_file_read(file, name, err);
    if (status == STATUS_OK && crc32_z(0, file->content.data, file->content.size) != crc) {
        module->debug_link_is_stale = true;
        elf_file_close(file);
    }
    return status;
}

enum status module_follow_debug_link(struct module *module, struct error *err)
{
    struct cursor link = elf_file_section(&module->file, ".gnu_debuglink").bytes;
    const char *name = cursor_string(&link);
    cursor_take(&link, -(strlen(name) + 1) % 4);
    uint32_t crc = cursor_u32(&link);
    if (link.failed)
        return STATUS_OK;

    module->debug_link = name;
    struct buffer path = {0};
    enum status status = STATUS_OK;
    for (size_t i = 0;
         status == STATUS_OK && module->debug_file.state != ELF_USABLE && i < ARRAY_COUNT(folders);
         i++) {
        module_path_beside(module, folders[i], &path);
        buffer_string(&path, name);
        status = try_file(module, &path, crc, err);
    }
    buffer_free(&path);
    return status;
}
