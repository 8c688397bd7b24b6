#include "unwind/symbolic.h"

static const struct term unknown = {0};

void machine_start(struct machine *machine, const struct cpu *cpu, uint64_t pc)
{
    *machine = (struct machine){.cpu = cpu, .pc = pc};
    for (unsigned slot = 0; slot < cpu->register_count; slot++)
        if (slot != cpu->pc)
            machine->registers[slot] = term_make(TERM_SUM, (int)slot, 0);
}

static struct term add_constant(struct term term, int64_t constant)
{
    if (!constant)
        return term;
    return term.kind == TERM_SUM ? term_make(TERM_SUM, term.base, term.offset + constant) : unknown;
}

static size_t find_cell(const struct machine *machine, struct term address)
{
    size_t i = 0;
    while (i < machine->cell_count && (machine->cells[i].address.base != address.base ||
                                       machine->cells[i].address.offset != address.offset))
        i++;
    return i;
}

struct term machine_load(const struct machine *machine, struct term address)
{
    if (address.kind != TERM_SUM || address.base == CPU_NONE)
        return unknown;
    size_t index = find_cell(machine, address);
    if (index < machine->cell_count)
        return machine->cells[index].value;
    bool below_stack = address.base == (int)machine->cpu->sp && address.offset < 0;
    return below_stack ? unknown : term_make(TERM_LOAD, address.base, address.offset);
}

void machine_store(struct machine *machine, struct term address, struct term value)
{
    /* Only the stack is followed, and of new values only registers that may have to come back. */
    if (address.kind != TERM_SUM || address.base != (int)machine->cpu->sp)
        return;
    size_t index = find_cell(machine, address);
    if (index == machine->cell_count) {
        if (index == MACHINE_MAX_CELLS || !term_is_register(value, value.base))
            return;
        machine->cell_count++;
    }
    machine->cells[index] = (struct cell){address, value};
}

static bool is_constant(struct term term)
{
    return term.kind == TERM_SUM && term.base == CPU_NONE;
}

static struct term sum_of(const struct machine *machine, const struct instruction *instruction)
{
    const struct term zero = term_make(TERM_SUM, CPU_NONE, 0);
    struct term left = instruction->left == CPU_NONE ? zero : machine->registers[instruction->left];
    struct term right =
        instruction->right == CPU_NONE ? zero : machine->registers[instruction->right];
    if (is_constant(right))
        return add_constant(left, instruction->constant + (instruction->subtracts_right
                                                               ? -(int64_t)right.offset
                                                               : right.offset));
    if (is_constant(left) && !instruction->subtracts_right)
        return add_constant(right, instruction->constant + left.offset);
    return unknown;
}

static void set_all(struct machine *machine, uint64_t slots, struct term value)
{
    for (unsigned slot = 0; slot < machine->cpu->register_count && slots >> slot; slot++)
        if (slots >> slot & 1)
            machine->registers[slot] = value;
}

void machine_execute(struct machine *machine, const struct instruction *instruction)
{
    struct term sum = instruction->adds ? sum_of(machine, instruction) : unknown;
    struct term first = add_constant(machine->registers[instruction->base], instruction->offset);
    uint64_t moved = instruction->stores | instruction->loads;
    int64_t offset = 0;
    for (unsigned slot = 0; slot < machine->cpu->register_count && moved >> slot; slot++) {
        if (!(moved >> slot & 1))
            continue;
        struct term address = add_constant(first, offset);
        if (instruction->stores)
            machine_store(machine, address, machine->registers[slot]);
        else
            machine->registers[slot] = machine_load(machine, address);
        offset += machine->cpu->address_size;
    }
    if (instruction->adds)
        machine->registers[instruction->sum] = sum;
    set_all(machine, instruction->points_there, first);
    set_all(machine, instruction->clobbers, unknown);
}

void machine_skip(struct machine *machine, const struct instruction *instruction)
{
    uint64_t written = instruction->loads | instruction->clobbers | instruction->points_there |
                       (instruction->adds ? slot_bit(instruction->sum) : 0);
    set_all(machine, written & ~slot_bit(machine->cpu->sp), unknown);
}

void machine_call(struct machine *machine)
{
    set_all(machine, ~(machine->cpu->preserved | slot_bit(machine->cpu->sp)), unknown);
}
