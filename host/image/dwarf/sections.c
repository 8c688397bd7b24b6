#include "image/dwarf/sections.h"

/* In a program, and in a split file. */
static const char *const names[SECTION_COUNT][2] = {
    [SECTION_INFO] = {".debug_info", ".debug_info.dwo"},
    [SECTION_TYPES] = {".debug_types", ".debug_types.dwo"},
    [SECTION_ABBREV] = {".debug_abbrev", ".debug_abbrev.dwo"},
    [SECTION_STR] = {".debug_str", ".debug_str.dwo"},
    [SECTION_STR_OFFSETS] = {".debug_str_offsets", ".debug_str_offsets.dwo"},
    [SECTION_LINE_STR] = {".debug_line_str"},
    [SECTION_ADDR] = {".debug_addr"},
    [SECTION_CU_INDEX] = {NULL, ".debug_cu_index"},
    [SECTION_TU_INDEX] = {NULL, ".debug_tu_index"},
    [SECTION_FRAME] = {".debug_frame"},
    [SECTION_EH_FRAME] = {".eh_frame"},
    [SECTION_LINE] = {".debug_line"},
    [SECTION_RANGES] = {".debug_ranges"},
    [SECTION_RNGLISTS] = {".debug_rnglists", ".debug_rnglists.dwo"},
};

const char *dwarf_section_name(const struct dwarf_sections *sections, enum dwarf_section section)
{
    return names[section][sections->split];
}

void dwarf_sections_add(struct dwarf_sections *sections, const struct elf_file *file)
{
    if (file->state != ELF_USABLE)
        return;
    sections->big_endian = file->big_endian;
    sections->address_size = file->address_size;
    for (enum dwarf_section i = 0; i < SECTION_COUNT; i++) {
        const char *name = dwarf_section_name(sections, i);
        if (name && !sections->of[i].bytes.left && !sections->of[i].failed_compression)
            sections->of[i] = elf_file_section(file, name);
    }
}

struct cursor dwarf_section_from(const struct dwarf_sections *sections, enum dwarf_section section,
                                 uint64_t offset)
{
    const struct cursor *whole = &sections->of[section].bytes;
    struct cursor cursor = cursor_over(whole->data, whole->left, sections->big_endian);
    cursor_take(&cursor, offset <= cursor.left ? offset : SIZE_MAX);
    return cursor;
}

const char *dwarf_sections_failed_compression(const struct dwarf_sections *sections)
{
    for (enum dwarf_section i = 0; i < SECTION_COUNT; i++)
        if (sections->of[i].failed_compression)
            return sections->of[i].failed_compression;
    return NULL;
}
