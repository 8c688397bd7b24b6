/* Recognises loops that poll, and routines that copy a byte at a time. */
#include "image/traits/traits.h"

#include "cpu/operations/operations.h"

enum {
    MAX_LOOP_BYTES = 96,
    MAX_STEPS = 40, /* Of one turn of a loop, with the functions that it calls. */
    MAX_EPILOGUE_STEPS = 20,
    /* A value that is read at the end of one turn may take this many to reach every register. */
    SETTLING_TURNS = 3,
};

struct step {
    uint64_t address;
    struct instruction instruction;
    struct operation operation;
    bool in_callee;
};

struct turn {
    struct step steps[MAX_STEPS];
    size_t count;
    unsigned guarded;
    unsigned exits;
    unsigned returns; /* Those exits that lead straight out of the function. */
};

static bool read_step(const struct module *module, uint64_t address, struct step *step)
{
    if (!module_decode(module, address, &step->instruction))
        return false;
    const uint8_t *code = module_bytes(module, address, step->instruction.size);
    if (code)
        step->operation =
            cpu_operation(module->info.cpu, &step->instruction, code, module->code_big_endian);
    return code != NULL;
}

static bool is_load(struct operation operation)
{
    return operation.kind == OPERATION_LOAD || operation.kind == OPERATION_LOAD_BYTE;
}

static bool is_store(struct operation operation)
{
    return operation.kind == OPERATION_STORE || operation.kind == OPERATION_STORE_BYTE;
}

/* `frame` has the slots that point into the stack, and is kept up to date. */
static bool touches_frame(const struct cpu *cpu, const struct step *step, uint64_t *frame)
{
    struct operation operation = step->operation;
    bool from_frame = operation.reads && !(operation.reads & ~*frame);
    if (from_frame && operation.kind == OPERATION_COMPUTE)
        *frame |= operation.writes;
    else
        *frame &= ~operation.writes | slot_bit(cpu->sp);
    return from_frame && operation.kind != OPERATION_COMPUTE;
}

bool module_moves_only_bytes(const struct module *module, const struct module_function *function)
{
    const struct cpu *cpu = module->info.cpu;
    uint64_t frame = slot_bit(cpu->sp);
    bool stores = false;
    struct step step;
    for (uint64_t at = function->start; at < function->end && read_step(module, at, &step);
         at += step.instruction.size) {
        enum operation_kind kind = step.operation.kind;
        if (touches_frame(cpu, &step, &frame))
            continue;
        if (kind == OPERATION_UNKNOWN || kind == OPERATION_LOAD || kind == OPERATION_STORE)
            return false;
        stores |= kind == OPERATION_STORE_BYTE;
    }
    return stores;
}

/* `guarded` counts the instructions that an earlier one, Thumb's IT, still makes conditional. */
static void apply_guard(struct instruction *instruction, unsigned *guarded)
{
    instruction->conditional |= *guarded > 0;
    *guarded = instruction->guards_next ? instruction->guards_next : *guarded - (*guarded > 0);
}

/* Null where there is no room, or the instruction is none that a polling loop would hold. */
static const struct step *add_step(struct turn *turn, const struct module *module,
                                   uint64_t *address, bool in_callee)
{
    struct step *step = &turn->steps[turn->count];
    if (turn->count == MAX_STEPS || !read_step(module, *address, step) ||
        step->operation.kind == OPERATION_UNKNOWN ||
        spans_find(&module->sleep_spans, *address) != MAP_NONE)
        return NULL;
    step->in_callee = in_callee;
    step->address = *address;
    apply_guard(&step->instruction, &turn->guarded);
    turn->count++;
    *address += step->instruction.size;
    return step;
}

/* Only a function that runs straight to its return will do, such as one that reads a tick count. */
static bool add_callee(struct turn *turn, const struct module *module, uint64_t address)
{
    const struct step *step;
    while ((step = add_step(turn, module, &address, true)) && step->instruction.flow == FLOW_NEXT)
        continue;
    return step && step->instruction.flow == FLOW_JUMP_REGISTER && !step->instruction.conditional &&
           (!step->instruction.delay_slot || add_step(turn, module, &address, true));
}

/* Whether the code at an address runs to a return, with no call and no choice. */
static bool returns_at_once(const struct module *module, uint64_t address)
{
    struct instruction next;
    unsigned guarded = 0;
    for (int i = 0; i < MAX_EPILOGUE_STEPS && module_decode(module, address, &next); i++) {
        apply_guard(&next, &guarded);
        if (next.flow != FLOW_NEXT && (next.conditional || next.flow != FLOW_JUMP))
            return next.flow == FLOW_JUMP_REGISTER && !next.conditional;
        address = next.flow == FLOW_JUMP ? next.target : address + next.size;
    }
    return false;
}

/* Notes a conditional branch, and gives the address at which the turn goes on. */
static uint64_t pass_branch(struct turn *turn, const struct module *module, struct span loop,
                            const struct instruction *branch, uint64_t next)
{
    uint64_t target = branch->target;
    bool stays = branch->flow == FLOW_JUMP && target >= loop.start && target < loop.end;
    turn->exits++;
    /* Code that is built for size has its returns in the middle of a loop, and jumps over them. */
    if (stays && returns_at_once(module, next) && !branch->delay_slot) {
        turn->returns++;
        return target > next ? target : next;
    }
    turn->returns += branch->flow != FLOW_JUMP || returns_at_once(module, target);
    return next;
}

static bool read_turn(struct turn *turn, const struct module *module, struct span loop)
{
    turn->count = turn->guarded = turn->exits = turn->returns = 0;
    for (uint64_t at = loop.start; at < loop.end;) {
        bool closes = at == loop.start + loop.value;
        const struct step *step = add_step(turn, module, &at, false);
        if (!step)
            return false;
        const struct instruction *instruction = &step->instruction;
        if (instruction->flow == FLOW_CALL) {
            if ((instruction->delay_slot && !add_step(turn, module, &at, false)) ||
                !add_callee(turn, module, instruction->target))
                return false;
        } else if (instruction->flow != FLOW_NEXT) {
            if (!instruction->conditional && !closes)
                return false;
            if (instruction->conditional)
                at = pass_branch(turn, module, loop, instruction, at);
        }
    }
    return turn->exits > 0;
}

/* It works one register out from that register alone. */
static bool is_counter(struct operation operation)
{
    return operation.kind == OPERATION_COMPUTE && operation.reads == operation.writes;
}

struct verdict {
    unsigned polls;
    unsigned counters;
    bool works;
};

/* `varying` has the slots whose values depend on an earlier turn, and is kept up to date. */
static struct verdict run_turn(const struct cpu *cpu, const struct turn *turn, uint64_t *varying)
{
    struct verdict verdict = {0};
    uint64_t frame = slot_bit(cpu->sp);
    for (const struct step *step = turn->steps; step < turn->steps + turn->count; step++) {
        struct operation operation = step->operation;
        bool on_stack = touches_frame(cpu, step, &frame);
        bool varies = operation.reads & *varying;
        if (is_store(operation))
            verdict.works |= !(on_stack && step->in_callee);
        else if (varies && is_counter(operation))
            verdict.counters++;
        else if (varies)
            verdict.works |= is_load(operation) || operation.writes;
        else
            verdict.polls += is_load(operation) && !on_stack;
        *varying = (varies ? *varying | operation.writes : *varying & ~operation.writes) &
                   ~slot_bit(cpu->sp);
    }
    return verdict;
}

/*
 * Of a loop that counts: whether it is likelier to skip work that lies outside it than to wait for
 * a timeout. Compilers count a timeout down where they can, and an index up.
 */
static bool works_elsewhere(const struct turn *turn, struct span loop)
{
    bool counts_up = false;
    for (const struct step *step = turn->steps; step < turn->steps + turn->count; step++) {
        const struct instruction *instruction = &step->instruction;
        if (instruction->flow == FLOW_JUMP && instruction->target < loop.start)
            return true;
        counts_up |= !step->in_callee && is_counter(step->operation) && instruction->constant > 0;
    }
    return counts_up && turn->exits > 1 && turn->returns < turn->exits;
}

/* Whether it keeps some of what it reads for later turns, as a search for a peak does. */
static bool selects(const struct cpu *cpu, const struct turn *turn)
{
    for (const struct step *step = turn->steps + 1; step + 1 < turn->steps + turn->count; step++) {
        const struct instruction *before = &step[-1].instruction;
        const struct instruction *after = &step[1].instruction;
        bool skipped = before->flow == FLOW_JUMP && before->conditional &&
                       (before->target == step[1].address ||
                        (after->flow == FLOW_JUMP && after->target == before->target));
        struct operation operation = step->operation;
        if ((skipped || step->instruction.conditional) && operation.kind == OPERATION_COMPUTE &&
            step->instruction.flow == FLOW_NEXT && operation.reads & ~slot_bit(cpu->pc) &&
            operation.writes & ~operation.reads)
            return true;
    }
    return false;
}

/* As code does that reads a counter of two words: such a loop hardly ever turns. */
static bool reads_until_stable(const struct turn *turn)
{
    const struct step *end = turn->steps + turn->count;
    for (const struct step *one = turn->steps; turn->exits == 1 && one < end; one++) {
        if (!is_load(one->operation) || one->in_callee)
            continue;
        /* Only a load of a whole register tells its offset. Of others, three must look alike. */
        unsigned needed = one->instruction.loads ? 2 : 3;
        for (const struct step *other = one;
             other < end && (other == one || !(other[-1].operation.writes & one->operation.reads));
             other++)
            if (is_load(other->operation) && other->operation.reads == one->operation.reads &&
                other->instruction.offset == one->instruction.offset && !--needed)
                return true;
    }
    return false;
}

static struct verdict judge(const struct module *module, struct span loop)
{
    struct turn turn;
    if (!read_turn(&turn, module, loop) || reads_until_stable(&turn) ||
        selects(module->info.cpu, &turn))
        return (struct verdict){.works = true};
    uint64_t varying = 0;
    for (size_t i = 0; i < turn.count; i++)
        varying |= turn.steps[i].operation.writes & ~slot_bit(module->info.cpu->sp);
    for (int i = 0; i < SETTLING_TURNS; i++)
        run_turn(module->info.cpu, &turn, &varying);
    struct verdict verdict = run_turn(module->info.cpu, &turn, &varying);
    verdict.works |= verdict.counters && works_elsewhere(&turn, loop);
    return verdict;
}

/* A loop that counts, and that later code jumps back into, does its work out there. */
static void drop_reentered(const struct module *module, struct spans *loops, size_t first,
                           uint64_t target)
{
    for (size_t i = loops->list.count; i-- > first;) {
        struct span loop = loops->list.items[i];
        if (target >= loop.start && target < loop.end && !returns_at_once(module, target) &&
            judge(module, loop).counters)
            loops->list.items[i] = loops->list.items[--loops->list.count];
    }
}

bool module_find_polling(const struct module *module, const struct module_function *function,
                         struct spans *loops)
{
    size_t first = loops->list.count;
    struct instruction jump;
    for (uint64_t at = function->start; at < function->end; at += jump.size) {
        if (!module_decode(module, at, &jump)) {
            jump.size = 2;
            continue;
        }
        if (jump.flow != FLOW_JUMP || jump.target > at || jump.target < function->start)
            continue;
        drop_reentered(module, loops, first, jump.target);
        if (at - jump.target > MAX_LOOP_BYTES)
            continue;
        struct span loop = {jump.target, at + (uint64_t)jump.size * (jump.delay_slot ? 2 : 1),
                            (uint32_t)(at - jump.target)};
        struct verdict verdict = judge(module, loop);
        if (verdict.polls && !verdict.works && verdict.counters <= 1 &&
            !vector_push(&loops->list, loop))
            return false;
    }
    return true;
}
