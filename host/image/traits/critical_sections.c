#include "image/traits/critical_sections.h"

#include "cpu/operations/masking.h"

enum {
    MAX_CALL_DEPTH = 16,
    MAX_CALLEE_BYTES = 64 * 1024, /* A label with no size may stand before anything. */
};

enum effect {
    KEEPS,
    MASKS,
    MAY_UNMASK,
};

struct node {
    uint64_t address;
    uint64_t target; /* Of a jump; else UINT64_MAX. */
    enum effect effect;
    bool is_branch;
    bool runs_on; /* To the next node. */
    bool is_masked;
};

struct nodes {
    struct node *items;
    size_t count;
    size_t capacity;
};

struct finder {
    const struct module *module;
    struct map *effects;
    /* Of a callee, read only as far as the first branch: enough to see all that may mask. */
    bool skims;
    bool fits;
};

static enum effect effect_of_call(struct finder *finder, uint64_t address, unsigned depth);

static void read_nodes(struct finder *finder, const struct module_function *function,
                       unsigned depth, struct nodes *nodes)
{
    const struct module *module = finder->module;
    struct instruction instruction;
    uint64_t nonzero = 0;
    unsigned guarded = 0;
    for (uint64_t at = function->start; finder->fits && at < function->end;
         at += instruction.size) {
        const uint8_t *code = module_decode(module, at, &instruction)
                                  ? module_bytes(module, at, instruction.size)
                                  : NULL;
        if (!code)
            instruction = (struct instruction){2, .flow = FLOW_UNKNOWN};
        instruction_apply_guard(&instruction, &guarded);

        enum flow flow = instruction.flow;
        bool calls = flow == FLOW_CALL || flow == FLOW_CALL_REGISTER;
        bool leaves = instruction.target < function->start || instruction.target >= function->end;
        struct node node = {at, flow == FLOW_JUMP && !leaves ? instruction.target : UINT64_MAX,
                            .is_branch = flow != FLOW_NEXT && !calls,
                            .runs_on = flow == FLOW_NEXT || calls || instruction.conditional};
        if (code && cpu_masks_interrupts(module->info.cpu, &instruction, code,
                                         module->code_big_endian, &nonzero))
            node.effect = MASKS;
        else if (code && module_unmasking_at(module, at) != UNMASKS_NOTHING)
            node.effect = MAY_UNMASK;
        else if (flow == FLOW_CALL || (flow == FLOW_JUMP && leaves))
            node.effect = effect_of_call(finder, instruction.target, depth + 1);
        if (node.effect == MASKS && instruction.conditional)
            node.effect = KEEPS;
        finder->fits &= vector_push(nodes, node);
        if (finder->skims && depth && node.is_branch)
            return;
    }
}

/* A function masks if it does so before any choice, and nothing in it may unmask. */
static enum effect effect_of_call(struct finder *finder, uint64_t address, unsigned depth)
{
    const struct module_function *function = module_function_at(finder->module, address);
    if (!function || depth > MAX_CALL_DEPTH || function->end - function->start > MAX_CALLEE_BYTES)
        return KEEPS;
    uint32_t known = map_get(finder->effects, (uintptr_t)function, finder->skims);
    if (known != MAP_NONE)
        return (enum effect)known;

    finder->fits &=
        map_put(finder->effects, (uintptr_t)function, finder->skims, KEEPS); /* For recursion. */
    struct nodes nodes = {0};
    read_nodes(finder, function, depth, &nodes);
    enum effect effect = KEEPS;
    bool has_branched = false;
    for (size_t i = 0; i < nodes.count && effect != MAY_UNMASK; i++) {
        if (nodes.items[i].effect == MAY_UNMASK ||
            (nodes.items[i].effect == MASKS && !has_branched))
            effect = nodes.items[i].effect;
        has_branched |= nodes.items[i].is_branch;
    }
    vector_free(&nodes);
    finder->fits &= map_put(finder->effects, (uintptr_t)function, finder->skims, effect);
    return effect;
}

/* Whether interrupts are masked after the node, as far as is known. */
static bool leaves_masked(const struct node *node)
{
    return node->effect == MASKS || (node->effect == KEEPS && node->is_masked);
}

/* Gives that state to all that follows a node which leaves it. */
static void spread(struct finder *finder, struct nodes *nodes, bool masked)
{
    VECTOR(size_t) pending = {0};
    for (size_t i = 0; i < nodes->count; i++)
        if (leaves_masked(&nodes->items[i]) == masked)
            finder->fits &= vector_push(&pending, i);
    while (finder->fits && pending.count) {
        size_t index = pending.items[--pending.count];
        const struct node *node = &nodes->items[index];
        size_t followers[] = {
            node->runs_on ? index + 1 : SIZE_MAX,
            node->target == UINT64_MAX ? SIZE_MAX : vector_count_up_to(nodes, node->target) - 1};
        for (size_t i = 0; i < ARRAY_COUNT(followers); i++) {
            if (followers[i] >= nodes->count || nodes->items[followers[i]].is_masked == masked)
                continue;
            nodes->items[followers[i]].is_masked = masked;
            if (nodes->items[followers[i]].effect == KEEPS)
                finder->fits &= vector_push(&pending, followers[i]);
        }
    }
    vector_free(&pending);
}

static bool any_masks(const struct nodes *nodes)
{
    for (size_t i = 0; i < nodes->count; i++)
        if (nodes->items[i].effect == MASKS)
            return true;
    return false;
}

/* Code that masks for good, as a boot loader does, has no critical section. */
static bool ends_a_section(const struct nodes *nodes)
{
    for (size_t i = 0; i < nodes->count; i++)
        if (nodes->items[i].is_masked && nodes->items[i].effect == MAY_UNMASK)
            return true;
    return false;
}

static enum section_part part_of(const struct node *node)
{
    return !leaves_masked(node) ? SECTION_OUTSIDE
           : node->is_masked    ? SECTION_INSIDE
                                : SECTION_START;
}

bool critical_sections_find(struct critical_sections *sections, const struct module *module,
                            struct module_function *function)
{
    struct finder finder = {module, &sections->effects, .skims = true, .fits = true};
    struct nodes nodes = {0};
    sections->parts.count = 0;
    if (function->lacks_critical_sections)
        return true;
    read_nodes(&finder, function, 0, &nodes);
    if (any_masks(&nodes)) {
        finder.skims = false;
        nodes.count = 0;
        read_nodes(&finder, function, 0, &nodes);
    }
    spread(&finder, &nodes, true);
    if (finder.fits && ends_a_section(&nodes)) {
        nodes.items[0].is_masked = false;
        spread(&finder, &nodes, false);
        for (uint64_t at = function->start; finder.fits && at < function->end; at += 2)
            finder.fits =
                vector_push(&sections->parts,
                            (uint8_t)part_of(&nodes.items[vector_count_up_to(&nodes, at) - 1]));
    }
    vector_free(&nodes);
    function->lacks_critical_sections = finder.fits && !sections->parts.count;
    return finder.fits;
}

void critical_sections_free(struct critical_sections *sections)
{
    vector_free(&sections->parts);
    map_free(&sections->effects);
}
