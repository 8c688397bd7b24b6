/*
 * The note is the address in the DWT's last comparator, if that is switched off. Unlike the spare
 * bit of DEMCR, ARMv6-M has it too, and OpenOCD leaves it alone as it starts.
 */
#include "target/cortex_m/claim.h"

#include "link/cortex_m.h"

#define DWT_COMP0 UINT32_C(0xe0001020)

enum {
    NUMCOMP_SHIFT = 28,
    COMPARATOR_SIZE = 16,
    FUNCTION_OFFSET = 8,
    FUNCTION_BITS = 0xf,
};

static bool needs_claim(const struct link *link)
{
    return cortex_m_can_debug(&link->settings) && link->reads_while_running &&
           (!link->shared || link->server_is_ours);
}

/* Gives 0 where there is none. */
static enum status find_comparator(struct link *link, uint32_t *address, struct error *err)
{
    uint32_t word;
    *address = 0;
    enum status status = link_read_word(link, CORTEX_M_DWT_CTRL, &word, err);
    if (status != STATUS_OK || word >> NUMCOMP_SHIFT == 0)
        return link->broken ? status : STATUS_OK;
    uint32_t last = DWT_COMP0 + ((word >> NUMCOMP_SHIFT) - 1) * COMPARATOR_SIZE;
    status = link_read_word(link, last + FUNCTION_OFFSET, &word, err);
    if (status == STATUS_OK && !(word & FUNCTION_BITS))
        *address = last;
    return link->broken ? status : STATUS_OK;
}

enum status claim_leave(struct target *target, struct error *err)
{
    if (!needs_claim(target->link))
        return STATUS_OK;
    uint32_t address = 0;
    enum status status =
        target_change_word(target, CORTEX_M_DEMCR, DEMCR_TRCENA, DEMCR_TRCENA, err);
    if (status == STATUS_OK)
        status = find_comparator(target->link, &address, err);
    if (status != STATUS_OK || !address)
        return status;
    /* Through a server, each access is a round trip, and so the note stays between halts. */
    if (target->link->shared)
        return target_change_word(target, address, UINT32_MAX, CORTEX_M_HALT_NOTE, err);
    target->link->halt_note = target->halt_note = address;
    return target_change_word(target, address, UINT32_MAX, 0, err);
}

enum status claim_find(struct target *target, uint32_t *address, struct error *err)
{
    struct link *link = target->link;
    uint32_t word = 0;
    *address = 0;
    enum status status = needs_claim(link) ? find_comparator(link, address, err) : STATUS_OK;
    if (status == STATUS_OK && *address)
        status = link_read_word(link, *address, &word, err);
    if (word != CORTEX_M_HALT_NOTE)
        *address = 0;
    return status;
}

enum status claim_adopt(struct target *target, bool *was_halted, struct error *err)
{
    uint32_t address;
    enum status status = claim_find(target, &address, err);
    *was_halted = address && target->stopped;
    if (*was_halted)
        target->leave_stopped = false;
    return status == STATUS_OK && address ? link_write_word(target->link, address, 0, err) : status;
}
