#include "target/chip/chip.h"

#include "base/cursor.h"
#include "base/vector.h"
#include "image/image.h"
#include "link/cortex_m.h"
#include "os/clock.h"
#include "target/target.h"

#define WAKING_PATIENCE 2.0

enum {
    WORD = 4,
    PERIPHERAL_ID = 0xfd0, /* PIDR4 to PIDR7, then PIDR0 to PIDR3, with a byte in each. */
    USES_JEP106 = 1 << 3,
    /* Some STM32WB and WL parts give ST's code with Arm's continuation count. */
    ST_MISCOUNTED = 0x420,
    ST = 0x020,
    BOOT_ROM_MAGIC = 0x10,
    BOOT_ROM_MAGIC_MASK = 0xffffff,
};

/* A server hides the register that points at the ROM table, so these are the usual places. */
static const struct place {
    uint16_t core_part; /* In CPUID. */
    bool may_have_boot_rom;
    uint32_t rom_tables[2];
} places[] = {
    {0xc20, false, {0xe00ff000}},             /* Cortex-M0 */
    {0xc60, true, {0xf0000000}},              /* Cortex-M0+ */
    {0xc23, false, {0xe00ff000}},             /* Cortex-M3 */
    {0xc24, false, {0xe00ff000}},             /* Cortex-M4 */
    {0xc27, false, {0xe00fe000, 0xe00fd000}}, /* Cortex-M7 */
    {0xd21, true, {0xe00fe000}},              /* Cortex-M33 */
};

static bool has_part(const struct chip_family *family, unsigned part)
{
    for (size_t i = 0; i < ARRAY_COUNT(family->parts) && family->parts[i]; i++) {
        if (family->parts[i] == part)
            return true;
    }
    return false;
}

static const struct chip_family *find_by_rom_table(struct link *link, uint32_t table,
                                                   unsigned core_part, struct error *err)
{
    uint8_t id[8][WORD];
    if (link->operations->read(link, table + PERIPHERAL_ID, id, sizeof id, err) != STATUS_OK ||
        !(id[6][0] & USES_JEP106))
        return NULL;
    unsigned part = id[4][0] | (id[5][0] & 0xfU) << 8;
    unsigned designer = (id[0][0] & 0xfU) << 8 | (id[6][0] & 7U) << 4 | id[5][0] >> 4;
    const struct chip_family *family;
    for (size_t i = 0; (family = chip_family_at(i)); i++) {
        if (family->designer == (designer == ST_MISCOUNTED ? ST : designer) &&
            (has_part(family, part) || family->only_core == core_part))
            break;
    }
    return family;
}

static const struct chip_family *find_by_boot_rom(struct link *link, struct error *err)
{
    uint32_t magic;
    if (link_read_word(link, BOOT_ROM_MAGIC, &magic, err) != STATUS_OK)
        return NULL;
    const struct chip_family *family;
    for (size_t i = 0; (family = chip_family_at(i)); i++) {
        if (family->boot_rom_magic && family->boot_rom_magic == (magic & BOOT_ROM_MAGIC_MASK))
            break;
    }
    return family;
}

static const struct chip_family *find_family(struct link *link, const struct place *place,
                                             struct error *err)
{
    const struct chip_family *family =
        place->may_have_boot_rom ? find_by_boot_rom(link, err) : NULL;
    for (size_t i = 0;
         i < ARRAY_COUNT(place->rom_tables) && place->rom_tables[i] && !family && !link->broken;
         i++)
        family = find_by_rom_table(link, place->rom_tables[i], place->core_part, err);
    return family;
}

enum status chip_identify(struct link *link, const struct chip_family **family, struct error *err)
{
    uint32_t cpuid = 0;
    *family = NULL;
    link_read_word(link, CORTEX_M_CPUID, &cpuid, err);
    for (size_t i = 0; i < ARRAY_COUNT(places); i++) {
        if (places[i].core_part == (cpuid >> 4 & 0xfff))
            *family = find_family(link, &places[i], err);
    }
    return link->broken ? STATUS_FAILED : STATUS_OK;
}

const struct chip_family *chip_family_of_image(const struct image *image)
{
    const struct chip_family *family;
    for (size_t i = 0; (family = chip_family_at(i)); i++) {
        struct image_symbol symbol;
        for (size_t j = 0; j < ARRAY_COUNT(family->symbols) && family->symbols[j]; j++) {
            if (image_find_symbol(image, family->symbols[j], &symbol))
                return family;
        }
    }
    return NULL;
}

/* A table that was copied to RAM still has the image's reset handler. */
static bool runs_image(struct link *link, const struct image *image, struct error *err)
{
    uint32_t table, reset;
    if (link_read_word(link, CORTEX_M_VTOR, &table, err) != STATUS_OK)
        return false;
    if (image_info(image)->stack_top && table == image_info(image)->vector_table)
        return true;
    return link_read_word(link, table + WORD, &reset, err) == STATUS_OK && reset & 1 &&
           image_code_range_at(image, reset - 1);
}

enum status chip_choose_core(struct link *link, const struct image *image, struct error *err)
{
    unsigned first = link->settings.core;
    if (link->settings.core_given || link->core_count < 2 || !link->operations->select_core ||
        runs_image(link, image, err))
        return STATUS_OK;
    for (unsigned core = 0; core < link->core_count && core < 64 && !link->broken; core++) {
        if (core != first && !(link->absent_cores >> core & 1) &&
            link->operations->select_core(link, core, err) == STATUS_OK &&
            runs_image(link, image, err))
            return STATUS_OK;
    }
    return link->broken ? STATUS_FAILED : link->operations->select_core(link, first, err);
}

/* In sleep the register may read as anything, so only a read between two signs of life counts. */
enum chip_protection chip_protection_of(struct target *target, struct error *err)
{
    const struct chip_family *family = target->chip.family;
    struct link *link = target->link;
    if (!family || !family->unprotected.address || !link->operations->transfer)
        return CHIP_PROTECTION_UNKNOWN;
    for (double deadline = clock_now() + WAKING_PATIENCE; clock_now() < deadline;) {
        struct link_access reads[] = {{ACCESS_READ, CORTEX_M_DHCSR},
                                      {ACCESS_READ, family->unprotected.address},
                                      {ACCESS_READ, CORTEX_M_DHCSR}};
        size_t done;
        if (link->operations->transfer(link, reads, ARRAY_COUNT(reads), &done, err) != STATUS_OK)
            break;
        if (!((reads[0].value | reads[2].value) & DHCSR_S_SLEEP) && reads[1].value)
            return (reads[1].value & family->unprotected.mask) == family->unprotected.value
                       ? CHIP_PROTECTION_OFF
                       : CHIP_PROTECTION_ON;
    }
    return CHIP_PROTECTION_UNKNOWN;
}
