#include "image/dwarf/library.h"

#include <stddef.h>

void dwarf_file_open(struct dwarf_file *file, const char *path)
{
    *file = (struct dwarf_file){0};
    /* Its record of every allocation doubles the time, and all is released here in any case. */
    dwarf_set_de_alloc_flag(0);
#ifdef DW_LIBDWARF_VERSION_MAJOR
    int result =
        dwarf_init_path(path, NULL, 0, DW_GROUPNUMBER_ANY, NULL, NULL, &file->debug, &file->error);
#else
    int result = dwarf_init_path(path, NULL, 0, DW_DLC_READ, DW_GROUPNUMBER_ANY, NULL, NULL,
                                 &file->debug, NULL, 0, NULL, &file->error);
#endif
    if (!dwarf_ok(file, result))
        file->debug = NULL;
}

void dwarf_file_close(struct dwarf_file *file)
{
    if (!file->debug)
        return;
#ifdef DW_LIBDWARF_VERSION_MAJOR
    dwarf_finish(file->debug);
#else
    dwarf_finish(file->debug, &file->error);
#endif
    file->debug = NULL;
}

bool dwarf_ok(struct dwarf_file *file, int result)
{
    if (result == DW_DLV_ERROR && file->error) {
        Dwarf_Unsigned number = dwarf_errno(file->error);
        if (number == DW_DLE_ALLOC_FAIL || number == DW_DLE_DBG_ALLOC || number == DW_DLE_MAF ||
            number == DW_DLE_DF_ALLOC_FAIL || number == DW_DLE_FAILSAFE_ERRVAL)
            file->out_of_memory = true;
        dwarf_dealloc_error(file->debug, file->error);
        file->error = NULL;
    }
    return result == DW_DLV_OK;
}

bool dwarf_fits(struct dwarf_file *file, bool succeeded)
{
    file->out_of_memory |= !succeeded;
    return succeeded;
}

Dwarf_Die dwarf_next_unit(struct dwarf_file *file)
{
    Dwarf_Unsigned length;
    Dwarf_Unsigned type_offset;
    Dwarf_Unsigned next;
    Dwarf_Off abbreviations;
    Dwarf_Half version;
    Dwarf_Half address_size;
    Dwarf_Half length_size;
    Dwarf_Half extension_size;
    Dwarf_Half kind;
    Dwarf_Sig8 signature;
    Dwarf_Die root;
    while (dwarf_ok(file,
                    dwarf_next_cu_header_d(file->debug, true, &length, &version, &abbreviations,
                                           &address_size, &length_size, &extension_size, &signature,
                                           &type_offset, &next, &kind, &file->error)))
        if (dwarf_ok(file, dwarf_siblingof_b(file->debug, NULL, true, &root, &file->error)))
            return root;
    return NULL;
}

Dwarf_Die dwarf_first_child(struct dwarf_file *file, Dwarf_Die die)
{
    Dwarf_Die child;
    return dwarf_ok(file, dwarf_child(die, &child, &file->error)) ? child : NULL;
}

Dwarf_Die dwarf_next_sibling(struct dwarf_file *file, Dwarf_Die die)
{
    Dwarf_Die next;
    bool found = dwarf_ok(file, dwarf_siblingof_b(file->debug, die, true, &next, &file->error));
    /* A damaged sibling pointer must not lead round in a circle. */
    if (found && dwarf_offset_of(file, next) <= dwarf_offset_of(file, die)) {
        dwarf_dealloc_die(next);
        found = false;
    }
    dwarf_dealloc_die(die);
    return found ? next : NULL;
}

static Dwarf_Attribute attribute_of(struct dwarf_file *file, Dwarf_Die die, Dwarf_Half name)
{
    Dwarf_Attribute attribute;
    return dwarf_ok(file, dwarf_attr(die, name, &attribute, &file->error)) ? attribute : NULL;
}

const char *dwarf_text_of(struct dwarf_file *file, Dwarf_Die die, Dwarf_Half name)
{
    Dwarf_Attribute attribute = attribute_of(file, die, name);
    if (!attribute)
        return NULL;
    char *text;
    bool found = dwarf_ok(file, dwarf_formstring(attribute, &text, &file->error));
    dwarf_dealloc_attribute(attribute);
    return found ? text : NULL;
}

uint64_t dwarf_number_of(struct dwarf_file *file, Dwarf_Die die, Dwarf_Half name)
{
    Dwarf_Attribute attribute = attribute_of(file, die, name);
    if (!attribute)
        return 0;
    Dwarf_Half form = 0;
    Dwarf_Unsigned number = 0;
    Dwarf_Signed signed_number = 0;
    dwarf_ok(file, dwarf_whatform(attribute, &form, &file->error));
    if (form == DW_FORM_implicit_const || form == DW_FORM_sdata)
        dwarf_ok(file, dwarf_formsdata(attribute, &signed_number, &file->error));
    else
        dwarf_ok(file, dwarf_formudata(attribute, &number, &file->error));
    dwarf_dealloc_attribute(attribute);
    return number + (uint64_t)signed_number;
}

uint64_t dwarf_reference_of(struct dwarf_file *file, Dwarf_Die die, Dwarf_Half name)
{
    Dwarf_Attribute attribute = attribute_of(file, die, name);
    if (!attribute)
        return 0;
    Dwarf_Off offset;
    bool found = dwarf_ok(file, dwarf_global_formref(attribute, &offset, &file->error));
    dwarf_dealloc_attribute(attribute);
    return found ? offset : 0;
}

struct cursor dwarf_block_of(struct dwarf_file *file, Dwarf_Die die, Dwarf_Half name)
{
    struct cursor result = {0};
    Dwarf_Attribute attribute = attribute_of(file, die, name);
    if (!attribute)
        return result;
    Dwarf_Block *block;
    if (dwarf_ok(file, dwarf_formblock(attribute, &block, &file->error))) {
        result = cursor_over(block->bl_data, block->bl_len, false);
        dwarf_dealloc(file->debug, block, DW_DLA_BLOCK);
    }
    dwarf_dealloc_attribute(attribute);
    return result;
}

unsigned dwarf_tag_of(struct dwarf_file *file, Dwarf_Die die)
{
    Dwarf_Half tag;
    return dwarf_ok(file, dwarf_tag(die, &tag, &file->error)) ? tag : 0;
}

uint64_t dwarf_offset_of(struct dwarf_file *file, Dwarf_Die die)
{
    Dwarf_Off offset;
    return dwarf_ok(file, dwarf_dieoffset(die, &offset, &file->error)) ? offset : 0;
}

struct range_sink {
    uint64_t base;
    void (*add)(void *context, uint64_t start, uint64_t end);
    void *context;
};

static void read_version_5_ranges(struct dwarf_file *file, Dwarf_Attribute attribute,
                                  Dwarf_Half form, uint64_t value, struct range_sink *sink)
{
    Dwarf_Rnglists_Head head;
    Dwarf_Unsigned count;
    Dwarf_Unsigned offset;
    if (!dwarf_ok(file, dwarf_rnglists_get_rle_head(attribute, form, value, &head, &count, &offset,
                                                    &file->error)))
        return;
    for (Dwarf_Unsigned i = 0; i < count; i++) {
        unsigned length;
        unsigned code;
        Dwarf_Unsigned raw[2];
        Dwarf_Unsigned start;
        Dwarf_Unsigned end;
        Dwarf_Bool unavailable = false;
        if (!dwarf_ok(file,
                      dwarf_get_rnglists_entry_fields_a(head, i, &length, &code, &raw[0], &raw[1],
                                                        &unavailable, &start, &end, &file->error)))
            break;
        /* Releases differ on the base of an offset pair, so it is followed here. */
        if (code == DW_RLE_base_address || code == DW_RLE_base_addressx)
            sink->base = start;
        else if (code == DW_RLE_offset_pair)
            sink->add(sink->context, sink->base + raw[0], sink->base + raw[1]);
        else if (code != DW_RLE_end_of_list && !unavailable)
            sink->add(sink->context, start, end);
    }
    dwarf_dealloc_rnglists_head(head);
}

static void read_older_ranges(struct dwarf_file *file, Dwarf_Die die, uint64_t offset,
                              struct range_sink *sink)
{
    Dwarf_Ranges *ranges;
    Dwarf_Signed count;
    Dwarf_Unsigned size;
    Dwarf_Off real_offset;
    if (!dwarf_ok(file, dwarf_get_ranges_b(file->debug, offset, die, &real_offset, &ranges, &count,
                                           &size, &file->error)))
        return;
    for (const Dwarf_Ranges *at = ranges; at < ranges + count; at++) {
        if (at->dwr_type == DW_RANGES_ADDRESS_SELECTION)
            sink->base = at->dwr_addr2;
        else if (at->dwr_type == DW_RANGES_ENTRY)
            sink->add(sink->context, sink->base + at->dwr_addr1, sink->base + at->dwr_addr2);
    }
#ifdef DW_LIBDWARF_VERSION_MAJOR
    dwarf_dealloc_ranges(file->debug, ranges, count);
#else
    dwarf_ranges_dealloc(file->debug, ranges, count);
#endif
}

static void read_range_list(struct dwarf_file *file, Dwarf_Die die, Dwarf_Attribute attribute,
                            struct range_sink *sink)
{
    Dwarf_Half form = 0;
    Dwarf_Half version = 0;
    Dwarf_Half offset_size;
    Dwarf_Unsigned value;
    dwarf_ok(file, dwarf_whatform(attribute, &form, &file->error));
    dwarf_get_version_of_die(die, &version, &offset_size);
    if (!dwarf_ok(file, form == DW_FORM_sec_offset
                            ? dwarf_global_formref(attribute, &value, &file->error)
                            : dwarf_formudata(attribute, &value, &file->error)))
        return;
    if (version >= 5)
        read_version_5_ranges(file, attribute, form, value, sink);
    else
        read_older_ranges(file, die, value, sink);
}

void dwarf_each_range(struct dwarf_file *file, Dwarf_Die die, uint64_t base,
                      void (*add)(void *context, uint64_t start, uint64_t end), void *context)
{
    Dwarf_Attribute list = attribute_of(file, die, DW_AT_ranges);
    if (list) {
        read_range_list(file, die, list, &(struct range_sink){base, add, context});
        dwarf_dealloc_attribute(list);
        return;
    }
    Dwarf_Addr start;
    Dwarf_Addr end;
    Dwarf_Half form;
    enum Dwarf_Form_Class class;
    if (dwarf_ok(file, dwarf_lowpc(die, &start, &file->error)) &&
        dwarf_ok(file, dwarf_highpc_b(die, &end, &form, &class, &file->error)))
        add(context, start, class == DW_FORM_CLASS_CONSTANT ? start + end : end);
}
