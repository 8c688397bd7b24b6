/*
 * The exception modes of Arm's A and R profiles and classic cores (Arm Architecture Reference
 * Manual, ARMv7-A and ARMv7-R, B1.3 and B9): what the way out of a handler takes beyond the
 * decoder's effects. Of Thumb code, only a compiler's handlers are followed.
 */
#include "cpu/arm.h"
#include "cpu/debug.h"
#include "cpu/traps.h"

enum {
    MODE_MASK = 0x1f,
    MODE_USER = 0x10,
    MODE_FIQ = 0x11,
    MODE_IRQ = 0x12,
    MODE_SUPERVISOR = 0x13,
    MODE_ABORT = 0x17,
    MODE_UNDEFINED = 0x1b,
    MODE_SYSTEM = 0x1f,
    FIQ_ONLY = 0x1f00, /* r8 to r12 */

    EQUAL = 0,
    NOT_EQUAL = 1,
    UNCONDITIONAL = 15,

    AND = 0,
    SUBTRACT = 2,
    TEST = 8,
    COMPARE_OPERANDS = 10,
    OR = 12,
    MOVE = 13,
    CLEAR_BITS = 14,
};

/* A bank's slots are those of its SP, its LR and, in all but the first, its SPSR. */
static const struct cpu_register_bank banks[] = {
    {MODE_SYSTEM, ARM_BANKED},
    {MODE_FIQ, ARM_BANKED + 2},
    {MODE_IRQ, ARM_BANKED + 5},
    {MODE_SUPERVISOR, ARM_BANKED + 8},
    {MODE_ABORT, ARM_BANKED + 11},
    {MODE_UNDEFINED, ARM_BANKED + 14},
    {0},
};

/* Null for a mode that is not modelled. */
static const struct cpu_register_bank *bank_of(uint64_t status)
{
    uint64_t mode = (status & MODE_MASK) == MODE_USER ? MODE_SYSTEM : status & MODE_MASK;
    const struct cpu_register_bank *bank = banks;
    while (bank->mode && bank->mode != mode)
        bank++;
    return bank->mode ? bank : NULL;
}

static const struct cpu_register_bank *present_bank(struct core_model *core)
{
    uint64_t status;
    return model_get(core, ARM_CPSR, &status) ? bank_of(status) : NULL;
}

/* CPU_NONE in a mode that has none. */
static int spsr_slot(struct core_model *core)
{
    const struct cpu_register_bank *bank = present_bank(core);
    return bank && bank != banks ? (int)bank->sp + 2 : CPU_NONE;
}

static struct model_value spsr_of(struct core_model *core)
{
    int slot = spsr_slot(core);
    return slot == CPU_NONE ? (struct model_value){0} : core->registers[slot];
}

static bool set_cpsr(struct core_model *core, struct model_value status)
{
    const struct cpu_register_bank *from = present_bank(core);
    core->registers[ARM_CPSR] = status;
    const struct cpu_register_bank *to = present_bank(core);
    if (!from || !to)
        return false;
    for (unsigned i = 0; i < 2; i++) {
        core->registers[from->sp + i] = core->registers[ARM_SP + i];
        core->registers[ARM_SP + i] = core->registers[to->sp + i];
    }
    if ((from->mode == MODE_FIQ) != (to->mode == MODE_FIQ))
        model_forget(core, FIQ_ONLY);
    return true;
}

/* QEMU shows no SPSR. Programs run in one of two modes. */
static bool return_with(struct core_model *core, struct model_value status)
{
    if (status.kind == VALUE_UNKNOWN) {
        core->has_guessed = true;
        status = model_number(core, core->takes_second_guess ? MODE_SUPERVISOR : MODE_SYSTEM);
    }
    int spsr = spsr_slot(core);
    model_forget(core, spsr == CPU_NONE ? 0 : slot_bit((unsigned)spsr));
    return set_cpsr(core, status);
}

/* The lowest address of `count` words, as bits 24 and 23 say; and the base after them. */
static uint64_t lowest_address(uint32_t word, uint64_t *base, uint64_t count)
{
    bool up = bits(word, 23, 1);
    uint64_t lowest = (up ? *base : *base - 4 * count) + (up == bits(word, 24, 1) ? 4 : 0);
    *base = up ? *base + 4 * count : *base - 4 * count;
    return lowest;
}

static bool store_return_state(struct core_model *core, uint32_t word)
{
    const struct cpu_register_bank *bank = bank_of(word);
    if (!bank)
        return false;
    unsigned slot = bank == present_bank(core) ? ARM_SP : bank->sp;
    uint64_t base;
    if (!model_get(core, slot, &base))
        return false;
    uint64_t address = lowest_address(word, &base, 2);
    if (bits(word, 21, 1))
        core->registers[slot] = model_number(core, base);
    return model_store(core, address, core->registers[ARM_LR]) &&
           model_store(core, address + 4, spsr_of(core));
}

static bool return_from_memory(struct core_model *core, uint32_t word)
{
    uint64_t base;
    if (!model_get(core, bits(word, 16, 4), &base))
        return false;
    uint64_t address = lowest_address(word, &base, 2);
    if (bits(word, 21, 1))
        core->registers[bits(word, 16, 4)] = model_number(core, base);
    core->registers[ARM_PC] = model_load(core, address, 4);
    return return_with(core, model_load(core, address + 4, 4));
}

static bool transfer_user_registers(struct core_model *core, uint32_t word)
{
    struct model_value status = core->registers[ARM_CPSR];
    uint64_t slots = bits(word, 0, 16);
    uint64_t base;
    return model_get(core, bits(word, 16, 4), &base) &&
           set_cpsr(core, model_number(core, MODE_SYSTEM)) &&
           model_transfer(core, bits(word, 20, 1), slots,
                          lowest_address(word, &base, count_slots(slots))) &&
           set_cpsr(core, status);
}

/* Unknown where it is a shifted register. */
static struct model_value operand_of(struct core_model *core, uint32_t word)
{
    uint64_t doubled = bits(word, 0, 8) * (UINT64_C(1) << 32 | 1);
    if (bits(word, 25, 1))
        return model_number(core, doubled >> 2 * bits(word, 8, 4));
    return bits(word, 4, 8) ? (struct model_value){0} : core->registers[bits(word, 0, 4)];
}

static bool write_status(struct core_model *core, uint32_t word)
{
    int spsr = spsr_slot(core);
    if (!bits(word, 16, 1))
        return true;
    if (!bits(word, 22, 1))
        return set_cpsr(core, operand_of(core, word));
    if (spsr != CPU_NONE)
        core->registers[spsr] = operand_of(core, word);
    return true;
}

/* Handlers mask the mode's bits, align SP, and test counters and flags. */
static bool process_data(struct core_model *core, const struct model_instruction *instruction)
{
    uint32_t word = instruction->word;
    unsigned operation = bits(word, 21, 4);
    struct model_value *to = &core->registers[bits(word, 12, 4)];
    uint64_t left = 0;
    uint64_t right = 0;
    if (!bits(word, 25, 1) && operation == COMPARE_OPERANDS)
        model_get_safely(core, bits(word, 0, 4), &right);
    struct model_value operand = operand_of(core, word);
    bool uses_left = operation == AND || operation == OR || operation == CLEAR_BITS ||
                     operation == TEST || operation == COMPARE_OPERANDS ||
                     (operation == SUBTRACT && bits(word, 20, 1));
    bool known = uses_left && operand.kind == VALUE_NUMBER &&
                 model_get_safely(core, bits(word, 16, 4), &left);
    right = operand.number;
    uint64_t result = operation == AND || operation == TEST ? left & right
                      : operation == OR                     ? left | right
                      : operation == CLEAR_BITS             ? left & ~right
                                                            : left - right;
    if (bits(word, 20, 1))
        core->condition = known ? 1 + (result ? NOT_EQUAL : EQUAL) : 0;
    if (operation == MOVE)
        *to = operand;
    else if (known && operation != TEST && operation != COMPARE_OPERANDS)
        *to = model_number(core, result);
    else
        return model_execute(core, &instruction->decoded);
    return true;
}

static bool move_wide(struct core_model *core, uint32_t word)
{
    struct model_value *to = &core->registers[bits(word, 12, 4)];
    uint64_t half = bits(word, 16, 4) << 12 | bits(word, 0, 12);
    if (!bits(word, 22, 1))
        *to = model_number(core, half);
    else if (to->kind == VALUE_NUMBER)
        *to = model_number(core, half << 16 | (to->number & 0xffff));
    else
        *to = (struct model_value){0};
    return true;
}

static bool is_store_return_state(uint32_t word)
{
    return (word & 0xfe5fffe0) == 0xf84d0500;
}

static bool is_read_status(uint32_t word)
{
    return (word & 0x0fbf0fff) == 0x010f0000;
}

static bool is_write_status(uint32_t word)
{
    return (word & 0x0db0f000) == 0x0120f000 && (bits(word, 25, 1) || !bits(word, 4, 8));
}

static bool return_by_sum(struct core_model *core, uint32_t word)
{
    struct model_value operand = operand_of(core, word);
    if (bits(word, 21, 4) == MOVE)
        core->registers[ARM_PC] = operand;
    else if (bits(word, 21, 4) == SUBTRACT && operand.kind == VALUE_NUMBER)
        core->registers[ARM_PC] =
            model_add(core, core->registers[bits(word, 16, 4)], 0 - operand.number);
    else
        return false;
    return return_with(core, spsr_of(core));
}

static bool execute_unconditional(struct core_model *core, uint32_t word)
{
    if (is_store_return_state(word))
        return store_return_state(core, word);
    if ((word & 0xfe50ffff) == 0xf8100a00)
        return return_from_memory(core, word);
    bool changes_mode = (word & 0xfff3fe20) == 0xf1020000;
    return !changes_mode || set_cpsr(core, model_number(core, word & MODE_MASK));
}

static bool execute_thumb(struct core_model *core, const struct model_instruction *instruction)
{
    core->condition = 0;
    if (instruction->decoded.flow != FLOW_TRAP_RETURN)
        return model_execute(core, &instruction->decoded);
    core->registers[ARM_PC] =
        model_add(core, core->registers[ARM_LR], 0 - (uint64_t)bits(instruction->word, 16, 8));
    return bits(instruction->word, 0, 16) == 0xf3de && return_with(core, spsr_of(core));
}

static bool execute(struct core_model *core, const struct model_instruction *instruction)
{
    uint32_t word = instruction->word;
    bool returns = instruction->decoded.flow == FLOW_TRAP_RETURN;
    if (instruction->decoded.in_odd_set)
        return execute_thumb(core, instruction);
    core->registers[ARM_PC] = model_number(core, core->address + 8);
    /* A dispatcher returns the frame to resume. The one that it was given is at SP again. */
    bool loads_several_by_r0 = (word & 0x0a1f0000) == 0x08100000;
    if (loads_several_by_r0 && core->registers[0].kind == VALUE_UNKNOWN)
        core->registers[0] = core->registers[ARM_SP];
    if (word >> 28 == UNCONDITIONAL)
        return execute_unconditional(core, word);
    if (is_read_status(word)) {
        core->registers[bits(word, 12, 4)] =
            bits(word, 22, 1) ? spsr_of(core) : core->registers[ARM_CPSR];
        return true;
    }
    if (is_write_status(word))
        return write_status(core, word);
    if ((word & 0x0fb00000) == 0x03000000)
        return move_wide(core, word);
    if (bits(word, 25, 3) == 4 && returns)
        return model_execute(core, &instruction->decoded) && return_with(core, spsr_of(core));
    if (bits(word, 25, 3) == 4 && bits(word, 22, 1))
        return transfer_user_registers(core, word);
    bool processes_data =
        bits(word, 26, 2) == 0 && (word & 0x0e000090) != 0x90 && (word & 0x0d900000) != 0x01000000;
    if (processes_data)
        return returns ? return_by_sum(core, word) : process_data(core, instruction);
    return !returns && model_execute(core, &instruction->decoded);
}

static bool uses_saved_state(const struct model_instruction *instruction)
{
    uint32_t word = instruction->word;
    return !instruction->decoded.in_odd_set &&
           (is_store_return_state(word) ||
            ((is_read_status(word) || is_write_status(word)) && bits(word, 22, 1)));
}

/* Each even condition's opposite is the next. */
static enum model_answer runs(struct core_model *core, const struct model_instruction *instruction)
{
    unsigned asked = instruction->word >> 28;
    if (instruction->decoded.in_odd_set || !core->condition ||
        (core->condition - 1) / 2 != asked / 2)
        return MODEL_UNKNOWN;
    return core->condition - 1 == asked ? MODEL_YES : MODEL_NO;
}

static void assume(struct core_model *core, const struct model_instruction *instruction, bool holds)
{
    core->condition = instruction->decoded.in_odd_set ? 0 : 1 + (instruction->word >> 28 ^ !holds);
}

const struct cpu_traps arm_traps = {
    .state = (UINT64_C(1) << ARM_SLOT_COUNT) - (UINT64_C(1) << ARM_CPSR),
    .uses_saved_state = uses_saved_state,
    .runs = runs,
    .assume = assume,
    .execute = execute,
};

const struct cpu_debug arm_debug = {.banks = banks, .mode_mask = MODE_MASK};
