/* The addresses are from the vendors' headers and reference manuals. */
#include "target/chip/family.h"

#include "base/vector.h"

#define BIT(number) (UINT32_C(1) << (number))

/* DBGMCU_CR moves with the core, and its bits with the family. */
#define DBGMCU_ARMV6 0x40015804
#define DBGMCU_ARMV7 0xe0042004
#define DBGMCU_ARMV8 0xe0044004
#define DBGMCU_H5 0x44024004
#define DBGMCU_H7 0x5c001004
#define DEBUG_SLEEP_STOP_STANDBY 0x07
#define DEBUG_STOP_STANDBY 0x06
#define DEBUG_BOTH_DOMAINS 0x3f
#define ARMV7_TRACE_PIN      \
    {                        \
        DBGMCU_ARMV7, BIT(5) \
    }
#define ARMV8_TRACE_PIN_AND_CLOCK (BIT(4) | BIT(5))
#define H7_TRACE_CLOCKS (BIT(20) | BIT(21) | BIT(22))

#define H7_RCC_CFGR 0x58024410
#define H7_RCC_D1CFGR 0x58024418
#define H7_RCC_PLL1DIVR 0x58024430
#define NRF52_TRACECONFIG 0x4000055c
#define NRF52_TRACE_SPEED 0x3
#define NRF52_TRACE_MUX (0x3 << 16)
#define NRF52_TRACE_SERIAL BIT(16)

#define STM32_SLEEP                                                                              \
    "its memory reads wrong in sleep unless DBGMCU_CR, and on some parts a DMA clock, keep the " \
    "bus running; `record` halts the core for a moment to set those that it needs, but not by "  \
    "--gdb"
#define SYSTICK_SLEEP                                                                         \
    "SysTick stops in sleep, so the runtime needs another timer to sample with, or sleep is " \
    "missing from the profile"

enum {
    FREESCALE = 0x00e,
    ST = 0x020,
    CYPRESS = 0x034,
    NORDIC = 0x244,
    CORTEX_M4 = 0xc24,
    H7_FROM_PLL = 3,
};

/* Trace has the PLL's R output where the system has its P output, and otherwise the same source. */
static enum status read_h7_divider(struct link *link, double *divider, struct error *err)
{
    static const uint16_t core_dividers[16] = {1, 1, 1, 1,  1,  1,   1,   1,
                                               2, 4, 8, 16, 64, 128, 256, 512};
    uint32_t source = 0, domain = 0, pll = 0;
    enum status status = link_read_word(link, H7_RCC_CFGR, &source, err);
    if (status == STATUS_OK)
        status = link_read_word(link, H7_RCC_D1CFGR, &domain, err);
    if (status == STATUS_OK)
        status = link_read_word(link, H7_RCC_PLL1DIVR, &pll, err);
    double r_to_p = ((pll >> 24 & 0x7f) + 1.0) / ((pll >> 9 & 0x7f) + 1.0);
    *divider = ((source >> 3 & 7) == H7_FROM_PLL ? r_to_p : 1) / core_dividers[domain >> 8 & 0xf];
    return status;
}

/* The core runs at 64 MHz, and trace at 32, 16, 8 or 4. */
static enum status read_nrf52_divider(struct link *link, double *divider, struct error *err)
{
    uint32_t configuration;
    enum status status = link_read_word(link, NRF52_TRACECONFIG, &configuration, err);
    *divider = 2 << (configuration & NRF52_TRACE_SPEED);
    return status;
}

/* The trace clock has a source and a divider of its own. */
static enum status give_no_divider(struct link *link, double *divider, struct error *err)
{
    (void)link, (void)err;
    *divider = 0;
    return STATUS_OK;
}

static const struct chip_family families[] = {
    /* clang-format off */
    {"RP2040", .boot_rom_magic = 0x01754d},
    {"RP2350", .boot_rom_magic = 0x02754d, .swo = {.is_absent = true}},
    {"STM32F0", ST, {0x440, 0x442, 0x444, 0x445, 0x448},
     .switches = {{0x40021018, BIT(22)}, {0x40021014, BIT(0)}, {DBGMCU_ARMV6, DEBUG_STOP_STANDBY}},
     0x40020008, 0x14, .unprotected = {0x4002201c, 0x6, 0}, .sleep = STM32_SLEEP},
    {"STM32G0 or C0", ST, {0x456, 0x460, 0x466, 0x467, 0x443, 0x44c, 0x44d, 0x453, 0x493},
     .switches = {{0x4002103c, BIT(27)}, {0x40021038, BIT(0)}, {DBGMCU_ARMV6, DEBUG_STOP_STANDBY}},
     0x40020008, 0x14, .unprotected = {0x40022020, 0xff, 0xaa}, .sleep = STM32_SLEEP},
    {"STM32L0", ST, {0x417, 0x425, 0x447, 0x457},
     .switches = {{0x40021034, BIT(22)}, {0x40021030, BIT(0)},
                  {DBGMCU_ARMV6, DEBUG_SLEEP_STOP_STANDBY}},
     0x40020008, 0x14, .unprotected = {0x4002201c, 0xff, 0xaa}, .sleep = STM32_SLEEP},
    {"STM32F1", ST, {0x410, 0x412, 0x414, 0x418, 0x420, 0x428, 0x430},
     .switches = {{0}, {0x40021014, BIT(0)}, {DBGMCU_ARMV7, DEBUG_SLEEP_STOP_STANDBY}},
     0x40020008, 0x14, .unprotected = {0x4002201c, 0x2, 0},
     .swo = {.route = ARMV7_TRACE_PIN}, .sleep = STM32_SLEEP},
    {"STM32F3", ST, {0x422, 0x432, 0x438, 0x439, 0x446},
     .switches = {{0}, {0x40021014, BIT(0)}, {DBGMCU_ARMV7, DEBUG_SLEEP_STOP_STANDBY}},
     0x40020008, 0x14, .unprotected = {0x4002201c, 0x6, 0},
     .swo = {.route = ARMV7_TRACE_PIN}, .sleep = STM32_SLEEP},
    {"STM32F2, F4 or F7", ST,
     {0x411, 0x413, 0x419, 0x421, 0x423, 0x431, 0x433, 0x434, 0x441, 0x458, 0x463, 0x449, 0x451,
      0x452},
     .switches = {{0}, {0x40023830, BIT(21)}, {DBGMCU_ARMV7, DEBUG_SLEEP_STOP_STANDBY}},
     0x40026010, 0x18, .unprotected = {0x40023c14, 0xff00, 0xaa00},
     .swo = {.route = ARMV7_TRACE_PIN}, .sleep = STM32_SLEEP},
    {"STM32L1", ST, {0x416, 0x427, 0x429, 0x436, 0x437},
     .switches = {{0}, {0x4002381c, BIT(24)}, {DBGMCU_ARMV7, DEBUG_SLEEP_STOP_STANDBY}},
     0x40026008, 0x14, .unprotected = {0x40023c1c, 0xff, 0xaa},
     .swo = {.route = ARMV7_TRACE_PIN}, .sleep = STM32_SLEEP},
    {"STM32L4 or G4", ST, {0x415, 0x435, 0x461, 0x462, 0x464, 0x470, 0x471, 0x468, 0x469, 0x479},
     .switches = {{0}, {0x40021048, BIT(0)}, {DBGMCU_ARMV7, DEBUG_SLEEP_STOP_STANDBY}},
     0x40020008, 0x14, .unprotected = {0x40022020, 0xff, 0xaa},
     .swo = {.route = ARMV7_TRACE_PIN}, .sleep = STM32_SLEEP},
    {"STM32WB or WL", ST, {0x494, 0x495, 0x496, 0x497},
     .switches = {{0}, {0x58000048, BIT(0)}, {DBGMCU_ARMV7, DEBUG_SLEEP_STOP_STANDBY}},
     0x40020008, 0x14, .unprotected = {0x58004020, 0xff, 0xaa},
     .swo = {.route = ARMV7_TRACE_PIN}, .sleep = STM32_SLEEP},
    {"STM32L5 or U5", ST, {0x472, 0x455, 0x476, 0x481, 0x482},
     .switches = {{0}, {0}, {DBGMCU_ARMV8, DEBUG_STOP_STANDBY}},
     .unprotected = {0x40022040, 0xff, 0xaa},
     .swo = {.route = {DBGMCU_ARMV8, ARMV8_TRACE_PIN_AND_CLOCK}}, .sleep = STM32_SLEEP},
    {"STM32H5", ST, {0x474, 0x478, 0x484},
     .switches = {{0}, {0}, {DBGMCU_H5, DEBUG_STOP_STANDBY}},
     .swo = {.route = {DBGMCU_H5, ARMV8_TRACE_PIN_AND_CLOCK}}, .sleep = STM32_SLEEP},
    {"STM32H7", ST, {0x450, 0x480, 0x483},
     .switches = {{0}, {0}, {DBGMCU_H7, DEBUG_BOTH_DOMAINS}},
     .unprotected = {0x5200201c, 0xff00, 0xaa00},
     .swo = {.unit = 0x5c003000, 0x5c004000, {DBGMCU_H7, H7_TRACE_CLOCKS}, read_h7_divider},
     .sleep = STM32_SLEEP},
    {"nRF52", NORDIC, .only_core = CORTEX_M4,
     .symbols = {"SWI0_EGU0_IRQHandler", "EGU0_SWI0_IRQHandler", "SWI0_EGU0", "EGU0_SWI0"},
     .swo = {.route = {NRF52_TRACECONFIG, NRF52_TRACE_MUX | NRF52_TRACE_SPEED, NRF52_TRACE_SERIAL},
             read_nrf52_divider},
     .sleep = SYSTICK_SLEEP, .systick_stops = true},
    {"PSoC 6", CYPRESS, {0x100, 0x102, 0x105, 0x10e},
     .swo = {.unit = 0xe008e000, .read_divider = give_no_divider}},
    {"i.MX RT10xx", FREESCALE, {0x88c}, .symbols = {"CCM_1_IRQHandler", "CCM_1"},
     .swo = {.read_divider = give_no_divider, 132000000},
     .sleep = SYSTICK_SLEEP, .systick_stops = true},
    /* clang-format on */
};

const struct chip_family *chip_family_at(size_t index)
{
    return index < ARRAY_COUNT(families) ? &families[index] : NULL;
}
