#include "cpu/cpu.h"

#include "base/vector.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

extern const struct cpu cpu_cortex_m, cpu_arm, cpu_riscv32, cpu_riscv64, cpu_powerpc, cpu_mips,
    cpu_coldfire, cpu_sh4, cpu_blackfin;

static const struct cpu *const rows[] = {
    &cpu_cortex_m, &cpu_arm,      &cpu_riscv32, &cpu_riscv64,  &cpu_powerpc,
    &cpu_mips,     &cpu_coldfire, &cpu_sh4,     &cpu_blackfin,
};

const struct cpu *cpu_at(size_t index)
{
    return index < ARRAY_COUNT(rows) ? rows[index] : NULL;
}

const struct cpu *cpu_find(const char *name)
{
    for (size_t i = 0; i < ARRAY_COUNT(rows); i++)
        if (strcmp(rows[i]->name, name) == 0)
            return rows[i];
    return NULL;
}

const struct cpu *cpu_for_elf(unsigned machine, unsigned address_size, bool m_profile)
{
    for (size_t i = 0; i < ARRAY_COUNT(rows); i++)
        if (rows[i]->elf_machine == machine && rows[i]->address_size == address_size &&
            rows[i]->cortex_m == m_profile)
            return rows[i];
    return NULL;
}

int cpu_register_slot(const struct cpu *cpu, const char *name)
{
    for (unsigned slot = 0; slot < cpu->register_count; slot++)
        if (strcasecmp(cpu->registers[slot].name, name) == 0)
            return (int)slot;
    return CPU_NONE;
}

const struct cpu_helper *cpu_helper_named(const struct cpu *cpu, const char *name)
{
    static const struct cpu_helper none = {0};
    size_t underscores = strspn(name, "_");
    for (const struct cpu_helper *at = cpu->helpers; underscores && at && at->prefix; at++)
        if (strncmp(name + underscores, at->prefix, strlen(at->prefix)) == 0)
            return at;
    return &none;
}

void cpu_interrupt_name(const struct cpu *cpu, unsigned number, char *text, size_t size)
{
    if (number == CPU_SOME_INTERRUPT)
        snprintf(text, size, "interrupt");
    else if (cpu && cpu->name_interrupt)
        cpu->name_interrupt(number, text, size);
    else
        snprintf(text, size, "interrupt %u", number);
}
