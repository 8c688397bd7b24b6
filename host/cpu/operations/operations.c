#include "cpu/operations/operations.h"

#include "base/cursor.h"
#include "base/vector.h"

#include <string.h>

/* The slots `first` plus a field of the instruction; or with no field, those of `fixed`. */
struct operand {
    uint8_t low;
    uint8_t width;
    uint8_t first;
    uint16_t fixed;
};

/* The first that matches counts. Of two 2-byte units, the first is the high half, as in manuals. */
struct pattern {
    uint8_t size; /* 0 ends a list. */
    uint32_t value;
    uint32_t mask;
    enum operation_kind kind;
    struct operand reads[2];
};

/* clang-format off */
#define COMPUTE OPERATION_COMPUTE
#define LOAD OPERATION_LOAD
#define LOAD_BYTE OPERATION_LOAD_BYTE
#define STORE OPERATION_STORE
#define STORE_BYTE OPERATION_STORE_BYTE
#define R3(low) {low, 3}
#define R4(low) {low, 4}
#define R5(low) {low, 5}
#define HIGH(low) {low, 3, 8} /* RISC-V's x8 to x15, and ColdFire's a0 to a7. */
#define SLOT(slot) {.fixed = 1U << (slot)}
#define ANY {.fixed = UINT16_MAX}
#define NONE {0}

static const struct pattern thumb[] = {
    {2, 0x1800, 0xfc00, COMPUTE, {R3(3), R3(6)}},    /* add, sub */
    {2, 0x0000, 0xe000, COMPUTE, {R3(3)}},           /* shifts */
    {2, 0x2000, 0xe000, COMPUTE},                    /* mov, cmp, add, sub with a constant */
    {2, 0x4240, 0xffc0, COMPUTE, {R3(3)}},           /* neg */
    {2, 0x43c0, 0xffc0, COMPUTE, {R3(3)}},           /* mvn */
    {2, 0x4000, 0xfc00, COMPUTE, {R3(0), R3(3)}},
    {2, 0x4400, 0xfc00, COMPUTE},                    /* high registers */
    {2, 0x5400, 0xfe00, STORE_BYTE, {R3(3), R3(6)}},
    {2, 0x5600, 0xfe00, LOAD_BYTE, {R3(3), R3(6)}},
    {2, 0x5c00, 0xfe00, LOAD_BYTE, {R3(3), R3(6)}},
    {2, 0x5000, 0xfc00, STORE, {R3(3), R3(6)}},
    {2, 0x5800, 0xf800, LOAD, {R3(3), R3(6)}},
    {2, 0x6000, 0xf800, STORE, {R3(3)}},
    {2, 0x6800, 0xf800, LOAD, {R3(3)}},
    {2, 0x7000, 0xf800, STORE_BYTE, {R3(3)}},
    {2, 0x7800, 0xf800, LOAD_BYTE, {R3(3)}},
    {2, 0x8000, 0xf800, STORE, {R3(3)}},
    {2, 0x8800, 0xf800, LOAD, {R3(3)}},
    {2, 0x9000, 0xf800, STORE, {SLOT(13)}},
    {2, 0x9800, 0xf800, LOAD, {SLOT(13)}},
    {2, 0xa000, 0xf000, COMPUTE},                    /* add to pc or sp */
    {2, 0xb000, 0xff00, COMPUTE},
    {2, 0xb200, 0xf700, COMPUTE, {R3(3)}},           /* extend, reverse */
    {2, 0xb400, 0xfe00, STORE, {SLOT(13)}},          /* push */
    {2, 0xbc00, 0xfe00, LOAD, {SLOT(13)}},           /* pop */
    {2, 0xbf00, 0xff00, COMPUTE},                    /* it, hints */
    {4, 0xe92d0000, 0xffff0000, STORE, {SLOT(13)}},
    {4, 0xe8bd0000, 0xffff0000, LOAD, {SLOT(13)}},
    {4, 0xe9400000, 0xff500000, STORE, {R4(16)}},    /* strd */
    {4, 0xe9500000, 0xff500000, LOAD, {R4(16)}},     /* ldrd */
    {4, 0xea000000, 0xfe000000, COMPUTE, {R4(16), R4(0)}},
    {4, 0xf2400000, 0xfbf08000, COMPUTE},            /* movw */
    {4, 0xf2c00000, 0xfbf08000, COMPUTE, {R4(8)}},   /* movt */
    {4, 0xf3600000, 0xfbf08000, COMPUTE, {R4(16), R4(8)}}, /* bfi */
    {4, 0xf0000000, 0xf8008000, COMPUTE, {R4(16)}},
    {4, 0xf3af8000, 0xfffffffe, COMPUTE},            /* nop, yield */
    {4, 0xf3bf8f40, 0xffffffc0, COMPUTE},            /* barriers */
    {4, 0xf8000000, 0xff700000, STORE_BYTE, {R4(16)}},
    {4, 0xf8000000, 0xff100000, STORE, {R4(16)}},
    {4, 0xf8100000, 0xfef00fc0, LOAD_BYTE, {R4(16), R4(0)}},
    {4, 0xf8100000, 0xfe700000, LOAD_BYTE, {R4(16)}},
    {4, 0xf8100000, 0xfe900fc0, LOAD, {R4(16), R4(0)}},
    {4, 0xf8100000, 0xfe100000, LOAD, {R4(16)}},
    {4, 0xfa000000, 0xff000000, COMPUTE, {R4(16), R4(0)}},
    {0},
};

static const struct pattern a32[] = {
    {4, 0xf57ff040, 0xffffffc0, COMPUTE},            /* barriers */
    {4, 0xf0000000, 0xf0000000, OPERATION_UNKNOWN},
    {4, 0x03000000, 0x0ff00000, COMPUTE},            /* movw */
    {4, 0x03400000, 0x0ff00000, COMPUTE, {R4(12)}},  /* movt */
    {4, 0x03a00000, 0x0fa00000, COMPUTE},            /* mov, mvn */
    {4, 0x01a00000, 0x0fa00010, COMPUTE, {R4(0)}},
    {4, 0x02000000, 0x0e000000, COMPUTE, {R4(16)}},
    {4, 0x00000000, 0x0e000010, COMPUTE, {R4(16), R4(0)}},
    {4, 0x005000d0, 0x0e5000f0, LOAD_BYTE, {R4(16)}},
    {4, 0x005000b0, 0x0e5000b0, LOAD, {R4(16)}},     /* halfwords */
    {4, 0x04000000, 0x0e500000, STORE, {R4(16)}},
    {4, 0x04100000, 0x0e500000, LOAD, {R4(16)}},
    {4, 0x04400000, 0x0e500000, STORE_BYTE, {R4(16)}},
    {4, 0x04500000, 0x0e500000, LOAD_BYTE, {R4(16)}},
    {4, 0x06100000, 0x0e500010, LOAD, {R4(16), R4(0)}},
    {4, 0x06400000, 0x0e500010, STORE_BYTE, {R4(16), R4(0)}},
    {4, 0x06500000, 0x0e500010, LOAD_BYTE, {R4(16), R4(0)}},
    {4, 0x068f0070, 0x0f8f03f0, COMPUTE, {R4(0)}},   /* extend */
    {4, 0x07a00050, 0x0fa00070, COMPUTE, {R4(0)}},   /* ubfx, sbfx */
    {4, 0x092d0000, 0x0fff0000, STORE, {SLOT(13)}},
    {4, 0x08bd0000, 0x0fff0000, LOAD, {SLOT(13)}},
    {4, 0x0c500f00, 0x0ff00f00, LOAD},               /* mrrc p15 */
    {4, 0x0e100f10, 0x0f100f10, LOAD},               /* mrc p15 */
    {0},
};

static const struct pattern riscv[] = {
    {4, 0x0003, 0x307f, LOAD_BYTE, {R5(15)}},
    {4, 0x0003, 0x007f, LOAD, {R5(15)}},
    {4, 0x0023, 0x707f, STORE_BYTE, {R5(15)}},
    {4, 0x0023, 0x007f, STORE, {R5(15)}},
    {4, 0x0013, 0x0077, COMPUTE, {R5(15)}},
    {4, 0x0033, 0x0077, COMPUTE, {R5(15), R5(20)}},
    {4, 0x0017, 0x005f, COMPUTE},                    /* lui, auipc */
    {4, 0x000f, 0x007f, COMPUTE},                    /* fence */
    {4, 0x2073, 0xff07f, LOAD},                      /* csrr */
    {2, 0x0000, 0xe003, COMPUTE},                    /* addi4spn */
    {2, 0x4000, 0xc003, LOAD, {HIGH(7)}},
    {2, 0xc000, 0xc003, STORE, {HIGH(7)}},
    {2, 0x0001, 0x8003, COMPUTE},                    /* addi, li, lui */
    {2, 0x8c01, 0xec03, COMPUTE, {HIGH(7), HIGH(2)}},
    {2, 0x8001, 0xe003, COMPUTE, {HIGH(7)}},
    {2, 0x0002, 0xe003, COMPUTE, {R5(7)}},           /* slli */
    {2, 0x4002, 0xc003, LOAD, {SLOT(2)}},
    {2, 0x8002, 0xe003, COMPUTE},                    /* mv, add */
    {2, 0xc002, 0xc003, STORE, {SLOT(2)}},
    {0},
};

static const struct pattern mips[] = {
    {4, 0x80000000, 0xec000000, LOAD_BYTE, {R5(21)}},
    {4, 0x80000000, 0xe0000000, LOAD, {R5(21)}},
    {4, 0xa0000000, 0xfc000000, STORE_BYTE, {R5(21)}},
    {4, 0xa0000000, 0xe0000000, STORE, {R5(21)}},
    {4, 0x20000000, 0xe0000000, COMPUTE, {R5(21)}},
    {4, 0x00000000, 0xfc000000, COMPUTE, {R5(21), R5(16)}},
    {4, 0x7c000000, 0xfc00003f, COMPUTE, {R5(21)}},  /* ext */
    {4, 0x7c000020, 0xfc00003f, COMPUTE, {R5(16)}},  /* seb, seh */
    {4, 0x40000000, 0xffe00000, LOAD},               /* mfc0 */
    {0},
};

static const struct pattern powerpc[] = {
    {4, 0x80000000, 0xf8000000, LOAD, {R5(16)}},
    {4, 0x88000000, 0xf8000000, LOAD_BYTE, {R5(16)}},
    {4, 0x90000000, 0xf8000000, STORE, {R5(16)}},
    {4, 0x98000000, 0xf8000000, STORE_BYTE, {R5(16)}},
    {4, 0xa0000000, 0xf0000000, LOAD, {R5(16)}},     /* halfwords */
    {4, 0x7c00002e, 0xfc0007be, LOAD, {R5(16), R5(11)}},
    {4, 0x7c0000ae, 0xfc0007be, LOAD_BYTE, {R5(16), R5(11)}},
    {4, 0x7c0001ae, 0xfc0007be, STORE_BYTE, {R5(16), R5(11)}},
    {4, 0x7c0c42a6, 0xfc1effff, LOAD},               /* mftb */
    {4, 0x7c0002a6, 0xfc0006fe, COMPUTE},            /* mfspr, mtspr */
    {4, 0x7c0004ac, 0xfc0005fe, COMPUTE},            /* sync, eieio */
    {4, 0x7c000000, 0xfc0007be, COMPUTE},            /* cmp */
    {4, 0x7c00001e, 0xfc00003e, COMPUTE, {R5(16), R5(11)}}, /* isel */
    {4, 0x7c000010, 0xfc00003a, COMPUTE, {R5(16), R5(11)}}, /* add, subf */
    {4, 0x7c000030, 0xfc000032, COMPUTE, {R5(21), R5(11)}}, /* logic, shifts */
    {4, 0x20000000, 0xe0000000, COMPUTE, {R5(16)}},  /* with a constant */
    {4, 0x54000000, 0xfc000000, COMPUTE, {R5(21)}},  /* rlwinm */
    {4, 0x60000000, 0xf0000000, COMPUTE, {R5(21)}},  /* ori, xori */
    {4, 0x70000000, 0xf8000000, COMPUTE, {R5(21)}},  /* andi */
    {0},
};

static const struct pattern sh4[] = {
    {2, 0x0004, 0xf00f, STORE_BYTE, {R4(8), SLOT(0)}},
    {2, 0x000c, 0xf00f, LOAD_BYTE, {R4(4), SLOT(0)}},
    {2, 0x000c, 0xf00c, LOAD, {R4(4), SLOT(0)}},
    {2, 0x0009, 0xf0df, COMPUTE},                    /* nop, movt */
    {2, 0x1000, 0xf000, STORE, {R4(8)}},
    {2, 0x2000, 0xf00b, STORE_BYTE, {R4(8)}},
    {2, 0x2000, 0xf008, STORE, {R4(8)}},
    {2, 0x2000, 0xe000, COMPUTE, {R4(8), R4(4)}},
    {2, 0x4000, 0xf0c6, COMPUTE, {R4(8)}},           /* shifts, dt */
    {2, 0x4015, 0xf0ff, COMPUTE},                    /* cmp/pl */
    {2, 0x4022, 0xf0ff, STORE, {R4(8)}},             /* sts.l pr */
    {2, 0x4026, 0xf0ff, LOAD, {R4(8)}},              /* lds.l pr */
    {2, 0x5000, 0xf000, LOAD, {R4(4)}},
    {2, 0x6003, 0xf00b, COMPUTE, {R4(4)}},           /* mov, not */
    {2, 0x6000, 0xf00b, LOAD_BYTE, {R4(4)}},
    {2, 0x6000, 0xf008, LOAD, {R4(4)}},
    {2, 0x6000, 0xe000, COMPUTE, {R4(4)}},
    {2, 0x8000, 0xff00, STORE_BYTE, {R4(4)}},
    {2, 0x8400, 0xff00, LOAD_BYTE, {R4(4)}},
    {2, 0x8500, 0xff00, LOAD, {R4(4)}},
    {2, 0x8800, 0xff00, COMPUTE},                    /* cmp/eq */
    {2, 0xc800, 0xfc00, COMPUTE, {SLOT(0)}},
    {2, 0xe000, 0xf000, COMPUTE},
    {0},
};

/* An instruction in each mode of its source: Rn, (An) and (An)+, d(An), indexed, absolute, #n. */
#define MODES(value, mask, load, other)                           \
    {2, (value) | 0x00, (mask) | 0x30, COMPUTE, {R4(0), other}},  \
    {2, (value) | 0x10, (mask) | 0x30, load, {HIGH(0), other}},   \
    {2, (value) | 0x28, (mask) | 0x38, load, {HIGH(0), other}},   \
    {2, (value) | 0x30, (mask) | 0x38, load, {ANY}},              \
    {2, (value) | 0x38, (mask) | 0x3e, load, {other}},            \
    {2, (value) | 0x3c, (mask) | 0x3f, COMPUTE, {other}}

/* Only the first word is matched. */
static const struct pattern coldfire[] = {
    MODES(0x0800, 0xffc0, LOAD_BYTE, NONE),          /* btst */
    MODES(0x1000, 0xf1c0, LOAD_BYTE, NONE),          /* move.b to Dn */
    MODES(0x2000, 0xe180, LOAD, NONE),               /* move.w, move.l to a register */
    MODES(0x4a00, 0xff00, LOAD, NONE),               /* tst */
    MODES(0x7100, 0xf140, LOAD_BYTE, NONE),          /* mvs.b, mvz.b */
    MODES(0x7140, 0xf140, LOAD, NONE),
    MODES(0x9080, 0xb1c0, LOAD, R3(9)),              /* sub, add */
    MODES(0x91c0, 0xb1c0, LOAD, HIGH(9)),            /* suba, adda */
    MODES(0xb000, 0xf100, LOAD, NONE),               /* cmp */
    MODES(0xb1c0, 0xf1c0, LOAD, NONE),               /* cmpa */
    MODES(0xc080, 0xf1c0, LOAD, R3(9)),              /* and */
    {2, 0x0080, 0xf1f8, COMPUTE, {R3(0)}},           /* Dn with a constant */
    {2, 0x1000, 0xf000, STORE_BYTE, {HIGH(9)}},
    {2, 0x2f00, 0xffc0, STORE, {SLOT(15)}},
    {2, 0x41c0, 0xf1c0, COMPUTE, {HIGH(0)}},         /* lea */
    {2, 0x44c0, 0xfff8, COMPUTE},                    /* move to CCR */
    {2, 0x48d7, 0xffff, STORE, {SLOT(15)}},          /* movem */
    {2, 0x4cd7, 0xffff, LOAD, {SLOT(15)}},
    {2, 0x4e71, 0xffff, COMPUTE},                    /* nop */
    {2, 0x5080, 0xf0f0, COMPUTE, {R4(0)}},           /* addq, subq */
    {2, 0x7000, 0xf100, COMPUTE},                    /* moveq */
    {0},
};
/* clang-format on */

/* Loads and stores of less than a register, whose operands cpu/instruction.h leaves out. */
static void describe_narrow_thumb(uint32_t word, struct operation *operation)
{
    if (word >= 0x7000 && word < 0x9000) {
        operation->moves = slot_bit(bits(word, 0, 3));
        operation->offset = bits(word, 6, 5) << (word >= 0x8000);
    } else if ((word & 0xfec00000) == 0xf8800000) {
        operation->moves = slot_bit(bits(word, 12, 4));
        operation->offset = bits(word, 0, 12);
    }
}

static void describe_narrow_riscv(uint32_t word, struct operation *operation)
{
    if ((word & 0x7f) == 0x03) {
        operation->moves = slot_bit(bits(word, 7, 5));
        operation->offset = sign_extend(word >> 20, 12);
    } else if ((word & 0x7f) == 0x23) {
        operation->moves = slot_bit(bits(word, 20, 5));
        operation->offset = sign_extend(word >> 25 << 5 | bits(word, 7, 5), 12);
    }
}

static const struct encoding {
    const char *cpu;
    const struct pattern *patterns;
    uint8_t unit;    /* The bytes that are loaded together. */
    uint8_t matched; /* Where only the start of an instruction is, its bytes. */
    bool has_zero;   /* Slot 0 ignores writes. */
    void (*describe_narrow)(uint32_t word, struct operation *operation);
} encodings[] = {
    {"cortex-m", thumb, 2, 0, false, describe_narrow_thumb},
    {"arm", a32, 4},
    {"riscv32", riscv, 4, 0, true, describe_narrow_riscv},
    {"riscv64", riscv, 4, 0, true, describe_narrow_riscv},
    {"mips", mips, 4, 0, true},
    {"powerpc", powerpc, 4},
    {"sh4", sh4, 2},
    {"coldfire", coldfire, 2, 2},
};

static const struct encoding *encoding_of(const struct cpu *cpu, bool in_odd_set)
{
    /* Thumb is the only set that an odd address selects. */
    for (size_t i = 0; i < ARRAY_COUNT(encodings); i++)
        if (in_odd_set ? encodings[i].patterns == thumb : strcmp(encodings[i].cpu, cpu->name) == 0)
            return &encodings[i];
    return NULL;
}

static struct operation match(const struct encoding *encoding, unsigned size, const uint8_t *code,
                              bool big_endian)
{
    size = encoding->matched ? encoding->matched : size;
    unsigned unit = encoding->unit < size ? encoding->unit : size;
    uint64_t word = 0;
    for (unsigned at = 0; at < size; at += unit)
        word = word << 8 * unit | bytes_load(code + at, unit, big_endian);

    const struct pattern *pattern = encoding->patterns;
    while (pattern->size && (pattern->size != size || (word & pattern->mask) != pattern->value))
        pattern++;
    struct operation operation = {pattern->kind};
    for (const struct operand *at = pattern->reads; at < pattern->reads + 2; at++)
        operation.reads |=
            at->width ? slot_bit(at->first + bits((uint32_t)word, at->low, at->width)) : at->fixed;
    if (encoding->describe_narrow)
        encoding->describe_narrow((uint32_t)word, &operation);
    return operation;
}

struct operation cpu_operation(const struct cpu *cpu, const struct instruction *instruction,
                               const uint8_t *code, bool big_endian)
{
    const struct encoding *encoding = encoding_of(cpu, instruction->in_odd_set);
    if (!encoding)
        return (struct operation){OPERATION_UNKNOWN};
    struct operation operation = {OPERATION_COMPUTE};
    if (instruction->flow == FLOW_NEXT && !instruction->literal_size)
        operation = match(encoding, instruction->size, code, big_endian);
    if (operation.kind == OPERATION_COMPUTE && instruction->adds)
        operation.reads =
            (instruction->left == CPU_NONE ? 0 : slot_bit((unsigned)instruction->left)) |
            (instruction->right == CPU_NONE ? 0 : slot_bit((unsigned)instruction->right));

    uint64_t moved = instruction->loads | instruction->stores;
    if (count_slots(moved) == 1 && !instruction->adds &&
        operation.reads == slot_bit(instruction->base)) {
        operation.moves = moved;
        operation.offset = instruction->offset;
    }

    bool copies_itself = instruction->adds && operation.reads == slot_bit(instruction->sum) &&
                         instruction->right == CPU_NONE && !instruction->constant;
    operation.writes = instruction->loads | instruction->clobbers | instruction->points_there |
                       (instruction->adds && !copies_itself ? slot_bit(instruction->sum) : 0);
    operation.writes &= ~(slot_bit(cpu->pc) | encoding->has_zero);
    return operation;
}
