#include "image/types.h"

#include "image/dwarf/debug_info.h"

#include <string.h>

enum {
    /* Of types within types, and of members looked at. Only a damaged file has more. */
    MAX_DEPTH = 16,
    MAX_STEPS = 10000,
};

struct search {
    struct dwarf_file *file;
    unsigned address_size;
    unsigned steps_left;
};

/* DWARF 2 has an expression here, which for a plain member only adds a number. */
static uint64_t member_offset(struct dwarf_file *file, Dwarf_Die die)
{
    struct cursor block = dwarf_block_of(file, die, DW_AT_data_member_location);
    if (cursor_u8(&block) == DW_OP_plus_uconst)
        return cursor_varint(&block);
    return dwarf_number_of(file, die, DW_AT_data_member_location);
}

/*
 * The type of a member or of an array's elements, without typedefs and qualifiers; or null. It may
 * be in another file.
 */
static Dwarf_Die type_of(struct dwarf_file **file, Dwarf_Die die)
{
    Dwarf_Die type = dwarf_follow(file, die, DW_AT_type);
    for (unsigned depth = 0; type; depth++) {
        unsigned tag = dwarf_tag_of(*file, type);
        bool wraps = tag == DW_TAG_typedef || tag == DW_TAG_const_type ||
                     tag == DW_TAG_volatile_type || tag == DW_TAG_atomic_type;
        /* An entry with a signature stands in for a unit of its own. */
        Dwarf_Die inner = depth < MAX_DEPTH
                              ? dwarf_follow(file, type, wraps ? DW_AT_type : DW_AT_signature)
                              : NULL;
        if (!inner && !wraps)
            break;
        dwarf_dealloc_die(type);
        type = inner;
    }
    return type;
}

static uint64_t size_of(const struct search *search, Dwarf_Die type)
{
    return dwarf_tag_of(search->file, type) == DW_TAG_pointer_type
               ? search->address_size
               : dwarf_number_of(search->file, type, DW_AT_byte_size);
}

static uint64_t length_of(struct dwarf_file *file, Dwarf_Die array)
{
    Dwarf_Die range = dwarf_first_child(file, array);
    if (!range)
        return 0;
    uint64_t count = dwarf_number_of(file, range, DW_AT_count);
    uint64_t last = dwarf_number_of(file, range, DW_AT_upper_bound);
    dwarf_dealloc_die(range);
    return count ? count : last + 1;
}

static bool find_in(struct search *search, Dwarf_Die structure, const char *path, unsigned depth,
                    struct image_member *found);

/* `rest` is what the path has after this member. */
static bool enter(struct search *search, Dwarf_Die member, const char *rest, unsigned depth,
                  struct image_member *found)
{
    struct dwarf_file *file = search->file;
    struct image_member inner = *found;
    inner.offset += member_offset(file, member);
    Dwarf_Die type = type_of(&file, member);
    inner.is_array = type && dwarf_tag_of(file, type) == DW_TAG_array_type;
    uint64_t length = inner.is_array ? length_of(file, type) : 1;
    if (inner.is_array) {
        Dwarf_Die array = type;
        type = type_of(&file, array);
        dwarf_dealloc_die(array);
    }
    if (!type)
        return false;
    struct dwarf_file *outer = search->file;
    search->file = file;
    uint64_t encoding = dwarf_number_of(file, type, DW_AT_encoding);
    inner.is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
    inner.size = length * size_of(search, type);
    if (inner.is_array)
        inner.stride = size_of(search, type);
    bool exists = *rest == ' ' || !*rest || find_in(search, type, rest, depth + 1, &inner);
    search->file = outer;
    dwarf_dealloc_die(type);
    if (exists)
        *found = inner;
    return exists;
}

static bool find_in(struct search *search, Dwarf_Die structure, const char *path, unsigned depth,
                    struct image_member *found)
{
    struct dwarf_file *file = search->file;
    size_t length = strcspn(path, ". ");
    Dwarf_Die die = depth < MAX_DEPTH ? dwarf_first_child(file, structure) : NULL;
    bool exists = false;
    for (; die && !exists && search->steps_left; die = dwarf_next_sibling(file, die)) {
        search->steps_left--;
        const char *name = dwarf_text_of(file, die, DW_AT_name);
        if (dwarf_tag_of(file, die) != DW_TAG_member)
            continue;
        if (!name)
            exists = enter(search, die, path, depth, found);
        else if (strncmp(name, path, length) == 0 && !name[length])
            exists = enter(search, die, path + length + (path[length] == '.'), depth, found);
    }
    if (die)
        dwarf_dealloc_die(die);
    return exists;
}

static void find_member(struct search search, Dwarf_Die structure, uint64_t size,
                        struct image_member *member)
{
    const char *path = member->path;
    while (path && *path && !find_in(&search, structure, path, 0, member)) {
        path += strcspn(path, " ");
        path += *path == ' ';
    }
    if (member->offset > size || member->size > size - member->offset)
        member->size = 0;
}

/* Null where the unit defines none. */
static Dwarf_Die find_structure(struct dwarf_file *file, Dwarf_Die root, const char *tag)
{
    for (Dwarf_Die die = dwarf_first_child(file, root); die; die = dwarf_next_sibling(file, die)) {
        if (dwarf_tag_of(file, die) != DW_TAG_structure_type)
            continue;
        const char *name = dwarf_text_of(file, die, DW_AT_name);
        if (name && strcmp(name, tag) == 0 && dwarf_number_of(file, die, DW_AT_byte_size))
            return die;
    }
    return NULL;
}

static void search_units(struct search search, enum dwarf_units units, const char *tag,
                         struct image_member *members, size_t count, uint64_t *size)
{
    struct dwarf_file *file = search.file;
    /* To the last unit in any case, so that the next search starts from the first. */
    for (Dwarf_Die root; (root = dwarf_next_unit(file, units));) {
        Dwarf_Die structure = *size ? NULL : find_structure(file, root, tag);
        if (structure) {
            *size = dwarf_number_of(file, structure, DW_AT_byte_size);
            for (size_t i = 0; i < count; i++)
                find_member(search, structure, *size, &members[i]);
            dwarf_dealloc_die(structure);
        }
        dwarf_dealloc_die(root);
    }
}

enum status image_find_members(struct image *image, const char *tag, struct image_member *members,
                               size_t count, uint64_t *size, struct error *err)
{
    struct dwarf_files *files = &image->modules.items[0]->debug->files;
    struct search search = {NULL, image_info(image)->address_size, MAX_STEPS};
    *size = 0;
    for (size_t i = 0; !*size && (search.file = dwarf_files_nth(files, i)); i++) {
        search_units(search, UNITS_OF_CODE, tag, members, count, size);
        search_units(search, UNITS_OF_TYPES, tag, members, count, size);
    }
    return dwarf_files_out_of_memory(files) ? error_no_memory(err) : STATUS_OK;
}
