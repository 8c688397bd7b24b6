/* Halting debug and the breakpoint unit (Armv7-M, C1.6 and C1.11). */
#include "chip.h"

#define FP_CTRL 0xe0002000U
#define FP_COMP0 0xe0002008U
#define DFSR 0xe000ed30U
#define DHCSR 0xe000edf0U
#define DCRSR 0xe000edf4U
#define DCRDR 0xe000edf8U
#define DEMCR 0xe000edfcU

#define DHCSR_KEY 0xa05fU
#define C_DEBUGEN BIT(0)
#define C_HALT BIT(1)
#define C_STEP BIT(2)
#define C_MASKINTS BIT(3)
#define S_REGRDY BIT(16)
#define S_HALT BIT(17)
#define S_SLEEP BIT(18)
#define S_LOCKUP BIT(19)
#define S_RETIRE_ST BIT(24)
#define S_RESET_ST BIT(25)
#define DCRSR_WRITE BIT(16)
#define VC_CORERESET BIT(0)
#define VC_HARDERR BIT(10)

bool debug_enabled(const struct chip *chip)
{
    return chip->cpu->debug.control & C_DEBUGEN;
}

bool debug_catches(const struct chip *chip, bool reset)
{
    return debug_enabled(chip) &&
           chip->cpu->debug.monitor_control & (reset ? VC_CORERESET : VC_HARDERR);
}

bool debug_breaks_at(const struct chip *chip, uint32_t pc)
{
    for (unsigned i = 0; i < BREAKPOINT_COUNT; i++) {
        uint32_t comparator = chip->cpu->debug.breakpoints[i];
        if (comparator & 1 && (comparator & 0x1ffffffc) == (pc & ~3U) &&
            comparator & (pc & 2 ? BIT(31) : BIT(30)))
            return debug_enabled(chip);
    }
    return false;
}

static uint32_t read_status(struct chip *chip)
{
    struct debug *debug = &chip->cpu->debug;
    const struct core *core = &chip->cpu->core;
    uint32_t status = debug->control | (core->halted ? C_HALT | S_HALT : 0) |
                      (core->asleep ? S_SLEEP : 0) | (core->locked_up ? S_LOCKUP : 0) |
                      (debug->register_delay ? 0 : S_REGRDY) | (debug->was_reset ? S_RESET_ST : 0) |
                      (debug->instructions_seen != core->retired ? S_RETIRE_ST : 0);
    debug->was_reset = false;
    debug->instructions_seen = core->retired;
    if (debug->register_delay && --debug->register_delay == 0)
        debug->data = debug->slow_data;
    return status;
}

uint32_t debug_read(struct chip *chip, uint32_t address)
{
    const struct debug *debug = &chip->cpu->debug;
    switch (address) {
    case FP_CTRL:
        return BREAKPOINT_COUNT << 4 | debug->breakpoints_on;
    case DFSR:
        return debug->reasons;
    case DHCSR:
        return read_status(chip);
    case DCRDR:
        return debug->data;
    case DEMCR:
        return debug->monitor_control;
    default:
        return address - FP_COMP0 < 4 * BREAKPOINT_COUNT
                   ? debug->breakpoints[(address - FP_COMP0) / 4]
                   : 0;
    }
}

static void write_control(struct chip *chip, uint32_t value)
{
    if (value >> 16 != DHCSR_KEY)
        return;
    chip->cpu->debug.control = value & (C_DEBUGEN | C_STEP | C_MASKINTS);
    struct core *core = &chip->cpu->core;
    bool halts = value & C_DEBUGEN && value & C_HALT;
    core->halt_at =
        halts && core->asleep && chip->set.halt_delay ? chip->cpu->now + chip->set.halt_delay : 0;
    if (core->halt_at)
        return;
    if (halts)
        core_halt(chip, HALT_REQUEST);
    else if (value & C_DEBUGEN && value & C_STEP && chip->cpu->core.halted)
        core_step(chip);
    else
        chip->cpu->core.halted = false;
}

static void transfer_register(struct chip *chip, uint32_t selector)
{
    struct debug *debug = &chip->cpu->debug;
    if (chip->cpu->core.halt_at) {
        chip->count.early_selects++;
    } else if (!chip->cpu->core.halted) {
        chip->count.protocol_errors++;
    } else if (selector & DCRSR_WRITE) {
        core_write_register(chip, selector & 0x7f, debug->data);
    } else {
        debug->slow_data = core_read_register(chip, selector & 0x7f);
        debug->register_delay = chip->set.slow_registers;
        if (!debug->register_delay)
            debug->data = debug->slow_data;
    }
}

void debug_write(struct chip *chip, uint32_t address, uint32_t value)
{
    struct debug *debug = &chip->cpu->debug;
    if (address == FP_CTRL && value & 2)
        debug->breakpoints_on = value & 1;
    else if (address - FP_COMP0 < 4 * BREAKPOINT_COUNT)
        debug->breakpoints[(address - FP_COMP0) / 4] = value;
    else if (address == DFSR)
        debug->reasons &= ~value;
    else if (address == DHCSR)
        write_control(chip, value);
    else if (address == DCRSR)
        transfer_register(chip, value);
    else if (address == DCRDR)
        debug->data = value;
    else if (address == DEMCR)
        debug->monitor_control = value;
}
