/* An ADIv5 or ADIv6 debug port with its access ports, whichever wire reaches it. */
#include "port.h"

#include <string.h>

#define DP_POWER_REQUESTS (BIT(28) | BIT(30))
#define DP_DEBUG_POWER BIT(28)
#define ABORT_TRANSFER BIT(0)
#define ABORT_CLEAR_ERROR BIT(2)
#define ABORT_CLEAR_OVERRUN BIT(4)
#define CSW_INCREMENT BIT(4)
#define CSW_PACKED BIT(5)
#define CSW_DEVICE_ENABLED BIT(6)
#define CSW_CACHEABLE BIT(27)
#define IDR_APB 0x44770002U
#define DPIDR_RESCUE 0x10212927U
#define ARM_ROM_TABLE 0xe00ff000U
#define H7_DEBUG_BUS 0xe00e0000U
#define H7_DEBUG_ALIAS 0x5c000000U

enum {
    BANK_DPIDR1 = 1,
    BANK_BASEPTR0 = 2,
    BANK_TARGETID = 2,
    BANK_DLPIDR = 3,
    ADDRESS_BITS = 20,
    ADIV6_AP_REGISTERS = 0xd00,
    COMPONENT_SIZE = 0x1000,
    DEVARCH = 0xfbc,
    CIDR1 = 0xff4,
    AP_CSW = 0x00,
    AP_TAR = 0x04,
    AP_DRW = 0x0c,
    AP_BANKED = 0x10,
    AP_BASE = 0xf8,
    AP_IDR = 0xfc,
};

void port_clock(struct chip *chip, unsigned clocks)
{
    chip->count.clocks += clocks;
    chip->target += clocks;
    if (chip->cpus[0].core.halted || chip->cpus[1].core.halted)
        chip->count.stopped_clocks += clocks;
}

bool port_one_in(struct chip *chip, uint64_t many)
{
    return many && random_below(&chip->random, many) == 0;
}

bool port_waits(struct chip *chip)
{
    if (!chip->set.waits && port_one_in(chip, chip->set.wait_every))
        chip->set.waits = chip->set.wait_burst;
    if (!chip->set.waits)
        return false;
    chip->set.waits--;
    chip->count.waits_sent++;
    if (chip->port->control & DP_OVERRUN_DETECT)
        chip->port->control |= DP_STICKY_OVERRUN;
    return true;
}

bool port_has_error(const struct chip *chip)
{
    return chip->port->control & (DP_STICKY_ERROR | DP_STICKY_OVERRUN);
}

unsigned port_version(const struct chip *chip)
{
    return chip->set.dpidr >> 12 & 15;
}

static bool is_rescue_port(const struct chip *chip)
{
    return chip->port == &chip->ports[MAX_CORES];
}

static uint32_t read_identity(const struct chip *chip, unsigned bank)
{
    if (port_version(chip) < 3 || bank == 0)
        return is_rescue_port(chip) ? DPIDR_RESCUE : (uint32_t)chip->set.dpidr;
    /* The root ROM table is at address 0. */
    return bank == BANK_DPIDR1 ? ADDRESS_BITS : bank == BANK_BASEPTR0;
}

uint32_t port_read_dp(struct chip *chip, unsigned address)
{
    const struct debug_port *port = chip->port;
    unsigned bank = port->select & 15;
    if (address == DP_IDENTITY)
        return read_identity(chip, bank);
    if (address != DP_CONTROL)
        return port->read_buffer;
    if (bank == BANK_TARGETID)
        return (uint32_t)chip->set.targetid;
    if (bank == BANK_DLPIDR)
        return (is_rescue_port(chip) ? 15U : (uint32_t)(port - chip->ports)) << 28 | 1;
    return bank ? 0 : port->control | (port->control & DP_POWER_REQUESTS) << 1;
}

void port_write_dp(struct chip *chip, unsigned address, uint32_t value)
{
    struct debug_port *port = chip->port;
    const uint32_t writable = DP_POWER_REQUESTS | DP_OVERRUN_DETECT;
    if (address == DP_IDENTITY) {
        if (value & ABORT_CLEAR_ERROR)
            port->control &= ~DP_STICKY_ERROR;
        if (value & ABORT_CLEAR_OVERRUN)
            port->control &= ~DP_STICKY_OVERRUN;
    } else if (address == DP_CONTROL && !(port->select & 15)) {
        port->control = (port->control & ~writable) | (value & writable);
        if (is_rescue_port(chip) && value & DP_DEBUG_POWER) {
            chip->count.rescues++;
            core_reset(chip);
        }
    } else if (address == DP_SELECT) {
        port->select = value;
    }
}

/* One access port, as the debug port's SELECT names it. */
struct selected {
    const struct model_port *model;
    struct access_port *state;
};

static bool sleeps_through(struct chip *chip, uint32_t address)
{
    return chip->model.bus_runs_in_sleep && chip->cpu->core.asleep && address < PRIVATE_BASE &&
           !chip->model.bus_runs_in_sleep(chip);
}

/* The cache is taken to hold all of RAM, dirty, so that memory itself is never up to date. */
static bool access_memory(struct chip *chip, struct selected ap, uint32_t address, unsigned size,
                          bool read, uint32_t *value)
{
    if (ap.model->kind == PORT_H7_DEBUG) {
        address += H7_DEBUG_ALIAS - H7_DEBUG_BUS;
    } else if (ap.model->kind == PORT_SYSTEM && address - PRIVATE_BASE < PRIVATE_SIZE) {
        return false;
    } else if (sleeps_through(chip, address)) {
        chip->count.lost_accesses++;
        return true;
    }
    if (chip->set.cache && !(ap.state->csw & CSW_CACHEABLE) && address - RAM_BASE < RAM_SIZE) {
        uint8_t *stale = chip->stale_ram + (address - RAM_BASE);
        memcpy(read ? (void *)value : stale, read ? (void *)stale : value, size);
        chip->count.stale_accesses++;
        return true;
    }
    return read ? bus_read(chip, address, size, value) : bus_write(chip, address, size, *value);
}

static bool injects_fault(struct chip *chip)
{
    if (!chip->set.faults)
        return port_one_in(chip, chip->set.fault_every);
    chip->set.faults--;
    return true;
}

/* Data of less than a word travels in the byte lanes of its address. */
static uint32_t access_bus(struct chip *chip, struct selected ap, uint32_t address, bool read,
                           uint32_t value)
{
    unsigned size = 1U << (ap.state->csw & 3);
    address &= ~(size - 1);
    unsigned shift = 8 * (address % 4);
    value = read ? 0 : value >> shift;
    core_catch_up(chip);
    if (chip->set.locked || injects_fault(chip) ||
        !access_memory(chip, ap, address, size, read, &value)) {
        chip->port->control |= DP_STICKY_ERROR;
        chip->count.faults_sent++;
        return 0;
    }
    return value << shift;
}

/* Only 1 KiB is promised. The Cortex-M3 and M4 give 4 KiB, and OpenOCD counts on it. */
static uint32_t increment_span(const struct chip *chip)
{
    unsigned part = chip->model.cpuids[chip->cpu - chip->cpus] >> 4 & 0xfff;
    return part == 0xc23 || part == 0xc24 ? 4096 : 1024;
}

static uint32_t access_data(struct chip *chip, struct selected ap, bool read, uint32_t value)
{
    struct access_port *port = ap.state;
    value = access_bus(chip, ap, port->tar, read, value);
    if (port->csw & CSW_INCREMENT && !port_has_error(chip)) {
        uint32_t next = port->tar + (1U << (port->csw & 3));
        port->tar = port->tar - port->tar % increment_span(chip) + next % increment_span(chip);
    }
    return value;
}

/* Like many chips, it has no packed transfers, and nothing wider than a word. */
static void write_csw(struct access_port *port, uint32_t value)
{
    port->csw = value & ~(CSW_PACKED | CSW_DEVICE_ENABLED | 7U);
    port->csw |= (value & 7) > 2 ? 2 : value & 7;
}

static uint32_t access_memory_port(struct chip *chip, struct selected ap, unsigned address,
                                   bool read, uint32_t value)
{
    struct access_port *port = ap.state;
    if (address == AP_DRW)
        return access_data(chip, ap, read, value);
    if ((address & 0xf0) == AP_BANKED)
        return access_bus(chip, ap, (port->tar & ~15U) | address % 16, read, value);
    if (address == AP_CSW && !read)
        write_csw(port, value);
    if (address == AP_TAR && !read)
        port->tar = value;
    uint32_t rom_table = chip->model.rom_tables[chip->cpu - chip->cpus];
    switch (address) {
    case AP_CSW:
        return port->csw | (chip->set.locked ? 0 : CSW_DEVICE_ENABLED);
    case AP_TAR:
        return port->tar;
    case AP_BASE:
        return (rom_table ? rom_table : ARM_ROM_TABLE) | 3;
    default:
        return address == AP_IDR ? ap.model->identity : 0;
    }
}

/* Also turns to the core that the port leads to. */
static struct selected find_port(struct chip *chip, uint32_t number)
{
    for (size_t i = 0; i < MAX_MODEL_PORTS && !is_rescue_port(chip); i++) {
        const struct model_port *model = &chip->model.ports[i];
        if (model->kind && model->number == number) {
            chip->cpu = &chip->cpus[model->kind == PORT_CORE_1 || chip->port != chip->ports];
            return (struct selected){model, &chip->port->access[i]};
        }
    }
    return (struct selected){0};
}

/* As on the RP2350, the root ROM table also lists a part that is no port, and one that faults. */
static uint32_t read_component(struct chip *chip, struct selected ap, uint32_t address)
{
    static const uint32_t entries[] = {0x6003, 0x7003, 0x2003, 0x4003};
    static const uint8_t class_9[] = {0x0d, 0x90, 0x05, 0xb1};
    uint32_t offset = address % COMPONENT_SIZE;
    bool is_root = address < COMPONENT_SIZE;
    if (!is_root && !ap.model && address - offset != 0x6000)
        chip->port->control |= DP_STICKY_ERROR;
    if (offset >= CIDR1 - 4)
        return class_9[offset / 4 % 4];
    if (offset == DEVARCH)
        return is_root ? 0x47700af7 : ap.model ? 0x47700a17 : 0;
    return is_root && offset < sizeof entries ? entries[offset / 4] : 0;
}

/* A protected nRF52 shows nothing but its control port, whose APPROTECTSTATUS is then 0. */
static bool is_hidden(const struct chip *chip)
{
    return chip->set.locked && chip->model.ports[1].kind == PORT_NRF_CONTROL;
}

uint32_t port_access_ap(struct chip *chip, unsigned address, bool read, uint32_t value)
{
    uint32_t select = chip->port->select;
    bool is_adiv6 = port_version(chip) >= 3;
    if (!(chip->port->control & DP_DEBUG_POWER)) {
        chip->port->control |= DP_STICKY_ERROR;
        return 0;
    }
    struct selected ap =
        find_port(chip, is_adiv6 ? select - select % COMPONENT_SIZE : select >> 24);
    if (is_adiv6 && (!ap.model || (select & 0xf00) != ADIV6_AP_REGISTERS))
        return read_component(chip, ap, (select & ~15U) | address);
    address |= select & 0xf0;
    if (!ap.model)
        return select >> 24 < chip->set.ap && address == AP_IDR ? IDR_APB : 0;
    if (ap.model->kind == PORT_NRF_CONTROL)
        return address == AP_IDR ? ap.model->identity : address == 0x0c && !chip->set.locked;
    if (is_hidden(chip) && address == AP_IDR)
        return 0;
    return access_memory_port(chip, ap, address, read, value);
}
