/* An ADIv5 debug port with an AHB memory port, whichever wire reaches it. */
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
#define IDR_AHB 0x24770011U
#define IDR_APB 0x44770002U
#define ROM_TABLE_ENTRY 0xe00ff003U

enum {
    BANK_TARGETID = 2,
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
    if (chip->core.halted)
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
    if (chip->port.control & DP_OVERRUN_DETECT)
        chip->port.control |= DP_STICKY_OVERRUN;
    return true;
}

bool port_has_error(const struct chip *chip)
{
    return chip->port.control & (DP_STICKY_ERROR | DP_STICKY_OVERRUN);
}

uint32_t port_read_dp(struct chip *chip, unsigned address)
{
    const struct debug_port *port = &chip->port;
    if (address == DP_IDENTITY)
        return (uint32_t)chip->set.dpidr;
    if (address == DP_CONTROL && (port->select & 15) == BANK_TARGETID)
        return (uint32_t)chip->set.targetid;
    if (address == DP_CONTROL)
        return port->select & 15 ? 0 : port->control | (port->control & DP_POWER_REQUESTS) << 1;
    return port->read_buffer;
}

void port_write_dp(struct chip *chip, unsigned address, uint32_t value)
{
    struct debug_port *port = &chip->port;
    const uint32_t writable = DP_POWER_REQUESTS | DP_OVERRUN_DETECT;
    if (address == DP_IDENTITY) {
        if (value & ABORT_CLEAR_ERROR)
            port->control &= ~DP_STICKY_ERROR;
        if (value & ABORT_CLEAR_OVERRUN)
            port->control &= ~DP_STICKY_OVERRUN;
    } else if (address == DP_CONTROL && !(port->select & 15)) {
        port->control = (port->control & ~writable) | (value & writable);
    } else if (address == DP_SELECT) {
        port->select = value;
    }
}

/* The cache is taken to hold all of RAM, dirty, so that memory itself is never up to date. */
static bool access_memory(struct chip *chip, uint32_t address, unsigned size, bool read,
                          uint32_t *value)
{
    if (chip->set.cache && !(chip->port.csw & CSW_CACHEABLE) && address - RAM_BASE < RAM_SIZE) {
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
static uint32_t access_bus(struct chip *chip, uint32_t address, bool read, uint32_t value)
{
    unsigned size = 1U << (chip->port.csw & 3);
    address &= ~(size - 1);
    unsigned shift = 8 * (address % 4);
    value = read ? 0 : value >> shift;
    core_catch_up(chip);
    if (chip->set.locked || injects_fault(chip) ||
        !access_memory(chip, address, size, read, &value)) {
        chip->port.control |= DP_STICKY_ERROR;
        chip->count.faults_sent++;
        return 0;
    }
    return value << shift;
}

/* Only 1 KiB is promised. The Cortex-M3 and M4 give 4 KiB, and OpenOCD counts on it. */
static uint32_t increment_span(const struct chip *chip)
{
    unsigned part = chip->set.cpuid >> 4 & 0xfff;
    return !chip->set.cache && (part == 0xc23 || part == 0xc24) ? 4096 : 1024;
}

static uint32_t access_data(struct chip *chip, bool read, uint32_t value)
{
    struct debug_port *port = &chip->port;
    value = access_bus(chip, port->tar, read, value);
    if (port->csw & CSW_INCREMENT && !port_has_error(chip)) {
        uint32_t next = port->tar + (1U << (port->csw & 3));
        port->tar = port->tar - port->tar % increment_span(chip) + next % increment_span(chip);
    }
    return value;
}

/* Like many chips, it has no packed transfers, and nothing wider than a word. */
static void write_csw(struct debug_port *port, uint32_t value)
{
    port->csw = value & ~(CSW_PACKED | CSW_DEVICE_ENABLED | 7U);
    port->csw |= (value & 7) > 2 ? 2 : value & 7;
}

uint32_t port_access_ap(struct chip *chip, unsigned address, bool read, uint32_t value)
{
    struct debug_port *port = &chip->port;
    unsigned number = port->select >> 24;
    address |= port->select & 0xf0;
    if (!(port->control & DP_DEBUG_POWER)) {
        port->control |= DP_STICKY_ERROR;
        return 0;
    }
    if (number != chip->set.ap)
        return number < chip->set.ap && address == AP_IDR ? IDR_APB : 0;
    if (address == AP_DRW)
        return access_data(chip, read, value);
    if ((address & 0xf0) == AP_BANKED)
        return access_bus(chip, (port->tar & ~15U) | address % 16, read, value);
    if (address == AP_CSW && !read)
        write_csw(port, value);
    if (address == AP_TAR && !read)
        port->tar = value;
    switch (address) {
    case AP_CSW:
        return port->csw | (chip->set.locked ? 0 : CSW_DEVICE_ENABLED);
    case AP_TAR:
        return port->tar;
    case AP_BASE:
        return ROM_TABLE_ENTRY;
    case AP_IDR:
        return IDR_AHB;
    default:
        return 0;
    }
}
