/* The processor: Unicorn runs the instructions, and all that surrounds them is done here. */
#include "chip.h"

#include <string.h>

/* QEMU's numbers, which Unicorn passes to an interrupt hook. */
enum {
    TRAP_NONE = -1,
    TRAP_SVC = 2,
    TRAP_BREAKPOINT = 7,
};

enum {
    OPCODE_SEMIHOSTING = 0xbeab,
    OPCODE_YIELD = 0xbf10,
    OPCODE_WFE = 0xbf20,
    CONTROL_UNPRIVILEGED = 1,
    CONTROL_PROCESS_STACK = 2,
    REGISTER_MSP = 17,
    REGISTER_PSP = 18,
    REGISTER_SPECIAL = 20,
    TURN_CYCLES = 500,
    MISS_EVERY = 50,
    SECOND_STACK_OFFSET = 0x1000,
};

#define FIRST_RETURN_MAGIC 0xffffffe0U
#define FAULT_BUS BIT(9)
#define FAULT_UNDEFINED BIT(16)
#define DEMCR_MONITOR_BITS 0x000f0000U
#define XPSR_THUMB BIT(24)

uint32_t core_get(struct chip *chip, int unicorn_register)
{
    uint32_t value = 0;
    uc_reg_read(chip->cpu->core.engine, unicorn_register, &value);
    return value;
}

void core_set(struct chip *chip, int unicorn_register, uint32_t value)
{
    uc_reg_write(chip->cpu->core.engine, unicorn_register, &value);
}

/* Unicorn writes CONTROL as MSR would: only with privilege, and SPSEL only in thread mode. */
void core_set_mode(struct chip *chip, uint32_t exception, uint32_t control)
{
    core_set(chip, UC_ARM_REG_IPSR, EXCEPTION_SVC);
    core_set(chip, UC_ARM_REG_CONTROL, 0);
    core_set(chip, UC_ARM_REG_IPSR, 0);
    core_set(chip, UC_ARM_REG_CONTROL, control);
    core_set(chip, UC_ARM_REG_IPSR, exception);
    /* Writing the flags makes Unicorn take note of the new mode. */
    core_set(chip, UC_ARM_REG_APSR_NZCV, core_get(chip, UC_ARM_REG_APSR_NZCV));
}

static int ordinary_register(unsigned number)
{
    static const int others[] = {UC_ARM_REG_SP, UC_ARM_REG_LR};
    return number <= 12 ? UC_ARM_REG_R0 + (int)number : others[number - 13];
}

static uint32_t read_privileged(struct chip *chip, int unicorn_register)
{
    uint32_t exception = core_get(chip, UC_ARM_REG_IPSR);
    core_set(chip, UC_ARM_REG_IPSR, EXCEPTION_SVC);
    uint32_t value = core_get(chip, unicorn_register);
    core_set(chip, UC_ARM_REG_IPSR, exception);
    return value;
}

static void write_privileged(struct chip *chip, int unicorn_register, uint32_t value)
{
    uint32_t exception = core_get(chip, UC_ARM_REG_IPSR);
    core_set(chip, UC_ARM_REG_IPSR, EXCEPTION_SVC);
    core_set(chip, unicorn_register, value);
    core_set(chip, UC_ARM_REG_IPSR, exception);
}

uint32_t core_read_register(struct chip *chip, unsigned number)
{
    switch (number) {
    case REGISTER_PC:
        return chip->cpu->core.pc;
    case REGISTER_XPSR:
        return core_get(chip, UC_ARM_REG_XPSR) | XPSR_THUMB;
    case REGISTER_MSP:
        return read_privileged(chip, UC_ARM_REG_MSP);
    case REGISTER_PSP:
        return read_privileged(chip, UC_ARM_REG_PSP);
    case REGISTER_SPECIAL:
        return core_get(chip, UC_ARM_REG_CONTROL) << 24 |
               read_privileged(chip, UC_ARM_REG_FAULTMASK) << 16 |
               read_privileged(chip, UC_ARM_REG_BASEPRI) << 8 |
               read_privileged(chip, UC_ARM_REG_PRIMASK);
    default:
        return number < REGISTER_PC ? core_get(chip, ordinary_register(number)) : 0;
    }
}

void core_write_register(struct chip *chip, unsigned number, uint32_t value)
{
    if (number < REGISTER_PC) {
        core_set(chip, ordinary_register(number), value);
    } else if (number == REGISTER_PC) {
        chip->cpu->core.pc = value & ~1U;
    } else if (number == REGISTER_XPSR) {
        core_set(chip, UC_ARM_REG_XPSR_NZCVQG, value | XPSR_THUMB);
        core_set_mode(chip, value & 0x1ff, core_get(chip, UC_ARM_REG_CONTROL));
    } else if (number == REGISTER_MSP || number == REGISTER_PSP) {
        write_privileged(chip, number == REGISTER_MSP ? UC_ARM_REG_MSP : UC_ARM_REG_PSP, value);
    } else if (number == REGISTER_SPECIAL) {
        write_privileged(chip, UC_ARM_REG_PRIMASK, value & 1);
        write_privileged(chip, UC_ARM_REG_BASEPRI, value >> 8 & 0xff);
        write_privileged(chip, UC_ARM_REG_FAULTMASK, value >> 16 & 1);
        core_set_mode(chip, core_get(chip, UC_ARM_REG_IPSR), value >> 24);
    }
}

void core_halt(struct chip *chip, enum halt_reason reason)
{
    if (chip->cpu->core.halted)
        return;
    chip->cpu->core.halted = true;
    chip->cpu->core.asleep = false;
    chip->cpu->core.locked_up = false;
    chip->cpu->core.stop_at = chip->cpu->core.halt_at = 0;
    chip->cpu->debug.reasons |= reason;
    chip->count.halts++;
}

/* Inside an IT block Unicorn ignores a request to stop, so ask again at each instruction. */
static void before_instruction(uc_engine *engine, uint64_t address, uint32_t size, void *context)
{
    struct chip *chip = context;
    struct core *core = &chip->cpu->core;
    (void)size;
    if (chip->cpu->debug.breakpoints_on && debug_breaks_at(chip, (uint32_t)address))
        core_halt(chip, HALT_BREAKPOINT);
    if (chip->cpu->now >= core->stop_at ||
        (chip->cpu->nvic.pending && !core->stepping && nvic_due(chip, false))) {
        if (!core->stopped_by_hook) {
            core->stopped_by_hook = true;
            uc_emu_stop(engine);
            return;
        }
        uc_emu_stop(engine);
    }
    core->last_pc = (uint32_t)address;
    chip->cpu->now++;
    bool is_external = address >> 28 == 1 || address >> 28 == 6;
    if (chip->set.miss_cycles && is_external && port_one_in(chip, MISS_EVERY))
        chip->cpu->now += chip->set.miss_cycles;
    core->retired++;
    chip->count.instructions++;
}

static void on_trap(uc_engine *engine, uint32_t number, void *context)
{
    struct chip *chip = context;
    chip->cpu->core.trap = (int)number;
    uc_emu_stop(engine);
}

static uint32_t opcode_at(struct chip *chip, uint32_t address)
{
    uint32_t opcode = 0;
    bus_read(chip, address, 2, &opcode);
    return opcode;
}

static void hit_breakpoint_instruction(struct chip *chip)
{
    if (chip->set.semihosting && opcode_at(chip, chip->cpu->core.pc) == OPCODE_SEMIHOSTING)
        semihosting_serve(chip);
    else if (debug_enabled(chip))
        core_halt(chip, HALT_BREAKPOINT);
    else
        nvic_fault(chip, 0);
}

static void handle_error(struct chip *chip, uc_err result)
{
    uint32_t opcode = opcode_at(chip, chip->cpu->core.last_pc);
    if (opcode == OPCODE_YIELD || opcode == OPCODE_WFE)
        chip->cpu->core.pc = chip->cpu->core.last_pc + 2;
    else
        nvic_fault(chip, result == UC_ERR_INSN_INVALID ? FAULT_UNDEFINED : FAULT_BUS);
}

static void execute_until(struct chip *chip, uint64_t cycle)
{
    struct core *core = &chip->cpu->core;
    core->stop_at = cycle;
    core->stopped_by_hook = false;
    core->trap = TRAP_NONE;
    uc_err result = uc_emu_start(core->engine, core->pc | 1, FIRST_RETURN_MAGIC - 2, 0, 0);
    core->pc = core_get(chip, UC_ARM_REG_PC);

    if (core->pc >= FIRST_RETURN_MAGIC && chip->cpu->nvic.active)
        nvic_return(chip, core->pc | 1);
    else if (core->trap == TRAP_BREAKPOINT)
        hit_breakpoint_instruction(chip);
    else if (core->trap == TRAP_SVC)
        nvic_pend(chip, EXCEPTION_SVC);
    else if (core->trap != TRAP_NONE)
        nvic_fault(chip, FAULT_BUS);
    else if (result != UC_ERR_OK)
        handle_error(chip, result);
    else if (!core->stopped_by_hook)
        core->asleep = true;
}

void core_step(struct chip *chip)
{
    chip->cpu->core.halted = false;
    chip->cpu->core.stepping = true;
    execute_until(chip, chip->cpu->now + 1);
    chip->cpu->core.stepping = false;
    core_halt(chip, HALT_REQUEST);
}

static uint64_t earlier(uint64_t one, uint64_t other)
{
    return one < other ? one : other;
}

static void advance(struct chip *chip, uint64_t until)
{
    struct core *core = &chip->cpu->core;
    if (core->asleep && !core->halt_at && nvic_due(chip, true))
        core->asleep = false;
    if (core->halted || core->asleep || core->locked_up || chip->cpu->exited) {
        uint64_t passed = until - chip->cpu->now;
        core->halted_cycles += core->halted ? passed : 0;
        core->slept_cycles += core->asleep ? passed : 0;
        chip->count.sleep_cycles += core->asleep ? passed : 0;
        chip->cpu->now = until;
        return;
    }
    unsigned exception = nvic_due(chip, false);
    if (exception)
        nvic_enter(chip, exception);
    else
        execute_until(chip, until);
}

static void run_until(struct chip *chip, uint64_t end)
{
    struct cpu *cpu = chip->cpu;
    while (cpu->now < end) {
        uint64_t event = earlier(timers_next_event(chip), trace_next_event(chip));
        if (cpu->core.halt_at)
            event = earlier(event, cpu->core.halt_at);
        if (event > cpu->now)
            advance(chip, earlier(event, end));
        if (cpu->core.halt_at && cpu->now >= cpu->core.halt_at)
            core_halt(chip, HALT_REQUEST);
        if (cpu->core.reset_wanted)
            core_reset(chip);
        timers_update(chip);
        trace_update(chip);
    }
}

/* Two cores take short turns. */
void core_catch_up(struct chip *chip)
{
    struct cpu *accessed = chip->cpu;
    for (uint64_t end = chip->cpus[0].now; end < chip->target;) {
        end = chip->set.cores > 1 ? earlier(end + TURN_CYCLES, chip->target) : chip->target;
        for (chip->cpu = chip->cpus; chip->cpu < chip->cpus + chip->set.cores; chip->cpu++)
            run_until(chip, end);
    }
    chip->cpu = accessed;
}

static void reset_one(struct chip *chip, uint32_t vectors, uint32_t stack_offset)
{
    struct cpu *cpu = chip->cpu;
    struct core *core = &cpu->core;
    core->asleep = core->halted = core->locked_up = core->reset_wanted = cpu->exited = false;
    core->halt_at = 0;
    cpu->nvic = (struct nvic){.vector_table = vectors};
    memset(cpu->timers, 0, sizeof cpu->timers);
    core_write_register(chip, REGISTER_XPSR, 0);
    core_write_register(chip, REGISTER_SPECIAL, 0);
    core_set(chip, UC_ARM_REG_SP, bus_word(chip, vectors) - stack_offset);
    core_set(chip, UC_ARM_REG_LR, UINT32_MAX);
    core->pc = core->last_pc = bus_word(chip, vectors + 4) & ~1U;
    cpu->debug.was_reset = true;
    cpu->debug.monitor_control &= ~DEMCR_MONITOR_BITS;
    if (debug_catches(chip, true))
        core_halt(chip, HALT_VECTOR_CATCH);
}

/* A system reset: memory, and the debug and trace units, keep their state. */
void core_reset(struct chip *chip)
{
    struct cpu *accessed = chip->cpu;
    uint32_t second = (uint32_t)chip->set.second_boot;
    chip->cpu = &chip->cpus[0];
    reset_one(chip, chip->boot_address, 0);
    chip->cpu = &chip->cpus[1];
    if (chip->set.cores > 1)
        reset_one(chip, second ? second : chip->boot_address, second ? 0 : SECOND_STACK_OFFSET);
    chip->cpu = accessed;
    model_reset(chip);
    chip->count.resets++;
}

static bool create_engine(struct chip *chip, uc_engine **engine)
{
    /* Unicorn takes its callbacks as data pointers. */
    union {
        uc_cb_hookcode_t code;
        uc_cb_hookintr_t trap;
        void *pointer;
    } code = {.code = before_instruction}, trap = {.trap = on_trap};
    uc_hook hook;
    return uc_open(UC_ARCH_ARM, UC_MODE_THUMB, engine) == UC_ERR_OK &&
           uc_ctl_set_cpu_model(*engine, UC_CPU_ARM_CORTEX_M4) == UC_ERR_OK &&
           uc_hook_add(*engine, &hook, UC_HOOK_CODE, code.pointer, chip, 1, 0) == UC_ERR_OK &&
           uc_hook_add(*engine, &hook, UC_HOOK_INTR, trap.pointer, chip, 1, 0) == UC_ERR_OK;
}

bool core_create(struct chip *chip)
{
    chip->cpu = chip->cpus;
    return create_engine(chip, &chip->cpus[0].core.engine) &&
           (chip->set.cores == 1 || create_engine(chip, &chip->cpus[1].core.engine));
}
