#include "cpu/operations/masking.h"

#include "base/cursor.h"

#include <string.h>

static bool masks_in_thumb(uint32_t word, uint64_t nonzero)
{
    bool writes_mask = (word & 0xfff0fffc) == 0xf3808810; /* msr to PRIMASK, BASEPRI and the like */
    bool only_raises = (word & 0xfff0ffff) == 0xf3808812; /* msr to BASEPRI_MAX */
    return (word >= 0xb671 && word <= 0xb673) /* cpsid */ || only_raises ||
           (writes_mask && nonzero & slot_bit(bits(word, 16, 4)));
}

static bool moves_nonzero_in_thumb(uint32_t word)
{
    return ((word & 0xfffff800) == 0x2000 || (word & 0xfbef8000) == 0xf04f0000) && word & 0xff;
}

bool cpu_masks_interrupts(const struct cpu *cpu, const struct instruction *instruction,
                          const uint8_t *code, bool big_endian, uint64_t *nonzero)
{
    if (strncmp(cpu->name, "riscv", strlen("riscv")) == 0) /* csrci mstatus, with MIE */
        return instruction->size == 4 && (bytes_load(code, 4, false) & 0xfff4707f) == 0x30047073;
    if (!cpu->cortex_m && !instruction->in_odd_set)
        return false;

    uint32_t word = (uint32_t)bytes_load(code, 2, big_endian);
    if (instruction->size == 4)
        word = word << 16 | (uint32_t)bytes_load(code + 2, 2, big_endian);
    bool masks = masks_in_thumb(word, *nonzero);
    uint64_t written = instruction_writes(instruction);
    if (instruction->flow != FLOW_NEXT || instruction->conditional)
        *nonzero = 0;
    else
        *nonzero = moves_nonzero_in_thumb(word) ? *nonzero | written : *nonzero & ~written;
    return masks;
}
