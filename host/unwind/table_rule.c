/* Turns a row of the compiler's unwind tables into a rule. */
#include "unwind/rule.h"

#include "image/dwarf/cfi.h"

/* `own` is the slot that holds the value where the table says that it is unchanged. */
static struct term term_of(struct cfi_place place, int own, struct term caller_sp)
{
    int64_t offset = (int64_t)caller_sp.offset + place.number;
    switch (place.kind) {
    case CFI_UNCHANGED:
        return own == CPU_NONE ? (struct term){0} : term_make(TERM_SUM, own, 0);
    case CFI_IN_REGISTER:
        return term_make(TERM_SUM, place.number, 0);
    case CFI_SAVED:
        return term_make(TERM_LOAD, caller_sp.base, offset);
    case CFI_CFA_PLUS:
        return term_make(TERM_SUM, caller_sp.base, offset);
    default:
        return (struct term){0};
    }
}

static void convert(const struct cpu *cpu, const struct cfi_row *row, struct unwind_rule *rule)
{
    if (row->return_address.kind == CFI_UNDEFINED) {
        rule->state = RULE_OUTERMOST;
        return;
    }
    if (row->cfa_slot == CPU_NONE)
        return;
    rule->caller_sp = term_make(TERM_SUM, row->cfa_slot, row->cfa_offset);
    int link = row->return_column < cpu->general_count ? (int)row->return_column : cpu->link;
    rule->return_address = term_of(row->return_address, link, rule->caller_sp);
    for (unsigned slot = 0; slot < cpu->general_count; slot++)
        rule->preserved[slot] = term_of(row->registers[slot], (int)slot, rule->caller_sp);
    if (rule->caller_sp.kind != TERM_UNKNOWN && rule->return_address.kind != TERM_UNKNOWN)
        rule->state = RULE_FOUND;
}

bool rule_from_table(struct module *module, uint64_t address, struct unwind_rule *rule, bool *blank)
{
    struct cfi_row row;
    bool fits = cfi_row_at(module, address, &row);
    *rule = (struct unwind_rule){RULE_MISSING};
    *blank = row.found && row.blank;
    if (row.found)
        convert(module->info.cpu, &row, rule);
    return fits;
}
