#include "link/cortex_m.h"

#include "base/vector.h"
#include "cpu/cpu.h"
#include "os/clock.h"

#include <inttypes.h>
#include <string.h>

#define RUN_COMMAND (DHCSR_KEY | DHCSR_C_DEBUGEN)
#define HALT_COMMAND (RUN_COMMAND | DHCSR_C_HALT)
#define REGISTER_READY (DHCSR_S_HALT | DHCSR_S_REGRDY)
/*
 * A core that halts late, as on a wake from deep sleep, ignores the request for its PC and then
 * looks ready. DCRDR still holds this odd value, which went there before the core was stopped.
 */
#define NO_PC UINT32_C(1)

enum {
    REGISTER_COUNT = CORTEX_M_PSP + 1,
    ACCESSES_A_REGISTER = 3,
    MAX_ACCESSES_A_STOP = 2,
    MAX_CHANGE_ATTEMPTS = 20,
};

bool cortex_m_can_debug(const struct link_settings *settings)
{
    return cpu_debug_of(settings->cpu)->unit == DEBUG_UNIT_CORTEX_M;
}

static struct link_access reading(uint32_t address)
{
    return (struct link_access){.kind = ACCESS_READ, .address = address};
}

static struct link_access writing(uint32_t address, uint32_t value)
{
    return (struct link_access){.kind = ACCESS_WRITE, .address = address, .value = value};
}

/* Halting would end a lockup, and resuming would pass over someone else's stop. */
static struct link_access expecting_to_run(void)
{
    return (struct link_access){
        .kind = ACCESS_EXPECT, .address = CORTEX_M_DHCSR, .mask = DHCSR_S_HALT | DHCSR_S_LOCKUP};
}

/*
 * The core may stop by itself just before our halt. A breakpoint then strikes again on resuming,
 * but a watchpoint does not. The check lengthens the stop, so it is made only where another
 * debugger can have set one. The bits stay until the power goes, and not all debuggers clear them.
 */
static struct link_access expecting_no_other_cause(const struct link *link)
{
    return (struct link_access){.kind = ACCESS_EXPECT,
                                .address = CORTEX_M_DFSR,
                                .mask = (DFSR_DWTTRAP | DFSR_VCATCH) & ~link->old_causes};
}

/* Reading DHCSR clears its reset bit, so every read is looked at here. */
static enum status transfer(struct link *link, struct link_access *accesses, size_t count,
                            size_t *done, struct error *err)
{
    enum status status = link->operations->transfer(link, accesses, count, done, err);
    for (size_t i = 0; status == STATUS_OK && i < *done; i++) {
        if (accesses[i].kind == ACCESS_READ && accesses[i].address == CORTEX_M_DHCSR &&
            accesses[i].value & DHCSR_S_RESET_ST)
            link->reset_seen = true;
    }
    return status;
}

static enum status access_one(struct link *link, struct link_access access, uint32_t *value,
                              struct error *err)
{
    size_t done;
    enum status status = transfer(link, &access, 1, &done, err);
    if (value)
        *value = access.value;
    return status;
}

static bool has_bits(uint32_t value, uint32_t bits)
{
    return (value & bits) == bits;
}

/* For a core whose clock is slow beside the probe's. */
static enum status await_bits(struct link *link, uint32_t bits, struct error *err)
{
    double deadline = clock_now() + LINK_TIMEOUT;
    for (;;) {
        uint32_t dhcsr;
        enum status status = access_one(link, reading(CORTEX_M_DHCSR), &dhcsr, err);
        if (status != STATUS_OK || has_bits(dhcsr, bits))
            return status;
        if (clock_now() >= deadline)
            return error_set(err,
                             "the core behind %s does not halt; it may be held in reset, deeply "
                             "asleep, or in code that may not be debugged",
                             link->name);
    }
}

static enum core_state state_of(const struct link *link, uint32_t dhcsr)
{
    if (dhcsr & DHCSR_S_HALT)
        return link->held ? CORE_HELD : CORE_STOPPED;
    return dhcsr & DHCSR_S_LOCKUP ? CORE_LOCKED_UP : CORE_RUNNING;
}

enum status cortex_m_state(struct link *link, enum core_state *state, struct error *err)
{
    uint32_t dhcsr;
    enum status status = access_one(link, reading(CORTEX_M_DHCSR), &dhcsr, err);
    *state = state_of(link, dhcsr);
    return status;
}

/*
 * Makes accesses that begin with a read of DHCSR and expecting_to_run, and halt the core. Gives
 * CORE_HELD if all were made.
 */
static enum status transfer_if_running(struct link *link, struct link_access *accesses,
                                       size_t count, enum core_state *state, struct error *err)
{
    size_t done;
    link->held = true; /* As it may be, even if the transfer fails. */
    enum status status = transfer(link, accesses, count, &done, err);
    if (status != STATUS_OK)
        return status;
    link->held = done == count;
    if (link->held)
        *state = CORE_HELD;
    else
        *state = accesses[0].value & DHCSR_S_LOCKUP ? CORE_LOCKED_UP : CORE_STOPPED;
    return STATUS_OK;
}

enum status cortex_m_halt(struct link *link, enum core_state *state, struct error *err)
{
    *state = CORE_HELD;
    if (link->held)
        return STATUS_OK;
    struct link_access accesses[6] = {reading(CORTEX_M_DHCSR), expecting_to_run()};
    size_t count = 2;
    if (link->halt_note)
        accesses[count++] = writing(link->halt_note, CORTEX_M_HALT_NOTE);
    accesses[count++] = writing(CORTEX_M_DHCSR, HALT_COMMAND);
    struct link_access *after = &accesses[count++];
    *after = reading(CORTEX_M_DHCSR);
    if (link->shared)
        accesses[count++] = expecting_no_other_cause(link);
    enum status status = transfer_if_running(link, accesses, count, state, err);
    if (status != STATUS_OK || !link->held || after->value & DHCSR_S_HALT)
        return status;
    return await_bits(link, DHCSR_S_HALT, err);
}

enum status cortex_m_resume(struct link *link, struct error *err)
{
    struct link_access accesses[] = {writing(CORTEX_M_DHCSR, RUN_COMMAND),
                                     writing(link->halt_note, 0)};
    size_t done;
    enum status status = transfer(link, accesses, link->halt_note ? 2 : 1, &done, err);
    if (status == STATUS_OK)
        link->held = false;
    return status;
}

static enum status read_register_slowly(struct link *link, unsigned slot, uint32_t *value,
                                        struct error *err)
{
    /* A request that is still under way must end before the next. */
    enum status status = await_bits(link, REGISTER_READY, err);
    if (status == STATUS_OK)
        status = access_one(link, writing(CORTEX_M_DCRSR, slot), NULL, err);
    if (status == STATUS_OK)
        status = await_bits(link, REGISTER_READY, err);
    return status == STATUS_OK ? access_one(link, reading(CORTEX_M_DCRDR), value, err) : status;
}

enum status cortex_m_read_registers(struct link *link, uint64_t wanted, struct registers *registers,
                                    struct error *err)
{
    struct link_access accesses[REGISTER_COUNT * ACCESSES_A_REGISTER];
    size_t count = 0;
    for (unsigned slot = 0; slot < REGISTER_COUNT; slot++) {
        if (!(wanted & LINK_SLOT(slot)))
            continue;
        accesses[count++] = writing(CORTEX_M_DCRSR, slot);
        accesses[count++] = reading(CORTEX_M_DHCSR);
        accesses[count++] = reading(CORTEX_M_DCRDR);
    }
    size_t done;
    enum status status = transfer(link, accesses, count, &done, err);

    bool in_time = true;
    for (size_t i = 0; status == STATUS_OK && i < count; i += ACCESSES_A_REGISTER) {
        unsigned slot = accesses[i].value;
        uint32_t value = accesses[i + 2].value;
        in_time = in_time && has_bits(accesses[i + 1].value, REGISTER_READY);
        if (!in_time)
            status = read_register_slowly(link, slot, &value, err);
        registers_set(registers, slot, value);
    }
    return status;
}

enum status cortex_m_write_register(struct link *link, unsigned slot, uint64_t value,
                                    struct error *err)
{
    struct link_access accesses[] = {
        writing(CORTEX_M_DCRDR, (uint32_t)value),
        writing(CORTEX_M_DCRSR, DCRSR_WRITE | slot),
    };
    size_t done;
    enum status status = transfer(link, accesses, ARRAY_COUNT(accesses), &done, err);
    return status == STATUS_OK ? await_bits(link, REGISTER_READY, err) : status;
}

enum status cortex_m_sample_pc(struct link *link, uint64_t *pc, enum core_state *state,
                               struct error *err)
{
    enum {
        READY = 5,
        VALUE,
        ENDING,
    };
    struct link_access accesses[ENDING + 2] = {
        reading(CORTEX_M_DHCSR),
        expecting_to_run(),
        writing(CORTEX_M_DCRDR, NO_PC),
        writing(CORTEX_M_DHCSR, HALT_COMMAND),
        writing(CORTEX_M_DCRSR, CORTEX_M_PC),
        [READY] = reading(CORTEX_M_DHCSR),
        [VALUE] = reading(CORTEX_M_DCRDR),
    };
    size_t count = ENDING;
    if (link->shared)
        accesses[count++] = expecting_no_other_cause(link);
    accesses[count++] = writing(CORTEX_M_DHCSR, RUN_COMMAND);

    enum status status = transfer_if_running(link, accesses, count, state, err);
    if (status != STATUS_OK || !link->held)
        return status;
    link->held = false;
    *state = CORE_RUNNING;
    bool in_time =
        has_bits(accesses[READY].value, REGISTER_READY) && accesses[VALUE].value != NO_PC;
    *pc = in_time ? accesses[VALUE].value : LINK_PC_TOO_SLOW;
    return STATUS_OK;
}

/* As `transfer`, with the core halted meanwhile unless it stands still already. */
static enum status transfer_in_stop(struct link *link, struct link_access *accesses, size_t count,
                                    size_t *done, struct error *err)
{
    enum {
        FIRST = 2
    };
    enum core_state state;
    enum status status = cortex_m_state(link, &state, err);
    if (status != STATUS_OK || state != CORE_RUNNING)
        return status == STATUS_OK ? transfer(link, accesses, count, done, err) : status;
    struct link_access all[FIRST + MAX_ACCESSES_A_STOP + 1] = {
        writing(CORTEX_M_DHCSR, HALT_COMMAND),
        {ACCESS_EXPECT, CORTEX_M_DHCSR, DHCSR_S_HALT, DHCSR_S_HALT}};
    memcpy(all + FIRST, accesses, count * sizeof *all);
    all[FIRST + count] = writing(CORTEX_M_DHCSR, RUN_COMMAND);
    size_t made = 0;
    link->held = true;
    status = transfer(link, all, FIRST + count + 1, &made, err);
    if (status == STATUS_OK && made >= FIRST) {
        made -= FIRST;
    } else if (status == STATUS_OK && (status = await_bits(link, DHCSR_S_HALT, err)) == STATUS_OK) {
        status = transfer(link, all + FIRST, count + 1, &made, err);
    }
    if (status != STATUS_OK)
        return status;
    memcpy(accesses, all + FIRST, count * sizeof *all);
    link->held = made <= count;
    *done = made < count ? made : count;
    return link->held ? cortex_m_resume(link, err) : STATUS_OK;
}

enum status cortex_m_change_word(struct link *link, uint32_t address, uint32_t mask, uint32_t value,
                                 uint32_t *before, struct error *err)
{
    for (unsigned attempt = 0; attempt < MAX_CHANGE_ATTEMPTS; attempt++) {
        size_t done;
        struct link_access look = reading(address);
        enum status status = transfer_in_stop(link, &look, 1, &done, err);
        *before = look.value;
        struct link_access swap[] = {{ACCESS_EXPECT, address, *before, UINT32_MAX},
                                     writing(address, (*before & ~mask) | (value & mask))};
        if (status == STATUS_OK)
            status = transfer_in_stop(link, swap, ARRAY_COUNT(swap), &done, err);
        if (status != STATUS_OK || done == ARRAY_COUNT(swap))
            return status;
    }
    return error_set(err, "the firmware behind %s keeps changing the register at 0x%08" PRIx32,
                     link->name, address);
}
