/*
 * Real chip families, as far as a debugger can tell them apart. The numbers are from the vendors'
 * headers, and from logs of OpenOCD, pyOCD and Black Magic Debug on those chips.
 */
#include "chip.h"

#include <string.h>

#define CORTEX_M0_PLUS 0x410cc601U
#define CORTEX_M3 0x411fc231U
#define CORTEX_M4 0x410fc241U
#define CORTEX_M7 0x411fc272U
#define CORTEX_M33 0x411fd210U
#define IDR_M0_PLUS 0x04770031U
#define IDR_M4 0x24770011U
#define IDR_AHB 0x84770001U
#define IDR_AHB5 0x34770008U

#define STM32_DBGMCU_CR 0xe0042004U
#define F1_RCC_AHBENR 0x40021014U
#define G0_DBG_CR 0x40015804U
#define G0_RCC_AHBENR 0x40021038U
#define G0_RCC_APBENR1 0x4002103cU
#define H7_RCC_CFGR 0x58024410U
#define H7_RCC_D1CFGR 0x58024418U
#define H7_RCC_PLL1DIVR 0x58024430U
#define H7_DEBUG 0x5c000000U
#define H7_DBGMCU_CR 0x5c001004U
#define H7_SWTF_CTRL 0x5c004000U
#define H7_SWTF_LAR 0x5c004fb0U
#define NRF_TRACECONFIG 0x4000055cU

enum {
    BOOT_ROM_MAGIC = 0x10,
    PERIPHERAL_ID = 0xfd0,
};

static uint32_t *find_register(struct chip *chip, uint32_t address)
{
    for (size_t i = 0; i < MAX_MODEL_REGISTERS && address; i++) {
        if (chip->model.registers[i].address == address)
            return &chip->registers[i];
    }
    return NULL;
}

static uint32_t value_at(struct chip *chip, uint32_t address)
{
    const uint32_t *value = find_register(chip, address);
    return value ? *value : 0;
}

static bool f4_bus_runs(struct chip *chip)
{
    return value_at(chip, STM32_DBGMCU_CR) & BIT(0);
}

static bool f1_bus_runs(struct chip *chip)
{
    return f4_bus_runs(chip) && value_at(chip, F1_RCC_AHBENR) & BIT(0);
}

static bool g0_bus_runs(struct chip *chip)
{
    return value_at(chip, G0_DBG_CR) & BIT(1) && value_at(chip, G0_RCC_AHBENR) & BIT(0);
}

static bool g0_takes_write(struct chip *chip, uint32_t address)
{
    return address != G0_DBG_CR || value_at(chip, G0_RCC_APBENR1) & BIT(27);
}

static bool h7_bus_runs(struct chip *chip)
{
    return value_at(chip, H7_DBGMCU_CR) & (chip->cpu == chip->cpus ? BIT(0) : BIT(3));
}

static bool h7_takes_write(struct chip *chip, uint32_t address)
{
    return address != H7_SWTF_CTRL || value_at(chip, H7_SWTF_LAR) == 0xc5acce55U;
}

static double stm32_trace_divider(struct chip *chip)
{
    return value_at(chip, STM32_DBGMCU_CR) & BIT(5) ? 1 : 0;
}

/* The core runs on the PLL's P output, and trace on its R output. */
static double h7_trace_divider(struct chip *chip)
{
    const uint32_t clocks = BIT(20) | BIT(21) | BIT(22);
    if ((value_at(chip, H7_DBGMCU_CR) & clocks) != clocks ||
        !(value_at(chip, H7_SWTF_CTRL) & BIT(0)))
        return 0;
    uint32_t dividers = value_at(chip, H7_RCC_PLL1DIVR);
    return ((dividers >> 24 & 127) + 1.0) / ((dividers >> 9 & 127) + 1.0);
}

static double nrf52_trace_divider(struct chip *chip)
{
    uint32_t configuration = value_at(chip, NRF_TRACECONFIG);
    return configuration >> 16 & 3 ? 2 << (configuration & 3) : 0;
}

static double imxrt_trace_divider(struct chip *chip)
{
    return (double)chip->set.cpu_hz / 132e6;
}

static const struct model models[] = {
    {"rp2040",
     0x0bc12477,
     0x01002927,
     {CORTEX_M0_PLUS, CORTEX_M0_PLUS},
     .dormant = true,
     .multidrop = true,
     .ports = {{0, IDR_M0_PLUS, PORT_CORE_0}},
     .boot_rom_magic = 0x0301754d},
    {"rp2350",
     0x4c013477,
     0x00040927,
     {CORTEX_M33, CORTEX_M33},
     .dormant = true,
     .ports = {{0x2000, IDR_AHB5, PORT_CORE_0}, {0x4000, IDR_AHB5, PORT_CORE_1}},
     .boot_rom_magic = 0x0202754d},
    {"stm32f1",
     0x1ba01477,
     0,
     {CORTEX_M3},
     .ports = {{0, 0x14770011, PORT_CORE_0}},
     {0xe00ff000},
     0x020,
     0x410,
     .registers = {{STM32_DBGMCU_CR, 0, true},
                   {F1_RCC_AHBENR, 0x14},
                   {0x40020030, 0},
                   {0x4002201c, 0x03fffffc, true}},
     f1_bus_runs,
     .trace_divider = stm32_trace_divider},
    {"stm32f4",
     0x2ba01477,
     0,
     {CORTEX_M4},
     .ports = {{0, IDR_M4, PORT_CORE_0}},
     {0xe00ff000},
     0x020,
     0x411,
     .registers = {{STM32_DBGMCU_CR, 0, true},
                   {0x40023830, 0x00100000},
                   {0x40023c14, 0x0fffaaed, true}},
     f4_bus_runs,
     .trace_divider = stm32_trace_divider},
    {"stm32g0",
     0x0bc11477,
     0,
     {CORTEX_M0_PLUS},
     .ports = {{0, IDR_M0_PLUS, PORT_CORE_0}},
     {0xf0000000},
     0x020,
     0x460,
     .registers = {{G0_DBG_CR, 0, true},
                   {G0_RCC_AHBENR, 0x100},
                   {G0_RCC_APBENR1, 0x10000000},
                   {0x40022020, 0xfffffeaa, true}},
     g0_bus_runs,
     g0_takes_write},
    {"stm32h745",
     0x6ba02477,
     0x10450041,
     {CORTEX_M7, CORTEX_M4},
     .ports = {{0, IDR_AHB, PORT_CORE_0},
               {1, IDR_AHB, PORT_SYSTEM},
               {2, 0x54770002, PORT_H7_DEBUG},
               {3, IDR_M4, PORT_CORE_1}},
     {0xe00fe000, 0xe00ff000},
     0x020,
     0x450,
     .registers = {{H7_DBGMCU_CR, 0, true},
                   {H7_SWTF_CTRL, 0x300, true},
                   {H7_SWTF_LAR, 0, true},
                   {H7_RCC_CFGR, 0x1b},
                   {H7_RCC_D1CFGR, 0x48},
                   {H7_RCC_PLL1DIVR, 0x0703023b},
                   {0x5200201c, 0x1bc6aaf0, true}},
     h7_bus_runs,
     h7_takes_write,
     h7_trace_divider,
     0x5c003000},
    {"nrf52",
     0x2ba01477,
     0,
     {CORTEX_M4},
     .systick_sleeps = true,
     .ports = {{0, IDR_M4, PORT_CORE_0}, {1, 0x02880000, PORT_NRF_CONTROL}},
     {0xe00ff000},
     0x244,
     0x008,
     .registers = {{NRF_TRACECONFIG, 0}},
     .trace_divider = nrf52_trace_divider},
    {"psoc6",
     0x6ba02477,
     0,
     {CORTEX_M0_PLUS, CORTEX_M4},
     .ports = {{0, IDR_AHB, PORT_SYSTEM}, {1, IDR_AHB, PORT_CORE_0}, {2, IDR_M4, PORT_CORE_1}},
     {0xf0000000, 0xe00ff000},
     0x034,
     0x102},
    {"imxrt",
     0x0bd11477,
     0,
     {CORTEX_M7},
     .systick_sleeps = true,
     .ports = {{0, 0x04770041, PORT_CORE_0}},
     {0xe00fd000},
     0x00e,
     0x88c,
     .trace_divider = imxrt_trace_divider},
};

bool model_choose(struct chip *chip, const char *name)
{
    for (size_t i = 0; i < sizeof models / sizeof *models; i++) {
        if (strcmp(name, models[i].name) != 0)
            continue;
        chip->model = models[i];
        chip->set.dpidr = models[i].dpidr;
        chip->set.targetid = models[i].targetid;
        chip->set.dormant = models[i].dormant;
        chip->set.cores = models[i].cpuids[1] ? 2 : 1;
        return true;
    }
    return false;
}

/* With no model, the settings describe a chip of no vendor. */
void model_complete(struct chip *chip)
{
    const struct settings *set = &chip->set;
    struct model *model = &chip->model;
    for (uint32_t i = 0; !model->name && i < set->cores; i++) {
        model->cpuids[i] = set->cache ? CORTEX_M7 : (uint32_t)set->cpuid;
        model->ports[i] =
            (struct model_port){(uint32_t)set->ap + i, IDR_M4, i ? PORT_CORE_1 : PORT_CORE_0};
    }
    for (size_t i = 0; i < MAX_MODEL_REGISTERS; i++)
        chip->registers[i] = model->registers[i].initial;
    chip->port = chip->ports;
    if (model->boot_rom_magic)
        bus_write(chip, BOOT_ROM_MAGIC, 4, model->boot_rom_magic);
}

void model_reset(struct chip *chip)
{
    for (size_t i = 0; i < MAX_MODEL_REGISTERS; i++) {
        if (!chip->model.registers[i].survives_reset)
            chip->registers[i] = chip->model.registers[i].initial;
    }
}

/* A byte in each word, from PIDR4 to CIDR3. */
static uint32_t read_identification(const struct model *model, unsigned index)
{
    uint32_t code = model->designer & 0x7f;
    const uint32_t bytes[] = {model->designer >> 8,
                              0,
                              0,
                              0,
                              model->part & 0xff,
                              model->part >> 8 | (code & 15) << 4,
                              code >> 4 | 8,
                              0,
                              0x0d,
                              0x10,
                              0x05,
                              0xb1};
    return bytes[index];
}

/* All of the STM32H7's debug bus answers. Its SWO unit is in trace.c. */
static bool is_h7_debug(const struct chip *chip, uint32_t address)
{
    return chip->model.swo_unit && address - H7_DEBUG < 0x20000;
}

bool model_read(struct chip *chip, uint32_t address, uint32_t *value)
{
    uint32_t rom_table = chip->model.rom_tables[chip->cpu - chip->cpus];
    uint32_t offset = address - rom_table;
    if (rom_table && offset < 0x1000)
        *value = offset < PERIPHERAL_ID
                     ? 0
                     : read_identification(&chip->model, (offset - PERIPHERAL_ID) / 4);
    else if (find_register(chip, address))
        *value = value_at(chip, address);
    else if (is_h7_debug(chip, address))
        *value = trace_read(chip, address);
    else
        return false;
    return true;
}

bool model_write(struct chip *chip, uint32_t address, uint32_t value)
{
    uint32_t *place = find_register(chip, address);
    if (place && (!chip->model.takes_write || chip->model.takes_write(chip, address)))
        *place = value;
    else if (!place && is_h7_debug(chip, address))
        trace_write(chip, address, value, 4);
    return place || is_h7_debug(chip, address);
}
