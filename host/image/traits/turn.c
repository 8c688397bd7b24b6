#include "image/traits/turn.h"

enum {
    MAX_EPILOGUE_STEPS = 20,
    MAX_VARIABLES = 64 - CPU_MAX_REGISTERS,
};

bool step_read(const struct module *module, uint64_t address, struct step *step)
{
    *step = (struct step){address};
    if (!module_decode(module, address, &step->instruction))
        return false;
    const uint8_t *code = module_bytes(module, address, step->instruction.size);
    if (code)
        step->operation =
            cpu_operation(module->info.cpu, &step->instruction, code, module->code_big_endian);
    return code != NULL;
}

bool step_touches_frame(const struct cpu *cpu, const struct step *step, uint64_t *frame)
{
    struct operation operation = step->operation;
    bool from_frame = operation.reads && !(operation.reads & ~*frame);
    if (from_frame && operation.kind == OPERATION_COMPUTE)
        *frame |= operation.writes;
    else
        *frame &= ~operation.writes | slot_bit(cpu->sp);
    return from_frame && operation.kind != OPERATION_COMPUTE;
}

/* Null where there is no room, or the instruction is none that a polling loop would hold. */
static const struct step *add_step(struct turn *turn, const struct module *module,
                                   uint64_t *address, bool in_callee)
{
    struct step *step = &turn->steps[turn->count];
    if (turn->count == TURN_MAX_STEPS || !step_read(module, *address, step) ||
        step->operation.kind == OPERATION_UNKNOWN ||
        spans_find(&module->sleep_spans, *address) != MAP_NONE)
        return NULL;
    step->in_callee = in_callee;
    instruction_apply_guard(&step->instruction, &turn->guarded);
    /* A conditional return restores registers only as it ends the turn. */
    if (step->instruction.conditional && step->instruction.flow == FLOW_JUMP_REGISTER)
        step->operation = (struct operation){OPERATION_COMPUTE};
    turn->count++;
    *address += step->instruction.size;
    return step;
}

/* Only a function with no loop and no call will do, such as one that reads a tick count. */
static bool add_callee(struct turn *turn, const struct module *module, uint64_t address)
{
    uint64_t farthest = address;
    for (const struct step *step; (step = add_step(turn, module, &address, true)) != NULL;) {
        const struct instruction *instruction = &step->instruction;
        if (instruction->flow == FLOW_JUMP && instruction->target >= address)
            farthest = instruction->target > farthest ? instruction->target : farthest;
        else if (instruction->flow != FLOW_NEXT && instruction->flow != FLOW_JUMP_REGISTER)
            return false;
        else if (instruction->flow != FLOW_NEXT && !instruction->conditional && farthest < address)
            return !instruction->delay_slot || add_step(turn, module, &address, true);
    }
    return false;
}

bool module_returns_at_once(const struct module *module, uint64_t address)
{
    struct instruction next;
    unsigned guarded = 0;
    for (int i = 0; i < MAX_EPILOGUE_STEPS && module_decode(module, address, &next); i++) {
        instruction_apply_guard(&next, &guarded);
        if (next.flow != FLOW_NEXT && (next.conditional || next.flow != FLOW_JUMP))
            return next.flow == FLOW_JUMP_REGISTER && !next.conditional;
        address = next.flow == FLOW_JUMP ? next.target : address + next.size;
    }
    return false;
}

/* Whether the code in [start, end) only ever breaks out of the loop, or returns. */
static bool only_leaves(const struct module *module, struct loop loop, uint64_t start, uint64_t end)
{
    struct instruction last = {0};
    unsigned guarded = 0;
    for (uint64_t at = start; at < end; at += (uint64_t)last.size * (1 + last.delay_slot)) {
        if (!module_decode(module, at, &last) || last.flow == FLOW_UNKNOWN)
            return false;
        instruction_apply_guard(&last, &guarded);
        if (last.flow == FLOW_JUMP && (last.target < start || last.target >= end) &&
            last.target != loop.end && !module_returns_at_once(module, last.target))
            return false;
    }
    return !last.conditional && (last.flow == FLOW_JUMP || last.flow == FLOW_JUMP_REGISTER);
}

/* Notes a conditional branch, and moves `next` to where the turn goes on. */
static bool pass_branch(struct turn *turn, const struct module *module, struct loop loop,
                        const struct instruction *branch, uint64_t *next)
{
    uint64_t target = branch->target;
    bool stays = branch->flow == FLOW_JUMP && target >= loop.start && target < loop.end;
    turn->exits++;
    if (stays && branch->delay_slot && !add_step(turn, module, next, false))
        return false;
    /* Code that is built for size, or unoptimised, has its ways out in the middle of a loop. */
    bool returns = stays && module_returns_at_once(module, *next);
    if (returns || (stays && only_leaves(module, loop, *next, target)))
        *next = target > *next ? target : *next;
    else
        returns = branch->flow != FLOW_JUMP || module_returns_at_once(module, target);
    turn->returns += returns;
    return true;
}

/* Whether the last step, a jump, skips nothing or only the other arm of an earlier choice. */
static bool joins_arms(const struct turn *turn)
{
    const struct step *last = &turn->steps[turn->count - 1];
    const struct instruction *jump = &last->instruction;
    uint64_t next = last->address + (uint64_t)jump->size * (1 + jump->delay_slot);
    for (const struct step *step = turn->steps; jump->target > next && step < last; step++)
        if (step->instruction.flow == FLOW_JUMP && step->instruction.target == next)
            return true;
    return jump->target == next;
}

static bool add_steps(struct turn *turn, const struct module *module, struct loop loop)
{
    for (uint64_t at = loop.start; at < loop.end;) {
        const struct step *step = add_step(turn, module, &at, false);
        if (!step)
            return false;
        const struct instruction *instruction = &step->instruction;
        bool passed = instruction->flow == FLOW_NEXT;
        if (instruction->flow == FLOW_CALL)
            passed = (!instruction->delay_slot || add_step(turn, module, &at, false)) &&
                     add_callee(turn, module, instruction->target);
        else if (!passed && instruction->conditional)
            passed = pass_branch(turn, module, loop, instruction, &at);
        else if (instruction->flow == FLOW_JUMP)
            passed = step->address == loop.closing ||
                     (instruction->target <= loop.closing && joins_arms(turn));
        if (!passed)
            return false;
    }
    return turn->exits > 0;
}

struct variable {
    size_t call; /* The step that called its function, from 1; or 0 in the loop's own frame. */
    uint64_t base;
    int64_t offset;
};

struct variables {
    struct variable items[MAX_VARIABLES];
    unsigned count;
};

static bool make_move(struct step *step, struct variables *variables, size_t call)
{
    struct operation *operation = &step->operation;
    struct variable wanted = {call, operation->reads, operation->offset};
    unsigned number = 0;
    for (const struct variable *at = variables->items; number < variables->count; at++, number++)
        if (at->call == wanted.call && at->base == wanted.base && at->offset == wanted.offset)
            break;
    if (number == MAX_VARIABLES)
        return false;
    variables->items[number] = wanted;
    variables->count += number == variables->count;
    uint64_t slot = slot_bit(CPU_MAX_REGISTERS + number);
    *operation = step_loads(step) ? (struct operation){OPERATION_COMPUTE, slot, operation->moves}
                                  : (struct operation){OPERATION_COMPUTE, operation->moves, slot};
    step->moves_variable = true;
    return true;
}

static bool find_variables(struct turn *turn, const struct cpu *cpu, struct loop loop)
{
    struct variables variables = {0};
    uint64_t bases = cpu->preserved | slot_bit(cpu->sp);
    uint64_t frame = loop.frame;
    uint64_t callers_frame = frame;
    size_t call = 0;
    for (size_t i = 0; i < turn->count; i++) {
        struct step *step = &turn->steps[i];
        if (step->in_callee && !call)
            callers_frame = frame;
        else if (!step->in_callee && call)
            frame = callers_frame & bases;
        call = !step->in_callee ? 0 : call ? call : i;
        step->on_stack = step_touches_frame(cpu, step, &frame);
        if (!step->on_stack || !step->operation.moves ||
            step->operation.reads & ~(call ? bases : loop.frame))
            continue;
        turn->sets_variables |= !call && step_stores(step);
        if (!make_move(step, &variables, call))
            return false;
    }
    return true;
}

bool turn_read(struct turn *turn, const struct module *module, struct loop loop)
{
    turn->count = turn->guarded = turn->exits = turn->returns = 0;
    turn->sets_variables = false;
    return add_steps(turn, module, loop) && find_variables(turn, module->info.cpu, loop);
}
