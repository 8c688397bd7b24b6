#include "image/dwarf/line_program.h"

#include <dwarf.h>

enum {
    MAX_OPCODE = 255
};

struct header {
    struct line_program *program;
    const struct dwarf_sections *sections;
    struct cursor bytes;
    unsigned offset_size;
};

static const struct line_registers first_registers = {.file = 1, .line = 1};

/* The next `size` bytes, as a cursor of their own. */
static struct cursor take_part(struct cursor *from, uint64_t size)
{
    const uint8_t *start = cursor_take(from, size <= from->left ? size : SIZE_MAX);
    struct cursor part = cursor_over(start, start ? size : 0, from->big_endian);
    part.failed = !start;
    return part;
}

static void add_folder(struct line_program *program, const char *folder)
{
    program->out_of_memory |= !vector_push(&program->folders, folder);
}

static void add_file(struct line_program *program, const char *name, uint64_t folder)
{
    struct line_file file = {folder < program->folders.count ? program->folders.items[folder] : "",
                             name};
    program->out_of_memory |= !vector_push(&program->files, file);
}

/* An entry of versions 2 to 4. False at the end of their list. */
static bool read_old_file(struct line_program *program, struct cursor *bytes)
{
    const char *name = cursor_string(bytes);
    if (!name[0])
        return false;
    add_file(program, name, cursor_varint(bytes));
    cursor_varint(bytes); /* Its time, */
    cursor_varint(bytes); /* and its size. */
    return true;
}

static void read_old_lists(struct header *header)
{
    add_folder(header->program, "");
    for (const char *folder; (folder = cursor_string(&header->bytes))[0];)
        add_folder(header->program, folder);
    add_file(header->program, NULL, 0);
    while (read_old_file(header->program, &header->bytes))
        continue;
}

struct field {
    const char *text;
    uint64_t number;
};

static struct field read_string_in(struct header *header, enum dwarf_section section)
{
    uint64_t offset = cursor_uint(&header->bytes, header->offset_size);
    struct cursor strings = dwarf_section_from(header->sections, section, offset);
    struct field field = {cursor_string(&strings)};
    header->bytes.failed |= strings.failed;
    return field;
}

static struct field read_field(struct header *header, uint64_t form)
{
    struct cursor *bytes = &header->bytes;
    switch (form) {
    case DW_FORM_string:
        return (struct field){cursor_string(bytes)};
    case DW_FORM_line_strp:
        return read_string_in(header, SECTION_LINE_STR);
    case DW_FORM_strp:
        return read_string_in(header, SECTION_STR);
    case DW_FORM_udata:
        return (struct field){"", cursor_varint(bytes)};
    case DW_FORM_data1:
        return (struct field){"", cursor_u8(bytes)};
    case DW_FORM_data2:
        return (struct field){"", cursor_u16(bytes)};
    case DW_FORM_data4:
        return (struct field){"", cursor_u32(bytes)};
    case DW_FORM_data8:
        return (struct field){"", cursor_uint(bytes, 8)};
    case DW_FORM_data16:
        take_part(bytes, 16);
        return (struct field){""};
    case DW_FORM_block:
        take_part(bytes, cursor_varint(bytes));
        return (struct field){""};
    default:
        bytes->failed = true;
        return (struct field){""};
    }
}

/* A list of version 5 starts with the meaning and form of each field of its entries. */
static void read_list(struct header *header, bool of_files)
{
    struct cursor *bytes = &header->bytes;
    unsigned field_count = cursor_u8(bytes);
    const struct cursor layout = *bytes;
    for (unsigned i = 0; i < 2 * field_count; i++)
        cursor_varint(bytes);
    uint64_t count = cursor_varint(bytes);
    bytes->failed |= count && !field_count;

    for (uint64_t entry = 0; entry < count && !bytes->failed; entry++) {
        struct cursor fields = layout;
        const char *path = "";
        uint64_t folder = 0;
        for (unsigned i = 0; i < field_count; i++) {
            uint64_t meaning = cursor_varint(&fields);
            struct field field = read_field(header, cursor_varint(&fields));
            path = meaning == DW_LNCT_path ? field.text : path;
            folder = meaning == DW_LNCT_directory_index ? field.number : folder;
        }
        if (of_files) {
            add_file(header->program, path, folder);
        } else if (entry) {
            add_folder(header->program, path);
        } else {
            header->program->compilation_folder = path;
            add_folder(header->program, "");
        }
    }
}

static bool read_header(struct header *header, unsigned version)
{
    struct line_program *program = header->program;
    struct cursor *bytes = &header->bytes;
    program->instruction_size = cursor_u8(bytes);
    /* Only VLIW code has more, and its rows would need an index beside the address. */
    unsigned operations_per_instruction = version >= 4 ? cursor_u8(bytes) : 1;
    cursor_u8(bytes); /* Whether rows are statements. */
    program->line_base = (int8_t)cursor_u8(bytes);
    program->line_range = cursor_u8(bytes);
    program->opcode_base = cursor_u8(bytes);
    if (operations_per_instruction > 1 || !program->line_range || !program->opcode_base)
        return false;
    program->operand_counts = cursor_take(bytes, program->opcode_base - 1U);
    if (version >= 5) {
        read_list(header, false);
        read_list(header, true);
    } else {
        read_old_lists(header);
    }
    return !bytes->failed;
}

void line_program_open(struct line_program *program, const struct dwarf_sections *sections,
                       uint64_t offset)
{
    *program = (struct line_program){.registers = first_registers};
    struct cursor section = dwarf_section_from(sections, SECTION_LINE, offset);
    uint64_t size = cursor_u32(&section);
    unsigned offset_size = size == UINT32_MAX ? 8 : 4;
    program->code = take_part(&section, offset_size == 8 ? cursor_uint(&section, 8) : size);

    struct cursor *code = &program->code;
    unsigned version = cursor_u16(code);
    if (version >= 5)
        cursor_take(code, 2); /* The sizes of an address and of a segment selector. */
    struct header header = {program, sections, take_part(code, cursor_uint(code, offset_size)),
                            offset_size};
    program->damaged = version < 2 || version > 5 || !read_header(&header, version);
}

void line_program_close(struct line_program *program)
{
    vector_free(&program->files);
    vector_free(&program->folders);
}

/* Signed LEB128, of which a line keeps 32 bits. */
static uint32_t read_line_step(struct cursor *code)
{
    uint32_t value = 0;
    uint32_t weight = 1;
    uint8_t byte;
    do {
        byte = cursor_u8(code);
        value += (byte & 0x7fU) * weight;
        weight <<= 7;
    } while (byte & 0x80);
    return byte & 0x40 ? value - weight : value;
}

static void advance(struct line_program *program, uint64_t instructions)
{
    program->registers.address += instructions * program->instruction_size;
}

/* These two give whether the opcode makes a row. */
static bool run_extended(struct line_program *program)
{
    struct cursor operands = take_part(&program->code, cursor_varint(&program->code));
    /* Some assemblers pad with opcodes of no length, which read as 0 here. */
    switch (cursor_u8(&operands)) {
    case DW_LNE_end_sequence:
        program->registers.ends_sequence = true;
        return true;
    case DW_LNE_set_address:
        program->damaged |= !operands.left || operands.left > sizeof(uint64_t);
        if (!program->damaged)
            program->registers.address = cursor_uint(&operands, operands.left);
        return false;
    case DW_LNE_set_discriminator:
        program->registers.discriminator = (uint32_t)cursor_varint(&operands);
        return false;
    case DW_LNE_define_file:
        read_old_file(program, &operands);
        return false;
    default:
        return false;
    }
}

static bool run_standard(struct line_program *program, unsigned opcode)
{
    struct cursor *code = &program->code;
    switch (opcode) {
    case DW_LNS_copy:
        return true;
    case DW_LNS_advance_pc:
        advance(program, cursor_varint(code));
        break;
    case DW_LNS_advance_line:
        program->registers.line += read_line_step(code);
        break;
    case DW_LNS_set_file:
        program->registers.file = cursor_varint(code);
        break;
    case DW_LNS_const_add_pc:
        advance(program, (unsigned)(MAX_OPCODE - program->opcode_base) / program->line_range);
        break;
    case DW_LNS_fixed_advance_pc:
        program->registers.address += cursor_u16(code);
        break;
    default: /* Columns and flags, and what later versions may add. */
        for (unsigned i = 0; i < program->operand_counts[opcode - 1]; i++)
            cursor_varint(code);
    }
    return false;
}

bool line_program_next(struct line_program *program, struct line_registers *row)
{
    bool makes_row = false;
    while (!makes_row && program->code.left && !program->damaged && !program->out_of_memory) {
        unsigned opcode = cursor_u8(&program->code);
        if (opcode >= program->opcode_base) {
            unsigned steps = opcode - program->opcode_base;
            advance(program, steps / program->line_range);
            program->registers.line +=
                (uint32_t)(program->line_base + (int)(steps % program->line_range));
            makes_row = true;
        } else {
            makes_row = opcode ? run_standard(program, opcode) : run_extended(program);
        }
    }
    program->damaged |= program->code.failed;
    *row = program->registers;
    program->registers.discriminator = 0;
    if (row->ends_sequence)
        program->registers = first_registers;
    return makes_row;
}
