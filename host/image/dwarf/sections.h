/* The sections that hold one file's DWARF. */
#ifndef IMAGE_DWARF_SECTIONS_H
#define IMAGE_DWARF_SECTIONS_H

#include "image/elf_file.h"

enum dwarf_section {
    SECTION_INFO,
    SECTION_TYPES,
    SECTION_ABBREV,
    SECTION_STR,
    SECTION_STR_OFFSETS,
    SECTION_LINE_STR,
    SECTION_ADDR,
    SECTION_CU_INDEX,
    SECTION_TU_INDEX,
    SECTION_FRAME,
    SECTION_EH_FRAME,
    /* libdwarf is shown only those above. Its releases misread the rest, each in its own way. */
    SECTION_LINE,
    SECTION_RANGES,
    SECTION_RNGLISTS,
    SECTION_COUNT,
    SECTION_LIBRARY_COUNT = SECTION_LINE,
};

/* All zeros has none. */
struct dwarf_sections {
    struct elf_section of[SECTION_COUNT];
    bool split; /* They are those of a .dwo or .dwp file, and have names of their own. */
    bool big_endian;
    unsigned address_size;
};

/* Takes from the file each section that is still lacking. */
void dwarf_sections_add(struct dwarf_sections *sections, const struct elf_file *file);
const char *dwarf_section_name(const struct dwarf_sections *sections, enum dwarf_section section);
/* From an offset to the section's end. It has failed where the offset is past that. */
struct cursor dwarf_section_from(const struct dwarf_sections *sections, enum dwarf_section section,
                                 uint64_t offset);
/* The method of a section that could not be decompressed, or null. */
const char *dwarf_sections_failed_compression(const struct dwarf_sections *sections);

#endif
