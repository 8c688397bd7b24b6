/* Reads a module's instructions. */
#include "image/loader.h"

#include "base/cursor.h"
#include "cpu/instruction.h"

#include <string.h>

enum {
    /* Such as dsb, isb, cpsie, isb: what may run between waking and taking the interrupt. */
    MAX_WAKING_INSTRUCTIONS = 5,
    MAX_CALL_SIZE = 8,
};

/* Null for data. */
static const struct instruction_set *set_at(const struct module *module, uint64_t address)
{
    const struct cpu *cpu = module->info.cpu;
    const struct section *section =
        module->has_overlays ? module_section_at(module, address) : NULL;
    const struct code_mark *mark = module_mark_at(module, section, address);
    enum code_mark_kind kind = mark ? mark->kind : MARK_CODE;
    if (!cpu || kind == MARK_DATA)
        return NULL;
    return kind == MARK_ODD_CODE ? cpu->odd_instructions : cpu->instructions;
}

bool module_decode(const struct module *module, uint64_t address, struct instruction *result)
{
    const struct instruction_set *set = set_at(module, address);
    const struct section *section = module_section_at(module, address);
    if (!set || address % set->alignment || !section || !section->code || !section->bytes ||
        (section->overlay && module_is_overlaid(module, address)))
        return false;

    uint8_t code[INSTRUCTION_MAX_SIZE] = {0};
    uint64_t left = section->end - address;
    memcpy(code, section->bytes + (address - section->start),
           left < sizeof code ? left : sizeof code);
    *result = (struct instruction){.in_odd_set = set == module->info.cpu->odd_instructions};
    set->decode(code, address, module->code_big_endian, result);
    result->target &= module->code_mask;

    if (set->follows_link && address - section->start >= set->alignment &&
        result->flow != FLOW_NEXT && result->flow != FLOW_CALL &&
        set->follows_link(section->bytes + (address - section->start), module->code_big_endian))
        result->flow = FLOW_CALL_REGISTER;

    uint64_t literal;
    if (result->literal_size) {
        if (!module_load(module, result->literal, result->literal_size, &literal))
            return false;
        result->constant = sign_extend((uint32_t)literal, 8 * result->literal_size);
    }
    return result->size && result->size <= left;
}

bool module_follows_call(const struct module *module, uint64_t address, struct instruction *call)
{
    /* The longest first: the tail of a long call may read as a short one. */
    for (unsigned distance = MAX_CALL_SIZE; distance; distance -= 2) {
        if (!module_decode(module, address - distance, call) ||
            (call->flow != FLOW_CALL && call->flow != FLOW_CALL_REGISTER))
            continue;
        if (call->size * (call->delay_slot ? 2 : 1) == distance)
            return true;
    }
    return false;
}

static bool matches(const struct cpu_sleep_pattern *pattern, const uint8_t *code, unsigned unit,
                    bool big_endian)
{
    uint64_t word = 0;
    for (unsigned at = 0; at < pattern->size; at += unit)
        word = word << 8 * unit | bytes_load(code + at, unit, big_endian);
    return (word & pattern->mask) == pattern->value;
}

static bool is_one_of(const struct module *module, const struct section *section,
                      const struct instruction_set *set, uint64_t address, bool sleeps)
{
    const uint8_t *code = section->bytes + (address - section->start);
    for (const struct cpu_sleep_pattern *at = set->sleep_patterns; at->size; at++)
        if (at->sleeps == sleeps && at->size <= section->end - address &&
            matches(at, code, set->alignment, module->code_big_endian))
            return true;
    return false;
}

enum unmasking module_unmasking_at(const struct module *module, uint64_t address)
{
    const struct instruction_set *set = set_at(module, address);
    const struct section *section = module_section_at(module, address);
    if (!set || address % set->alignment || !section || !section->bytes)
        return UNMASKS_NOTHING;
    const uint8_t *code = section->bytes + (address - section->start);
    for (const struct cpu_sleep_pattern *at = set->sleep_patterns; at->size; at++)
        if (at->unmasks && at->size <= section->end - address &&
            matches(at, code, set->alignment, module->code_big_endian))
            return at->unmasks;
    return UNMASKS_NOTHING;
}

/* Whether the bytes are no part of a longer instruction. Where that cannot be told, they pass. */
static bool starts_instruction(const struct module *module, const struct section *section,
                               uint64_t address)
{
    const struct code_mark *mark = module_mark_at(module, section, address);
    uint64_t at = mark ? mark->address : address;
    struct instruction instruction;
    while (at < address && module_decode(module, at, &instruction))
        at += instruction.size;
    return at <= address;
}

/* The last address at which a core that slept at `address` may be found. */
static uint64_t waking_address(const struct module *module, const struct section *section,
                               const struct instruction_set *set, uint64_t address)
{
    struct instruction instruction;
    for (int step = 0; step <= MAX_WAKING_INSTRUCTIONS; step++) {
        if (!module_decode(module, address, &instruction) ||
            (step && !is_one_of(module, section, set, address, false)))
            break;
        address += instruction.size;
        if (address >= section->end)
            break;
    }
    /* After a sleep that never falls through, the next function starts. */
    const struct module_function *next = module_function_at(module, address);
    return next && next->start == address ? address - 1 : address;
}

static bool find_sleeps_in(struct module *module, const struct section *section,
                           const struct instruction_set *set)
{
    uint64_t first = section->start + -section->start % set->alignment;
    for (uint64_t at = first; at >= first && at < section->end; at += set->alignment) {
        if (!is_one_of(module, section, set, at, true) || set_at(module, at) != set ||
            module_is_overlaid(module, at) || !module_function_at(module, at) ||
            !starts_instruction(module, section, at))
            continue;
        uint64_t last = waking_address(module, section, set, at);
        struct span span = {at, (last > at ? last : at) + 1, 0};
        if (!vector_push(&module->sleep_spans.list, span))
            return false;
    }
    return true;
}

enum status module_find_sleeps(struct module *module, struct error *err)
{
    const struct cpu *cpu = module->info.cpu;
    for (size_t i = 0; cpu && i < module->sections.count; i++) {
        const struct section *section = &module->sections.items[i];
        const struct instruction_set *odd = cpu->odd_instructions;
        if (!section->code || !section->bytes)
            continue;
        if (!find_sleeps_in(module, section, cpu->instructions) ||
            (odd && odd != cpu->instructions && !find_sleeps_in(module, section, odd)))
            return error_no_memory(err);
    }
    return spans_flatten(&module->sleep_spans) ? STATUS_OK : error_no_memory(err);
}
