#include "advice/placement/far_calls.h"

#include "advice/rule.h"
#include "cpu/instruction.h"
#include "image/traits/traits.h"

#include <string.h>

static bool linked_by_lld(const struct module *module)
{
    struct cursor comments = elf_file_section(&module->file, ".comment").bytes;
    while (comments.left && !comments.failed)
        if (strstr(cursor_string(&comments), "LLD "))
            return true;
    return false;
}

struct far_calls far_calls_of(const struct module *module)
{
    const char *cpu = module->info.cpu_name;
    if (strncmp(cpu, "riscv", strlen("riscv")) == 0)
        return (struct far_calls){.call_size = 8}; /* auipc, jalr */
    if (strcmp(cpu, "powerpc") == 0)
        return (struct far_calls){16};
    if (strcmp(cpu, "cortex-m") != 0 && strcmp(cpu, "arm") != 0)
        return (struct far_calls){0};
    if (linked_by_lld(module))
        return (struct far_calls){12};
    /* Only Thumb-2 can load PC from a literal. */
    return (struct far_calls){module_has_thumb2(module) ? 8 : 16};
}

bool far_calls_is_veneer(const char *symbol)
{
    static const char *const names[] = {"__*_veneer", "__*_from_thumb", "__*_from_arm", NULL};
    return symbol[0] == '_' && (name_is_one_of(symbol, names) || strstr(symbol, "LongThunk_"));
}

bool far_calls_find(const struct module *module, struct far_calls costs,
                    const struct input_section *section, struct knapsack *knapsack)
{
    struct instruction instruction;
    if (!costs.veneer_size && !costs.call_size)
        return true;
    for (uint64_t at = section->start; at < section->end; at += instruction.size) {
        if (!module_decode(module, at, &instruction)) {
            instruction.size = 2;
            continue;
        }
        uint64_t target = instruction.target;
        if ((instruction.flow != FLOW_CALL && instruction.flow != FLOW_JUMP) ||
            (target >= section->start && target < section->end))
            continue;
        const struct module_function *callee = module_function_at(module, target);
        struct knapsack_call call = {callee ? (uint32_t)(callee - module->functions.items) : 0,
                                     costs.call_size ? costs.call_size - instruction.size : 0};
        if (callee && !vector_push(&knapsack->calls, call))
            return false;
    }
    return true;
}
