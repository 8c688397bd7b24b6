#include "image/types.h"

#include "image/dwarf/debug_info.h"

#include <string.h>

/* DWARF 2 has an expression here, which for a plain member only adds a number. */
static uint64_t member_offset(struct dwarf_file *file, Dwarf_Die die)
{
    struct cursor block = dwarf_block_of(file, die, DW_AT_data_member_location);
    if (cursor_u8(&block) == DW_OP_plus_uconst)
        return cursor_varint(&block);
    return dwarf_number_of(file, die, DW_AT_data_member_location);
}

static void read_members(struct dwarf_file *file, Dwarf_Die structure, uint64_t size,
                         struct image_member *members, size_t count)
{
    struct image_member *previous = NULL;
    for (Dwarf_Die die = dwarf_first_child(file, structure); die;
         die = dwarf_next_sibling(file, die)) {
        const char *name = dwarf_text_of(file, die, DW_AT_name);
        uint64_t offset = member_offset(file, die);
        if (dwarf_tag_of(file, die) != DW_TAG_member || offset >= size)
            continue;
        if (previous && offset > previous->offset)
            previous->size = offset - previous->offset;
        previous = NULL;
        for (size_t i = 0; name && i < count; i++) {
            if (strcmp(members[i].name, name) == 0) {
                previous = &members[i];
                previous->offset = offset;
                previous->size = size - offset;
            }
        }
    }
}

static bool search_unit(struct dwarf_file *file, Dwarf_Die root, const char *tag,
                        struct image_member *members, size_t count)
{
    for (Dwarf_Die die = dwarf_first_child(file, root); die; die = dwarf_next_sibling(file, die)) {
        if (dwarf_tag_of(file, die) != DW_TAG_structure_type)
            continue;
        const char *name = dwarf_text_of(file, die, DW_AT_name);
        uint64_t size = dwarf_number_of(file, die, DW_AT_byte_size);
        if (name && size && strcmp(name, tag) == 0) {
            read_members(file, die, size, members, count);
            dwarf_dealloc_die(die);
            return true;
        }
    }
    return false;
}

enum status image_find_members(struct image *image, const char *tag, struct image_member *members,
                               size_t count, struct error *err)
{
    struct dwarf_file *file = &image->modules.items[0]->debug->file;
    bool found = false;
    /* To the last unit in any case, so that the next search starts from the first. */
    for (Dwarf_Die root; file->debug && (root = dwarf_next_unit(file));) {
        found = found || search_unit(file, root, tag, members, count);
        dwarf_dealloc_die(root);
    }
    return file->out_of_memory ? error_no_memory(err) : STATUS_OK;
}
