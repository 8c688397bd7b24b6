#include "unwind/symbolic.h"

static const struct term unknown = {0};

void symbolic_start(struct symbolic_state *state, const struct cpu *cpu, uint64_t pc)
{
    *state = (struct symbolic_state){.cpu = cpu, .pc = pc};
    for (unsigned slot = 0; slot < cpu->register_count; slot++)
        if (slot != cpu->pc)
            state->registers[slot] = term_make(TERM_SUM, (int)slot, 0);
}

static struct term add_constant(struct term term, int64_t constant)
{
    if (!constant)
        return term;
    return term.kind == TERM_SUM ? term_make(TERM_SUM, term.base, term.offset + constant) : unknown;
}

static size_t find_cell(const struct symbolic_state *state, struct term address)
{
    size_t i = 0;
    while (i < state->cell_count && (state->cells[i].address.base != address.base ||
                                     state->cells[i].address.offset != address.offset))
        i++;
    return i;
}

static struct term symbolic_load(const struct symbolic_state *state, struct term address)
{
    if (address.kind != TERM_SUM || address.base == CPU_NONE)
        return unknown;
    size_t index = find_cell(state, address);
    if (index < state->cell_count)
        return state->cells[index].value;
    bool below_stack = address.base == (int)state->cpu->sp && address.offset < 0;
    return below_stack ? unknown : term_make(TERM_LOAD, address.base, address.offset);
}

static void symbolic_store(struct symbolic_state *state, struct term address, struct term value)
{
    /* Only the stack is followed, and of new values only registers that may have to come back. */
    if (address.kind != TERM_SUM || address.base != (int)state->cpu->sp)
        return;
    size_t index = find_cell(state, address);
    if (index == state->cell_count) {
        if (index == SYMBOLIC_MAX_CELLS || !term_is_register(value, value.base))
            return;
        state->cell_count++;
    }
    state->cells[index] = (struct cell){address, value};
}

static bool is_constant(struct term term)
{
    return term.kind == TERM_SUM && term.base == CPU_NONE;
}

static struct term sum_of(const struct symbolic_state *state, const struct instruction *instruction)
{
    const struct term zero = term_make(TERM_SUM, CPU_NONE, 0);
    struct term left = instruction->left == CPU_NONE ? zero : state->registers[instruction->left];
    struct term right =
        instruction->right == CPU_NONE ? zero : state->registers[instruction->right];
    if (is_constant(right))
        return add_constant(left, instruction->constant + (instruction->subtracts_right
                                                               ? -(int64_t)right.offset
                                                               : right.offset));
    if (is_constant(left) && !instruction->subtracts_right)
        return add_constant(right, instruction->constant + left.offset);
    return unknown;
}

static void set_all(struct symbolic_state *state, uint64_t slots, struct term value)
{
    for (unsigned slot = 0; slot < state->cpu->register_count && slots >> slot; slot++)
        if (slots >> slot & 1)
            state->registers[slot] = value;
}

void symbolic_execute(struct symbolic_state *state, const struct instruction *instruction)
{
    struct term sum = instruction->adds ? sum_of(state, instruction) : unknown;
    struct term first = add_constant(state->registers[instruction->base], instruction->offset);
    uint64_t moved = instruction->stores | instruction->loads;
    int64_t offset = 0;
    for (unsigned slot = 0; slot < state->cpu->register_count && moved >> slot; slot++) {
        if (!(moved >> slot & 1))
            continue;
        struct term address = add_constant(first, offset);
        if (instruction->stores)
            symbolic_store(state, address, state->registers[slot]);
        else
            state->registers[slot] = symbolic_load(state, address);
        offset += state->cpu->address_size;
    }
    if (instruction->adds)
        state->registers[instruction->sum] = sum;
    set_all(state, instruction->points_there, first);
    set_all(state, instruction->clobbers, unknown);
}

void symbolic_skip(struct symbolic_state *state, const struct instruction *instruction)
{
    uint64_t written = instruction_writes(instruction);
    set_all(state, written & ~slot_bit(state->cpu->sp), unknown);
}

void symbolic_pass_call(struct symbolic_state *state)
{
    set_all(state, ~(state->cpu->preserved | slot_bit(state->cpu->sp)), unknown);
}
