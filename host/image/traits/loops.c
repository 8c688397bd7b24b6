/* Recognises loops that poll, and routines that copy a byte at a time. */
#include "image/traits/traits.h"

#include "image/traits/turn.h"

enum {
    MAX_LOOP_BYTES = 256,
    MAX_PROLOGUE_STEPS = 8,
    /* A value that is read at the end of one turn may take this many to reach every register. */
    SETTLING_TURNS = 3,
};

bool module_moves_only_bytes(const struct module *module, const struct module_function *function)
{
    const struct cpu *cpu = module->info.cpu;
    uint64_t frame = slot_bit(cpu->sp);
    bool stores = false;
    struct step step;
    for (uint64_t at = function->start; at < function->end && step_read(module, at, &step);
         at += step.instruction.size) {
        enum operation_kind kind = step.operation.kind;
        if (step_touches_frame(cpu, &step, &frame))
            continue;
        if (kind == OPERATION_UNKNOWN || kind == OPERATION_LOAD || kind == OPERATION_STORE)
            return false;
        stores |= kind == OPERATION_STORE_BYTE;
    }
    return stores;
}

static bool adds_constant(const struct step *step)
{
    const struct instruction *instruction = &step->instruction;
    return step->operation.kind == OPERATION_COMPUTE && !step->moves_variable &&
           instruction->adds && instruction->right == CPU_NONE;
}

/* It works one register out from that register alone; or on its way to a variable, adds one. */
static bool is_counter(const struct turn *turn, const struct step *step)
{
    struct operation operation = step->operation;
    if (turn->sets_variables)
        return adds_constant(step) &&
               (step->instruction.constant == 1 || step->instruction.constant == -1);
    return operation.kind == OPERATION_COMPUTE && operation.reads == operation.writes;
}

static bool is_copy(const struct turn *turn, const struct step *step)
{
    return step->moves_variable ||
           (turn->sets_variables && adds_constant(step) && !step->instruction.constant);
}

struct verdict {
    unsigned polls;
    unsigned variables_read; /* Those of its own frame that it never changes. */
    unsigned counters;
    bool works;
};

/* `varying` has the slots whose values depend on an earlier turn, and is kept up to date. */
static struct verdict run_turn(const struct cpu *cpu, const struct turn *turn, uint64_t *varying)
{
    struct verdict verdict = {0};
    uint64_t preserved = 0;
    for (const struct step *step = turn->steps; step < turn->steps + turn->count; step++) {
        struct operation operation = step->operation;
        bool varies = operation.reads & *varying;
        if (step_stores(step))
            verdict.works |= !(step->on_stack && step->in_callee);
        else if (varies && is_counter(turn, step))
            verdict.counters++;
        else if (varies)
            verdict.works |= !is_copy(turn, step) && (step_loads(step) || operation.writes);
        else if (step->on_stack)
            verdict.variables_read += !step->in_callee && !turn->sets_variables;
        else
            verdict.polls += step_loads(step);
        *varying = (varies ? *varying | operation.writes : *varying & ~operation.writes) &
                   ~slot_bit(cpu->sp);
        if (!step->in_callee)
            preserved = *varying & cpu->preserved;
        else if (step + 1 < turn->steps + turn->count && !step[1].in_callee)
            *varying = (*varying & ~cpu->preserved) | preserved;
    }
    return verdict;
}

/*
 * Of a loop that counts: whether it is likelier to skip work that lies outside it than to wait for
 * a timeout. Compilers count a timeout down where they can, and an index up.
 */
static bool works_elsewhere(const struct turn *turn, struct loop loop)
{
    bool counts_up = false;
    for (const struct step *step = turn->steps; step < turn->steps + turn->count; step++) {
        const struct instruction *instruction = &step->instruction;
        if (instruction->flow == FLOW_JUMP && instruction->target < loop.start)
            return true;
        counts_up |= !step->in_callee && is_counter(turn, step) && instruction->constant > 0;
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
            step->instruction.flow == FLOW_NEXT && !step->moves_variable && !step->in_callee &&
            operation.reads & ~slot_bit(cpu->pc) && operation.writes & ~operation.reads)
            return true;
    }
    return false;
}

/* As `selects`, where what is kept goes to a variable in the frame. */
static bool sets_variable_sometimes(const struct turn *turn)
{
    uint64_t skipped_until = 0;
    for (const struct step *step = turn->steps; step < turn->steps + turn->count; step++) {
        const struct instruction *instruction = &step->instruction;
        if (step->in_callee)
            continue;
        if (step->moves_variable && step->operation.writes >> CPU_MAX_REGISTERS &&
            (instruction->conditional || step->address < skipped_until))
            return true;
        if (instruction->flow == FLOW_JUMP && instruction->target > skipped_until &&
            instruction->target <= turn->steps[turn->count - 1].address)
            skipped_until = instruction->target;
    }
    return false;
}

/* The loads from outside the stack, less those that only fetch the address for another. */
static unsigned count_values_read(const struct turn *turn)
{
    const struct step *end = turn->steps + turn->count;
    unsigned count = 0;
    for (const struct step *step = turn->steps; step < end; step++) {
        const struct step *user = step + 1;
        while (user < end &&
               !((user->operation.reads | user->operation.writes) & step->operation.writes))
            user++;
        count +=
            step_loads(step) && !step->on_stack &&
            !(user < end && step_loads(user) && user->operation.reads & step->operation.writes);
    }
    return count;
}

/* As code does that reads a counter of two words: such a loop hardly ever turns. */
static bool reads_until_stable(const struct turn *turn)
{
    const struct step *end = turn->steps + turn->count;
    /* Such code loads an address again for each use, which hides that two are the same. */
    if (turn->sets_variables)
        return turn->exits == 1 && count_values_read(turn) > 1;
    for (const struct step *one = turn->steps; turn->exits == 1 && one < end; one++) {
        if (!step_loads(one) || one->in_callee)
            continue;
        /* Only a load of a whole register tells its offset. Of others, three must look alike. */
        unsigned needed = one->instruction.loads ? 2 : 3;
        for (const struct step *other = one;
             other < end && (other == one || !(other[-1].operation.writes & one->operation.reads));
             other++)
            if (step_loads(other) && other->operation.reads == one->operation.reads &&
                other->instruction.offset == one->instruction.offset && !--needed)
                return true;
    }
    return false;
}

static struct verdict judge(const struct module *module, struct loop loop, struct turn *turn)
{
    const struct cpu *cpu = module->info.cpu;
    if (!turn_read(turn, module, loop) || reads_until_stable(turn) || selects(cpu, turn) ||
        sets_variable_sometimes(turn))
        return (struct verdict){.works = true};
    uint64_t varying = 0;
    for (const struct step *step = turn->steps; step < turn->steps + turn->count; step++)
        varying |= step->operation.writes & ~(step->in_callee ? cpu->preserved : 0);
    varying &= ~slot_bit(cpu->sp);
    for (int i = 0; i < SETTLING_TURNS; i++)
        run_turn(cpu, turn, &varying);
    struct verdict verdict = run_turn(cpu, turn, &varying);
    /* With one exit it only counts: unoptimised code reads the limit again in each turn. */
    verdict.works |= verdict.counters && (turn->exits == 1 || works_elsewhere(turn, loop));
    return verdict;
}

static bool polls(struct verdict verdict)
{
    /* Where nothing counts, only an interrupt can end the loop, through a variable's address. */
    return (verdict.polls || (verdict.variables_read && !verdict.counters)) && !verdict.works &&
           verdict.counters <= 1;
}

struct found_loop {
    struct loop loop;
    bool counts;
};

struct found_loops {
    struct found_loop *items;
    size_t count;
    size_t capacity;
};

/* A loop that counts, and that later code jumps back into, does its work out there. */
static void drop_reentered(const struct module *module, struct found_loops *found, uint64_t target)
{
    for (size_t i = found->count; i-- > 0;) {
        struct found_loop one = found->items[i];
        if (one.counts && target >= one.loop.start && target < one.loop.end &&
            !module_returns_at_once(module, target))
            found->items[i] = found->items[--found->count];
    }
}

/* Gives the address after the instruction that sets a frame pointer, or else `at`. */
static uint64_t find_frame_pointer(const struct module *module, uint64_t at, uint64_t *pointer)
{
    const struct cpu *cpu = module->info.cpu;
    uint64_t frame = slot_bit(cpu->sp);
    struct step step = {at};
    for (int i = 0; i < MAX_PROLOGUE_STEPS && step.instruction.flow == FLOW_NEXT &&
                    step_read(module, step.address + step.instruction.size, &step);
         i++) {
        step_touches_frame(cpu, &step, &frame);
        *pointer = frame & cpu->preserved & ~slot_bit(cpu->sp);
        if (*pointer)
            return step.address + step.instruction.size;
    }
    return at;
}

static bool find_loops(const struct module *module, const struct module_function *function,
                       struct found_loops *found)
{
    uint64_t pointer = 0;
    uint64_t body = find_frame_pointer(module, function->start, &pointer);
    struct instruction jump;
    struct turn turn;
    for (uint64_t at = body; at < function->end; at += jump.size) {
        if (!module_decode(module, at, &jump)) {
            jump.size = 2;
            continue;
        }
        pointer &= ~(jump.loads | jump.clobbers | (jump.adds ? slot_bit(jump.sum) : 0));
        if (jump.flow != FLOW_JUMP || jump.target > at || jump.target < function->start)
            continue;
        drop_reentered(module, found, jump.target);
        if (at - jump.target > MAX_LOOP_BYTES)
            continue;
        struct loop loop = {jump.target, at, at + (uint64_t)jump.size * (1 + jump.delay_slot),
                            pointer | slot_bit(module->info.cpu->sp)};
        struct verdict verdict = judge(module, loop, &turn);
        if (polls(verdict) &&
            !vector_push(found, ((struct found_loop){loop, verdict.counters > 0})))
            return false;
    }
    return true;
}

/* One for each unbroken run of the turn, since its ways out may do any work. */
static bool add_spans(const struct module *module, struct loop loop, struct spans *spans)
{
    struct turn turn;
    turn_read(&turn, module, loop);
    size_t first = spans->list.count;
    for (const struct step *step = turn.steps; step < turn.steps + turn.count; step++) {
        if (step->in_callee)
            continue;
        struct span span = {step->address, step->address, (uint32_t)(loop.closing - step->address)};
        if ((spans->list.count == first ||
             spans->list.items[spans->list.count - 1].end != span.start) &&
            !vector_push(&spans->list, span))
            return false;
        spans->list.items[spans->list.count - 1].end += step->instruction.size;
    }
    return true;
}

bool module_find_polling(const struct module *module, struct module_function *function,
                         struct spans *loops)
{
    struct found_loops found = {0};
    bool fits = function->lacks_polling || find_loops(module, function, &found);
    function->lacks_polling = fits && !found.count;
    for (size_t i = 0; fits && i < found.count; i++)
        fits = add_spans(module, found.items[i].loop, loops);
    vector_free(&found);
    return fits;
}
