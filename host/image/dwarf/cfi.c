#include "image/dwarf/cfi.h"

#include "image/dwarf/debug_info.h"

enum {
    /* Arm numbers its floating-point registers from 256; libdwarf refuses any past the table. */
    TABLE_SIZE = 320,
    MAX_LISTS = 2,
};

struct cfi_tables {
    struct cfi_list {
        Dwarf_Cie *cies;
        Dwarf_Signed cie_count;
        Dwarf_Fde *fdes;
        Dwarf_Signed fde_count;
    } lists[MAX_LISTS];
    size_t list_count;
    VECTOR(Dwarf_Fde) records;
    struct spans spans;
};

static bool range_of(struct module *module, Dwarf_Fde record, struct span *range)
{
    struct dwarf_file *file = &module->debug->files.main;
    Dwarf_Addr start;
    Dwarf_Unsigned size;
    if (!dwarf_ok(file, dwarf_get_fde_range(record, &start, &size, NULL, NULL, NULL, NULL, NULL,
                                            &file->error)))
        return false;
    range->start = start & module->code_mask;
    range->end = range->start + size;
    return range->start < range->end;
}

/* Records of discarded code lie from address 0 up. Those that fit a function exactly come last. */
static bool index_list(struct module *module, const struct cfi_list *list, bool exact_ones)
{
    struct cfi_tables *table = module->cfi;
    struct span at_zero = {0};
    unsigned count_at_zero = 0;
    for (Dwarf_Signed i = 0; i < list->fde_count; i++) {
        struct span range = {.value = (uint32_t)table->records.count};
        if (!range_of(module, list->fdes[i], &range))
            continue;
        const struct module_function *function = module_function_at(module, range.start);
        bool starts = function && function->start == range.start;
        bool exact = starts && function->end == range.end;
        bool plausible = range.start && (starts || range.start >= module->debug->discarded_end);
        if (exact != exact_ones || !(exact || plausible))
            continue;
        if (!vector_push(&table->records, list->fdes[i]) ||
            (range.start && !vector_push(&table->spans.list, range)))
            return false;
        if (!range.start && count_at_zero++ == 0)
            at_zero = range;
    }
    /* Among several of one size at 0 there is no telling; the code itself is followed instead. */
    return count_at_zero != 1 || vector_push(&table->spans.list, at_zero);
}

static bool read_tables(struct module *module)
{
    struct dwarf_file *file = &module->debug->files.main;
    struct cfi_tables *table = module->cfi = calloc(1, sizeof *table);
    if (!table)
        return false;

    dwarf_set_frame_rule_table_size(file->debug, TABLE_SIZE);
    dwarf_set_frame_rule_initial_value(file->debug, DW_FRAME_SAME_VAL);
    dwarf_set_frame_cfa_value(file->debug, DW_FRAME_CFA_COL3);
    for (int i = 0; i < MAX_LISTS; i++) {
        struct cfi_list *list = &table->lists[table->list_count];
        table->list_count += dwarf_ok(file, (i ? dwarf_get_fde_list : dwarf_get_fde_list_eh)(
                                                file->debug, &list->cies, &list->cie_count,
                                                &list->fdes, &list->fde_count, &file->error));
    }
    for (int exact = 0; exact < 2; exact++)
        for (size_t i = 0; i < table->list_count; i++)
            dwarf_fits(file, index_list(module, &table->lists[i], exact));
    if (!dwarf_fits(file, spans_flatten(&table->spans)))
        table->spans.list.count = 0;
    return !file->out_of_memory;
}

void cfi_free(struct module *module)
{
    struct cfi_tables *table = module->cfi;
    if (!table)
        return;
    for (struct cfi_list *list = table->lists; list < table->lists + table->list_count; list++)
#ifdef DW_LIBDWARF_VERSION_MAJOR
        dwarf_dealloc_fde_cie_list(module->debug->files.main.debug, list->cies, list->cie_count,
                                   list->fdes, list->fde_count);
#else
        dwarf_fde_cie_list_dealloc(module->debug->files.main.debug, list->cies, list->cie_count,
                                   list->fdes, list->fde_count);
#endif
    vector_free(&table->records);
    vector_free(&table->spans.list);
    free(table);
}

static int64_t offset_of(const Dwarf_Regtable_Entry3 *entry)
{
#ifdef DW_LIBDWARF_VERSION_MAJOR
    return (int64_t)entry->dw_offset;
#else
    return (int64_t)entry->dw_offset_or_block_len;
#endif
}

static struct cfi_place place_of(const struct cpu *cpu, const Dwarf_Regtable_Entry3 *entry)
{
    int32_t offset = (int32_t)offset_of(entry);
    if (entry->dw_value_type == DW_EXPR_VAL_OFFSET)
        return (struct cfi_place){CFI_CFA_PLUS, offset};
    if (entry->dw_value_type != DW_EXPR_OFFSET)
        return (struct cfi_place){CFI_UNKNOWN};
    if (entry->dw_offset_relevant)
        return (struct cfi_place){CFI_SAVED, offset};
    if (entry->dw_regnum < cpu->general_count)
        return (struct cfi_place){CFI_IN_REGISTER, entry->dw_regnum};
    if (entry->dw_regnum == DW_FRAME_SAME_VAL)
        return (struct cfi_place){CFI_UNCHANGED};
    return (struct cfi_place){entry->dw_regnum == DW_FRAME_UNDEFINED_VAL ? CFI_UNDEFINED
                                                                         : CFI_UNKNOWN};
}

static void convert(const struct cpu *cpu, const Dwarf_Regtable3 *from, unsigned return_column,
                    struct cfi_row *row)
{
    const Dwarf_Regtable_Entry3 *cfa = &from->rt3_cfa_rule;
    bool plain = cfa->dw_value_type == DW_EXPR_OFFSET && cfa->dw_regnum < cpu->general_count;
    row->found = true;
    row->cfa_slot = plain ? cfa->dw_regnum : CPU_NONE;
    row->cfa_offset = offset_of(cfa);
    row->return_column = return_column;
    row->return_address = place_of(cpu, &from->rt3_rules[return_column]);
    for (unsigned slot = 0; slot < cpu->general_count; slot++)
        row->registers[slot] = place_of(cpu, &from->rt3_rules[slot]);
}

static bool return_column_of(struct dwarf_file *file, Dwarf_Fde record, Dwarf_Half *column)
{
    Dwarf_Cie common;
    Dwarf_Unsigned size;
    Dwarf_Small version;
    char *augmenter;
    Dwarf_Unsigned code_factor;
    Dwarf_Signed data_factor;
    Dwarf_Unsigned program_size;
    Dwarf_Half offset_size;
    return dwarf_ok(file, dwarf_get_cie_of_fde(record, &common, &file->error)) &&
           dwarf_ok(file, dwarf_get_cie_info_b(common, &size, &version, &augmenter, &code_factor,
                                               &data_factor, column, &(dwarf_bytes){0},
                                               &program_size, &offset_size, &file->error)) &&
           *column < TABLE_SIZE;
}

static bool is_blank(struct dwarf_file *file, Dwarf_Fde record)
{
    dwarf_bytes program;
    Dwarf_Unsigned size;
    if (!dwarf_ok(file, dwarf_get_fde_instr_bytes(record, &program, &size, &file->error)))
        return false;
    while (size && ((const uint8_t *)program)[size - 1] == DW_CFA_nop)
        size--;
    return size == 0;
}

bool cfi_row_at(struct module *module, uint64_t address, struct cfi_row *row)
{
    struct dwarf_file *file = &module->debug->files.main;
    row->found = false;
    if (!file->debug)
        return true;
    if (!module->cfi && !read_tables(module))
        return false;
    uint32_t index = spans_find(&module->cfi->spans, address);
    if (index == MAP_NONE)
        return true;

    Dwarf_Fde record = module->cfi->records.items[index];
    Dwarf_Regtable_Entry3 columns[TABLE_SIZE] = {0};
    Dwarf_Regtable3 table = {.rt3_reg_table_size = TABLE_SIZE, .rt3_rules = columns};
    Dwarf_Addr start;
    Dwarf_Half return_column;
    /* Some assemblers leave the Thumb bit in a record's start, and so in all its rows. */
    if (dwarf_ok(file, dwarf_get_fde_range(record, &start, NULL, NULL, NULL, NULL, NULL, NULL,
                                           &file->error)) &&
        return_column_of(file, record, &return_column) &&
        dwarf_ok(file, dwarf_get_fde_info_for_all_regs3(
                           record, address + (start - (start & module->code_mask)), &table, &start,
                           &file->error))) {
        convert(module->info.cpu, &table, return_column, row);
        row->blank = is_blank(file, record);
    }
    return !file->out_of_memory;
}
