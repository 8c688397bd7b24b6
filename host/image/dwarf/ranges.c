#include "image/dwarf/ranges.h"

/* The item at an index of a table. A bad index marks the file as damaged, and gives no address. */
static uint64_t table_item(const struct unit_ranges *unit, struct cursor table, uint64_t index,
                           unsigned size)
{
    if (index >= table.left / size) {
        unit->file->damaged = true;
        return UINT64_MAX;
    }
    return bytes_load(table.data + index * size, size, table.big_endian);
}

static uint64_t address_at(const struct unit_ranges *unit, uint64_t index)
{
    return table_item(unit, unit->addresses, index, unit->address_size);
}

static uint64_t address_of(const struct unit_ranges *unit, struct dwarf_value value)
{
    return value.kind == VALUE_ADDRESS_INDEX ? address_at(unit, value.number) : value.number;
}

struct unit_ranges unit_ranges_of(struct dwarf_file *file, Dwarf_Die root)
{
    const struct dwarf_sections *sections = &file->sections;
    const struct dwarf_unit_header *header = &file->unit;
    bool modern = header->version >= 5;
    uint64_t addresses =
        dwarf_number_of(file, root, modern ? DW_AT_addr_base : DW_AT_GNU_addr_base);
    struct unit_ranges unit = {
        .file = file,
        .version = header->version,
        .address_size = header->address_size,
        .offset_size = header->offset_size,
        .addresses = dwarf_section_from(sections, SECTION_ADDR, addresses),
        .lists = dwarf_section_from(sections, modern ? SECTION_RNGLISTS : SECTION_RANGES, 0),
        .indexed_lists = dwarf_section_from(sections, SECTION_RNGLISTS,
                                            dwarf_number_of(file, root, DW_AT_rnglists_base)),
    };
    unit.base_address = address_of(&unit, dwarf_value_of(file, root, DW_AT_low_pc));
    return unit;
}

struct unit_ranges unit_ranges_of_split(const struct unit_ranges *skeleton, Dwarf_Die skeleton_root,
                                        struct dwarf_file *file, Dwarf_Die root)
{
    struct unit_ranges unit = *skeleton;
    unit.file = file;
    if (unit.version < 5) {
        uint64_t base = dwarf_number_of(skeleton->file, skeleton_root, DW_AT_GNU_ranges_base);
        unit.lists = dwarf_section_from(&skeleton->file->sections, SECTION_RANGES, base);
        return unit;
    }
    /* A .dwp file says where each unit's part of a section starts. */
    Dwarf_Debug_Fission_Per_CU parts = {0};
    dwarf_ok(file, dwarf_get_debugfission_for_die(root, &parts, &file->error));
    uint64_t start = parts.pcu_offset[DW_SECT_RNGLISTS];
    unsigned header_size = unit.offset_size == 8 ? 20 : 12;
    unit.lists = dwarf_section_from(&file->sections, SECTION_RNGLISTS, start);
    unit.indexed_lists = dwarf_section_from(&file->sections, SECTION_RNGLISTS, start + header_size);
    return unit;
}

static void read_old_list(const struct unit_ranges *unit, struct cursor *list,
                          struct range_sink sink)
{
    uint64_t selects_base = UINT64_MAX >> (64 - 8 * unit->address_size);
    for (uint64_t base = unit->base_address;;) {
        uint64_t start = cursor_uint(list, unit->address_size);
        uint64_t end = cursor_uint(list, unit->address_size);
        if (list->failed || (!start && !end))
            return;
        if (start == selects_base)
            base = end;
        else
            sink.add(sink.context, base + start, base + end);
    }
}

static uint64_t read_address(const struct unit_ranges *unit, struct cursor *list, bool indexed)
{
    return indexed ? address_at(unit, cursor_varint(list)) : cursor_uint(list, unit->address_size);
}

static void read_list(const struct unit_ranges *unit, struct cursor *list, struct range_sink sink)
{
    uint64_t base = unit->base_address;
    for (unsigned kind; (kind = cursor_u8(list)) != DW_RLE_end_of_list;) {
        uint64_t start = 0;
        uint64_t end = 0;
        switch (kind) {
        case DW_RLE_base_address:
        case DW_RLE_base_addressx:
            base = read_address(unit, list, kind == DW_RLE_base_addressx);
            continue;
        case DW_RLE_offset_pair:
            start = base + cursor_varint(list);
            end = base + cursor_varint(list);
            break;
        case DW_RLE_start_end:
        case DW_RLE_startx_endx:
            start = read_address(unit, list, kind == DW_RLE_startx_endx);
            end = read_address(unit, list, kind == DW_RLE_startx_endx);
            break;
        case DW_RLE_start_length:
        case DW_RLE_startx_length:
            start = read_address(unit, list, kind == DW_RLE_startx_length);
            end = start + cursor_varint(list);
            break;
        default:
            list->failed = true;
        }
        /* A base of all ones is a linker's mark on discarded code, and would wrap round. */
        if (!list->failed && (kind != DW_RLE_offset_pair || start >= base))
            sink.add(sink.context, start, end);
    }
}

static void follow_list(const struct unit_ranges *unit, struct dwarf_value where,
                        struct range_sink sink)
{
    bool indexed = where.kind == VALUE_LIST_INDEX;
    struct cursor list = indexed ? unit->indexed_lists : unit->lists;
    uint64_t offset =
        indexed ? table_item(unit, list, where.number, unit->offset_size) : where.number;
    cursor_take(&list, offset <= list.left ? offset : SIZE_MAX);
    (unit->version >= 5 ? read_list : read_old_list)(unit, &list, sink);
    unit->file->damaged |= list.failed;
}

void unit_ranges_each(const struct unit_ranges *unit, Dwarf_Die die, struct range_sink sink)
{
    struct dwarf_value list = dwarf_value_of(unit->file, die, DW_AT_ranges);
    if (list.kind != VALUE_ABSENT) {
        follow_list(unit, list, sink);
        return;
    }
    struct dwarf_value low = dwarf_value_of(unit->file, die, DW_AT_low_pc);
    if (low.kind == VALUE_ABSENT)
        return;
    struct dwarf_value high = dwarf_value_of(unit->file, die, DW_AT_high_pc);
    uint64_t start = address_of(unit, low);
    sink.add(sink.context, start,
             high.kind == VALUE_NUMBER ? start + high.number : address_of(unit, high));
}
