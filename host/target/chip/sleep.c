/* Keeps the clocks running that a debugger needs while the core sleeps. */
#include "base/cursor.h"
#include "cpu/instruction.h"
#include "image/image.h"
#include "link/cortex_m.h"
#include "os/clock.h"
#include "target/chip/chip.h"
#include "target/target.h"

#define PRIVATE_BUS UINT32_C(0xe0000000)

enum {
    OPCODE_WFE = 0xbf20,
    OPCODE_WFI = 0xbf30,
    DMA_CHANNELS = 8,
    WORD = 4,
    /* A read of the word is as likely to find the core awake as a look at its state is. */
    SIGNS_OF_LIFE = 32,
};

/* Constants, and the second half of many a long branch, look like WFI too. */
static bool starts_instruction(const struct image *image, uint64_t address)
{
    struct image_symbol function;
    struct instruction instruction;
    uint64_t at = image_function_at(image, address, &function) ? function.address : address;
    while (at < address)
        at += image_decode(image, at, &instruction) ? instruction.size : 2;
    return at == address && image_decode(image, at, &instruction);
}

bool chip_may_sleep(const struct image *image)
{
    const struct image_range *range;
    for (size_t i = 0; (range = image_code_range(image, i)); i++) {
        for (uint64_t at = 0; at + 2 <= range->end - range->start; at += 2) {
            uint64_t opcode = bytes_load(range->bytes + at, 2, false);
            if ((opcode == OPCODE_WFI || opcode == OPCODE_WFE) &&
                starts_instruction(image, range->start + at))
                return true;
        }
    }
    return false;
}

/* In sleep a clock's register may read as zero, and writing that back would stop every clock. */
static enum status change(struct link *link, uint32_t address, uint32_t mask, uint32_t value,
                          uint32_t *before, struct error *err)
{
    if (address < PRIVATE_BUS)
        return cortex_m_change_word(link, address, mask, value, before, err);
    enum status status = link_read_word(link, address, before, err);
    return status == STATUS_OK ? link_write_word(link, address, (*before & ~mask) | value, err)
                               : status;
}

static enum status switch_on(struct target *target, enum chip_switch which, struct error *err)
{
    const struct chip_bits *bits = &target->chip.family->switches[which];
    uint32_t word = 0;
    enum status status = link_read_word(target->link, bits->address, &word, err);
    if (status != STATUS_OK || (word & bits->mask) == bits->mask)
        return status;
    status = change(target->link, bits->address, bits->mask, bits->mask, &word, err);
    if (status == STATUS_OK)
        target->chip.switched_on[which] |= bits->mask & ~word;
    return status;
}

bool chip_can_keep_readable(const struct target *target)
{
    const struct chip_family *family = target->chip.family;
    return family && family->switches[CHIP_DEBUG_IN_SLEEP].address &&
           target->link->operations->transfer;
}

enum status chip_keep_readable(struct target *target, struct error *err)
{
    const struct chip_family *family = target->chip.family;
    if (!chip_can_keep_readable(target) ||
        !(target->chip.misreads || (!target->link->shared && chip_may_sleep(target->image))))
        return STATUS_OK;
    enum status status = STATUS_OK;
    for (enum chip_switch which = 0; status == STATUS_OK && which < CHIP_SWITCH_COUNT; which++) {
        uint32_t address = family->switches[which].address;
        if (address >= (target->link->settings.spares_core ? PRIVATE_BUS : 1))
            status = switch_on(target, which, err);
    }
    return status;
}

/* The firmware may have come to need the clock that we started, and would not start it again. */
static enum status spare_used_dma(struct target *target, struct error *err)
{
    struct chip *chip = &target->chip;
    enum status status = STATUS_OK;
    for (uint32_t i = 0;
         status == STATUS_OK && chip->switched_on[CHIP_DMA_CLOCK] && i < DMA_CHANNELS; i++) {
        uint32_t control;
        status = link_read_word(
            target->link, chip->family->dma_control + i * chip->family->dma_stride, &control, err);
        if (control)
            chip->switched_on[CHIP_DMA_CLOCK] = 0;
    }
    return status;
}

enum status chip_restore(struct target *target, struct error *err)
{
    const struct chip *chip = &target->chip;
    enum status status = spare_used_dma(target, err);
    for (unsigned which = CHIP_SWITCH_COUNT; status == STATUS_OK && which--;) {
        uint32_t before;
        if (chip->switched_on[which])
            status = change(target->link, chip->family->switches[which].address,
                            chip->switched_on[which], 0, &before, err);
    }
    return status;
}

enum status chip_read_again(struct target *target, uint64_t address, uint8_t word[WORD],
                            double deadline, bool *hidden, struct error *err)
{
    struct link *link = target->link;
    *hidden = false;
    if (!cortex_m_can_debug(&link->settings) || !link->reads_while_running || link->held ||
        target->stopped)
        return STATUS_OK;
    bool sleeps = target->chip.misreads;
    for (unsigned awake = 0; awake < SIGNS_OF_LIFE;) {
        if (clock_now() >= deadline) {
            target->chip.misreads = *hidden = sleeps;
            break;
        }
        uint32_t dhcsr = 0;
        enum status status = link_read_word(link, CORTEX_M_DHCSR, &dhcsr, err);
        link->reset_seen |= (dhcsr & DHCSR_S_RESET_ST) != 0;
        if (status == STATUS_OK)
            status = link->operations->read(link, address, word, WORD, err);
        if (status != STATUS_OK)
            return status;
        if (bytes_load(word, WORD, false)) {
            target->chip.misreads = true;
            break;
        }
        sleeps |= (dhcsr & DHCSR_S_SLEEP) != 0;
        awake += !(dhcsr & DHCSR_S_SLEEP);
    }
    return STATUS_OK;
}
