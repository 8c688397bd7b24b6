#include "image/dwarf/library.h"

#include <stddef.h>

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

bool dwarf_sound(struct dwarf_file *file, int result)
{
    file->damaged |= result == DW_DLV_ERROR;
    return dwarf_ok(file, result);
}

bool dwarf_fits(struct dwarf_file *file, bool succeeded)
{
    file->out_of_memory |= !succeeded;
    return succeeded;
}

Dwarf_Die dwarf_next_unit(struct dwarf_file *file, enum dwarf_units units)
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
    Dwarf_Sig8 signature = {0};
    Dwarf_Die root;
    bool of_code = units == UNITS_OF_CODE;
    if (!file->debug || !file->sections.of[of_code ? SECTION_INFO : SECTION_TYPES].bytes.left)
        return NULL;
    while (dwarf_sound(file, dwarf_next_cu_header_d(file->debug, of_code, &length, &version,
                                                    &abbreviations, &address_size, &length_size,
                                                    &extension_size, &signature, &type_offset,
                                                    &next, &kind, &file->error))) {
        file->unit = (struct dwarf_unit_header){
            version, address_size, length_size,
            bytes_load((const uint8_t *)signature.signature, sizeof signature.signature, false)};
        if (!address_size || address_size > sizeof(uint64_t))
            file->damaged = true;
        else if (dwarf_sound(file,
                             dwarf_siblingof_b(file->debug, NULL, of_code, &root, &file->error)))
            return root;
    }
    return NULL;
}

Dwarf_Die dwarf_entry_at(struct dwarf_file *file, uint64_t offset)
{
    Dwarf_Die die;
    int result = dwarf_offdie_b(file->debug, offset - file->first_offset, true, &die, &file->error);
    return dwarf_sound(file, result) ? die : NULL;
}

Dwarf_Die dwarf_first_child(struct dwarf_file *file, Dwarf_Die die)
{
    Dwarf_Die child;
    return dwarf_sound(file, dwarf_child(die, &child, &file->error)) ? child : NULL;
}

Dwarf_Die dwarf_next_sibling(struct dwarf_file *file, Dwarf_Die die)
{
    Dwarf_Die next;
    bool found =
        dwarf_sound(file, dwarf_siblingof_b(file->debug, die, dwarf_get_die_infotypes_flag(die),
                                            &next, &file->error));
    /* A damaged sibling pointer must not lead round in a circle. */
    if (found && dwarf_offset_of(file, next) <= dwarf_offset_of(file, die)) {
        dwarf_dealloc_die(next);
        found = false;
        file->damaged = true;
    }
    dwarf_dealloc_die(die);
    return found ? next : NULL;
}

bool dwarf_has(struct dwarf_file *file, Dwarf_Die die, Dwarf_Half name)
{
    Dwarf_Bool has = false;
    return dwarf_ok(file, dwarf_hasattr(die, name, &has, &file->error)) && has;
}

static Dwarf_Attribute attribute_of(struct dwarf_file *file, Dwarf_Die die, Dwarf_Half name)
{
    Dwarf_Attribute attribute;
    return dwarf_ok(file, dwarf_attr(die, name, &attribute, &file->error)) ? attribute : NULL;
}

static Dwarf_Half form_of(struct dwarf_file *file, Dwarf_Attribute attribute)
{
    Dwarf_Half form;
    return dwarf_ok(file, dwarf_whatform(attribute, &form, &file->error)) ? form : 0;
}

static const char *text_in_supplement(struct dwarf_file *file, Dwarf_Attribute attribute)
{
    Dwarf_Off offset;
    if (!file->supplement ||
        !dwarf_ok(file, dwarf_global_formref(attribute, &offset, &file->error)))
        return NULL;
    struct cursor strings = dwarf_section_from(&file->supplement->sections, SECTION_STR, offset);
    const char *text = cursor_string(&strings);
    return strings.failed ? NULL : text;
}

const char *dwarf_text_of(struct dwarf_file *file, Dwarf_Die die, Dwarf_Half name)
{
    Dwarf_Attribute attribute = attribute_of(file, die, name);
    if (!attribute)
        return NULL;
    Dwarf_Half form = form_of(file, attribute);
    const char *text = NULL;
    char *own;
    if (form == DW_FORM_GNU_strp_alt || form == DW_FORM_strp_sup)
        text = text_in_supplement(file, attribute);
    else if (dwarf_sound(file, dwarf_formstring(attribute, &own, &file->error)))
        text = own;
    dwarf_dealloc_attribute(attribute);
    return text;
}

static int read_value(Dwarf_Attribute attribute, Dwarf_Half form, struct dwarf_value *value,
                      Dwarf_Error *error)
{
    Dwarf_Unsigned number = 0;
    Dwarf_Signed signed_number = 0;
    int result;
    value->kind = form == DW_FORM_rnglistx ? VALUE_LIST_INDEX : VALUE_NUMBER;
    switch (form) {
    case DW_FORM_addr:
        value->kind = VALUE_ADDRESS;
        result = dwarf_formaddr(attribute, &number, error);
        break;
    case DW_FORM_addrx:
    case DW_FORM_addrx1:
    case DW_FORM_addrx2:
    case DW_FORM_addrx3:
    case DW_FORM_addrx4:
    case DW_FORM_GNU_addr_index:
        value->kind = VALUE_ADDRESS_INDEX;
        result = dwarf_get_debug_addr_index(attribute, &number, error);
        break;
    case DW_FORM_sec_offset:
        result = dwarf_global_formref(attribute, &number, error);
        break;
    case DW_FORM_implicit_const:
    case DW_FORM_sdata:
        result = dwarf_formsdata(attribute, &signed_number, error);
        break;
    default:
        result = dwarf_formudata(attribute, &number, error);
    }
    value->number = number + (uint64_t)signed_number;
    return result;
}

struct dwarf_value dwarf_value_of(struct dwarf_file *file, Dwarf_Die die, Dwarf_Half name)
{
    struct dwarf_value value = {VALUE_ABSENT};
    Dwarf_Attribute attribute = attribute_of(file, die, name);
    if (!attribute)
        return value;
    if (!dwarf_ok(file, read_value(attribute, form_of(file, attribute), &value, &file->error)))
        value = (struct dwarf_value){VALUE_ABSENT};
    dwarf_dealloc_attribute(attribute);
    return value;
}

uint64_t dwarf_number_of(struct dwarf_file *file, Dwarf_Die die, Dwarf_Half name)
{
    return dwarf_value_of(file, die, name).number;
}

static bool leads_to_supplement(Dwarf_Half form)
{
    return form == DW_FORM_GNU_ref_alt || form == DW_FORM_ref_sup4 || form == DW_FORM_ref_sup8;
}

/* libdwarf does not read version 5's references to a supplement, but tells where they are. */
static bool read_reference(struct dwarf_file *file, Dwarf_Die die, Dwarf_Attribute attribute,
                           Dwarf_Half form, Dwarf_Off *offset)
{
    if (form != DW_FORM_ref_sup4 && form != DW_FORM_ref_sup8)
        return dwarf_ok(file, dwarf_global_formref(attribute, offset, &file->error));
    if (!dwarf_sound(file, dwarf_attr_offset(die, attribute, offset, &file->error)))
        return false;
    struct cursor bytes = dwarf_section_from(&file->sections, SECTION_INFO, *offset);
    *offset = cursor_uint(&bytes, form == DW_FORM_ref_sup4 ? 4 : 8);
    return !bytes.failed;
}

uint64_t dwarf_reference_of(struct dwarf_file *file, Dwarf_Die die, Dwarf_Half name)
{
    Dwarf_Attribute attribute = attribute_of(file, die, name);
    if (!attribute)
        return 0;
    Dwarf_Half form = form_of(file, attribute);
    bool elsewhere = leads_to_supplement(form);
    Dwarf_Off offset;
    bool found = read_reference(file, die, attribute, form, &offset);
    dwarf_dealloc_attribute(attribute);
    if (!found || (elsewhere && !file->supplement))
        return 0;
    return (elsewhere ? file->supplement : file)->first_offset + offset;
}

static Dwarf_Die follow_signature(struct dwarf_file *file, Dwarf_Attribute attribute)
{
    Dwarf_Sig8 signature;
    Dwarf_Bool of_code;
    Dwarf_Die die;
    bool found = dwarf_ok(file, dwarf_formsig8(attribute, &signature, &file->error)) &&
                 dwarf_ok(file, dwarf_find_die_given_sig8(file->debug, &signature, &die, &of_code,
                                                          &file->error));
    return found ? die : NULL;
}

Dwarf_Die dwarf_follow(struct dwarf_file **file, Dwarf_Die die, Dwarf_Half name)
{
    struct dwarf_file *from = *file;
    Dwarf_Attribute attribute = attribute_of(from, die, name);
    if (!attribute)
        return NULL;
    Dwarf_Half form = form_of(from, attribute);
    struct dwarf_file *to = leads_to_supplement(form) ? from->supplement : from;
    bool of_code = to != from || form == DW_FORM_ref_addr || dwarf_get_die_infotypes_flag(die);
    Dwarf_Off offset;
    Dwarf_Die found = NULL;
    if (form == DW_FORM_ref_sig8)
        found = follow_signature(from, attribute);
    else if (to && to->debug && read_reference(from, die, attribute, form, &offset) &&
             dwarf_ok(to, dwarf_offdie_b(to->debug, offset, of_code, &found, &to->error)))
        *file = to;
    dwarf_dealloc_attribute(attribute);
    return found;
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
    return dwarf_ok(file, dwarf_dieoffset(die, &offset, &file->error)) ? file->first_offset + offset
                                                                       : 0;
}
