#include "target/target.h"

#include "base/vector.h"

void target_note_state(struct target *target, enum core_state state)
{
    target->exited = state == CORE_EXITED;
    target->stopped = state != CORE_RUNNING && state != CORE_HELD;
    target->leave_stopped |= target->stopped;
}

static enum status learn_state(struct target *target, struct error *err)
{
    enum core_state state;
    enum status status = target->link->operations->state(target->link, &state, err);
    if (status == STATUS_OK)
        target_note_state(target, state);
    target->link->reset_seen = false; /* That was before our time. */
    return status;
}

enum status target_open(struct target *target, struct link *link, struct image *image,
                        struct error *err)
{
    *target = (struct target){link, image};
    bool reaches_chip = link->operations->transfer && link->reads_while_running;
    enum status status = reaches_chip ? chip_identify(link, &target->chip.family, err) : STATUS_OK;
    if (status == STATUS_OK && reaches_chip)
        status = chip_choose_core(link, image, err);
    target->link_core = link->settings.core;
    target->core = (uint8_t)link->settings.core;
    if (status == STATUS_OK)
        status = learn_state(target, err);
    if (status == STATUS_OK)
        status = chip_keep_readable(target, err);
    return status == STATUS_OK ? status : target_close(target, status, err);
}

enum status target_open_core(struct target *target, struct target *first, uint8_t core,
                             struct image *image, struct error *err)
{
    *target = (struct target){first->link, image, core, core, .borrows_link = true};
    enum status status = target_select(target, err);
    if (status == STATUS_OK)
        status = learn_state(target, err);
    if (status != STATUS_OK)
        *target = (struct target){0};
    return status;
}

enum status target_select(struct target *target, struct error *err)
{
    struct link *link = target->link;
    if (link->settings.core == target->link_core)
        return STATUS_OK;
    enum status status = target_release(target, err);
    link->halt_note = target->halt_note;
    return status == STATUS_OK ? link->operations->select_core(link, target->link_core, err)
                               : status;
}

static enum status make_reachable(struct target *target, struct error *err)
{
    return target->link->reads_while_running ? STATUS_OK : target_hold(target, err);
}

static enum status set_bits(struct target *target, const struct target_change *change,
                            uint32_t value, uint32_t *before, struct error *err)
{
    enum status status = make_reachable(target, err);
    if (status == STATUS_OK)
        status = link_read_word(target->link, change->address, before, err);
    if (status != STATUS_OK)
        return status;
    uint32_t after = (*before & ~change->mask) | (value & change->mask);
    return link_write_word(target->link, change->address, after, err);
}

enum status target_change_word(struct target *target, uint32_t address, uint32_t mask,
                               uint32_t value, struct error *err)
{
    if (target->change_count == ARRAY_COUNT(target->changes))
        return error_set(err, "too many of the target's registers are being changed");
    struct target_change change = {.address = address, .mask = mask, .value = value};
    enum status status = set_bits(target, &change, value, &change.original, err);
    if (status == STATUS_OK)
        target->changes[target->change_count++] = change;
    return status;
}

enum status target_renew_changes(struct target *target, struct error *err)
{
    enum status status = chip_keep_readable(target, err);
    for (size_t i = 0; status == STATUS_OK && i < target->change_count; i++) {
        uint32_t before;
        status = set_bits(target, &target->changes[i], target->changes[i].value, &before, err);
    }
    return status;
}

static enum status undo_changes(struct target *target, struct error *err)
{
    enum status status = STATUS_OK;
    while (status == STATUS_OK && target->change_count > 0) {
        const struct target_change *change = &target->changes[--target->change_count];
        uint32_t before;
        status = set_bits(target, change, change->original, &before, err);
    }
    return status;
}

static enum status park(struct link *link, struct error *err)
{
    if (link->operations->park)
        return link->operations->park(link, err);
    enum core_state state;
    enum status status = link->operations->halt(link, &state, err);
    link->held = false;
    return status;
}

static enum status leave_core(struct target *target, struct error *err)
{
    if (!target->leave_stopped)
        return target_run(target, err);
    return target->stopped ? STATUS_OK : park(target->link, err);
}

static enum status put_back(struct target *target, struct error *err)
{
    /* A register that cannot be restored must not leave the core stopped. */
    struct error later;
    enum status status = target_select(target, err);
    if (status != STATUS_OK)
        return status;
    target->link->halt_note = target->halt_note = 0;
    status = undo_changes(target, err);
    if (status == STATUS_OK)
        status = chip_restore(target, err);
    enum status left = leave_core(target, status == STATUS_OK ? err : &later);
    return status == STATUS_OK ? left : status;
}

enum status target_close(struct target *target, enum status status, struct error *err)
{
    struct link *link = target->link;
    if (!link)
        return status;
    struct error cause;
    if (!link->broken && !target->exited && put_back(target, &cause) != STATUS_OK &&
        status == STATUS_OK)
        status = error_set(err, "cannot leave the target as it was found: %s", cause.text);
    if (status != STATUS_OK && link->held && !target->leave_stopped)
        error_append(err, "; the core may be left halted");
    if (!target->borrows_link)
        link->operations->close(link);
    *target = (struct target){0};
    return status;
}

enum status target_hold(struct target *target, struct error *err)
{
    struct link *link = target->link;
    if (link->held || target->stopped)
        return STATUS_OK;
    enum core_state state;
    enum status status = link->operations->halt(link, &state, err);
    if (status != STATUS_OK)
        return status;
    target_note_state(target, state);
    return target->exited ? error_set(err, "the firmware behind %s has exited", link->name)
                          : STATUS_OK;
}

enum status target_release(struct target *target, struct error *err)
{
    struct link *link = target->link;
    return link->held ? link->operations->resume(link, err) : STATUS_OK;
}

enum status target_run(struct target *target, struct error *err)
{
    if (!target->stopped)
        return target_release(target, err);
    target->stopped = false;
    return target->link->operations->resume(target->link, err);
}

enum status target_read(struct target *target, uint64_t address, void *data, size_t size,
                        struct error *err)
{
    struct link *link = target->link;
    enum status status = make_reachable(target, err);
    return status == STATUS_OK ? link->operations->read(link, address, data, size, err) : status;
}

enum status target_write(struct target *target, uint64_t address, const void *data, size_t size,
                         struct error *err)
{
    struct link *link = target->link;
    enum status status = make_reachable(target, err);
    return status == STATUS_OK ? link->operations->write(link, address, data, size, err) : status;
}
