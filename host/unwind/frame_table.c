#include "unwind/frame_rule.h"

#include "image/debug_info.h"

enum {
    /* Arm numbers its floating-point registers from 256; libdwarf refuses any past the table. */
    TABLE_SIZE = 320,
    MAX_LISTS = 2,
};

struct frame_table {
    struct frame_list {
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
    struct dwarf_file *file = &module->debug->file;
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
static bool index_list(struct module *module, const struct frame_list *list, bool exact_ones)
{
    struct frame_table *table = module->frames;
    struct span at_zero = {0};
    unsigned count_at_zero = 0;
    for (Dwarf_Signed i = 0; i < list->fde_count; i++) {
        struct span range = {.value = (uint32_t)table->records.count};
        if (!range_of(module, list->fdes[i], &range))
            continue;
        const struct module_function *function = module_function_at(module, range.start);
        bool starts = function && function->start == range.start;
        bool exact = starts && function->end == range.end;
        bool plausible = range.start && (starts || range.start >= module->debug->doubtful_end);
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

bool frame_table_read(struct module *module)
{
    struct dwarf_file *file = &module->debug->file;
    struct frame_table *table = module->frames = calloc(1, sizeof *table);
    if (!table || !file->debug)
        return table != NULL;

    dwarf_set_frame_rule_table_size(file->debug, TABLE_SIZE);
    dwarf_set_frame_rule_initial_value(file->debug, DW_FRAME_SAME_VAL);
    dwarf_set_frame_cfa_value(file->debug, DW_FRAME_CFA_COL3);
    for (int i = 0; i < MAX_LISTS; i++) {
        struct frame_list *list = &table->lists[table->list_count];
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

void frame_table_free(struct module *module)
{
    struct frame_table *table = module->frames;
    if (!table)
        return;
    for (struct frame_list *list = table->lists; list < table->lists + table->list_count; list++)
#ifdef DW_LIBDWARF_VERSION_MAJOR
        dwarf_dealloc_fde_cie_list(module->debug->file.debug, list->cies, list->cie_count,
                                   list->fdes, list->fde_count);
#else
        dwarf_fde_cie_list_dealloc(module->debug->file.debug, list->cies, list->cie_count,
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

/* `own` is the slot that holds the value where the table says that it is unchanged. */
static struct term term_of(const struct cpu *cpu, const Dwarf_Regtable_Entry3 *entry, int own,
                           struct term caller_sp)
{
    int64_t offset = caller_sp.offset + (int64_t)(int32_t)offset_of(entry);
    if (entry->dw_value_type == DW_EXPR_VAL_OFFSET)
        return term_make(TERM_SUM, caller_sp.base, offset);
    if (entry->dw_value_type != DW_EXPR_OFFSET)
        return (struct term){0};
    if (entry->dw_offset_relevant)
        return term_make(TERM_LOAD, caller_sp.base, offset);
    if (entry->dw_regnum < cpu->general_count)
        return term_make(TERM_SUM, entry->dw_regnum, 0);
    if (entry->dw_regnum == DW_FRAME_SAME_VAL && own != CPU_NONE)
        return term_make(TERM_SUM, own, 0);
    return (struct term){0};
}

static void convert(const struct cpu *cpu, const Dwarf_Regtable3 *row, unsigned return_column,
                    struct frame_rule *rule)
{
    const Dwarf_Regtable_Entry3 *frame = &row->rt3_cfa_rule;
    const Dwarf_Regtable_Entry3 *returns = &row->rt3_rules[return_column];
    if (returns->dw_value_type == DW_EXPR_OFFSET && returns->dw_regnum == DW_FRAME_UNDEFINED_VAL) {
        rule->state = RULE_OUTERMOST;
        return;
    }
    if (frame->dw_value_type != DW_EXPR_OFFSET || frame->dw_regnum >= cpu->general_count)
        return;
    rule->caller_sp = term_make(TERM_SUM, frame->dw_regnum, offset_of(frame));
    int link = return_column < cpu->general_count ? (int)return_column : cpu->link;
    rule->return_address = term_of(cpu, returns, link, rule->caller_sp);
    for (unsigned slot = 0; slot < cpu->general_count; slot++)
        rule->preserved[slot] = term_of(cpu, &row->rt3_rules[slot], (int)slot, rule->caller_sp);
    if (rule->caller_sp.kind != TERM_UNKNOWN && rule->return_address.kind != TERM_UNKNOWN)
        rule->state = RULE_FOUND;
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

bool frame_table_rule(struct module *module, uint64_t address, struct frame_rule *rule, bool *blank)
{
    struct dwarf_file *file = &module->debug->file;
    *rule = (struct frame_rule){RULE_MISSING};
    *blank = false;
    uint32_t index = spans_find(&module->frames->spans, address);
    if (index == MAP_NONE)
        return true;

    Dwarf_Fde record = module->frames->records.items[index];
    Dwarf_Regtable_Entry3 columns[TABLE_SIZE] = {0};
    Dwarf_Regtable3 row = {.rt3_reg_table_size = TABLE_SIZE, .rt3_rules = columns};
    Dwarf_Addr start;
    Dwarf_Half return_column;
    /* Some assemblers leave the Thumb bit in a record's start, and so in all its rows. */
    if (dwarf_ok(file, dwarf_get_fde_range(record, &start, NULL, NULL, NULL, NULL, NULL, NULL,
                                           &file->error)) &&
        return_column_of(file, record, &return_column) &&
        dwarf_ok(file, dwarf_get_fde_info_for_all_regs3(
                           record, address + (start - (start & module->code_mask)), &row, &start,
                           &file->error))) {
        convert(module->info.cpu, &row, return_column, rule);
        *blank = is_blank(file, record);
    }
    return !file->out_of_memory;
}
