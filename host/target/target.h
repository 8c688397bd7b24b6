/* A live target behind any debugger link, and what it takes to leave it as it was found. */
#ifndef TARGET_TARGET_H
#define TARGET_TARGET_H

#include "link/link.h"
#include "target/chip/chip.h"

struct image;

struct target {
    struct link *link;
    struct image *image; /* Borrowed. */
    uint8_t core;        /* Its number in a capture. */
    unsigned link_core;  /* Its number on the link. */
    bool borrows_link;   /* From the target of another core. */
    bool leave_stopped;  /* It was found so, or has since stopped by itself. */
    bool stopped;        /* As far as we know, and not by `target_hold`. */
    bool exited;
    uint32_t halt_note; /* The link's, while this core is selected. */
    struct chip chip;   /* Known only through --dap and --openocd, and only to the link's owner. */

    /* Words that were changed for the length of the session. */
    struct target_change {
        uint32_t address;
        uint32_t mask;
        uint32_t original;
        uint32_t value;
    } changes[24];
    size_t change_count;
};

/*
 * Takes over the link, on failure too, and may turn it to the core that runs the image. The core
 * may be held afterwards: some servers stop it.
 */
enum status target_open(struct target *target, struct link *link, struct image *image,
                        struct error *err);
/* Another core behind the same link. Close it before `first`, after a failure too. */
enum status target_open_core(struct target *target, struct target *first, uint8_t core,
                             struct image *image, struct error *err);
/* Where cores share a link, call this on turning from one to another. It releases a held core. */
enum status target_select(struct target *target, struct error *err);
/*
 * Puts back what was changed, leaves the core running or stopped as it was found, and closes the
 * link. Gives `status`, and keeps `err`, unless that was STATUS_OK and this fails:
 * `return target_close(&target, status, err)`. Safe on a zeroed target.
 */
enum status target_close(struct target *target, enum status status, struct error *err);

/* Makes the core stand still, until target_release or target_close. It may be stopped already. */
enum status target_hold(struct target *target, struct error *err);
/* Resumes the core if it was we who stopped it. */
enum status target_release(struct target *target, struct error *err);
/* Makes the core run, even one that was found stopped; target_close then stops it again. */
enum status target_run(struct target *target, struct error *err);
/* Takes note of a state that the link gave, so that a core that stopped by itself is left so. */
void target_note_state(struct target *target, enum core_state state);

/* Where the link cannot reach a running core's memory, these hold the core, and leave it held. */
enum status target_read(struct target *target, uint64_t address, void *data, size_t size,
                        struct error *err);
enum status target_write(struct target *target, uint64_t address, const void *data, size_t size,
                         struct error *err);
/* Sets the bits of `mask` in a register to those of `value`, until target_close. */
enum status target_change_word(struct target *target, uint32_t address, uint32_t mask,
                               uint32_t value, struct error *err);
/* Makes those changes again, after a reset. */
enum status target_renew_changes(struct target *target, struct error *err);

#endif
