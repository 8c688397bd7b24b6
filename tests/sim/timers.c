/* SysTick, and the CMSDK timers and watchdog where the MPS2 board has them. */
#include "chip.h"

enum {
    REGISTER_CONTROL,
    REGISTER_RELOAD,
    REGISTER_VALUE,
    REGISTER_ACKNOWLEDGE,
    REGISTER_NONE,
    TIMER_ENABLE = 1,
};

#define SYSTICK_COUNTED BIT(16)

static const struct {
    uint32_t base;
    unsigned exception;
    uint32_t interrupt_enable;
    uint8_t layout[4];
} kinds[TIMER_COUNT] = {
    {0xe000e010,
     EXCEPTION_SYSTICK,
     BIT(1),
     {REGISTER_CONTROL, REGISTER_RELOAD, REGISTER_VALUE, REGISTER_NONE}},
    {0x40000000,
     EXCEPTION_IRQ0 + 8,
     BIT(3),
     {REGISTER_CONTROL, REGISTER_VALUE, REGISTER_RELOAD, REGISTER_ACKNOWLEDGE}},
    {0x40001000,
     EXCEPTION_IRQ0 + 9,
     BIT(3),
     {REGISTER_CONTROL, REGISTER_VALUE, REGISTER_RELOAD, REGISTER_ACKNOWLEDGE}},
    {0x40008000,
     EXCEPTION_NMI,
     BIT(0),
     {REGISTER_RELOAD, REGISTER_VALUE, REGISTER_CONTROL, REGISTER_ACKNOWLEDGE}},
};

/* SysTick stands still while the core is halted, and on some chips in sleep. The others run on. */
static uint64_t clock_of(const struct chip *chip, unsigned index)
{
    const struct core *core = &chip->cpu->core;
    uint64_t lost = core->halted_cycles + (chip->model.systick_sleeps ? core->slept_cycles : 0);
    return chip->cpu->now - (index == TIMER_SYSTICK ? lost : 0);
}

static bool is_running(const struct timer *timer)
{
    return timer->control & TIMER_ENABLE && timer->due != NEVER;
}

static uint32_t value_of(const struct chip *chip, unsigned index)
{
    const struct timer *timer = &chip->cpu->timers[index];
    uint64_t now = clock_of(chip, index);
    if (!is_running(timer))
        return timer->value;
    return timer->due > now ? (uint32_t)(timer->due - now - 1) : 0;
}

/* From zero, the next tick loads the reload value. */
static void load(struct chip *chip, unsigned index, uint32_t value)
{
    struct timer *timer = &chip->cpu->timers[index];
    uint64_t ticks = value ? value : timer->reload;
    timer->value = value;
    timer->due = ticks ? clock_of(chip, index) + ticks + 1 : NEVER;
}

uint64_t timers_next_event(const struct chip *chip)
{
    uint64_t next = NEVER;
    for (unsigned i = 0; i < TIMER_COUNT; i++) {
        uint64_t due = chip->cpu->timers[i].due + (chip->cpu->now - clock_of(chip, i));
        const struct core *core = &chip->cpu->core;
        bool frozen =
            i == TIMER_SYSTICK && (core->halted || (core->asleep && chip->model.systick_sleeps));
        if (is_running(&chip->cpu->timers[i]) && !frozen && due < next)
            next = due;
    }
    return next;
}

void timers_update(struct chip *chip)
{
    for (unsigned i = 0; i < TIMER_COUNT; i++) {
        struct timer *timer = &chip->cpu->timers[i];
        if (!is_running(timer) || timer->due > clock_of(chip, i))
            continue;
        timer->value = 0;
        timer->due = timer->reload ? timer->due + timer->reload + 1 : NEVER;
        timer->raised = true;
        if (timer->control & kinds[i].interrupt_enable)
            nvic_pend(chip, kinds[i].exception);
    }
}

static unsigned decode(uint32_t address, unsigned *index)
{
    for (*index = 0; *index < TIMER_COUNT; ++*index) {
        if (address - kinds[*index].base < 16)
            return kinds[*index].layout[address % 16 / 4];
    }
    *index = 0;
    return REGISTER_NONE;
}

uint32_t timers_read(struct chip *chip, uint32_t address)
{
    unsigned index;
    unsigned which = decode(address, &index);
    struct timer *timer = &chip->cpu->timers[index];
    if (which == REGISTER_CONTROL && index == TIMER_SYSTICK && timer->raised) {
        timer->raised = false;
        return timer->control | SYSTICK_COUNTED;
    }
    const uint32_t values[] = {timer->control, timer->reload, value_of(chip, index), timer->raised,
                               0};
    return values[which];
}

void timers_write(struct chip *chip, uint32_t address, uint32_t value)
{
    unsigned index;
    unsigned which = decode(address, &index);
    struct timer *timer = &chip->cpu->timers[index];
    if (which == REGISTER_CONTROL) {
        if ((value ^ timer->control) & TIMER_ENABLE)
            load(chip, index, value_of(chip, index));
        timer->control = value & 0xf;
    } else if (which == REGISTER_RELOAD) {
        timer->reload = index == TIMER_SYSTICK ? value & 0xffffff : value;
        if (index != TIMER_SYSTICK || timer->due == NEVER)
            load(chip, index, timer->reload);
    } else if (which == REGISTER_VALUE && index != TIMER_WATCHDOG) {
        load(chip, index, index == TIMER_SYSTICK ? 0 : value);
        timer->raised &= index != TIMER_SYSTICK;
    } else if (which == REGISTER_ACKNOWLEDGE) {
        timer->raised = false;
        if (index == TIMER_WATCHDOG)
            load(chip, index, timer->reload);
    }
}
