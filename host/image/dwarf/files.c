#include "image/dwarf/files.h"

#include "image/names.h"
#include "os/file.h"

#include <string.h>

enum {
    FILE_NUMBER_SHIFT = 40 /* Far above any offset in a file. */
};

static void note_missing(struct dwarf_files *files, const char *name, bool stale)
{
    if (files->missing_count++)
        return;
    files->missing = name;
    files->missing_is_stale = stale;
}

static void free_file(struct dwarf_file *file)
{
    dwarf_file_close(file);
    free(file);
}

static void drop_last(struct dwarf_files *files)
{
    free_file(files->others.items[--files->others.count]);
}

/* Adds a file to the others. `*out` is null where there is none at the path. */
static enum status open_other(struct dwarf_files *files, const struct buffer *path, bool split,
                              struct dwarf_file **out, struct error *err)
{
    *out = NULL;
    if (path->failed || !file_info_of(buffer_text(path)).readable)
        return buffer_status(path, err);
    struct dwarf_file *file = calloc(1, sizeof *file);
    if (!file || !vector_push(&files->others, file)) {
        free(file);
        return error_no_memory(err);
    }
    enum status status = elf_file_read(&file->owned, buffer_text(path), err);
    if (status != STATUS_OK)
        return status;
    file->first_offset = (uint64_t)files->others.count << FILE_NUMBER_SHIFT;
    file->sections.split = split;
    dwarf_sections_add(&file->sections, &file->owned);
    if (!files->failed_compression)
        files->failed_compression = dwarf_sections_failed_compression(&file->sections);
    dwarf_file_open(file);
    *out = file;
    return file->out_of_memory ? error_no_memory(err) : STATUS_OK;
}

/*
 * Where a file may be that the DWARF names: where it was built, or, after a move of the whole
 * build or of the files alone, by the program. False after the last place.
 */
static bool nth_place(const struct module *module, const char *folder, const char *name,
                      unsigned index, struct buffer *path)
{
    bool absolute = names_path_is_absolute(name);
    buffer_truncate(path, 0);
    if (index == 0 && (absolute || folder))
        buffer_printf(path, "%s%s%s", absolute ? "" : folder, absolute ? "" : "/", name);
    else if (index == 1 && !absolute)
        module_path_beside(module, name, path);
    else if (index == 2)
        module_path_beside(module, path_base_name(name), path);
    return index <= 2;
}

/* What names a supplement, and what the supplement must hold to be the right one. */
static struct cursor supplement_link(const struct elf_file *file, const char **name)
{
    struct cursor link = elf_file_section(file, ".gnu_debugaltlink").bytes;
    if (!link.left) {
        link = elf_file_section(file, ".debug_sup").bytes;
        cursor_take(&link, 3); /* Its version, and whether this is the supplement. */
        *name = cursor_string(&link);
        cursor_varint(&link);
    } else {
        *name = cursor_string(&link);
    }
    return link;
}

static bool is_supplement(const struct dwarf_file *file, struct cursor checksum)
{
    const char *name;
    struct cursor own = supplement_link(&file->owned, &name);
    if (!own.left)
        own = elf_file_section(&file->owned, ".note.gnu.build-id").bytes;
    return own.left >= checksum.left &&
           memcmp(own.data + own.left - checksum.left, checksum.data, checksum.left) == 0;
}

static enum status open_supplement(struct dwarf_files *files, const struct module *module,
                                   struct error *err)
{
    const char *name;
    struct cursor checksum = supplement_link(
        module->debug_file.state == ELF_USABLE ? &module->debug_file : &module->file, &name);
    struct dwarf_file *file = NULL;
    struct buffer path = {0};
    bool stale = false;
    enum status status = STATUS_OK;
    for (unsigned i = 0;
         name[0] && !file && status == STATUS_OK && nth_place(module, NULL, name, i, &path); i++) {
        status = open_other(files, &path, false, &file, err);
        if (file && !is_supplement(file, checksum)) {
            drop_last(files);
            file = NULL;
            stale = true;
        }
    }
    buffer_free(&path);
    files->main.supplement = file;
    if (name[0] && !file)
        note_missing(files, name, stale);
    return status;
}

enum status dwarf_files_open(struct dwarf_files *files, struct module *module, struct error *err)
{
    struct dwarf_file *file = &files->main;
    dwarf_sections_add(&file->sections, &module->debug_file);
    dwarf_sections_add(&file->sections, &module->file);
    files->failed_compression = dwarf_sections_failed_compression(&file->sections);
    dwarf_file_open(file);
    return open_supplement(files, module, err);
}

void dwarf_files_close(struct dwarf_files *files)
{
    dwarf_file_close(&files->main);
    while (files->others.count)
        drop_last(files);
    vector_free(&files->others);
    vector_free(&files->split_units);
    map_free(&files->split_unit_of);
}

struct dwarf_file *dwarf_files_nth(struct dwarf_files *files, size_t index)
{
    if (!index)
        return &files->main;
    return index <= files->others.count ? files->others.items[index - 1] : NULL;
}

bool dwarf_files_out_of_memory(const struct dwarf_files *files)
{
    bool result = files->main.out_of_memory;
    for (size_t i = 0; i < files->others.count; i++)
        result |= files->others.items[i]->out_of_memory;
    return result;
}

static uint64_t split_id(struct dwarf_file *file, Dwarf_Die root)
{
    return file->unit.version >= 5 ? file->unit.signature
                                   : dwarf_number_of(file, root, DW_AT_GNU_dwo_id);
}

/* Opens a .dwo file, or a .dwp package of them, and notes its units. */
static enum status open_split(struct dwarf_files *files, const struct buffer *path, bool *exists,
                              struct error *err)
{
    struct dwarf_file *file;
    enum status status = open_other(files, path, true, &file, err);
    if (status != STATUS_OK || !file)
        return status;
    *exists = true;
    size_t known = files->split_units.count;
    for (Dwarf_Die root; (root = dwarf_next_unit(file, UNITS_OF_CODE));) {
        struct split_unit unit = {file, dwarf_offset_of(file, root)};
        uint64_t id = split_id(file, root);
        uint32_t number = (uint32_t)files->split_units.count;
        if (map_get(&files->split_unit_of, id, 0) == MAP_NONE)
            dwarf_fits(file, vector_push(&files->split_units, unit) &&
                                 map_put(&files->split_unit_of, id, 0, number));
        dwarf_dealloc_die(root);
    }
    if (file->out_of_memory)
        return error_no_memory(err);
    if (files->split_units.count == known)
        drop_last(files);
    return STATUS_OK;
}

enum status dwarf_files_find_split(struct dwarf_files *files, struct module *module, Dwarf_Die root,
                                   struct split_unit *unit, struct error *err)
{
    struct dwarf_file *file = &files->main;
    const char *name =
        dwarf_text_of(file, root, file->unit.version >= 5 ? DW_AT_dwo_name : DW_AT_GNU_dwo_name);
    *unit = (struct split_unit){0};
    if (!name)
        return STATUS_OK;

    uint64_t id = split_id(file, root);
    const char *folder = dwarf_text_of(file, root, DW_AT_comp_dir);
    struct buffer path = {0};
    bool exists = false;
    enum status status = STATUS_OK;
    if (!files->tried_package) {
        files->tried_package = true;
        buffer_printf(&path, "%s.dwp", module->info.path);
        status = open_split(files, &path, &(bool){false}, err);
    }
    uint32_t number;
    for (unsigned i = 0; (number = map_get(&files->split_unit_of, id, 0)) == MAP_NONE &&
                         status == STATUS_OK && nth_place(module, folder, name, i, &path);
         i++)
        status = open_split(files, &path, &exists, err);
    buffer_free(&path);
    if (number == MAP_NONE)
        note_missing(files, name, exists);
    else
        *unit = files->split_units.items[number];
    return status;
}
