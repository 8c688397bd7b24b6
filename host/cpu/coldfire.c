/* ColdFire, and the 68000 family as far as the two agree. */
#include "cpu/instruction.h"

#include "base/cursor.h"
#include "base/vector.h"
#include "cpu/elf_machines.h"

enum {
    A0 = 8,
    SP = 15,
    PC = 16,
    PRESERVED = 0x7cfc, /* d2 to d7, a2 to a6 */
};

static const struct cpu_register registers[] = {
    {"d0", 0, 0},   {"d1", 1, 4},   {"d2", 2, 8},   {"d3", 3, 12},  {"d4", 4, 16},  {"d5", 5, 20},
    {"d6", 6, 24},  {"d7", 7, 28},  {"a0", 8, 32},  {"a1", 9, 36},  {"a2", 10, 40}, {"a3", 11, 44},
    {"a4", 12, 48}, {"a5", 13, 52}, {"fp", 14, 56}, {"sp", 15, 60}, {"pc", 17, 68},
};

static const char *const tool_prefixes[] = {"m68k-elf-", "m68k-linux-gnu-", "m68k-rtems-", NULL};

static const struct cpu_sleep_pattern sleep_patterns[] = {
    {0x4e72, 0xffff, 2, true},               /* stop */
    {0x46c0, 0xfff8, 2, false, UNMASKS_ALL}, /* move Dn to SR */
    {0x46fc, 0xffff, 2, false, UNMASKS_ALL}, /* move #n to SR */
    {0},
};

/* Addressing modes, and for mode 7 what the register field selects. */
enum {
    DATA_REGISTER,
    ADDRESS_REGISTER,
    INDIRECT,
    POSTINCREMENT,
    PREDECREMENT,
    DISPLACED,
    INDEXED,
    OTHER_MODE,
};
enum {
    ABSOLUTE_SHORT,
    ABSOLUTE_LONG,
    PC_DISPLACED,
    PC_INDEXED,
    IMMEDIATE,
};

struct decoder {
    const uint8_t *code;
    uint64_t address;
    uint32_t word;
    struct instruction *result; /* Its size grows as extension words are taken. */
};

struct operand {
    unsigned mode;
    unsigned number;
    int slot;      /* In the two register modes; else CPU_NONE. */
    int base;      /* Where the address is a register plus `value`; else CPU_NONE. */
    int64_t value; /* Or the absolute address, or the immediate. */
    bool absolute;
    bool immediate;
};

static int64_t take(struct decoder *decoder, unsigned size)
{
    unsigned at = decoder->result->size;
    decoder->result->size += size;
    if (at + size > INSTRUCTION_MAX_SIZE)
        return 0;
    return sign_extend((uint32_t)bytes_load(decoder->code + at, size, true), 8 * size);
}

static void take_index(struct decoder *decoder)
{
    static const unsigned sizes[] = {0, 0, 2, 4};
    uint32_t extension = (uint32_t)take(decoder, 2);
    if (bits(extension, 8, 1)) /* The 68020's full format. */
        decoder->result->size += sizes[bits(extension, 4, 2)] + sizes[bits(extension, 0, 2)];
}

static void take_other_mode(struct decoder *decoder, unsigned size, struct operand *operand)
{
    uint64_t here = decoder->address + decoder->result->size;
    operand->absolute = operand->number <= PC_DISPLACED;
    operand->immediate = operand->number == IMMEDIATE;
    if (operand->number == PC_INDEXED)
        take_index(decoder);
    else if (operand->immediate && size > 4)
        decoder->result->size += size;
    else
        operand->value = take(
            decoder, operand->number == ABSOLUTE_LONG || (operand->immediate && size == 4) ? 4 : 2);
    if (operand->number == PC_DISPLACED)
        operand->value += (int64_t)here;
}

/* Takes an operand of `size` bytes, and notes what that does to its address register. */
static struct operand take_operand(struct decoder *decoder, unsigned mode, unsigned number,
                                   unsigned size)
{
    struct instruction *result = decoder->result;
    struct operand operand = {mode, number, CPU_NONE, CPU_NONE};
    unsigned slot = A0 + number;
    int64_t step = size; /* Even for a byte on the stack, where a 68000 would take two. */
    if (mode <= ADDRESS_REGISTER)
        operand.slot = (int)(8 * mode + number);
    else if (mode <= DISPLACED)
        operand.base = (int)slot;
    if (mode == POSTINCREMENT || mode == PREDECREMENT) {
        operand.value = mode == PREDECREMENT ? -step : 0;
        int64_t earlier = result->adds && result->sum == slot ? result->constant : 0;
        if (result->adds && result->sum != slot)
            result->clobbers |= slot_bit(result->sum);
        instruction_add(result, slot, (int)slot, earlier + (mode == PREDECREMENT ? -step : step));
    } else if (mode == DISPLACED) {
        operand.value = take(decoder, 2);
    } else if (mode == INDEXED) {
        take_index(decoder);
    } else if (mode == OTHER_MODE) {
        take_other_mode(decoder, size, &operand);
    }
    return operand;
}

static struct operand take_main_operand(struct decoder *decoder, unsigned size)
{
    return take_operand(decoder, bits(decoder->word, 3, 3), bits(decoder->word, 0, 3), size);
}

static void overwrite(struct decoder *decoder, struct operand operand)
{
    if (operand.slot != CPU_NONE)
        decoder->result->clobbers |= slot_bit((unsigned)operand.slot);
}

static unsigned size_field(uint32_t word)
{
    return 1U << bits(word, 6, 2);
}

/* Line 0: immediates, and single bits. */
static void decode_immediate(struct decoder *decoder)
{
    uint32_t word = decoder->word;
    bool on_bits = bits(word, 8, 1) || (word & 0x0f00) == 0x0800;
    if (!on_bits && size_field(word) == 8) { /* bitrev, byterev, ff1 */
        decoder->result->clobbers = slot_bit(bits(word, 0, 3));
        return;
    }
    if (!bits(word, 8, 1))
        take(decoder, !on_bits && size_field(word) == 4 ? 4 : 2);
    if (bits(word, 0, 6) == 0x3c) /* To the status register. */
        return;
    struct operand operand = take_main_operand(decoder, on_bits ? 1 : size_field(word));
    if ((word & 0x0f00) != 0x0c00 && !(on_bits && size_field(word) == 1)) /* cmpi, btst */
        overwrite(decoder, operand);
}

static void decode_move(struct decoder *decoder, unsigned size)
{
    struct instruction *result = decoder->result;
    struct operand from = take_main_operand(decoder, size);
    struct operand to =
        take_operand(decoder, bits(decoder->word, 6, 3), bits(decoder->word, 9, 3), size);
    if (size == 4 && to.slot != CPU_NONE && from.slot != CPU_NONE)
        instruction_add(result, (unsigned)to.slot, from.slot, 0);
    else if (size == 4 && to.slot != CPU_NONE && from.base != CPU_NONE)
        instruction_transfer(result, true, slot_bit((unsigned)to.slot), (unsigned)from.base,
                             from.value);
    else if (size == 4 && to.base != CPU_NONE && from.slot != CPU_NONE)
        instruction_transfer(result, false, slot_bit((unsigned)from.slot), (unsigned)to.base,
                             to.value);
    else
        overwrite(decoder, to);
}

static void decode_move_multiple(struct decoder *decoder)
{
    uint32_t mask = bits((uint32_t)take(decoder, 2), 0, 16);
    bool load = bits(decoder->word, 10, 1);
    bool whole = bits(decoder->word, 6, 1);
    struct operand operand = take_main_operand(decoder, count_slots(mask) * (whole ? 4 : 2));
    uint64_t slots = 0;
    for (unsigned i = 0; i < 16; i++)
        slots |= (uint64_t)bits(mask, operand.mode == PREDECREMENT ? 15 - i : i, 1) << i;
    if (whole && operand.base != CPU_NONE)
        instruction_transfer(decoder->result, load, slots, (unsigned)operand.base, operand.value);
    else if (load)
        decoder->result->clobbers = slots;
}

static void decode_jump(struct decoder *decoder)
{
    struct instruction *result = decoder->result;
    bool calls = !bits(decoder->word, 6, 1);
    struct operand operand = take_main_operand(decoder, 4);
    if (operand.absolute)
        instruction_go(result, calls ? FLOW_CALL : FLOW_JUMP, 0, operand.value);
    else if (calls)
        result->flow = FLOW_CALL_REGISTER;
    else if (operand.mode == INDIRECT)
        instruction_jump_register(result, (unsigned)operand.base);
    else
        result->flow = FLOW_UNKNOWN;
}

/* From 0x4e40 to 0x4e7f, and link.l. */
static void decode_control(struct decoder *decoder)
{
    struct instruction *result = decoder->result;
    uint32_t word = decoder->word;
    unsigned slot = A0 + bits(word, 0, 3);
    if ((word & 0xfff8) == 0x4e50 || (word & 0xfff8) == 0x4808) { /* link */
        instruction_transfer(result, false, slot_bit(slot), SP, -4);
        instruction_add(result, SP, SP, take(decoder, word < 0x4e00 ? 4 : 2) - 4);
        result->points_there = slot_bit(slot);
    } else if ((word & 0xfff8) == 0x4e58) { /* unlk */
        instruction_transfer(result, true, slot_bit(slot), slot, 0);
        instruction_add(result, SP, (int)slot, 4);
    } else if (word == 0x4e75) { /* rts */
        instruction_transfer(result, true, slot_bit(PC), SP, 0);
        instruction_add(result, SP, SP, 4);
        instruction_jump_register(result, PC);
    } else if (word == 0x4e73) {
        result->flow = FLOW_TRAP_RETURN;
    } else if (word == 0x4e72 || (word & 0xfffe) == 0x4e7a) { /* stop, movec */
        take(decoder, 2);
    }
}

static void decode_load_address(struct decoder *decoder)
{
    unsigned to = A0 + bits(decoder->word, 9, 3);
    struct operand operand = take_main_operand(decoder, 4);
    if (operand.base != CPU_NONE || operand.absolute)
        instruction_add(decoder->result, to, operand.base, operand.value);
    else
        decoder->result->clobbers = slot_bit(to);
}

/* Line 4. */
static void decode_miscellaneous(struct decoder *decoder)
{
    struct instruction *result = decoder->result;
    uint32_t word = decoder->word;
    bool on_register = bits(word, 3, 3) == DATA_REGISTER;
    if ((word & 0xffc0) == 0x4e40 || (word & 0xfff8) == 0x4808) {
        decode_control(decoder);
    } else if ((word & 0xff80) == 0x4e80) {
        decode_jump(decoder);
    } else if (word == 0x4afc) { /* illegal */
        result->flow = FLOW_UNKNOWN;
    } else if ((word & 0xf1c0) == 0x41c0 && !on_register) {
        decode_load_address(decoder);
    } else if ((word & 0xffc0) == 0x4840 && !on_register) { /* pea */
        take_main_operand(decoder, 4);
        instruction_add(result, SP, SP, -4);
    } else if ((word & 0xfb80) == 0x4880 && !on_register) {
        decode_move_multiple(decoder);
    } else if ((word & 0xff80) == 0x4c00) { /* Long multiplication and division. */
        uint32_t extension = (uint32_t)take(decoder, 2);
        result->clobbers = slot_bit(bits(extension, 12, 3)) | slot_bit(bits(extension, 0, 3));
        take_main_operand(decoder, 4);
    } else {
        struct operand operand =
            take_main_operand(decoder, size_field(word) == 8 ? 2 : size_field(word));
        if ((word & 0xff00) != 0x4a00 && (word & 0xfdc0) != 0x44c0) /* tst, and moves to SR */
            overwrite(decoder, operand);
    }
}

/* Line 5. */
static void decode_quick(struct decoder *decoder)
{
    uint32_t word = decoder->word;
    int64_t amount = bits(word, 9, 3) ? bits(word, 9, 3) : 8;
    if ((word & 0xf8) == 0xc8) { /* dbcc */
        instruction_go(decoder->result, FLOW_JUMP, decoder->address + 2, take(decoder, 2));
        decoder->result->conditional = true;
    } else if ((word & 0xf8) == 0xf8 && bits(word, 0, 3) >= 2) { /* tpf */
        decoder->result->size += bits(word, 0, 3) == 4 ? 0 : 2 * bits(word, 0, 3) - 2;
    } else {
        struct operand operand =
            take_main_operand(decoder, size_field(word) == 8 ? 1 : size_field(word));
        if (operand.mode == ADDRESS_REGISTER)
            instruction_add(decoder->result, (unsigned)operand.slot, operand.slot,
                            bits(word, 8, 1) ? -amount : amount);
        else
            overwrite(decoder, operand);
    }
}

static void branch(struct decoder *decoder, enum flow flow, int64_t distance, bool conditional)
{
    instruction_go(decoder->result, flow, decoder->address + 2, distance);
    decoder->result->conditional = conditional;
}

/* Line 6. */
static void decode_branch(struct decoder *decoder)
{
    unsigned condition = bits(decoder->word, 8, 4);
    int64_t distance = sign_extend(decoder->word, 8);
    if (distance == 0 || distance == -1)
        distance = take(decoder, distance ? 4 : 2);
    branch(decoder, condition == 1 ? FLOW_CALL : FLOW_JUMP, distance, condition > 1);
}

/* Lines 8, 9, 11, 12 and 13: or, sub, cmp and eor, and, add. */
static void decode_arithmetic(struct decoder *decoder)
{
    struct instruction *result = decoder->result;
    uint32_t word = decoder->word;
    unsigned line = word >> 12;
    unsigned number = bits(word, 9, 3);
    bool special = size_field(word) == 8;
    bool on_address = special && line % 2;
    struct operand operand = take_main_operand(decoder, !special ? size_field(word)
                                                        : on_address && bits(word, 8, 1) ? 4
                                                                                         : 2);
    if (!special && bits(word, 8, 1)) {
        overwrite(decoder, operand);
        result->clobbers |= operand.slot != CPU_NONE && line != 11 ? slot_bit(number) : 0;
    } else if (line == 11) {
        return;
    } else if (on_address && operand.immediate) {
        instruction_add(result, A0 + number, (int)(A0 + number),
                        line == 9 ? -operand.value : operand.value);
    } else {
        result->clobbers |= slot_bit(on_address ? A0 + number : number);
    }
}

/* Line 10: mov3q, and the multiply-accumulate unit. */
static void decode_line_10(struct decoder *decoder)
{
    if (!bits(decoder->word, 8, 1))
        take(decoder, 2);
    struct operand operand = take_main_operand(decoder, 4);
    if ((decoder->word & 0x01c0) == 0x0140)
        overwrite(decoder, operand);
}

/* Line 15: floating point, and the cache. */
static void decode_line_15(struct decoder *decoder)
{
    static const unsigned format_sizes[] = {4, 4, 12, 12, 2, 8, 1, 12};
    uint32_t word = decoder->word;
    if ((word & 0xff80) == 0xf280) {
        branch(decoder, FLOW_JUMP, take(decoder, bits(word, 6, 1) ? 4 : 2), true);
    } else if ((word & 0xffc0) == 0xf200) {
        uint32_t extension = (uint32_t)take(decoder, 2);
        bool by_format = bits(extension, 14, 2) == 1;
        struct operand operand =
            take_main_operand(decoder, by_format ? format_sizes[bits(extension, 10, 3)] : 4);
        if (bits(extension, 14, 2) == 3 && decoder->result->adds) /* fmovem */
            decoder->result->clobbers = slot_bit((unsigned)operand.base);
    } else if ((word & 0xff00) != 0xf400) {
        take_main_operand(decoder, 4);
    }
}

static void decode(const uint8_t *code, uint64_t address, bool big_endian,
                   struct instruction *result)
{
    uint32_t word = (uint32_t)bytes_load(code, 2, big_endian);
    struct decoder decoder = {code, address, word, result};
    result->size = 2;
    switch (word >> 12) {
    case 0:
        decode_immediate(&decoder);
        break;
    case 1:
        decode_move(&decoder, 1);
        break;
    case 2:
        decode_move(&decoder, 4);
        break;
    case 3:
        decode_move(&decoder, 2);
        break;
    case 4:
        decode_miscellaneous(&decoder);
        break;
    case 5:
        decode_quick(&decoder);
        break;
    case 6:
        decode_branch(&decoder);
        break;
    case 7: /* moveq, mvs, mvz */
        if (bits(word, 8, 1))
            take_main_operand(&decoder, bits(word, 6, 1) + 1);
        result->clobbers |= slot_bit(bits(word, 9, 3));
        break;
    case 10:
        decode_line_10(&decoder);
        break;
    case 14: /* Shifts, and the 68020's bit fields. */
        result->size += (word & 0x08c0) == 0x08c0 ? 2 : 0;
        if (size_field(word) == 8)
            take_main_operand(&decoder, 2);
        else
            result->clobbers = slot_bit(bits(word, 0, 3));
        break;
    case 15:
        decode_line_15(&decoder);
        break;
    default:
        decode_arithmetic(&decoder);
    }
}

static const struct instruction_set instructions = {2, sleep_patterns, decode};

const struct cpu cpu_coldfire = {
    .name = "coldfire",
    .elf_machine = EM_68K,
    .address_size = 4,
    .registers = registers,
    .register_count = ARRAY_COUNT(registers),
    .general_count = 16,
    .pc = PC,
    .sp = SP,
    .link = CPU_NONE,
    .status = CPU_NONE,
    .preserved = PRESERVED,
    .code_mask = UINT32_MAX,
    .instructions = &instructions,
    .tool_prefixes = tool_prefixes,
    .qemu = {NULL, "qemu-system-m68k"},
};
