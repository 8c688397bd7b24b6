#include "link/adi/adi.h"

#include "link/adi/core.h"
#include "link/cortex_m.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define BATCH_SECONDS 0.05

enum {
    TRANSACTION_CLOCKS = 46,
    /* A HID probe at full speed moves a packet in a millisecond. */
    MAX_BATCH_PACKETS = 100,
    /* Past this, the clocks on the wire cost more than another round trip. */
    MAX_CHEAP_READ = 256,
};

struct adi_link {
    struct link link;
    struct adi_memory memory;
    struct adi_cores cores;
    unsigned core; /* The one that is selected. */
    /* A bit for each core. */
    unsigned visited;
    unsigned enabled_by_us;
};

static struct adi_memory *memory_of(struct link *link)
{
    return &((struct adi_link *)link)->memory;
}

static enum status note_broken(struct link *link, enum status status)
{
    const struct adi_port *port = &memory_of(link)->port;
    link->broken = port->lost || port->probe->broken;
    return status;
}

static enum status check_range(uint64_t address, size_t size, struct error *err)
{
    const uint64_t end = UINT64_C(1) << 32;
    if (address > end || size > end - address)
        return error_set(err, "%zu bytes at 0x%" PRIx64 " lie outside a Cortex-M's memory", size,
                         address);
    return STATUS_OK;
}

static enum status read_memory(struct link *link, uint64_t address, void *data, size_t size,
                               struct error *err)
{
    if (check_range(address, size, err) != STATUS_OK)
        return STATUS_FAILED;
    return note_broken(link, adi_memory_read(memory_of(link), (uint32_t)address, data, size, err));
}

static enum status write_memory(struct link *link, uint64_t address, const void *data, size_t size,
                                struct error *err)
{
    if (check_range(address, size, err) != STATUS_OK)
        return STATUS_FAILED;
    return note_broken(link, adi_memory_write(memory_of(link), (uint32_t)address, data, size, err));
}

static enum status read_repeated(struct link *link, uint32_t address, uint32_t *words, size_t count,
                                 struct error *err)
{
    return note_broken(link, adi_memory_read_repeated(memory_of(link), address, words, count, err));
}

static bool sets_halt(const struct link_access *access, bool halt)
{
    return access->kind == ACCESS_WRITE && access->address == CORTEX_M_DHCSR &&
           !(access->value & DHCSR_C_HALT) == !halt;
}

/* The transactions from a halt to a resume; reads need one more, to fetch the last word. */
static size_t transactions_while_halted(const struct link_access *accesses, size_t count)
{
    size_t halt = 0;
    while (halt < count && !sets_halt(&accesses[halt], true))
        halt++;
    size_t transactions = 0;
    for (size_t i = halt + 1; i < count; i++) {
        transactions +=
            1U + (accesses[i - 1].kind == ACCESS_READ && accesses[i].kind != ACCESS_READ);
        if (sets_halt(&accesses[i], false))
            return transactions;
    }
    return 0;
}

static enum status transfer(struct link *link, struct link_access *accesses, size_t count,
                            size_t *done, struct error *err)
{
    struct adi_memory *memory = memory_of(link);
    enum status status = adi_memory_transfer(memory, accesses, count, done, err);
    link->stopped_seconds =
        (double)(transactions_while_halted(accesses, *done) * TRANSACTION_CLOCKS) /
        memory->port.probe->speed_hz;
    return note_broken(link, status);
}

static enum status access_dhcsr(struct link *link, enum link_access_kind kind, uint32_t *value,
                                struct error *err)
{
    struct link_access access = {kind, CORTEX_M_DHCSR, *value};
    size_t done;
    enum status status = transfer(link, &access, 1, &done, err);
    *value = access.value;
    return status;
}

/* The core cannot be halted until this is set. The read also clears the note of an old reset. */
static enum status enable_debug(struct adi_link *adi, struct error *err)
{
    uint32_t dhcsr = 0;
    enum status status = access_dhcsr(&adi->link, ACCESS_READ, &dhcsr, err);
    if (status != STATUS_OK || dhcsr & DHCSR_C_DEBUGEN)
        return status;
    adi->enabled_by_us |= 1U << adi->core;
    dhcsr = DHCSR_KEY | DHCSR_C_DEBUGEN;
    return access_dhcsr(&adi->link, ACCESS_WRITE, &dhcsr, err);
}

static enum status turn_to(struct adi_link *adi, unsigned core, struct error *err)
{
    bool is_new = !(adi->visited >> core & 1);
    if (core == adi->core && !is_new)
        return STATUS_OK;
    adi->core = core;
    adi->visited |= 1U << core;
    enum status status =
        note_broken(&adi->link, adi_select_core(&adi->memory, &adi->cores.items[core], err));
    return status == STATUS_OK && is_new ? enable_debug(adi, err) : status;
}

static enum status select_core(struct link *link, unsigned core, struct error *err)
{
    link->settings.core = core;
    return turn_to((struct adi_link *)link, core, err);
}

/* Turning debug off would start a core that is to stay stopped. Tells whether the core runs. */
static bool leave_core(struct adi_link *adi, unsigned core)
{
    struct error ignored;
    uint32_t dhcsr = 0;
    if (adi->link.broken || turn_to(adi, core, &ignored) != STATUS_OK ||
        access_dhcsr(&adi->link, ACCESS_READ, &dhcsr, &ignored) != STATUS_OK ||
        dhcsr & DHCSR_S_HALT)
        return false;
    dhcsr = DHCSR_KEY;
    if (adi->enabled_by_us >> core & 1)
        access_dhcsr(&adi->link, ACCESS_WRITE, &dhcsr, &ignored);
    return true;
}

static void leave_chip(struct adi_link *adi)
{
    struct error ignored;
    if (adi->link.held && !adi->link.broken)
        cortex_m_resume(&adi->link, &ignored);
    bool all_run = true;
    for (unsigned core = 0; core < adi->cores.count; core++) {
        if (adi->visited >> core & 1)
            all_run &= leave_core(adi, core);
    }
    if (all_run)
        adi_port_power_down(&adi->memory.port);
}

static void close_link(struct link *link)
{
    leave_chip((struct adi_link *)link);
    struct adi_probe *probe = memory_of(link)->port.probe;
    probe->operations->close(probe);
    free(link);
}

static enum status open_swo(struct link *link, unsigned baud, bool *overran,
                            struct byte_link **bytes, struct error *err)
{
    struct adi_probe *probe = memory_of(link)->port.probe;
    return note_broken(link, probe->operations->open_swo(probe, baud, overran, bytes, err));
}

static enum status describe(struct link *link, struct link_setup *setup, struct error *err)
{
    const struct adi_port *port = &memory_of(link)->port;
    (void)err;
    snprintf(setup->probe, sizeof setup->probe, "%s by %s, %zu words a packet and %zu in flight",
             port->probe->kind,
             port->target_id  ? "multidrop SWD"
             : port->is_adiv6 ? "SWD and ADIv6"
                              : "SWD",
             port->probe->words_per_batch, port->probe->batches_in_flight);
    setup->clock_khz = port->probe->speed_hz / 1000;
    return STATUS_OK;
}

static const struct link_operations operations = {
    .close = close_link,
    .read = read_memory,
    .write = write_memory,
    .state = cortex_m_state,
    .halt = cortex_m_halt,
    .resume = cortex_m_resume,
    .read_registers = cortex_m_read_registers,
    .write_register = cortex_m_write_register,
    .sample_pc = cortex_m_sample_pc,
    .read_repeated = read_repeated,
    .transfer = transfer,
    .select_core = select_core,
    .describe = describe,
    .open_swo = open_swo,
};

/* Whole packets, and as many as keep the capture responsive. */
static size_t best_batch(const struct adi_probe *probe)
{
    size_t words = probe->words_per_batch;
    size_t packets = 1 + (size_t)(BATCH_SECONDS * probe->speed_hz) / TRANSACTION_CLOCKS / words;
    return words * (packets < MAX_BATCH_PACKETS ? packets : MAX_BATCH_PACKETS);
}

static enum status reach_core(struct adi_link *adi, int ap, struct error *err)
{
    struct adi_port *port = &adi->memory.port;
    const struct link_settings *settings = &adi->link.settings;
    enum status status = adi_port_connect(port, err);
    /* An access port names one core, unless each core has a debug port of its own. */
    unsigned core = ap == ADI_ANY_AP || port->instance_count > 1 ? settings->core : 0;
    if (status == STATUS_OK)
        status = adi_find_cores(&adi->memory, ap, core, &adi->cores, err);
    if (settings->locked)
        *settings->locked = adi->cores.some_locked;
    adi->link.core_count = core == settings->core ? adi->cores.count : 0;
    if (status == STATUS_OK)
        status = turn_to(adi, core, err);
    if (status != STATUS_OK)
        adi_port_power_down(port);
    return status;
}

enum status adi_open(struct adi_probe *probe, int ap, const struct link_settings *settings,
                     struct link **link, struct error *err)
{
    struct adi_link *adi = calloc(1, sizeof *adi);
    if (!adi) {
        probe->operations->close(probe);
        return error_no_memory(err);
    }
    adi->link.operations = &operations;
    adi->link.settings = *settings;
    adi->link.reads_while_running = true;
    adi->link.has_swo = probe->has_swo;
    snprintf(adi->link.name, sizeof adi->link.name, "%s", probe->name);
    adi->memory.port.probe = probe;

    enum status status = reach_core(adi, ap, err);
    if (status != STATUS_OK) {
        probe->operations->close(probe);
        free(adi);
        return status;
    }
    adi->link.repeated_batch = best_batch(probe);
    adi->link.cheap_read = sizeof(uint32_t) * probe->words_per_batch * probe->batches_in_flight;
    if (adi->link.cheap_read > MAX_CHEAP_READ)
        adi->link.cheap_read = MAX_CHEAP_READ;
    *link = &adi->link;
    return STATUS_OK;
}
