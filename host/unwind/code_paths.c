/*
 * Works a frame out from the code. Compiled code has the same frame on every path to an address,
 * so any one path will do. Those with the fewest calls go first: a call may never return, and then
 * what follows it belongs to another path.
 */
#include "unwind/symbolic.h"

#include <string.h>

enum {
    NEAR_STEPS = 48,
    FAR_STEPS = 30000,
};

struct search {
    struct module *module;
    const struct module_function *function; /* Paths from the entry stay inside it. */
    enum {
        SEEK_ADDRESS,
        SEEK_RETURN,
        SEEK_SWITCH,
        SEEK_TRAP_RETURN,
    } purpose;
    uint64_t goal;
    bool crosses_calls;
    unsigned steps_left;

    VECTOR(struct symbolic_state) branches;
    VECTOR(struct symbolic_state) after_calls;
    size_t after_calls_taken;
    struct map visited;
    struct unwind_rule *rule; /* For SEEK_RETURN. */
    bool found;
    bool unclear;
    bool out_of_memory;
};

/* `from` is the state at a return to `return_address`. */
static void found_return(struct search *search, const struct symbolic_state *from,
                         struct term return_address)
{
    const struct cpu *cpu = from->cpu;
    struct term sp = from->registers[cpu->sp];
    bool on_stack =
        sp.kind == TERM_SUM && sp.base != CPU_NONE && (sp.base != (int)cpu->sp || sp.offset >= 0);
    bool popped = return_address.kind == TERM_LOAD &&
                  (return_address.base == sp.base || return_address.base == (int)cpu->sp);
    bool held =
        return_address.base != CPU_NONE && term_is_register(return_address, return_address.base);
    if (!on_stack || !(popped || held)) {
        search->unclear = true;
        return;
    }
    *search->rule = (struct unwind_rule){RULE_FOUND, sp, return_address};
    memcpy(search->rule->preserved, from->registers, sizeof from->registers);
    search->found = true;
}

static void found_tail_call(struct search *search, struct symbolic_state *from)
{
    const struct cpu *cpu = from->cpu;
    if (cpu->link != CPU_NONE) {
        found_return(search, from, from->registers[cpu->link]);
        return;
    }
    struct instruction pop = {0};
    instruction_transfer(&pop, true, slot_bit(cpu->pc), cpu->sp, 0);
    instruction_add(&pop, cpu->sp, (int)cpu->sp, cpu->address_size);
    symbolic_execute(from, &pop);
    found_return(search, from, from->registers[cpu->pc]);
}

/* Whether the code at the address expects an empty frame, unlike a cold part or a shared tail. */
static bool is_entry(struct search *search, uint64_t address)
{
    const struct cpu *cpu = search->module->info.cpu;
    const struct module_function *function = module_function_at(search->module, address);
    if (!function || function->start != address || strstr(function->symbol->name, ".cold") ||
        cpu_helper_named(cpu, function->symbol->name)->kind == HELPER_RESTORES)
        return false;
    struct unwind_rule rule;
    bool blank;
    search->out_of_memory |= !rule_from_table(search->module, address, &rule, &blank);
    int64_t pushed = cpu->link == CPU_NONE ? cpu->address_size : 0;
    return rule.state != RULE_FOUND ||
           (rule.caller_sp.base == (int)cpu->sp && rule.caller_sp.offset == pushed);
}

static bool is_inside(const struct module_function *function, uint64_t address)
{
    return function && address >= function->start && address < function->end;
}

/* Moves a path to a jump's target. False where it ends there. */
static bool jump(struct search *search, struct symbolic_state *state, uint64_t target)
{
    bool leaves = !is_inside(module_function_at(search->module, state->pc), target);
    state->pc = target;
    state->conditional_left = 0;
    if (search->purpose != SEEK_RETURN)
        return is_inside(search->function, target);
    if (!leaves || !is_entry(search, target))
        return true;
    found_tail_call(search, state);
    return false;
}

static void jump_register(struct search *search, const struct symbolic_state *state, unsigned via,
                          struct term target)
{
    const struct cpu *cpu = state->cpu;
    if (search->purpose != SEEK_RETURN)
        return;
    /* Any other register may hold a return address, a function to call last, or a case. */
    struct term sp = state->registers[cpu->sp];
    bool from_stack =
        target.kind == TERM_LOAD && target.base == sp.base && target.offset < sp.offset;
    if ((int)via == cpu->link || (via == cpu->pc && from_stack))
        found_return(search, state, target);
    else
        search->unclear = true;
}

/* Runs an instruction with its delay slot, and gives the address after them; 0 on failure. */
static uint64_t execute(struct search *search, struct symbolic_state *state,
                        const struct instruction *instruction, struct term *target)
{
    symbolic_execute(state, instruction);
    *target = state->registers[instruction->via];
    state->registers[state->cpu->pc] = (struct term){0};
    /* Once the link register is saved, the paths that this one stands for may overwrite it. */
    int link = state->cpu->link;
    if (search->purpose == SEEK_ADDRESS && link != CPU_NONE && instruction->stores >> link & 1 &&
        instruction->base == state->cpu->sp)
        state->registers[link] = (struct term){0};
    uint64_t next = state->pc + instruction->size;
    if (!instruction->delay_slot)
        return next;
    struct instruction delayed;
    if (!module_decode(search->module, next, &delayed))
        return 0;
    symbolic_execute(state, &delayed);
    return next + delayed.size;
}

bool code_is_popping_call(const struct module *module, const struct instruction *instruction)
{
    const struct module_function *callee =
        instruction->flow == FLOW_CALL ? module_function_at(module, instruction->target) : NULL;
    return callee && cpu_helper_named(module->info.cpu, callee->symbol->name)->kind == HELPER_POPS;
}

/* An indirect jump with the frame still in place is no return. */
static bool is_switch(const struct symbolic_state *state, const struct instruction *instruction)
{
    unsigned sp = state->cpu->sp;
    return (instruction->flow == FLOW_UNKNOWN || instruction->flow == FLOW_JUMP_REGISTER) &&
           state->registers[sp].offset < 0;
}

/* Takes the instruction's own way. False where the path ends, or has been put aside. */
static bool take(struct search *search, struct symbolic_state *state,
                 const struct instruction *instruction)
{
    struct term target;
    uint64_t next = execute(search, state, instruction, &target);
    const struct module_function *function =
        instruction->flow == FLOW_NEXT ? NULL : module_function_at(search->module, state->pc);
    if (!next ||
        (search->purpose != SEEK_TRAP_RETURN && code_is_popping_call(search->module, instruction)))
        return false;
    if (search->purpose == SEEK_SWITCH && is_switch(state, instruction)) {
        search->found = true;
        return false;
    }
    switch (instruction->flow) {
    case FLOW_NEXT:
        state->pc = next;
        return true;
    case FLOW_JUMP:
        return jump(search, state, instruction->target);
    case FLOW_JUMP_REGISTER:
        jump_register(search, state, instruction->via, target);
        return false;
    case FLOW_CALL:
    case FLOW_CALL_REGISTER:
        symbolic_pass_call(state);
        state->pc = next;
        /* Thumb-1 makes its long jumps with the call instruction. */
        if (instruction->flow == FLOW_CALL && is_inside(function, instruction->target) &&
            instruction->target != function->start)
            return jump(search, state, instruction->target);
        if (search->crosses_calls && is_inside(function, next))
            search->out_of_memory |= !vector_push(&search->after_calls, *state);
        return false;
    case FLOW_TRAP_RETURN:
        search->found = search->purpose == SEEK_TRAP_RETURN;
        return false;
    default:
        search->unclear = true;
        return false;
    }
}

static bool step(struct search *search, struct symbolic_state *state)
{
    struct instruction instruction;
    if (!module_decode(search->module, state->pc, &instruction))
        return false;
    bool conditional = instruction.conditional || state->conditional_left;
    state->conditional_left = instruction.guards_next
                                  ? instruction.guards_next
                                  : state->conditional_left - (state->conditional_left > 0);
    /* Arm bounds a switch by making its jump conditional. */
    if (!conditional || (search->purpose == SEEK_SWITCH && is_switch(state, &instruction)))
        return take(search, state, &instruction);

    if (instruction.flow == FLOW_NEXT) {
        symbolic_skip(state, &instruction);
    } else if (instruction.flow == FLOW_JUMP) {
        struct symbolic_state taken = *state;
        if (take(search, &taken, &instruction))
            search->out_of_memory |= !vector_push(&search->branches, taken);
    } else if (instruction.flow == FLOW_CALL || instruction.flow == FLOW_CALL_REGISTER) {
        symbolic_pass_call(state);
    }
    state->pc += instruction.size;
    return !search->found;
}

/* Leaves `state` at the goal, if the search has one and finds it. */
static void follow(struct search *search, struct symbolic_state *state)
{
    while (search->steps_left && !search->out_of_memory) {
        search->steps_left--;
        if (search->purpose == SEEK_ADDRESS && state->pc == search->goal) {
            search->found = true;
            return;
        }
        if (map_get(&search->visited, state->pc, 0) != MAP_NONE ||
            (search->purpose != SEEK_RETURN && !is_inside(search->function, state->pc)))
            return;
        search->out_of_memory |= !map_put(&search->visited, state->pc, 0, 1);
        if (!step(search, state))
            return;
    }
}

static bool explore(struct search *search, struct symbolic_state *state)
{
    for (;;) {
        follow(search, state);
        if (search->found || !search->steps_left || search->out_of_memory)
            break;
        if (search->branches.count)
            *state = search->branches.items[--search->branches.count];
        else if (search->after_calls_taken < search->after_calls.count)
            *state = search->after_calls.items[search->after_calls_taken++];
        else
            break;
    }
    vector_free(&search->branches);
    vector_free(&search->after_calls);
    map_free(&search->visited);
    return !search->out_of_memory;
}

bool rule_from_exit(struct module *module, uint64_t address, bool far, struct unwind_rule *rule,
                    bool *unclear)
{
    struct search search = {
        .module = module,
        .purpose = SEEK_RETURN,
        .crosses_calls = far,
        .steps_left = far ? FAR_STEPS : NEAR_STEPS,
        .rule = rule,
    };
    struct symbolic_state state;
    symbolic_start(&state, module->info.cpu, address);
    rule->state = RULE_MISSING;
    bool fits = explore(&search, &state);
    *unclear = search.unclear;
    return fits;
}

/* Where the value that a slot had at the entry is now, given the entry's SP in today's terms. */
static struct term locate(const struct symbolic_state *state, int slot, struct term entry_sp)
{
    const struct cpu *cpu = state->cpu;
    struct term sp = state->registers[cpu->sp];
    bool sp_known = sp.kind == TERM_SUM && sp.base == (int)cpu->sp;
    for (const struct cell *cell = state->cells; cell < state->cells + state->cell_count; cell++)
        if (term_is_register(cell->value, slot) && (!sp_known || cell->address.offset >= sp.offset))
            return term_make(TERM_LOAD, entry_sp.base,
                             (int64_t)entry_sp.offset + cell->address.offset);
    if (term_is_register(state->registers[slot], slot))
        return term_make(TERM_SUM, slot, 0);
    for (unsigned other = 0; other < cpu->register_count; other++)
        if (term_is_register(state->registers[other], slot))
            return term_make(TERM_SUM, (int)other, 0);
    return (struct term){0};
}

/* Through SP itself, or after alloca through a frame pointer, which is the highest that serves. */
static struct term locate_entry_sp(const struct symbolic_state *state)
{
    const struct cpu *cpu = state->cpu;
    struct term result = {0};
    for (unsigned slot = 0; slot < cpu->register_count; slot++) {
        struct term value = state->registers[slot];
        if (value.kind != TERM_SUM || value.base != (int)cpu->sp ||
            !(slot == cpu->sp || cpu->preserved >> slot & 1))
            continue;
        result = term_make(TERM_SUM, (int)slot, -(int64_t)value.offset);
        if (slot == cpu->sp)
            break;
    }
    return result;
}

static void describe_frame(const struct symbolic_state *state, struct unwind_rule *rule)
{
    const struct cpu *cpu = state->cpu;
    struct term entry_sp = locate_entry_sp(state);
    if (entry_sp.kind == TERM_UNKNOWN)
        return;
    bool pushed = cpu->link == CPU_NONE;
    rule->caller_sp = term_make(TERM_SUM, entry_sp.base,
                                (int64_t)entry_sp.offset + (pushed ? cpu->address_size : 0));
    rule->return_address = pushed ? term_make(TERM_LOAD, entry_sp.base, entry_sp.offset)
                                  : locate(state, cpu->link, entry_sp);
    for (unsigned slot = 0; slot < cpu->register_count; slot++)
        rule->preserved[slot] = locate(state, (int)slot, entry_sp);
    rule->state = RULE_FOUND;
}

static bool explore_from_entry(struct search *search, struct symbolic_state *state)
{
    search->crosses_calls = true;
    search->steps_left = FAR_STEPS;
    symbolic_start(state, search->module->info.cpu, search->function->start);
    return explore(search, state);
}

bool rule_from_entry(struct module *module, uint64_t address, bool in_call,
                     struct unwind_rule *rule)
{
    struct search search = {
        .module = module,
        .function = module_function_at(module, address),
        .purpose = SEEK_ADDRESS,
        .goal = address,
    };
    rule->state = RULE_MISSING;
    if (!search.function || !is_entry(&search, search.function->start))
        return !search.out_of_memory;
    struct symbolic_state state;
    if (!explore_from_entry(&search, &state))
        return false;

    struct instruction call;
    if (search.found && in_call && module_decode(module, address, &call)) {
        execute(&search, &state, &call, &(struct term){0});
        symbolic_pass_call(&state);
    }
    if (search.found)
        describe_frame(&state, rule);
    return true;
}

bool rule_from_switch(struct module *module, uint64_t address, struct unwind_rule *rule)
{
    struct search search = {
        .module = module, .function = module_function_at(module, address), .purpose = SEEK_SWITCH};
    struct symbolic_state state;
    rule->state = RULE_MISSING;
    /* Where calls push their return address, arguments are pushed too, and SP never settles. */
    if (!search.function || module->info.cpu->link == CPU_NONE ||
        !is_entry(&search, search.function->start))
        return !search.out_of_memory;
    if (!explore_from_entry(&search, &state))
        return false;
    symbolic_pass_call(&state);
    if (search.found)
        describe_frame(&state, rule);
    return true;
}

bool code_is_trap_handler(struct module *module, const struct module_function *function,
                          bool *answer)
{
    struct search search = {.module = module, .function = function, .purpose = SEEK_TRAP_RETURN};
    struct symbolic_state state;
    bool fits = explore_from_entry(&search, &state);
    *answer = search.found;
    return fits;
}
