/*
 * Millicode is called through another register than the link register, which it leaves alone: the
 * routines that make a function's frame, and pieces that a compiler has outlined. Its tables are
 * wrong or missing, but it runs straight, so its code tells everything.
 */
#include "cpu/instruction.h"
#include "unwind/symbolic.h"

static bool is_jump_through(const struct module *module, uint64_t address, unsigned link)
{
    struct instruction jump;
    return module_decode(module, address, &jump) && jump.flow == FLOW_JUMP_REGISTER &&
           jump.via == link;
}

/* Runs straight code from the function's start. False where anything else comes before `end`. */
static bool run_to(const struct module *module, const struct module_function *function,
                   uint64_t end, struct symbolic_state *state)
{
    struct instruction instruction;
    symbolic_start(state, module->info.cpu, function->start);
    while (state->pc < end && module_decode(module, state->pc, &instruction) &&
           instruction.flow == FLOW_NEXT) {
        symbolic_execute(state, &instruction);
        state->pc += instruction.size;
    }
    return state->pc == end;
}

/* The register that the function returns through, if it is millicode; else CPU_NONE. */
static int link_of(const struct module *module, const struct module_function *function)
{
    const struct cpu *cpu = module->info.cpu;
    const struct cpu_helper *helper = cpu_helper_named(cpu, function->symbol->name);
    if (helper->kind == HELPER_SAVES)
        return (int)helper->link;
    for (helper = cpu->helpers; helper && helper->prefix; helper++) {
        struct symbolic_state state;
        if (helper->kind == HELPER_SAVES && !run_to(module, function, function->end, &state) &&
            is_jump_through(module, state.pc, helper->link) &&
            term_is_register(state.registers[helper->link], (int)helper->link))
            return (int)helper->link;
    }
    return CPU_NONE;
}

void millicode_describe(const struct module *module, const struct module_function *function,
                        uint64_t address, struct site_facts *facts)
{
    const struct cpu *cpu = module->info.cpu;
    int link = link_of(module, function);
    if (link == CPU_NONE)
        return;
    facts->helper = HELPER_SAVES;
    facts->rule.state = RULE_MISSING;

    /* Several routines share one end, and only their caller knows how large a frame they made. */
    struct symbolic_state state;
    facts->has_finished = is_jump_through(module, address, (unsigned)link);
    if (facts->has_finished)
        symbolic_start(&state, cpu, address);
    else if (!run_to(module, function, address, &state))
        return;
    struct term sp = state.registers[cpu->sp];
    if (sp.kind != TERM_SUM || sp.base != (int)cpu->sp ||
        !term_is_register(state.registers[cpu->link], cpu->link))
        return;
    facts->rule =
        (struct unwind_rule){RULE_FOUND, term_make(TERM_SUM, sp.base, -(int64_t)sp.offset),
                             term_make(TERM_SUM, link, 0)};
    for (int slot = 0; slot < (int)cpu->register_count; slot++)
        if (term_is_register(state.registers[slot], slot))
            facts->rule.preserved[slot] = state.registers[slot];
}
