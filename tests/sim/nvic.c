/* Exceptions, the NVIC and the system control block (Armv7-M, B1.5, B3.2 and B3.4). */
#include "chip.h"

#define NVIC_SET_ENABLE 0xe000e100U
#define NVIC_CLEAR_ENABLE 0xe000e180U
#define NVIC_SET_PENDING 0xe000e200U
#define NVIC_CLEAR_PENDING 0xe000e280U
#define NVIC_ACTIVE 0xe000e300U
#define NVIC_PRIORITY 0xe000e400U
#define CPUID 0xe000ed00U
#define ICSR 0xe000ed04U
#define VTOR 0xe000ed08U
#define AIRCR 0xe000ed0cU
#define SCR 0xe000ed10U
#define CCR 0xe000ed14U
#define SYSTEM_PRIORITY 0xe000ed18U
#define CFSR 0xe000ed28U
#define HFSR 0xe000ed2cU

#define CCR_STACK_ALIGN BIT(9)
#define CCR_DATA_CACHE BIT(16)
#define AIRCR_KEY 0x05faU
#define AIRCR_RESETS (BIT(0) | BIT(2))
#define HFSR_FORCED BIT(30)
#define XPSR_REALIGNED BIT(9)
#define LOCKUP_ADDRESS 0xfffffffeU

enum {
    FRAME_WORDS = 8,
    THREAD_PRIORITY = 256,
    RETURN_TO_PROCESS_STACK = 4,
    RETURN_TO_THREAD = 8,
    TRACE_ENTERED = 1,
    TRACE_EXITED,
    TRACE_RETURNED,
};

static const unsigned stacked[FRAME_WORDS] = {0, 1, 2, 3, 12, 14, REGISTER_PC, REGISTER_XPSR};

static uint64_t mask_of(unsigned exception)
{
    return UINT64_C(1) << exception;
}

void nvic_pend(struct chip *chip, unsigned exception)
{
    chip->cpu->nvic.pending |= mask_of(exception);
}

static int priority_of(const struct nvic *nvic, unsigned exception)
{
    return exception <= EXCEPTION_HARD_FAULT ? (int)exception - 4 : nvic->priority[exception];
}

/* The most urgent exception of the set, if it is more so than `*priority`; else 0. */
static unsigned most_urgent(const struct nvic *nvic, uint64_t set, int *priority)
{
    unsigned best = 0;
    for (; set; set &= set - 1) {
        unsigned exception = (unsigned)__builtin_ctzll(set);
        if (priority_of(nvic, exception) < *priority) {
            *priority = priority_of(nvic, exception);
            best = exception;
        }
    }
    return best;
}

unsigned nvic_due(struct chip *chip, bool to_wake)
{
    const struct nvic *nvic = &chip->cpu->nvic;
    uint64_t ready = nvic->pending & (nvic->enabled | (mask_of(EXCEPTION_IRQ0) - 1));
    if (!ready)
        return 0;
    int priority = THREAD_PRIORITY;
    most_urgent(nvic, nvic->active, &priority);
    int base = (int)core_get(chip, UC_ARM_REG_BASEPRI);
    if (base && base < priority)
        priority = base;
    if (!to_wake && priority > 0 && core_get(chip, UC_ARM_REG_PRIMASK))
        priority = 0;
    return most_urgent(nvic, ready, &priority);
}

static void lock_up(struct chip *chip)
{
    chip->cpu->core.locked_up = true;
    chip->cpu->core.pc = chip->cpu->core.last_pc = LOCKUP_ADDRESS;
}

void nvic_enter(struct chip *chip, unsigned exception)
{
    uint32_t control = core_get(chip, UC_ARM_REG_CONTROL);
    bool from_thread = core_get(chip, UC_ARM_REG_IPSR) == 0;
    uint32_t top = core_get(chip, UC_ARM_REG_SP);
    uint32_t frame = (top - 4 * FRAME_WORDS) & ~7U;
    for (unsigned i = 0; i < FRAME_WORDS; i++) {
        uint32_t value = core_read_register(chip, stacked[i]);
        if (stacked[i] == REGISTER_XPSR && top & 4)
            value |= XPSR_REALIGNED;
        if (uc_mem_write(chip->cpu->core.engine, frame + 4 * i, &value, 4) != UC_ERR_OK) {
            lock_up(chip);
            return;
        }
    }
    core_set(chip, UC_ARM_REG_SP, frame);
    core_set(chip, UC_ARM_REG_LR,
             0xfffffff1U | (from_thread ? RETURN_TO_THREAD : 0) |
                 (from_thread && control & 2 ? RETURN_TO_PROCESS_STACK : 0));
    core_set_mode(chip, exception, control & 1);
    core_write_register(chip, REGISTER_XPSR, exception);
    chip->cpu->core.pc = bus_word(chip, chip->cpu->nvic.vector_table + 4 * exception) & ~1U;
    chip->cpu->nvic.pending &= ~mask_of(exception);
    chip->cpu->nvic.active |= mask_of(exception);
    chip->count.exceptions++;
    trace_exception(chip, exception, TRACE_ENTERED);
    if (exception == EXCEPTION_HARD_FAULT && debug_catches(chip, false))
        core_halt(chip, HALT_VECTOR_CATCH);
}

void nvic_return(struct chip *chip, uint32_t magic)
{
    unsigned ending = core_get(chip, UC_ARM_REG_IPSR);
    chip->cpu->nvic.active &= ~mask_of(ending);
    uint32_t control = core_get(chip, UC_ARM_REG_CONTROL) & 1;
    core_set_mode(chip, magic & RETURN_TO_THREAD ? 0 : ending,
                  control | (magic & RETURN_TO_PROCESS_STACK ? 2 : 0));
    uint32_t frame = core_get(chip, UC_ARM_REG_SP);
    uint32_t status = bus_word(chip, frame + 4 * (FRAME_WORDS - 1));
    core_set(chip, UC_ARM_REG_SP, frame + 4 * FRAME_WORDS + (status & XPSR_REALIGNED ? 4 : 0));
    for (unsigned i = 0; i < FRAME_WORDS; i++)
        core_write_register(chip, stacked[i], bus_word(chip, frame + 4 * i));
    trace_exception(chip, ending, TRACE_EXITED);
    trace_exception(chip, status & 0x1ff, TRACE_RETURNED);
}

/* Every fault escalates to HardFault, as it does out of reset. */
void nvic_fault(struct chip *chip, uint32_t status)
{
    chip->cpu->nvic.fault_status |= status;
    chip->cpu->nvic.hard_fault_status |= HFSR_FORCED;
    if (chip->cpu->nvic.active & (mask_of(EXCEPTION_NMI) | mask_of(EXCEPTION_HARD_FAULT)))
        lock_up(chip);
    else
        nvic_enter(chip, EXCEPTION_HARD_FAULT);
}

/* The exception whose priority is the byte at this address, or 0. */
static unsigned priority_at(uint32_t address)
{
    if (address - NVIC_PRIORITY < EXCEPTION_COUNT - EXCEPTION_IRQ0)
        return address - NVIC_PRIORITY + EXCEPTION_IRQ0;
    return address - SYSTEM_PRIORITY < 12 ? address - SYSTEM_PRIORITY + 4 : 0;
}

static uint32_t read_icsr(struct chip *chip)
{
    uint64_t pending = chip->cpu->nvic.pending;
    bool returns_to_base = !(chip->cpu->nvic.active & (chip->cpu->nvic.active - 1));
    return core_get(chip, UC_ARM_REG_IPSR) | (returns_to_base ? BIT(11) : 0) |
           (pending & mask_of(EXCEPTION_SYSTICK) ? BIT(26) : 0) |
           (pending & mask_of(EXCEPTION_PENDSV) ? BIT(28) : 0);
}

uint32_t nvic_read(struct chip *chip, uint32_t address)
{
    const struct nvic *nvic = &chip->cpu->nvic;
    if (priority_at(address)) {
        const uint8_t *bytes = &nvic->priority[priority_at(address)];
        return (uint32_t)(bytes[0] | bytes[1] << 8 | bytes[2] << 16) | (uint32_t)bytes[3] << 24;
    }
    switch (address) {
    case NVIC_SET_ENABLE:
    case NVIC_CLEAR_ENABLE:
        return (uint32_t)(nvic->enabled >> EXCEPTION_IRQ0);
    case NVIC_SET_PENDING:
    case NVIC_CLEAR_PENDING:
        return (uint32_t)(nvic->pending >> EXCEPTION_IRQ0);
    case NVIC_ACTIVE:
        return (uint32_t)(nvic->active >> EXCEPTION_IRQ0);
    case CPUID:
        return chip->model.cpuids[chip->cpu - chip->cpus];
    case ICSR:
        return read_icsr(chip);
    case VTOR:
        return nvic->vector_table;
    case AIRCR:
        return 0xfa050000U;
    case SCR:
        return nvic->system_control;
    case CCR:
        return CCR_STACK_ALIGN | (chip->set.cache ? CCR_DATA_CACHE : 0);
    case CFSR:
        return nvic->fault_status;
    case HFSR:
        return nvic->hard_fault_status;
    default:
        return 0;
    }
}

static void write_icsr(struct chip *chip, uint32_t value)
{
    if (value & BIT(31))
        nvic_pend(chip, EXCEPTION_NMI);
    if (value & BIT(28))
        nvic_pend(chip, EXCEPTION_PENDSV);
    if (value & BIT(27))
        chip->cpu->nvic.pending &= ~mask_of(EXCEPTION_PENDSV);
    if (value & BIT(26))
        nvic_pend(chip, EXCEPTION_SYSTICK);
    if (value & BIT(25))
        chip->cpu->nvic.pending &= ~mask_of(EXCEPTION_SYSTICK);
}

void nvic_write(struct chip *chip, uint32_t address, uint32_t value, unsigned size)
{
    struct nvic *nvic = &chip->cpu->nvic;
    uint64_t interrupts = (uint64_t)value << EXCEPTION_IRQ0;
    for (unsigned i = 0; i < size && priority_at(address + i); i++)
        nvic->priority[priority_at(address + i)] = (uint8_t)(value >> 8 * i);
    if (address == NVIC_SET_ENABLE)
        nvic->enabled |= interrupts;
    else if (address == NVIC_CLEAR_ENABLE)
        nvic->enabled &= ~interrupts;
    else if (address == NVIC_SET_PENDING)
        nvic->pending |= interrupts;
    else if (address == NVIC_CLEAR_PENDING)
        nvic->pending &= ~interrupts;
    else if (address == ICSR)
        write_icsr(chip, value);
    else if (address == VTOR)
        nvic->vector_table = value & ~0x7fU;
    else if (address == AIRCR && value >> 16 == AIRCR_KEY && value & AIRCR_RESETS)
        chip->cpu->core.reset_wanted = true;
    else if (address == SCR)
        nvic->system_control = value;
    else if (address == CFSR)
        nvic->fault_status &= ~value;
    else if (address == HFSR)
        nvic->hard_fault_status &= ~value;
}
