#include "link/dap/dap.h"

#include "cpu/cpu.h"
#include "link/cortex_m.h"
#include "link/dap/core.h"
#include "link/dap/swo.h"
#include "os/channel.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define USB_PREFIX "usb:"
#define BATCH_SECONDS 0.05

enum {
    TRANSACTION_CLOCKS = 46,
    /* A HID probe at full speed moves a packet in a millisecond. */
    MAX_BATCH_PACKETS = 100,
    /* Past this, the clocks on the wire cost more than another round trip. */
    MAX_CHEAP_READ = 256,
};

struct dap_link {
    struct link link;
    struct dap_memory memory;
    bool enabled_debug;
};

static struct dap_memory *memory_of(struct link *link)
{
    return &((struct dap_link *)link)->memory;
}

static enum status conclude(struct link *link, enum status status)
{
    const struct dap_port *port = &memory_of(link)->port;
    link->broken = port->lost || port->probe.broken;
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
    return conclude(link, dap_memory_read(memory_of(link), (uint32_t)address, data, size, err));
}

static enum status write_memory(struct link *link, uint64_t address, const void *data, size_t size,
                                struct error *err)
{
    if (check_range(address, size, err) != STATUS_OK)
        return STATUS_FAILED;
    return conclude(link, dap_memory_write(memory_of(link), (uint32_t)address, data, size, err));
}

static enum status read_repeated(struct link *link, uint32_t address, uint32_t *words, size_t count,
                                 struct error *err)
{
    return conclude(link, dap_memory_read_repeated(memory_of(link), address, words, count, err));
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
    struct dap_memory *memory = memory_of(link);
    enum status status = dap_memory_transfer(memory, accesses, count, done, err);
    link->stopped_seconds =
        (double)(transactions_while_halted(accesses, *done) * TRANSACTION_CLOCKS) /
        memory->port.probe.speed_hz;
    return conclude(link, status);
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
static enum status enable_debug(struct dap_link *dap, struct error *err)
{
    uint32_t dhcsr = 0;
    enum status status = access_dhcsr(&dap->link, ACCESS_READ, &dhcsr, err);
    if (status != STATUS_OK || dhcsr & DHCSR_C_DEBUGEN)
        return status;
    dap->enabled_debug = true;
    dhcsr = DHCSR_KEY | DHCSR_C_DEBUGEN;
    return access_dhcsr(&dap->link, ACCESS_WRITE, &dhcsr, err);
}

/* Turning debug off would start a core that is to stay stopped. */
static void leave_chip(struct dap_link *dap)
{
    struct error ignored;
    uint32_t dhcsr = 0;
    if (dap->link.held && !dap->link.broken)
        cortex_m_resume(&dap->link, &ignored);
    if (dap->link.broken || access_dhcsr(&dap->link, ACCESS_READ, &dhcsr, &ignored) != STATUS_OK ||
        dhcsr & DHCSR_S_HALT)
        return;
    dhcsr = DHCSR_KEY;
    if (dap->enabled_debug)
        access_dhcsr(&dap->link, ACCESS_WRITE, &dhcsr, &ignored);
    dap_port_power_down(&dap->memory.port);
}

static void close_link(struct link *link)
{
    leave_chip((struct dap_link *)link);
    dap_probe_close(&memory_of(link)->port.probe);
    free(link);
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
};

/* Whole packets, and as many as keep the capture responsive. */
static size_t best_batch(const struct dap_probe *probe)
{
    size_t words = dap_words_per_packet(probe);
    size_t packets = 1 + (size_t)(BATCH_SECONDS * probe->speed_hz) / TRANSACTION_CLOCKS / words;
    return words * (packets < MAX_BATCH_PACKETS ? packets : MAX_BATCH_PACKETS);
}

static enum status reach_core(struct dap_link *dap, struct error *err)
{
    struct dap_port *port = &dap->memory.port;
    enum status status = dap_probe_start(&port->probe, err);
    if (status == STATUS_OK)
        status = dap_port_connect(port, err);
    if (status != STATUS_OK)
        return status;
    status = dap_find_core(&dap->memory, &dap->link.settings, err);
    if (status == STATUS_OK)
        status = enable_debug(dap, err);
    if (status != STATUS_OK)
        dap_port_power_down(port);
    return status;
}

enum status dap_open_over(struct dap_transport *transport, const struct link_settings *settings,
                          struct link **link, struct error *err)
{
    struct dap_link *dap = calloc(1, sizeof *dap);
    if (!dap) {
        transport->operations->close(transport);
        return error_no_memory(err);
    }
    dap->link.operations = &operations;
    dap->link.settings = *settings;
    dap->link.reads_while_running = true;
    snprintf(dap->link.name, sizeof dap->link.name, "%s", transport->name);
    struct dap_probe *probe = &dap->memory.port.probe;
    probe->transport = transport;
    probe->speed_hz = settings->speed_hz ? settings->speed_hz : DAP_DEFAULT_SPEED_HZ;

    enum status status = reach_core(dap, err);
    if (status != STATUS_OK) {
        dap_probe_close(probe);
        free(dap);
        return status;
    }
    dap->link.repeated_batch = best_batch(probe);
    dap->link.cheap_read = sizeof(uint32_t) * dap_words_per_packet(probe) * probe->packet_count;
    if (dap->link.cheap_read > MAX_CHEAP_READ)
        dap->link.cheap_read = MAX_CHEAP_READ;
    *link = &dap->link;
    return STATUS_OK;
}

static enum status open_transport(const char *address, struct dap_transport **transport,
                                  struct error *err)
{
    if (strcmp(address, "usb") == 0)
        return dap_usb_open(NULL, transport, err);
    if (strncmp(address, USB_PREFIX, strlen(USB_PREFIX)) == 0)
        return dap_usb_open(address + strlen(USB_PREFIX), transport, err);
    if (channel_is_address(address))
        return dap_tcp_open(address, transport, err);
    return error_usage(err, "--dap takes usb, usb:SERIAL or HOST:PORT, and not '%s'", address);
}

enum status dap_open(const struct link_settings *settings, struct link **link, struct error *err)
{
    if (!settings->cpu || !settings->cpu->cortex_m)
        return error_set(err, "--dap reaches only Cortex-M cores, and the ELF is for another; use "
                              "--openocd or --gdb");
    struct dap_transport *transport;
    enum status status = open_transport(settings->address, &transport, err);
    return status == STATUS_OK ? dap_open_over(transport, settings, link, err) : status;
}

bool dap_has_swo(const struct link *link)
{
    return link->operations == &operations &&
           ((const struct dap_link *)link)->memory.port.probe.capabilities & DAP_HAS_SWO_UART;
}

enum status dap_open_swo(struct link *link, unsigned baud, bool *overran, struct byte_link **bytes,
                         struct error *err)
{
    return conclude(link, dap_swo_open(&memory_of(link)->port.probe, baud, overran, bytes, err));
}
