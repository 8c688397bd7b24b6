#include "unwind/unwind.h"

#include "cpu/debug.h"
#include "cpu/exceptions.h"
#include "cpu/instruction.h"
#include "unwind/handlers.h"
#include "unwind/system_calls.h"
#include "unwind/task_roots.h"
#include "unwind/walk.h"

enum {
    MAX_HANDLERS = 32,
};

static void restore_registers(struct walk *walk, const struct unwind_rule *rule, uint64_t caller_sp)
{
    const struct cpu *cpu = walk->info->cpu;
    uint64_t values[CPU_MAX_REGISTERS];
    uint64_t changed = 0;
    uint64_t in_memory = 0;
    uint64_t kept = cpu->preserved | unwind_handler_slots(cpu);
    for (unsigned slot = 0; cpu->preserved >> slot; slot++) {
        struct term term = rule->preserved[slot];
        if (!(cpu->preserved >> slot & 1) || term_is_register(term, (int)slot))
            continue;
        if (!add_up(walk, term, &values[slot])) {
            kept &= ~slot_bit(slot);
        } else if (term.kind != TERM_LOAD || values[slot] >= stack_pointer(walk)) {
            /* Otherwise it has been popped already, unknown to the table. */
            changed |= slot_bit(slot);
            in_memory |= term.kind == TERM_LOAD ? slot_bit(slot) : 0;
        }
    }
    if (cpu->link != CPU_NONE && rule->return_address.kind == TERM_SUM &&
        rule->return_address.base != cpu->link && walk->site.exact)
        kept |= slot_bit((unsigned)cpu->link); /* The call went through another register. */

    walk->registers.known &= kept;
    walk->unread = (walk->unread & kept & ~changed) | in_memory;
    for (unsigned slot = 0; changed >> slot; slot++)
        if (changed >> slot & 1)
            registers_set(&walk->registers, slot, values[slot]);
    registers_set(&walk->registers, cpu->sp, caller_sp);
}

static bool read_word_for_cpu(void *walk, uint64_t address, uint64_t *value)
{
    return read_word(walk, address, value);
}

static bool read_register_for_cpu(void *walk, unsigned slot, uint64_t *value)
{
    return read_register(walk, slot, value);
}

/* Goes on in the caller of a system call, on the task's own stack. */
static bool leave_system_call(struct walk *walk)
{
    struct system_caller caller;
    if (!system_call_find_caller(walk->info, walk->memory, stack_pointer(walk), &caller))
        return stop(walk, UNWIND_NO_MEMORY);
    struct code_site site = {caller.return_address & walk->info->cpu->code_mask, false};
    const struct site_facts *facts = facts_at(walk, site);
    if (!facts)
        return false;
    /* A task's function may end in a system call, and so have no caller. */
    if (!facts->follows_call)
        return stop(walk, facts->starts_function ? UNWIND_COMPLETE : UNWIND_NO_MEMORY);
    registers_set(&walk->registers, walk->info->cpu->sp, caller.sp);
    walk->stack_top = 0;
    walk->stalled = false;
    return add_frame(walk, site) && (caller.sp || stop(walk, UNWIND_NO_MEMORY));
}

/* The handler of a system call changes stacks before it notes the caller. */
static bool has_left_stack(const struct walk *walk)
{
    struct system_caller caller;
    return system_call_find_caller(walk->info, walk->memory, stack_pointer(walk), &caller);
}

/* What follows a stub's trap is often the next stub. */
static uint64_t interrupted_pc(const struct walk *walk, uint64_t pc)
{
    uint64_t trap = pc - SYSTEM_CALL_TRAP_SIZE;
    const struct module *module =
        walk->interrupt == SYSTEM_CALL_INTERRUPT ? image_module_at(walk->image, trap) : NULL;
    return module && system_call_traps_at(module, trap - module->offset) ? trap : pc;
}

static bool leave_exception(struct walk *walk, uint64_t return_address)
{
    const struct cpu *cpu = walk->info->cpu;
    struct handler_exit handler = {return_address, stack_pointer(walk), walk, read_word_for_cpu,
                                   read_register_for_cpu};
    struct interrupted_code code = {0};
    walk->result->handler_depth = walk->result->depth;
    enum exception_status status = cpu->exceptions->leave(&handler, &code);
    if (status == EXCEPTION_READ_FAILED)
        return false;
    if (status != EXCEPTION_OK)
        return stop(walk, status == EXCEPTION_CORRUPT ? UNWIND_CORRUPT : UNWIND_NO_REGISTER);

    walk->registers.known &= ~code.forgotten;
    for (unsigned slot = 0; code.saved_at.known >> slot; slot++)
        if (registers_has(&code.saved_at, slot))
            registers_set(&walk->registers, slot, code.saved_at.value[slot]);
    walk->unread |= code.saved_at.known;
    registers_set(&walk->registers, cpu->sp, code.sp);
    if (code.on_other_stack)
        walk->stack_top = 0;
    walk->stalled = false;
    walk->in_handler = code.interrupt != 0;
    uint64_t pc = interrupted_pc(walk, code.pc & cpu->code_mask);
    walk->interrupt = code.interrupt;
    return add_frame(walk, (struct code_site){pc, true});
}

static void model_from_walk(const struct walk *walk, struct core_model *core)
{
    *core = (struct core_model){walk->info->cpu, .address = walk->site.address,
                                .takes_second_guess = walk->second_mode};
    for (unsigned slot = 0; slot < core->cpu->register_count; slot++) {
        uint64_t value = walk->registers.value[slot];
        if (registers_has(&walk->registers, slot))
            core->registers[slot] = walk->unread & slot_bit(slot)
                                        ? model_load(core, value, walk->info->address_size)
                                        : model_number(core, value);
    }
}

static void walk_from_model(struct walk *walk, const struct core_model *core)
{
    walk->registers.known = walk->unread = 0;
    for (unsigned slot = 0; slot < core->cpu->register_count; slot++) {
        const struct model_value *value = &core->registers[slot];
        if (value->kind == VALUE_NUMBER) {
            registers_set(&walk->registers, slot, value->number);
        } else if (value->kind == VALUE_IN_MEMORY && !value->number) {
            registers_set(&walk->registers, slot, value->address);
            walk->unread |= slot_bit(slot);
        }
    }
    walk->guessed_mode |= core->has_guessed;
}

/* For a handler, and for other code that has no rule, such as a task switch. */
static bool run_to_return(struct walk *walk, bool is_handler)
{
    struct unwind_result *result = walk->result;
    struct core_model core;
    struct handler_result run = {HANDLER_LOST};
    if (walk->info->cpu->traps && walk->handlers_run++ < MAX_HANDLERS) {
        model_from_walk(walk, &core);
        walk->out_of_memory |= !handler_run(walk->image, walk->memory, &core, &run);
    }
    if (run.caller && !add_frame(walk, (struct code_site){run.caller, false}))
        return false;
    if (is_handler || run.end == HANDLER_TRAP_RETURN)
        result->handler_depth = result->depth;
    if (run.end == HANDLER_LOST)
        return stop(walk, UNWIND_NO_RULE);

    uint64_t sp = stack_pointer(walk);
    walk_from_model(walk, &core);
    if (stack_pointer(walk) < sp || stack_pointer(walk) > walk->stack_top)
        walk->stack_top = 0;
    walk->stalled = false;
    return add_frame(walk, (struct code_site){core.address, run.end == HANDLER_TRAP_RETURN});
}

static bool near_top(const struct walk *walk, uint64_t sp)
{
    /* A handler has a caller even at the top of the main stack: the task that it interrupted. */
    return !walk->in_handler && walk->stack_top && sp + UNWIND_TOP_SLACK >= walk->stack_top &&
           sp <= walk->stack_top + walk->info->address_size;
}

/* `function` is the one that returns. */
static bool return_to(struct walk *walk, uint64_t value, uint64_t function,
                      enum cpu_helper_kind helper)
{
    const struct cpu *cpu = walk->info->cpu;
    bool at_top = near_top(walk, stack_pointer(walk));
    if (cpu_marks_exception_returns(cpu) && cpu->exceptions->is_exception_return(value))
        return leave_exception(walk, value);
    /* What resets and schedulers leave for a return address. A wiped stack looks the same. */
    walk->returned_to_nothing = value == 0 || value == walk->address_mask;
    if (walk->returned_to_nothing)
        return stop(walk, at_top || !(walk->stack_top || walk->in_handler) ? UNWIND_COMPLETE
                                                                           : UNWIND_CORRUPT);

    struct code_site site = {value & cpu->code_mask, false};
    const struct site_facts *facts = facts_at(walk, site);
    if (!facts)
        return false;
    if (facts->starts_function && facts->system_call == SYSTEM_CALL_EXIT)
        return leave_system_call(walk);
    /*
     * A scheduler makes a task return to the start of a function, which may happen to lie just
     * after a call that never returns.
     */
    bool called = facts->follows_call && !(~value & cpu->return_address_bits);
    if (facts->starts_function &&
        !(called && (facts->callee ? facts->callee == function : !at_top)))
        return stop(walk, UNWIND_COMPLETE);
    if (called)
        return add_frame(walk, site);
    if (helper == HELPER_SWITCHES && facts->in_code)
        return add_frame(walk, (struct code_site){site.address, true});
    if (at_top)
        return stop(walk, UNWIND_COMPLETE);
    return stop(walk, facts->in_code ? UNWIND_CORRUPT : UNWIND_NO_RULE);
}

static bool find_return_address(struct walk *walk, struct term term, uint64_t caller_sp,
                                uint64_t *value)
{
    /* The outermost function need not keep a return address at all. */
    bool found = add_up(walk, term, value);
    if (!found && walk->result->end == UNWIND_NO_REGISTER && walk->site.exact)
        return false;
    bool past_top = found && term.kind == TERM_LOAD && walk->stack_top && *value >= walk->stack_top;
    if (!found || past_top)
        return near_top(walk, caller_sp) ? stop(walk, UNWIND_COMPLETE)
                                         : found && stop(walk, UNWIND_CORRUPT);
    return term.kind != TERM_LOAD || read_word(walk, *value, value);
}

/*
 * A C++ exception in flight has replaced the frames that it has passed with the one that it is at.
 * If it is in the middle of that step, what follows is nonsense, so it counts only if all is well.
 */
static bool follow_throw(struct walk *walk, struct term saved_sp, uint64_t *caller_sp)
{
    uint64_t sp;
    if (!add_up(walk, saved_sp, &sp) || !read_word(walk, sp, &sp))
        return false;
    if (sp < *caller_sp)
        return stop(walk, UNWIND_CORRUPT);
    if (!walk->depth_at_throw)
        walk->depth_at_throw = walk->result->depth;
    *caller_sp = sp;
    return true;
}

/* A throw frees a frame's locals first, which leaves its SP at the lowest saved register. */
static void put_locals_back(struct walk *walk, const struct unwind_rule *rule)
{
    const struct cpu *cpu = walk->info->cpu;
    struct term lowest = rule->return_address;
    for (unsigned slot = 0; slot < cpu->general_count; slot++)
        if (rule->preserved[slot].kind == TERM_LOAD && rule->preserved[slot].offset < lowest.offset)
            lowest = rule->preserved[slot];
    if (lowest.kind == TERM_LOAD && lowest.base == (int)cpu->sp)
        walk->registers.value[cpu->sp] -= (uint64_t)(int64_t)lowest.offset;
}

/* An epilogue may keep the frame's address in a scratch register, which a timer sample lacks. */
static bool follow_back_chain(struct walk *walk, struct term caller_sp)
{
    uint64_t value;
    if (!walk->info->cpu->back_chain || !walk->site.exact ||
        registers_has(&walk->registers, (unsigned)caller_sp.base))
        return true;
    if (!read_word(walk, stack_pointer(walk), &value))
        return false;
    registers_set(&walk->registers, (unsigned)caller_sp.base,
                  value - (uint64_t)(int64_t)caller_sp.offset);
    return true;
}

static bool step(struct walk *walk)
{
    const struct site_facts *facts = facts_at(walk, walk->site);
    uint64_t sp;
    if (!facts)
        return false;
    const struct unwind_rule *rule = &facts->rule;
    walk->passed_main |= facts->in_main;
    if (walk->site.exact && facts->system_call == SYSTEM_CALL_EXIT)
        return leave_system_call(walk);
    if (walk->site.exact && facts->system_call == SYSTEM_CALL_STUB && has_left_stack(walk))
        return stop(walk, UNWIND_NO_MEMORY);
    if (rule->state == RULE_OUTERMOST)
        return stop(walk, UNWIND_COMPLETE);
    if (rule->state == RULE_MISSING)
        return facts->in_code ? run_to_return(walk, facts->handles_traps)
                              : stop(walk, UNWIND_NO_RULE);
    if (walk->throw_freed_locals && walk->depth_at_throw &&
        walk->result->depth == walk->depth_at_throw + 1)
        put_locals_back(walk, rule);

    uint64_t caller_sp;
    uint64_t return_address;
    if (!read_register(walk, walk->info->cpu->sp, &sp) ||
        !follow_back_chain(walk, rule->caller_sp) || !add_up(walk, rule->caller_sp, &caller_sp))
        return false;
    bool stalls = caller_sp == sp && !walk->site.exact;
    if (caller_sp < sp || (stalls && walk->stalled) ||
        (walk->stack_top && caller_sp > walk->stack_top + walk->info->address_size))
        return stop(walk, UNWIND_CORRUPT);
    /* A throw pops into its copy of the link register, and keeps the PC until the frame is done. */
    bool by_pc = facts->helper == HELPER_THROWS && walk->throw_freed_locals;
    struct term returns = by_pc ? rule->preserved[walk->info->cpu->pc] : rule->return_address;
    if (!find_return_address(walk, returns, caller_sp, &return_address))
        return false;
    if (facts->helper == HELPER_THROWS &&
        !follow_throw(walk, rule->preserved[walk->info->cpu->sp], &caller_sp))
        return false;
    walk->stalled = stalls;
    restore_registers(walk, rule, caller_sp);
    bool has_finished = facts->has_finished;
    enum cpu_helper_kind helper = facts->helper;
    bool goes_on = return_to(walk, return_address, facts->function, helper);
    walk->site.exact |= has_finished;
    /* A helper of the compiler's is no task's entry, whatever its return address looks like. */
    if (!goes_on && helper != HELPER_NONE && walk->result->end == UNWIND_COMPLETE)
        return stop(walk, UNWIND_CORRUPT);
    return goes_on;
}

/* It often makes its return address anew, for the next task, and holds that task's registers. */
static bool leave_task_switch(struct walk *walk)
{
    const struct cpu *cpu = walk->info->cpu;
    enum unwind_end end = walk->result->end;
    if ((end != UNWIND_NO_RULE && end != UNWIND_CORRUPT) || !walk->in_handler || walk->in_fault ||
        walk->out_of_memory)
        return false;
    const struct site_facts *facts = facts_at(walk, walk->site);
    if (!facts || !facts->switches_tasks)
        return false;
    walk->registers.known &= ~cpu->preserved;
    return leave_exception(walk, cpu->exceptions->task_return);
}

/*
 * A kernel may start a task with anything in the link register. What shows the task's first
 * function is that no code calls it by name, and that it never returns or returns to nothing.
 */
static bool is_task_root(struct walk *walk, uint64_t function)
{
    const struct map *callees = site_callees(walk->image);
    bool never_returns = false;
    walk->out_of_memory |= !callees;
    if (!callees || map_get(callees, function, 0) != MAP_NONE)
        return false;
    if (!walk->returned_to_nothing)
        walk->out_of_memory |= !task_roots_never_returns(walk->image, function, &never_returns);
    return walk->returned_to_nothing || never_returns;
}

static void judge_root(struct walk *walk)
{
    struct unwind_result *result = walk->result;
    const struct site_facts *facts = facts_at(walk, walk->site);
    if (!facts || !facts->function || facts->handles_traps || facts->in_reset_handler ||
        facts->helper != HELPER_NONE || walk->in_handler || walk->passed_main)
        return;
    if ((result->end == UNWIND_CORRUPT || result->end == UNWIND_NO_RULE) &&
        is_task_root(walk, facts->function))
        result->end = UNWIND_COMPLETE;
    result->is_task = result->end == UNWIND_COMPLETE && !near_top(walk, stack_pointer(walk));
}

/* Takes a copy, so that the same start can serve again. */
static struct walk walk_from(struct walk walk)
{
    struct unwind_result *result = walk.result;
    const struct cpu *cpu = walk.info->cpu;
    result->depth = result->handler_depth = 0;
    result->is_task = false;
    result->end = UNWIND_CORRUPT;
    result->missing_address = 0;
    add_frame(&walk, (struct code_site){walk.registers.value[cpu->pc] & cpu->code_mask, true});
    while (step(&walk) || leave_task_switch(&walk))
        continue;
    judge_root(&walk);
    /* Start-up code keeps to no convention, and a stack that holds main lacks nothing of note. */
    if (walk.passed_main && result->end != UNWIND_NO_MEMORY && result->end != UNWIND_TOO_DEEP)
        result->end = UNWIND_COMPLETE;
    if (walk.depth_at_throw && result->end != UNWIND_COMPLETE) {
        result->depth = walk.depth_at_throw;
        result->handler_depth = 0;
        result->end = result->end == UNWIND_NO_MEMORY ? UNWIND_NO_MEMORY : UNWIND_NO_RULE;
    }
    return walk;
}

enum status unwind_stack(struct image *image, const struct registers *registers,
                         const struct memory_reader *memory, uint64_t stack_top,
                         struct unwind_result *result, struct error *err)
{
    const struct image_info *info = image_info(image);
    if (!info->cpu)
        return error_set(err, "cannot unwind the stacks of %s: fwprof knows no %s registers",
                         info->path, info->cpu_name);
    struct walk walk = {
        .image = image,
        .info = info,
        .memory = memory,
        .result = result,
        .address_mask = UINT64_MAX >> (64 - 8 * info->address_size),
        .registers = *registers,
    };
    walk.in_handler = info->cpu->exceptions && info->cpu->exceptions->in_handler(registers);
    const struct cpu_debug *debug = cpu_debug_of(info->cpu);
    if (walk.in_handler && debug->active_interrupt)
        walk.interrupt = debug->active_interrupt(registers->value[info->cpu->status]);
    walk.in_fault = walk.interrupt && debug->is_fault && debug->is_fault(walk.interrupt);
    walk.stack_top = stack_pointer(&walk) <= stack_top ? stack_top : 0;
    struct walk ended = walk_from(walk);
    bool doubts_throw = ended.depth_at_throw && !ended.passed_main;
    if ((doubts_throw || ended.guessed_mode) && !ended.out_of_memory) {
        /* Of two guesses, the one that leads further counts. */
        size_t first_depth = result->depth;
        struct walk second = walk;
        second.throw_freed_locals = doubts_throw;
        second.second_mode = !doubts_throw;
        ended = walk_from(second);
        if (result->depth < first_depth + second.second_mode && !ended.out_of_memory)
            ended = walk_from(walk);
    }
    return ended.out_of_memory ? error_no_memory(err) : STATUS_OK;
}

enum status unwind_prepare(struct image *image, struct error *err)
{
    return site_callees(image) ? STATUS_OK : error_no_memory(err);
}

uint64_t unwind_handler_slots(const struct cpu *cpu)
{
    return cpu->exceptions ? cpu->exceptions->kept : cpu->traps ? cpu->traps->state : 0;
}

const char *unwind_end_text(enum unwind_end end)
{
    static const char *const texts[] = {
        [UNWIND_COMPLETE] = "the stack is whole",
        [UNWIND_NO_MEMORY] = "part of the stack was not read",
        [UNWIND_NO_REGISTER] = "a register was not available",
        [UNWIND_NO_RULE] = "it leads into code that is outside the ELF or cannot be unwound",
        [UNWIND_CORRUPT] = "the stack is corrupt",
        [UNWIND_TOO_DEEP] = "the stack is too deep",
    };
    return texts[end];
}
