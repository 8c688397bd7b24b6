/* Gives libdwarf its sections from memory, where it would read the file again, piece by piece. */
#include "image/dwarf/library.h"

#include <stdlib.h>

#ifdef DW_LIBDWARF_VERSION_MAJOR
typedef Dwarf_Unsigned section_index;
typedef Dwarf_Small byte_order;
typedef Dwarf_Obj_Access_Section_a section_info;
#else
typedef Dwarf_Half section_index;
typedef Dwarf_Endianness byte_order;
typedef Dwarf_Obj_Access_Section section_info;
#endif

/* As in ELF, section 0 is none. */
static const struct elf_section *section_at(const struct dwarf_sections *sections,
                                            section_index index)
{
    return index && sections->of[index - 1].bytes.left ? &sections->of[index - 1] : NULL;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libdwarf sets the signature. */
static int describe_section(void *sections, section_index index, section_info *info, int *error)
{
    (void)error;
    const struct elf_section *section = section_at(sections, index);
    const char *name = section ? dwarf_section_name(sections, (enum dwarf_section)(index - 1)) : "";
    uint64_t address = section ? section->address : 0;
    uint64_t size = section ? section->bytes.left : 0;
#ifdef DW_LIBDWARF_VERSION_MAJOR
    *info = (section_info){name, SHT_PROGBITS, .as_addr = address, .as_size = size};
#else
    *info = (section_info){address, SHT_PROGBITS, size, name};
#endif
    return DW_DLV_OK;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): likewise. */
static int load_section(void *sections, section_index index, Dwarf_Small **data, int *error)
{
    (void)error;
    const struct elf_section *section = section_at(sections, index);
    if (!section)
        return DW_DLV_NO_ENTRY;
    *data = (Dwarf_Small *)section->bytes.data;
    return DW_DLV_OK;
}

static byte_order order_of(void *object)
{
    const struct dwarf_sections *sections = object;
#ifdef DW_LIBDWARF_VERSION_MAJOR
    return sections->big_endian ? DW_END_big : DW_END_little;
#else
    return sections->big_endian ? DW_OBJECT_MSB : DW_OBJECT_LSB;
#endif
}

static Dwarf_Small address_size_of(void *object)
{
    const struct dwarf_sections *sections = object;
    return (Dwarf_Small)sections->address_size;
}

static Dwarf_Unsigned section_count_of(void *object)
{
    (void)object;
    return 1 + SECTION_LIBRARY_COUNT;
}

#ifdef DW_LIBDWARF_VERSION_MAJOR
/* It refuses a section that is larger than its file, which a decompressed one may be. */
static Dwarf_Unsigned file_size_of(void *object)
{
    (void)object;
    return INT64_MAX;
}

static const Dwarf_Obj_Access_Methods_a methods = {
    describe_section, order_of,         address_size_of, address_size_of,
    file_size_of,     section_count_of, load_section,
};
#else
static const Dwarf_Obj_Access_Methods methods = {
    describe_section, order_of, address_size_of, address_size_of, section_count_of, load_section,
};
#endif

void dwarf_file_open(struct dwarf_file *file)
{
    /* Its record of every allocation doubles the time, and all is released here in any case. */
    dwarf_set_de_alloc_flag(0);
    file->access = (dwarf_access){&file->sections, &methods};
    unsigned group = file->sections.split ? DW_GROUPNUMBER_DWO : DW_GROUPNUMBER_BASE;
    if (!dwarf_sound(file, dwarf_object_init_b(&file->access, NULL, NULL, group, &file->debug,
                                               &file->error)))
        file->debug = NULL;
}

void dwarf_file_close(struct dwarf_file *file)
{
    if (file->debug)
#ifdef DW_LIBDWARF_VERSION_MAJOR
        dwarf_object_finish(file->debug);
#else
        dwarf_object_finish(file->debug, &file->error);
#endif
    file->debug = NULL;
    elf_file_close(&file->owned);
}
