/* A Cortex-M as a debugger sees it (ARMv7-M Architecture Reference Manual, B1.5 and B3.1). */
#include "cpu/arm.h"
#include "cpu/debug.h"

#define PERIPHERALS_START UINT64_C(0x40000000)
#define PERIPHERALS_END UINT64_C(0x60000000)
#define SYSTEM_START UINT64_C(0xe0000000)

enum {
    BKPT_HIGH_BYTE = 0xbe,
    HARD_FAULT = 3,
    SECURE_FAULT = 7,
    PENDSV = 14,
    FRAME_POINTER = 7,
};

static bool touches_devices(uint64_t start, uint64_t end)
{
    return (end > PERIPHERALS_START && start < PERIPHERALS_END) || end > SYSTEM_START;
}

static bool is_breakpoint(const uint8_t *code)
{
    return code[1] == BKPT_HIGH_BYTE;
}

static unsigned active_interrupt(uint64_t xpsr)
{
    return (unsigned)xpsr & CORTEX_M_EXCEPTION_MASK;
}

static bool is_fault(unsigned exception)
{
    return exception >= HARD_FAULT && exception <= SECURE_FAULT;
}

const struct cpu_debug cortex_m_debug = {
    .unit = DEBUG_UNIT_CORTEX_M,
    .reads_while_running = true,
    .rarely_needed = ~(UINT64_C(1) << FRAME_POINTER),
    .switch_interrupt = PENDSV,
    .touches_devices = touches_devices,
    .is_breakpoint = is_breakpoint,
    .active_interrupt = active_interrupt,
    .is_fault = is_fault,
};
