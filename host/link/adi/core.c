#include "link/adi/core.h"

#include "link/cortex_m.h"

#define CSW_DEVICE_ENABLED (UINT32_C(1) << 6)
#define CSW_SECURE_ENABLED (UINT32_C(1) << 23)
#define CSW_CACHEABLE (UINT32_C(1) << 27)
#define CSW_NON_SECURE (UINT32_C(1) << 30)
/* A privileged access to data, made as the debugger. */
#define CSW_DEBUGGER UINT32_C(0xa3000000)

enum {
    /* Chips leave gaps among their ports, but keep them near the start. */
    SCANNED_APS = 16,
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
    FOUND_LOCKED,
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

/* Leaves the port selected, where it has a core. */
static enum status examine(struct adi_memory *memory, unsigned ap, enum finding *finding,
                           struct error *err)
{
    uint32_t identity, csw;
    enum status status = adi_port_read_ap(&memory->port, ap, AP_IDR, &identity, err);
    *finding = identity ? FOUND_OTHER : FOUND_NOTHING;
    if (status != STATUS_OK || !is_ahb_port(identity))
        return status;
    status = adi_port_read_ap(&memory->port, ap, AP_CSW, &csw, err);
    if (status != STATUS_OK || !(csw & CSW_DEVICE_ENABLED)) {
        *finding = FOUND_LOCKED;
        return status;
    }

    bool only_non_secure = (identity & 0xf) != BUS_AHB3 && !(csw & CSW_SECURE_ENABLED);
    csw = CSW_DEBUGGER | (only_non_secure ? CSW_NON_SECURE : 0);
    adi_memory_select(memory, ap, csw);
    uint32_t cpuid = 0;
    status = adi_memory_read_repeated(memory, CORTEX_M_CPUID, &cpuid, 1, err);
    if (status != STATUS_OK)
        return memory->port.lost || memory->port.probe->broken ? status : STATUS_OK;
    uint32_t architecture = cpuid >> 16 & 0xf;
    if (architecture == ARCHITECTURE_V6M || architecture == ARCHITECTURE_V7M)
        *finding = FOUND_CORE;
    if (may_have_data_cache(cpuid))
        adi_memory_select(memory, ap, csw | CSW_CACHEABLE);
    return STATUS_OK;
}

static enum status refuse_locked(const struct adi_memory *memory, unsigned ap, struct error *err)
{
    return error_set(err,
                     "the chip behind %s has access port %u disabled: it is read-protected, or "
                     "that core has no power. Unlock it with its vendor's tool",
                     memory->port.probe->name, ap);
}

static enum status take_given(struct adi_memory *memory, unsigned ap, struct error *err)
{
    enum finding finding;
    enum status status = examine(memory, ap, &finding, err);
    if (status != STATUS_OK || finding == FOUND_CORE)
        return status;
    if (finding == FOUND_LOCKED)
        return refuse_locked(memory, ap, err);
    return error_set(err, "the chip behind %s has no %s %u; leave --ap out to search for the core",
                     memory->port.probe->name,
                     finding == FOUND_NOTHING ? "access port" : "Cortex-M on access port", ap);
}

enum status adi_find_core(struct adi_memory *memory, int given_ap, unsigned core, struct error *err)
{
    if (given_ap != ADI_ANY_AP)
        return take_given(memory, (unsigned)given_ap, err);

    unsigned cores = 0, locked = SCANNED_APS;
    for (unsigned ap = 0; ap < SCANNED_APS; ap++) {
        enum finding finding;
        enum status status = examine(memory, ap, &finding, err);
        if (status != STATUS_OK || (finding == FOUND_CORE && cores++ == core))
            return status;
        if (finding == FOUND_LOCKED && locked == SCANNED_APS)
            locked = ap;
    }
    const char *name = memory->port.probe->name;
    if (locked < SCANNED_APS)
        return refuse_locked(memory, locked, err);
    if (cores)
        return error_set(err, "the chip behind %s has no core %u; it shows %u, counted from 0",
                         name, core, cores);
    return error_set(err,
                     "the chip behind %s shows no Cortex-M on access ports 0 to %d; name a later "
                     "one with --ap, or use --openocd or --gdb for another kind of core",
                     name, SCANNED_APS - 1);
}
