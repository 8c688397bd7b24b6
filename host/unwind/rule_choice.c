/* Chooses, for each address, between the unwind tables and what the code itself shows. */
#include "cpu/debug.h"
#include "cpu/exceptions.h"
#include "cpu/instruction.h"
#include "unwind/handlers.h"
#include "unwind/symbolic.h"
#include "unwind/system_calls.h"
#include "unwind/task_roots.h"

#include <string.h>

enum {
    /* Garbage on a stack must not make the cache grow for ever. */
    MAX_CACHED = 100000,
    MAX_PROLOGUE_SIZE = 128,
    MAX_PUSH_INSTRUCTIONS = 4,
    MAX_VECTOR_JUMPS = 2,
};

struct unwind_cache {
    VECTOR(struct site_facts) facts;
    struct map index;
    struct map trap_handlers; /* By the function's start. */
    struct map callees;
    bool has_callees;
};

/* False where there is none in the same function. Sound only where all sizes are equal. */
static bool decode_previous(const struct module *module, uint64_t address,
                            struct instruction *previous)
{
    struct instruction own;
    return module_decode(module, address, &own) &&
           module_function_at(module, address - own.size) == module_function_at(module, address) &&
           module_decode(module, address - own.size, previous) && previous->size == own.size;
}

static bool moves_sp_perhaps(const struct cpu *cpu, const struct instruction *instruction)
{
    return instruction->conditional && instruction->flow == FLOW_NEXT && instruction->adds &&
           instruction->sum == cpu->sp;
}

static bool is_scratch(const struct cpu *cpu, struct term term)
{
    return term.kind == TERM_SUM && term.base != CPU_NONE && term.base != cpu->link &&
           !(cpu->preserved >> term.base & 1);
}

/* A timer sample has no scratch registers, but a return address seldom lives only there. */
static bool avoid_scratch(struct module *module, uint64_t address, const struct unwind_rule *table,
                          struct unwind_rule *rule)
{
    const struct cpu *cpu = module->info.cpu;
    struct unwind_rule from_entry;
    if (!is_scratch(cpu, rule->return_address))
        return true;
    if (!rule_from_entry(module, address, false, &from_entry))
        return false;
    if (from_entry.state == RULE_FOUND && from_entry.return_address.kind != TERM_UNKNOWN) {
        *rule = from_entry;
    } else if (cpu->back_chain && table->state == RULE_FOUND) {
        /* There it stays in the link register until it is saved, and then outlasts the frame. */
        *rule = *table;
        if (is_scratch(cpu, rule->return_address))
            rule->return_address = term_make(TERM_SUM, cpu->link, 0);
    }
    return true;
}

/*
 * Until a prologue has saved the return address, the code is surer than the table. GCC's for
 * Cortex-A has every register saved after the first pair, and libgcc's for Arm's 64-bit division
 * counts two moves of SP as one. Either would lead to the return address of some earlier call.
 */
static bool follow_prologue(struct module *module, uint64_t address, struct unwind_rule *rule)
{
    const struct cpu *cpu = module->info.cpu;
    const struct module_function *function = module_function_at(module, address);
    struct unwind_rule from_entry;
    if (cpu->link == CPU_NONE || !function || address - function->start > MAX_PROLOGUE_SIZE)
        return true;
    if (!rule_from_entry(module, address, false, &from_entry))
        return false;
    if (from_entry.state == RULE_FOUND && term_is_register(from_entry.return_address, cpu->link))
        *rule = from_entry;
    return true;
}

/* How far the next push moves SP, and the address after it; 0 where none is near. */
static int32_t next_push(const struct module *module, uint64_t *address)
{
    const struct cpu *cpu = module->info.cpu;
    struct symbolic_state state;
    struct instruction instruction;
    symbolic_start(&state, cpu, *address);
    const struct term *sp = &state.registers[cpu->sp];
    for (int i = 0; i < MAX_PUSH_INSTRUCTIONS && term_is_register(*sp, (int)cpu->sp); i++) {
        if (!module_decode(module, *address, &instruction) || instruction.flow != FLOW_NEXT)
            return 0;
        symbolic_execute(&state, &instruction);
        *address += instruction.size;
    }
    return sp->kind == TERM_SUM && sp->base == (int)cpu->sp && sp->offset < 0 ? -sp->offset : 0;
}

static void shift(const struct cpu *cpu, struct term *term, int64_t distance)
{
    if (term->base == (int)cpu->sp)
        *term = term_make(term->kind, term->base, term->offset + distance);
}

/* Where arguments are pushed, GCC's table counts one of 64 bits only after its second half. */
static bool allow_for_half_push(struct module *module, uint64_t address, struct unwind_rule *rule)
{
    const struct cpu *cpu = module->info.cpu;
    int32_t pushed = cpu->link == CPU_NONE ? next_push(module, &address) : 0;
    struct unwind_rule after;
    bool blank;
    if (!pushed || rule->caller_sp.base != (int)cpu->sp)
        return true;
    if (!rule_from_table(module, address, &after, &blank))
        return false;
    int64_t missed = (int64_t)after.caller_sp.offset - rule->caller_sp.offset - pushed;
    if (after.state != RULE_FOUND || after.caller_sp.base != (int)cpu->sp || missed <= 0)
        return true;
    shift(cpu, &rule->caller_sp, missed);
    shift(cpu, &rule->return_address, missed);
    for (unsigned slot = 0; slot < cpu->general_count; slot++)
        if (rule->preserved[slot].kind == TERM_LOAD)
            shift(cpu, &rule->preserved[slot], missed);
    return true;
}

/* The last resorts, for code that no table describes and that the entry does not lead to. */
static bool choose_last_resort(struct module *module, uint64_t address, struct unwind_rule *rule)
{
    bool unclear;
    return rule_from_exit(module, address, true, rule, &unclear) &&
           (rule->state != RULE_MISSING || rule_from_switch(module, address, rule));
}

/* The compiler's tables are silent on epilogues for many CPUs, and on inline assembly for all. */
static bool choose_for_pc(struct module *module, uint64_t address, struct unwind_rule *rule)
{
    struct unwind_rule table;
    bool blank;
    bool unclear;
    if (!rule_from_table(module, address, &table, &blank))
        return false;
    if (table.state == RULE_FOUND && !allow_for_half_push(module, address, &table))
        return false;
    *rule = table;
    if (table.state == RULE_OUTERMOST)
        return true;
    struct instruction previous;
    if (decode_previous(module, address, &previous)) {
        /* Only the flags could tell whether the frame is still there. */
        if (moves_sp_perhaps(module->info.cpu, &previous)) {
            rule->state = RULE_MISSING;
            return true;
        }
        /* In a delay slot, the jump is still to come. */
        if (previous.delay_slot)
            address -= previous.size;
    }
    struct instruction own;
    if (module_decode(module, address, &own) && code_is_popping_call(module, &own)) {
        rule->state = RULE_MISSING;
        return true;
    }
    if (!rule_from_exit(module, address, false, rule, &unclear))
        return false;
    bool table_is_silent = blank || table.state == RULE_MISSING;
    if (rule->state == RULE_MISSING && (table_is_silent || unclear) &&
        !rule_from_entry(module, address, false, rule))
        return false;
    bool lost = rule->state == RULE_FOUND && rule->return_address.kind == TERM_UNKNOWN;
    if (rule->state == RULE_MISSING || (lost && !table_is_silent)) {
        *rule = table;
        if (table.state == RULE_FOUND && !follow_prologue(module, address, rule))
            return false;
    }
    return rule->state == RULE_MISSING ? choose_last_resort(module, address, rule)
                                       : avoid_scratch(module, address, &table, rule);
}

static bool choose_for_call(struct module *module, uint64_t return_address,
                            const struct instruction *call, struct unwind_rule *rule)
{
    const struct cpu *cpu = module->info.cpu;
    bool blank;
    if (!rule_from_table(module, return_address - 1, rule, &blank))
        return false;
    /* RISC-V's helpers that save registers are called through another link, and leave this one. */
    bool keeps_link = call->clobbers & slot_bit(cpu->sp);
    bool overwritten = rule->state == RULE_FOUND && !keeps_link && cpu->link != CPU_NONE &&
                       term_is_register(rule->return_address, cpu->link);
    if (code_is_popping_call(module, call)) {
        rule->state = overwritten ? RULE_MISSING : rule->state;
        return true;
    }
    /* GCC's tables for SuperH count a delay slot only once the call has returned. */
    struct instruction slot;
    bool lags = call->delay_slot && module_decode(module, return_address - call->size, &slot) &&
                slot.adds && slot.sum == cpu->sp;
    if (rule->state != RULE_MISSING && !overwritten && !lags)
        return true;

    uint64_t address = return_address - call->size * (call->delay_slot ? 2 : 1);
    if (!rule_from_entry(module, address, !keeps_link, rule))
        return false;
    if (rule->state != RULE_MISSING ||
        module_function_at(module, address) != module_function_at(module, return_address))
        return true;
    if (!choose_last_resort(module, return_address, rule))
        return false;
    if (rule->state == RULE_FOUND && rule->return_address.kind != TERM_LOAD)
        rule->state = RULE_MISSING;
    return true;
}

/* Such a handler's link register belongs to the code that it interrupted, and names no caller. */
static bool is_trap_handler(struct unwind_cache *cache, struct module *module,
                            const struct module_function *function, bool *answer)
{
    uint32_t known = map_get(&cache->trap_handlers, function->start, (uintptr_t)module);
    *answer = known == 1;
    if (known != MAP_NONE || cpu_marks_exception_returns(module->info.cpu))
        return true;
    return code_is_trap_handler(module, function, answer) &&
           (*answer || !module->info.cpu->traps || handler_is_part(module, function, answer)) &&
           map_put(&cache->trap_handlers, function->start, (uintptr_t)module, *answer);
}

static void allow_for_helper(const struct cpu *cpu, const struct cpu_helper *helper, bool exact,
                             struct site_facts *facts)
{
    struct unwind_rule *rule = &facts->rule;
    if (rule->state != RULE_FOUND || (helper->kind == HELPER_THROWS && exact))
        return;
    facts->helper = helper->kind;
    if (helper->kind != HELPER_THROWS)
        return;
    for (unsigned slot = 0; slot < cpu->general_count; slot++)
        rule->preserved[slot] = term_make(
            TERM_LOAD, rule->caller_sp.base,
            rule->caller_sp.offset - (int64_t)(cpu->general_count - slot) * cpu->address_size);
    rule->return_address = rule->preserved[cpu->link];
}

static bool switches_tasks(const struct module *module, const struct module_function *function)
{
    const struct image_info *info = &module->info;
    uint64_t interrupt = cpu_debug_of(info->cpu)->switch_interrupt;
    uint64_t handler;
    return interrupt && info->stack_top &&
           module_load(module, info->vector_table + interrupt * info->address_size,
                       info->address_size, &handler) &&
           (handler & module->code_mask) == function->start;
}

/* A vector, and a linker's stub after it, belong to the handler that they lead to. */
static bool allow_for_vector(struct unwind_cache *cache, struct module *module, uint64_t address,
                             struct site_facts *facts)
{
    for (int jumps = 0; jumps < MAX_VECTOR_JUMPS && !facts->handles_traps; jumps++) {
        address = handler_vector_target(module, address);
        const struct module_function *target = address ? module_function_at(module, address) : NULL;
        if (!target || target->start != address)
            return true;
        if (!is_trap_handler(cache, module, target, &facts->handles_traps))
            return false;
    }
    if (facts->handles_traps)
        facts->rule.state = RULE_MISSING;
    return true;
}

static bool describe_function(struct unwind_cache *cache, struct module *module,
                              const struct module_function *function, bool exact,
                              struct site_facts *facts)
{
    const char *name = function->symbol->name;
    facts->function = function->start + module->offset;
    facts->switches_tasks = switches_tasks(module, function);
    facts->in_main = strcmp(name, "main") == 0;
    allow_for_helper(module->info.cpu, cpu_helper_named(module->info.cpu, name), exact, facts);

    facts->in_reset_handler = function->start == module->reset_handler;
    if (facts->in_reset_handler)
        facts->rule.state = RULE_OUTERMOST;
    else if (!is_trap_handler(cache, module, function, &facts->handles_traps))
        return false;
    if (facts->handles_traps)
        facts->rule.state = RULE_MISSING;
    return true;
}

static bool gather_facts(struct unwind_cache *cache, struct module *module, struct code_site site,
                         struct site_facts *facts)
{
    uint64_t address = site.address - module->offset;
    facts->in_code = true;
    facts->system_call = system_call_part_at(module, address);
    if (site.exact) {
        /* A stub is inline assembly, and no path leads on from its trap. */
        if (facts->system_call == SYSTEM_CALL_STUB
                ? !rule_from_entry(module, address, false, &facts->rule)
                : !choose_for_pc(module, address, &facts->rule))
            return false;
    } else {
        const struct module_function *next = module_function_at(module, address);
        struct instruction call;
        facts->starts_function = next && next->start == address;
        facts->follows_call = module_follows_call(module, address, &call);
        if (!facts->follows_call)
            return true;
        facts->callee = call.flow == FLOW_CALL ? call.target + module->offset : 0;
        if (!choose_for_call(module, address, &call, &facts->rule))
            return false;
    }
    const struct module_function *function = module_function_at(module, address - !site.exact);
    if (function && !describe_function(cache, module, function, site.exact, facts))
        return false;
    if (function && site.exact)
        millicode_describe(module, function, address, facts);
    return !site.exact || !module->info.cpu->traps ||
           allow_for_vector(cache, module, address, facts);
}

static void free_cache(void *content)
{
    struct unwind_cache *cache = content;
    vector_free(&cache->facts);
    map_free(&cache->index);
    map_free(&cache->trap_handlers);
    map_free(&cache->callees);
    free(cache);
}

static struct unwind_cache *cache_of(struct image *image)
{
    struct image_cache *kept = image_unwind_cache(image);
    if (!kept->content)
        *kept = (struct image_cache){calloc(1, sizeof(struct unwind_cache)), free_cache};
    return kept->content;
}

const struct site_facts *site_facts_at(struct image *image, struct code_site site)
{
    static const struct site_facts outside = {0};
    struct unwind_cache *cache = cache_of(image);
    if (!cache)
        return NULL;
    uint32_t index = map_get(&cache->index, site.address, site.exact);
    if (index != MAP_NONE)
        return &cache->facts.items[index];

    struct module *module = image_module_at(image, site.address - !site.exact);
    if (!module && !(module = image_module_at(image, site.address)))
        return &outside;
    if (image_is_overlaid(image, site.address - !site.exact))
        return &outside;
    if (cache->facts.count == MAX_CACHED) {
        cache->facts.count = 0;
        map_free(&cache->index);
    }
    struct site_facts facts = {0};
    index = (uint32_t)cache->facts.count;
    if (!gather_facts(cache, module, site, &facts) || !vector_push(&cache->facts, facts) ||
        !map_put(&cache->index, site.address, site.exact, index))
        return NULL;
    return &cache->facts.items[index];
}

const struct map *site_callees(struct image *image)
{
    struct unwind_cache *cache = cache_of(image);
    if (cache && !cache->has_callees)
        cache->has_callees = task_roots_find_callees(image, &cache->callees);
    return cache && cache->has_callees ? &cache->callees : NULL;
}
