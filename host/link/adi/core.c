#include "link/adi/core.h"

#include "link/cortex_m.h"

#include <inttypes.h>

#define CSW_DEVICE_ENABLED (UINT32_C(1) << 6)
#define CSW_SECURE_ENABLED (UINT32_C(1) << 23)
#define CSW_CACHEABLE (UINT32_C(1) << 27)
#define CSW_NON_SECURE (UINT32_C(1) << 30)
/* A privileged access to data, made as the debugger. */
#define CSW_DEBUGGER UINT32_C(0xa3000000)

enum {
    /* Chips leave gaps among their ports, but keep them near the start. */
    SCANNED_APS = 16,
    /* A chip may take offence at reads far past its last port. */
    LONGEST_GAP_AFTER_CORE = 3,
    AP_NUMBER_SHIFT = 24,
    LAST_AP_NUMBER = 255,
    IDENTITY_WITHOUT_REVISION = 0x0fffffff,
    NORDIC_CONTROL_PORT = 0x02880000,

    /* Arm Debug Interface v6, C2.6 and D3. */
    ADIV6_AP_REGISTERS = 0xd00,
    COMPONENT_MASK = 0xfff,
    COMPONENT_DEVARCH = 0xfbc,
    COMPONENT_CIDR1 = 0xff4,
    DEVARCH_MEMORY_PORT = 0x0a17,
    DEVARCH_ROM_TABLE = 0x0af7,
    CIDR1_ROM_TABLE = 0x10,
    ENTRY_PRESENT = 1,
    MAX_COMPONENTS = 64,

    CLASS_MEMORY = 8,
    BUS_AHB3 = 1,
    BUS_AHB5 = 5,
    BUS_AHB5_ENHANCED = 8,
    ARCHITECTURE_V6M = 0xc, /* Also Armv8-M Baseline. */
    ARCHITECTURE_V7M = 0xf, /* Also Armv8-M Mainline. */
    PART_CORTEX_M7 = 0xc27,
    PART_CORTEX_M55 = 0xd22,
    PART_CORTEX_M52 = 0xd24,
};

enum finding {
    FOUND_NOTHING,
    FOUND_OTHER,
    FOUND_CORE,
};

static bool is_ahb_port(uint32_t identity)
{
    uint32_t bus = identity & 0xf;
    return (identity >> 13 & 0xf) == CLASS_MEMORY &&
           (bus == BUS_AHB3 || bus == BUS_AHB5 || bus == BUS_AHB5_ENHANCED);
}

/* On these, an access that is not marked cacheable passes the data cache by, and is stale. */
static bool may_have_data_cache(uint32_t cpuid)
{
    uint32_t part = cpuid >> 4 & 0xfff;
    return part == PART_CORTEX_M7 || (part >= PART_CORTEX_M55 && part <= PART_CORTEX_M52);
}

struct search {
    struct adi_memory *memory;
    struct adi_cores *cores;
    bool has_disabled_port;
    bool is_nordic; /* Its chips hide the core's port altogether. */
};

static enum status examine(struct search *search, struct adi_core *core, enum finding *finding,
                           struct error *err)
{
    struct adi_memory *memory = search->memory;
    uint32_t identity, csw;
    enum status status = adi_port_read_ap(&memory->port, core->ap | AP_IDR, &identity, err);
    *finding = identity ? FOUND_OTHER : FOUND_NOTHING;
    search->is_nordic |= (identity & IDENTITY_WITHOUT_REVISION) == NORDIC_CONTROL_PORT;
    if (status != STATUS_OK || !is_ahb_port(identity))
        return status;
    status = adi_port_read_ap(&memory->port, core->ap | AP_CSW, &csw, err);
    if (status != STATUS_OK || !(csw & CSW_DEVICE_ENABLED)) {
        search->has_disabled_port |= status == STATUS_OK;
        return status;
    }

    bool only_non_secure = (identity & 0xf) != BUS_AHB3 && !(csw & CSW_SECURE_ENABLED);
    core->csw = CSW_DEBUGGER | (only_non_secure ? CSW_NON_SECURE : 0);
    adi_memory_select(memory, core->ap, core->csw);
    uint32_t cpuid = 0;
    status = adi_memory_read_repeated(memory, CORTEX_M_CPUID, &cpuid, 1, err);
    if (status != STATUS_OK)
        return memory->port.lost || memory->port.probe->broken ? status : STATUS_OK;
    uint32_t architecture = cpuid >> 16 & 0xf;
    if (architecture == ARCHITECTURE_V6M || architecture == ARCHITECTURE_V7M)
        *finding = FOUND_CORE;
    if (may_have_data_cache(cpuid))
        core->csw |= CSW_CACHEABLE;
    return STATUS_OK;
}

/* The port of a second core that has no power may stall, which must not cost us the first. */
static enum status try_port(struct search *search, uint32_t ap, enum finding *finding,
                            struct error *err)
{
    const struct adi_port *port = &search->memory->port;
    struct adi_cores *cores = search->cores;
    struct adi_core core = {port->instance, ap};
    enum status status = examine(search, &core, finding, err);
    if (status == STATUS_OK && *finding == FOUND_CORE && cores->count < ADI_MAX_CORES)
        cores->items[cores->count++] = core;
    return cores->count && !port->lost && !port->probe->broken ? STATUS_OK : status;
}

static enum status scan_numbers(struct search *search, struct error *err)
{
    unsigned before = search->cores->count, gap = 0;
    enum status status = STATUS_OK;
    for (uint32_t number = 0;
         status == STATUS_OK && number < SCANNED_APS && gap < LONGEST_GAP_AFTER_CORE; number++) {
        enum finding finding;
        status = try_port(search, number << AP_NUMBER_SHIFT, &finding, err);
        gap = finding == FOUND_NOTHING && search->cores->count > before ? gap + 1 : 0;
    }
    return status;
}

/* Appends the addresses of the components that a ROM table lists. */
static enum status read_rom_table(struct adi_port *port, uint32_t table, uint32_t *components,
                                  size_t *count, struct error *err)
{
    for (uint32_t i = 0; i < MAX_COMPONENTS && *count < MAX_COMPONENTS; i++) {
        uint32_t entry;
        enum status status =
            adi_port_read_ap(port, table + i * (uint32_t)sizeof entry, &entry, err);
        if (status != STATUS_OK || !entry)
            return status;
        if (entry & ENTRY_PRESENT)
            components[(*count)++] = table + (entry & ~(uint32_t)COMPONENT_MASK);
    }
    return STATUS_OK;
}

static enum status scan_rom_tables(struct search *search, struct error *err)
{
    struct adi_port *port = &search->memory->port;
    uint32_t components[MAX_COMPONENTS];
    size_t count = 1;
    enum status status = adi_port_read_root(port, &components[0], err);
    for (size_t i = 0; status == STATUS_OK && i < count; i++) {
        uint32_t architecture = 0, class = 0;
        enum finding finding;
        status = adi_port_read_ap(port, components[i] | COMPONENT_CIDR1, &class, err);
        if (status == STATUS_OK && class && class != CIDR1_ROM_TABLE)
            status = adi_port_read_ap(port, components[i] | COMPONENT_DEVARCH, &architecture, err);
        if (class == CIDR1_ROM_TABLE || (uint16_t)architecture == DEVARCH_ROM_TABLE)
            status = read_rom_table(port, components[i], components, &count, err);
        else if ((uint16_t)architecture == DEVARCH_MEMORY_PORT)
            status = try_port(search, components[i] | ADIV6_AP_REGISTERS, &finding, err);
    }
    return status;
}

static enum status take_given(struct search *search, uint32_t ap, struct error *err)
{
    const struct adi_port *port = &search->memory->port;
    const char *name = port->probe->name;
    if (port->is_adiv6 ? ap & COMPONENT_MASK : ap > LAST_AP_NUMBER)
        return error_usage(err, "for the chip behind %s, --ap takes %s", name,
                           port->is_adiv6 ? "an address, such as 0x2000" : "a number up to 255");
    enum finding finding;
    enum status status = try_port(
        search, port->is_adiv6 ? ap | ADIV6_AP_REGISTERS : ap << AP_NUMBER_SHIFT, &finding, err);
    if (status != STATUS_OK || finding == FOUND_CORE || search->has_disabled_port)
        return status;
    error_write(err, "the chip behind %s has no %s ", name,
                finding == FOUND_NOTHING ? "access port" : "Cortex-M on access port");
    error_append(err, port->is_adiv6 ? "0x%" PRIx32 : "%" PRIu32, ap);
    error_append(err, "; leave --ap out to search for the core");
    return STATUS_FAILED;
}

static enum status explain_missing(const struct search *search, unsigned wanted, struct error *err)
{
    const char *name = search->memory->port.probe->name;
    struct adi_cores *cores = search->cores;
    cores->some_locked = search->has_disabled_port || (search->is_nordic && !cores->count);
    if (cores->some_locked && search->is_nordic)
        return error_set(
            err,
            "the Nordic chip behind %s is read-protected (APPROTECT), or that core has no power. "
            "Only erasing "
            "it, as with `nrfutil device recover`, unlocks it; newer parts lock again at "
            "each reset unless the firmware keeps the port open",
            name);
    if (cores->some_locked)
        return error_set(err,
                         "the chip behind %s has an access port disabled: it is read-protected, or "
                         "that core has no power. Unlock it with its vendor's tool",
                         name);
    if (cores->count)
        return error_set(err, "the chip behind %s has no core %u; it shows %u, counted from 0",
                         name, wanted, cores->count);
    return error_set(err,
                     "the chip behind %s shows no Cortex-M; name its access port with --ap, or use "
                     "--openocd or --gdb for another kind of core",
                     name);
}

enum status adi_find_cores(struct adi_memory *memory, int given_ap, unsigned wanted,
                           struct adi_cores *cores, struct error *err)
{
    struct adi_port *port = &memory->port;
    struct search search = {memory, cores};
    enum status status = STATUS_OK;
    for (unsigned i = 0; status == STATUS_OK && i < port->instance_count; i++) {
        status = adi_port_select(port, i, err);
        if (status == STATUS_OK && given_ap != ADI_ANY_AP)
            status = take_given(&search, (uint32_t)given_ap, err);
        else if (status == STATUS_OK)
            status = port->is_adiv6 ? scan_rom_tables(&search, err) : scan_numbers(&search, err);
    }
    return status != STATUS_OK || wanted < cores->count ? status
                                                        : explain_missing(&search, wanted, err);
}

enum status adi_select_core(struct adi_memory *memory, const struct adi_core *core,
                            struct error *err)
{
    adi_memory_select(memory, core->ap, core->csw);
    return adi_port_select(&memory->port, core->instance, err);
}
