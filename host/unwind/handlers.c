#include "unwind/handlers.h"

#include "base/cursor.h"
#include "image/variables.h"

enum {
    MAX_STEPS = 4000, /* Of all paths together. */
    MAX_BRANCHES = 48,
    MAX_SEARCHED = 16, /* Functions. */
};

static bool fetch(const struct module *module, uint64_t address, struct model_instruction *result)
{
    if (!module_decode(module, address, &result->decoded))
        return false;
    const struct cpu *cpu = module->info.cpu;
    unsigned unit =
        (result->decoded.in_odd_set ? cpu->odd_instructions : cpu->instructions)->alignment;
    const uint8_t *code = module_bytes(module, address, result->decoded.size);
    result->word = 0;
    for (unsigned at = 0; code && at < result->decoded.size && at < sizeof result->word; at += unit)
        result->word |= (uint32_t)bytes_load(code + at, unit, module->code_big_endian) << 8 * at;
    return true;
}

/* Whether no compiler seems to have made it. False when memory runs out. */
static bool is_assembly(struct module *module, const struct module_function *function, bool *answer)
{
    struct unwind_rule rule;
    bool blank;
    if (!rule_from_table(module, function->start, &rule, &blank))
        return false;
    *answer = rule.state != RULE_FOUND || blank || !function->symbol->size;
    return true;
}

/* The functions that one leads to. */
struct survey {
    const struct module_function *functions[MAX_SEARCHED];
    size_t count;
};

static void add_function(struct survey *survey, const struct module_function *function)
{
    for (size_t i = 0; i < survey->count; i++)
        if (survey->functions[i] == function)
            return;
    if (function && survey->count < MAX_SEARCHED)
        survey->functions[survey->count++] = function;
}

static bool is_trap_code(const struct cpu *cpu, const struct model_instruction *instruction)
{
    return instruction->decoded.flow == FLOW_TRAP_RETURN ||
           cpu->traps->uses_saved_state(instruction);
}

static bool has_trap_code(const struct module *module, const struct module_function *function)
{
    struct model_instruction instruction;
    for (uint64_t at = function ? function->start : 0;
         function && at < function->end && fetch(module, at, &instruction);
         at += instruction.decoded.size)
        if (is_trap_code(module->info.cpu, &instruction))
            return true;
    return false;
}

/*
 * Whether it holds trap code, or calls some and never returns. If neither, and it never returns,
 * adds the functions that it jumps to or runs on into: labels cut a handler into several.
 */
static bool survey_function(const struct module *module, const struct module_function *function,
                            struct survey *survey)
{
    struct survey longer = *survey;
    struct model_instruction instruction;
    const struct instruction *decoded = &instruction.decoded;
    bool runs_on = false;
    bool calls_trap_code = false;
    uint64_t at = function->start;
    if (has_trap_code(module, function))
        return true;
    for (; at < function->end && fetch(module, at, &instruction); at += decoded->size) {
        if (decoded->flow == FLOW_JUMP_REGISTER)
            return false;
        if (decoded->flow == FLOW_JUMP)
            add_function(&longer, module_function_at(module, decoded->target));
        if (decoded->flow == FLOW_CALL)
            calls_trap_code |= has_trap_code(module, module_function_at(module, decoded->target));
        runs_on = decoded->flow == FLOW_NEXT || decoded->conditional;
    }
    if (runs_on && at == function->end && !function->symbol->size)
        add_function(&longer, module_function_at(module, at));
    *survey = longer;
    return calls_trap_code;
}

bool handler_is_part(struct module *module, const struct module_function *function, bool *answer)
{
    bool by_hand;
    if (!is_assembly(module, function, &by_hand))
        return false;
    struct survey survey = {{function}, 1};
    *answer = false;
    for (size_t i = 0; by_hand && !*answer && i < survey.count; i++)
        *answer = survey_function(module, survey.functions[i], &survey);
    return true;
}

uint64_t handler_vector_target(const struct module *module, uint64_t address)
{
    enum {
        PC_AHEAD = 8
    }; /* Only Arm has a jump that loads from beside itself. */
    unsigned pc = module->info.cpu->pc;
    struct instruction jump;
    uint64_t target = 0;
    if (!module_decode(module, address, &jump) || jump.conditional)
        return 0;
    if (jump.loads == slot_bit(pc) && jump.base == pc)
        module_load(module, address + PC_AHEAD + (uint64_t)jump.offset, module->info.address_size,
                    &target);
    return jump.flow == FLOW_JUMP ? jump.target : target & module->code_mask;
}

/* One way through the code. */
struct path {
    struct core_model core;
    uint64_t caller;
    unsigned depth;   /* Of the calls that were followed. */
    unsigned guarded; /* How many of the next instructions are conditional. */
    size_t branch_count;
    struct branch {
        uint64_t address;
        bool taken;
        bool repeated;
    } branches[MAX_BRANCHES];
};

struct run {
    struct image *image;
    const struct memory_reader *reader;
    const struct cpu *cpu;
    VECTOR(struct path) others; /* The other ways out of branches whose answer was not known. */
    struct path other_case;     /* The other way out of the last branch whose answer was. */
    bool has_other_case;
    bool met_table;
    bool out_of_memory;
    struct handler_result *result;
};

static bool read_memory(void *context, uint64_t address, unsigned size, uint64_t *value)
{
    const struct run *run = context;
    uint8_t bytes[sizeof *value];
    const uint8_t *found =
        image_is_constant(run->image, address) ? image_bytes(run->image, address, size) : NULL;
    if (!found && (address % 4 || !run->reader->read(run->reader->context, address, bytes, size)))
        return false;
    *value = bytes_load(found ? found : bytes, size, image_info(run->image)->big_endian);
    return true;
}

static bool is_variable(void *context, uint64_t address)
{
    return image_has_section_at(((const struct run *)context)->image, address);
}

/* Loops are gone through once: a branch that is met again goes the other way. */
static enum model_answer decide(struct run *run, struct path *path,
                                const struct model_instruction *instruction)
{
    const struct cpu_traps *traps = run->cpu->traps;
    struct core_model *core = &path->core;
    bool jumps = instruction->decoded.flow != FLOW_NEXT;
    for (struct branch *at = path->branches; at < path->branches + path->branch_count; at++) {
        if (at->address != core->address)
            continue;
        if (at->repeated)
            return MODEL_UNKNOWN;
        at->repeated = true;
        return at->taken ? MODEL_NO : MODEL_YES;
    }
    enum model_answer answer = traps->runs(core, instruction);
    if (answer != MODEL_UNKNOWN && !jumps)
        return answer;
    if (path->branch_count == MAX_BRANCHES)
        return MODEL_UNKNOWN;

    /* The other path is kept before the branch, with a note that sends it the other way. */
    bool taken = answer == MODEL_YES;
    path->branches[path->branch_count++] = (struct branch){core->address, taken};
    if (answer == MODEL_UNKNOWN) {
        run->out_of_memory |= !vector_push(&run->others, *path);
    } else {
        run->other_case = *path;
        run->has_other_case = true;
    }
    return taken ? MODEL_YES : MODEL_NO;
}

static void skip_call(struct core_model *core)
{
    const struct cpu *cpu = core->cpu;
    model_forget(core, ~(cpu->preserved | slot_bit(cpu->sp) | cpu->traps->state));
    core->condition = 0;
}

/* Only routines that save or restore a trap's state are entered. */
static bool call(struct run *run, struct path *path, struct module *module,
                 const struct instruction *instruction, uint64_t next)
{
    struct core_model *core = &path->core;
    const struct module_function *caller =
        module_function_at(module, core->address - module->offset);
    const struct module_function *callee =
        instruction->flow == FLOW_CALL ? module_function_at(module, instruction->target) : NULL;
    bool enters = false;
    if (callee && !is_assembly(module, callee, &enters))
        run->out_of_memory = true;
    if (enters && has_trap_code(module, callee)) {
        core->registers[run->cpu->link] = model_number(core, next);
        core->address = instruction->target + module->offset;
        path->depth++;
        return true;
    }
    skip_call(core);
    core->address = next;
    /* A call at the end of a function does not return. */
    return !caller || !caller->symbol->size || next - module->offset < caller->end;
}

static bool arrive(struct run *run, struct path *path, uint64_t address, bool from_trap)
{
    struct instruction instruction;
    uint64_t sp;
    path->core.address = address & run->cpu->code_mask;
    if (image_decode(run->image, path->core.address, &instruction) &&
        model_get(&path->core, run->cpu->sp, &sp) && sp)
        *run->result = (struct handler_result){
            from_trap ? HANDLER_TRAP_RETURN : HANDLER_PLAIN_RETURN, path->caller};
    return false;
}

static bool jump_register(struct run *run, struct path *path, unsigned via)
{
    uint64_t target;
    if (!model_get_safely(&path->core, via, &target)) {
        run->met_table = (int)via != run->cpu->link;
        return false;
    }
    path->core.address = target & run->cpu->code_mask;
    const struct site_facts *facts =
        site_facts_at(run->image, (struct code_site){path->core.address, false});
    run->out_of_memory |= !facts;
    if (!facts || !facts->follows_call)
        return facts != NULL;
    if (!facts->handles_traps)
        return arrive(run, path, target, false);
    if (path->depth)
        path->depth--;
    else if (!path->caller)
        path->caller = path->core.address;
    return true;
}

/* False where the path ends. */
static bool step(struct run *run, struct path *path)
{
    const struct cpu_traps *traps = run->cpu->traps;
    struct core_model *core = &path->core;
    struct module *module = image_module_at(run->image, core->address);
    struct model_instruction instruction;
    const struct instruction *decoded = &instruction.decoded;
    if (!module || !fetch(module, core->address - module->offset, &instruction))
        return false;
    uint64_t next = core->address + decoded->size;
    bool conditional = decoded->conditional || path->guarded;
    enum model_answer answer = conditional ? decide(run, path, &instruction) : MODEL_YES;
    path->guarded =
        decoded->guards_next ? decoded->guards_next : path->guarded - (path->guarded > 0);
    if (conditional && traps->assume)
        traps->assume(core, &instruction, answer == MODEL_YES);
    if (answer == MODEL_NO)
        core->address = next;
    if (answer != MODEL_YES)
        return answer == MODEL_NO;
    if (decoded->flow == FLOW_CALL || decoded->flow == FLOW_CALL_REGISTER)
        return call(run, path, module, decoded, next);
    if (!traps->execute(core, &instruction))
        return false;

    uint64_t target;
    switch (decoded->flow) {
    case FLOW_NEXT:
        core->address = next;
        return true;
    case FLOW_JUMP:
        target = decoded->target + module->offset;
        next = core->address;
        core->address = target;
        return target != next;
    case FLOW_JUMP_REGISTER:
        return jump_register(run, path, decoded->via);
    case FLOW_TRAP_RETURN:
        return model_get(core, run->cpu->pc, &target) && arrive(run, path, target, true);
    default:
        run->met_table = true;
        return false;
    }
}

/* Past a jump through a table, the way on is the branch that guards it. */
static bool take_next_path(struct run *run, struct path *path)
{
    if (run->met_table && run->has_other_case)
        *path = run->other_case;
    else if (run->others.count)
        *path = run->others.items[--run->others.count];
    else
        return false;
    run->met_table = run->has_other_case = false;
    return true;
}

bool handler_run(struct image *image, const struct memory_reader *reader, struct core_model *core,
                 struct handler_result *result)
{
    struct run run = {.image = image, .reader = reader, .cpu = core->cpu, .result = result};
    struct model_memory memory = {&run, read_memory, is_variable};
    struct path path = {*core};
    path.core.memory = &memory;
    *result = (struct handler_result){HANDLER_LOST};
    for (unsigned steps = 0, length = 0; steps < MAX_STEPS && !run.out_of_memory; steps++) {
        /* No one path, as round an endless loop, may use up the steps of all. */
        if (step(&run, &path) && ++length < MAX_STEPS / 4)
            continue;
        length = 0;
        if (result->end != HANDLER_LOST || !take_next_path(&run, &path))
            break;
    }
    *core = path.core;
    core->memory = NULL;
    vector_free(&run.others);
    return !run.out_of_memory;
}
