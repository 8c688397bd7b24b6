/*
 * Follows SP along every path of a function, once. The unwind tables alone would not do: under a
 * frame pointer they say nothing of SP, and assembly has none. They give the start of a path that
 * no direct jump leads to, and take over where the code is too clever.
 */
#include "unwind/frame_sizes.h"

#include "unwind/symbolic.h"

struct path {
    struct symbolic_state state; /* In terms of the caller's SP. */
    struct frame_size size;
};

struct walk {
    struct module *module;
    const struct module_function *function;
    struct frame_size *sizes;
    VECTOR(struct path) branches;
    /* These wait until last: a call may never return, and then what follows is another path's. */
    VECTOR(struct path) after_calls;
    struct frame_size at_switch;
    bool lost_sp;
    bool fits;
};

static struct frame_size *entry_at(const struct walk *walk, uint64_t address)
{
    const struct module_function *function = walk->function;
    bool inside = address >= function->start && address < function->end;
    return inside ? &walk->sizes[(address - function->start) / 2] : NULL;
}

static void set_size(struct path *path, struct frame_size size)
{
    unsigned sp = path->state.cpu->sp;
    path->size = size;
    path->state.registers[sp] = term_make(TERM_SUM, (int)sp, -(int64_t)size.bytes);
}

static struct frame_size ask_table(struct walk *walk, uint64_t address, struct frame_size otherwise)
{
    struct unwind_rule rule;
    bool blank;
    walk->fits &= rule_from_table(walk->module, address, &rule, &blank);
    if (rule.state != RULE_FOUND || blank || rule.caller_sp.offset < 0 ||
        rule.caller_sp.base != (int)walk->module->info.cpu->sp)
        return otherwise;
    return (struct frame_size){(uint32_t)rule.caller_sp.offset, true, true};
}

/* After an instruction, with the path's PC at the next. */
static void note_sp(struct walk *walk, struct path *path)
{
    unsigned slot = path->state.cpu->sp;
    struct term sp = path->state.registers[slot];
    if (sp.kind == TERM_SUM && sp.base == (int)slot) {
        path->size.bytes = sp.offset < 0 ? 0 - (uint32_t)sp.offset : 0;
        return;
    }
    path->size.is_exact = false;
    walk->lost_sp = true;
    set_size(path, ask_table(walk, path->state.pc, path->size));
}

static void record(struct walk *walk, uint64_t address, unsigned length, struct frame_size size)
{
    for (unsigned at = 0; at < length && entry_at(walk, address + at); at += 2)
        *entry_at(walk, address + at) = size;
}

static void execute(struct walk *walk, struct path *path, const struct instruction *instruction,
                    bool conditional)
{
    struct symbolic_state *state = &path->state;
    record(walk, state->pc, instruction->size, path->size);
    if (conditional)
        symbolic_skip(state, instruction);
    else
        symbolic_execute(state, instruction);
    state->pc += instruction->size;
    struct instruction slot;
    bool delays = instruction->delay_slot && module_decode(walk->module, state->pc, &slot);
    if (delays) {
        symbolic_execute(state, &slot);
        state->pc += slot.size;
    }
    note_sp(walk, path);
    /* A return address, less 1, lies in the slot. */
    if (delays)
        record(walk, state->pc - slot.size, slot.size, path->size);
}

/* False where the path ends, or has been put aside. */
static bool step(struct walk *walk, struct path *path)
{
    struct symbolic_state *state = &path->state;
    const struct frame_size *entry = entry_at(walk, state->pc);
    struct instruction instruction;
    if (!entry || entry->is_reached || !module_decode(walk->module, state->pc, &instruction))
        return false;
    bool conditional = instruction.conditional || state->conditional_left;
    state->conditional_left = instruction.guards_next
                                  ? instruction.guards_next
                                  : state->conditional_left - (state->conditional_left > 0);
    execute(walk, path, &instruction, conditional);

    bool calls = instruction.flow == FLOW_CALL || instruction.flow == FLOW_CALL_REGISTER;
    /* Thumb-1 makes its long jumps with the call instruction. */
    if ((instruction.flow == FLOW_JUMP || instruction.flow == FLOW_CALL) &&
        entry_at(walk, instruction.target) && !entry_at(walk, instruction.target)->is_reached) {
        struct path taken = *path;
        taken.state.pc = instruction.target;
        taken.state.conditional_left = 0;
        walk->fits &= vector_push(&walk->branches, taken);
    }
    if (calls) {
        symbolic_pass_call(state);
        /* Such a callee, as -pg's on Arm, takes back what was pushed for it. */
        if (code_is_popping_call(walk->module, &instruction))
            set_size(path, ask_table(walk, state->pc, (struct frame_size){0, false, true}));
        walk->fits &= vector_push(&walk->after_calls, *path);
    }
    if (instruction.flow != FLOW_NEXT && instruction.flow != FLOW_JUMP && !calls &&
        path->size.bytes > walk->at_switch.bytes)
        walk->at_switch = path->size;
    return !calls && (conditional || instruction.flow == FLOW_NEXT);
}

static void explore(struct walk *walk, uint64_t address, struct frame_size otherwise)
{
    struct path path;
    symbolic_start(&path.state, walk->module->info.cpu, address);
    set_size(&path, ask_table(walk, address, otherwise));
    while (walk->fits) {
        if (step(walk, &path))
            continue;
        if (walk->branches.count)
            path = walk->branches.items[--walk->branches.count];
        else if (walk->after_calls.count)
            path = walk->after_calls.items[--walk->after_calls.count];
        else
            break;
    }
}

bool frame_sizes_find(struct frame_sizes *sizes, struct module *module,
                      const struct module_function *function)
{
    const struct cpu *cpu = module->info.cpu;
    sizes->count = 0;
    if (!vector_resize(sizes, (function->end - function->start + 1) / 2))
        return false;
    struct frame_size at_entry = {cpu->link == CPU_NONE ? cpu->address_size : 0, true, true};
    struct walk walk = {module, function, sizes->items, .at_switch = at_entry, .fits = true};
    explore(&walk, function->start, at_entry);

    /* What is left are the cases of switches, and the landing pads of exceptions. */
    struct instruction instruction;
    for (uint64_t at = function->start; walk.fits && at < function->end; at += 2)
        if (!entry_at(&walk, at)->is_reached && module_decode(module, at, &instruction))
            explore(&walk, at, walk.at_switch);
    /* Reset code that sets SP has no frame: that is where the stack begins. */
    for (size_t i = 0; walk.lost_sp && function->start == module->reset_handler && i < sizes->count;
         i++)
        sizes->items[i] = (struct frame_size){0, true, true};
    vector_free(&walk.branches);
    vector_free(&walk.after_calls);
    return walk.fits;
}
