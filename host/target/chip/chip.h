/* The chip around a Cortex-M: which it is, which of its cores runs the ELF, and its quirks. */
#ifndef TARGET_CHIP_CHIP_H
#define TARGET_CHIP_CHIP_H

#include "target/chip/family.h"

struct image;
struct target;

struct chip {
    const struct chip_family *family;        /* Null where it is unknown. */
    uint32_t switched_on[CHIP_SWITCH_COUNT]; /* The bits that were not set before. */
    bool misreads;                           /* Its memory has read as zeros while it slept. */
};

/* Reads only registers that every such core has. Failures of the chip's making give null. */
enum status chip_identify(struct link *link, const struct chip_family **family, struct error *err);

/* With no link: the family whose start-up code the image has, or null. Few rows can tell. */
const struct chip_family *chip_family_of_image(const struct image *image);
/* Whether the code has a WFI or a WFE. */
bool chip_may_sleep(const struct image *image);

/*
 * The first core may be a helper, which shares its flash with the one that is meant. Unless a core
 * was named, selects the one whose vector table is the image's, if there is one.
 */
enum status chip_choose_core(struct link *link, const struct image *image, struct error *err);

/*
 * Keeps memory readable in sleep; where a server looks after the chip, only once it misreads. It
 * may stop the core for a moment. Call it again after a reset.
 */
enum status chip_keep_readable(struct target *target, struct error *err);
bool chip_can_keep_readable(const struct target *target);
enum status chip_restore(struct target *target, struct error *err);
/*
 * For a word that should not be zero, but read so: reads it again, without halting, in case the
 * core was asleep. `*hidden` says that it still may have been, as it is after `deadline`.
 */
enum status chip_read_again(struct target *target, uint64_t address, uint8_t word[4],
                            double deadline, bool *hidden, struct error *err);

enum chip_protection {
    CHIP_PROTECTION_UNKNOWN,
    CHIP_PROTECTION_OFF,
    CHIP_PROTECTION_ON,
};

/* Of read-out. It never halts the core, and so cannot tell of one that it never finds awake. */
enum chip_protection chip_protection_of(struct target *target, struct error *err);

#endif
