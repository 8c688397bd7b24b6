/* RISC-V's traps in machine mode: what the way out of one takes beyond the decoder's effects. */
#include "cpu/riscv.h"
#include "cpu/traps.h"

#define MRET UINT32_C(0x30200073)

enum {
    CSR_MSCRATCH = 0x340,
    CSR_MEPC = 0x341,
    CSR_MCAUSE = 0x342,
    CSRRW = 1,
    CSRRS = 2,
    WIDTH_WORD = 2,
};

/* The slot of the control register that the instruction uses, or CPU_NONE. */
static int control_slot(uint32_t word)
{
    if (bits(word, 0, 7) != SYSTEM || !bits(word, 12, 2))
        return CPU_NONE;
    uint32_t number = word >> 20;
    return number == CSR_MEPC       ? MEPC
           : number == CSR_MCAUSE   ? MCAUSE
           : number == CSR_MSCRATCH ? MSCRATCH
                                    : CPU_NONE;
}

static bool uses_saved_state(const struct model_instruction *instruction)
{
    return control_slot(instruction->word) == MEPC;
}

static enum model_answer runs(struct core_model *core, const struct model_instruction *instruction)
{
    enum {
        EQUAL = 0,
        LESS = 2,
    };
    uint32_t word = instruction->word;
    bool compressed = instruction->decoded.size == 2;
    uint64_t left;
    uint64_t right;
    core->registers[ZERO] = model_number(core, 0);
    if (!model_get_safely(core, compressed ? 8 + bits(word, 7, 3) : bits(word, 15, 5), &left) ||
        !model_get_safely(core, compressed ? ZERO : bits(word, 20, 5), &right))
        return MODEL_UNKNOWN;
    unsigned test = compressed ? EQUAL : bits(word, 13, 2);
    uint64_t sign = test == LESS ? UINT64_C(1) << (8 * core->cpu->address_size - 1) : 0;
    bool holds = test == EQUAL ? left == right : (left ^ sign) < (right ^ sign);
    bool negated = bits(word, compressed ? 13 : 12, 1);
    return holds != negated ? MODEL_YES : MODEL_NO;
}

static void access_control(struct core_model *core, uint32_t word, unsigned slot)
{
    unsigned function = bits(word, 12, 3);
    unsigned source = bits(word, 15, 5);
    struct model_value old = core->registers[slot];
    if (function == CSRRW)
        core->registers[slot] = core->registers[source];
    else if (function != CSRRS || source != ZERO)
        model_forget(core, slot_bit(slot));
    core->registers[bits(word, 7, 5)] = old;
}

/* A 64-bit kernel counts nested interrupts in 32 bits. False for any other instruction. */
static bool execute_narrow(struct core_model *core, uint32_t word)
{
    unsigned opcode = bits(word, 0, 7);
    unsigned to = bits(word, 7, 5);
    unsigned left = bits(word, 15, 5);
    bool is_word = bits(word, 12, 3) == WIDTH_WORD;
    uint64_t offset =
        (uint64_t)sign_extend(opcode == STORE ? word >> 25 << 5 | to : word >> 20, 12);
    uint64_t base;
    if (opcode == OP_IMM_32 && bits(word, 12, 3) == 0)
        core->registers[to] = model_add(core, core->registers[left], offset);
    else if (opcode == LOAD && is_word && model_get(core, left, &base))
        core->registers[to] = model_load(core, base + offset, 4);
    else
        return opcode == STORE && is_word && model_get(core, left, &base) &&
               model_store(core, base + offset, core->registers[bits(word, 20, 5)]);
    return true;
}

/* c.lw and c.sw as lw and sw; any other instruction as it is. */
static uint32_t expand(uint32_t word)
{
    if ((word & 0x6003) != 0x4000)
        return word;
    uint32_t offset = bits(word, 5, 1) << 6 | bits(word, 10, 3) << 3 | bits(word, 6, 1) << 2;
    uint32_t data = 8 + bits(word, 2, 3);
    uint32_t common = (8 + bits(word, 7, 3)) << 15 | WIDTH_WORD << 12;
    return bits(word, 15, 1) ? common | offset >> 5 << 25 | data << 20 | (offset & 31) << 7 | STORE
                             : common | offset << 20 | data << 7 | LOAD;
}

static bool execute(struct core_model *core, const struct model_instruction *instruction)
{
    const struct instruction *decoded = &instruction->decoded;
    uint32_t word = instruction->word;
    core->registers[ZERO] = model_number(core, 0);
    if (decoded->flow == FLOW_TRAP_RETURN) {
        core->registers[PC] = core->registers[MEPC];
        model_forget(core, slot_bit(MEPC) | slot_bit(MCAUSE));
        return word == MRET;
    }
    if (control_slot(word) != CPU_NONE) {
        access_control(core, word, (unsigned)control_slot(word));
    } else if (bits(word, 0, 7) == AUIPC) {
        core->registers[bits(word, 7, 5)] =
            model_number(core, core->address + (uint64_t)sign_extend(word & 0xfffff000, 32));
    } else if (decoded->adds && decoded->sum == SP && decoded->left == A0 &&
               core->registers[A0].kind == VALUE_UNKNOWN) {
        /* A dispatcher returns the frame to resume. The one that it was given is kept in FP. */
        core->registers[SP] = core->registers[FP];
    } else if (core->cpu->address_size == 4 || !execute_narrow(core, expand(word))) {
        return model_execute(core, decoded);
    }
    return true;
}

const struct cpu_traps riscv_traps = {
    .state = 1U << GP | 1U << TP | UINT64_C(7) << MEPC,
    .uses_saved_state = uses_saved_state,
    .runs = runs,
    .execute = execute,
};
