/*
 * Follows every path from reset, through all that it calls, until it has copied the initialised
 * data or calls something that needs it. Code is copied with the data, so by then that is done.
 */
#include "advice/placement/start_up.h"

#include "advice/rule.h"
#include "cpu/instruction.h"

#include <string.h>

enum {
    MAX_DEPTH = 32,
    ARM_FIRST_ARGUMENT = 0,
};

enum state {
    UNSEEN,
    EARLY,
    STARTS_PROGRAM, /* What follows a call of it is no longer early. */
};

struct path {
    uint64_t address;
    unsigned guarded; /* How many of the next instructions are conditional. */
    uint64_t at_data; /* The slots that hold the address of .data. */
};

struct search {
    const struct module *module;
    bool *early;
    uint8_t *states;
    struct map visited;
    uint64_t data; /* The address of .data, or UINT64_MAX. */
    bool fits;
};

static bool needs_data(const char *name)
{
    static const char *const names[] = {
        "main",
        "__libc_init_array",
        "atexit",
        "initialise_monitor_handles",
        "__rt_entry",
        "runtime_init",     /* pico-sdk */
        "z_cstart",         /* Zephyr */
        "nx_start",         /* NuttX */
        "rtthread_startup", /* RT-Thread */
        "call_start_cpu0",  /* ESP-IDF, whose bootloader has loaded the RAM */
        NULL};
    return name_is_one_of(name, names);
}

/* Only a literal is followed, which is how Arm's compilers load an address by default. */
static uint64_t slots_at_data(const struct search *search, uint64_t before,
                              const struct instruction *instruction)
{
    uint64_t sum = instruction->adds ? slot_bit(instruction->sum) : 0;
    uint64_t after = before & ~instruction_writes(instruction);
    if (instruction->flow == FLOW_CALL || instruction->flow == FLOW_CALL_REGISTER)
        return after & search->module->info.cpu->preserved;
    if (!sum || instruction->conditional || instruction->right != CPU_NONE)
        return after;
    bool is_data =
        instruction->left == CPU_NONE
            ? instruction->literal_size && (uint32_t)instruction->constant == search->data
            : !instruction->constant && before & slot_bit((unsigned)instruction->left);
    return is_data ? after | sum : after;
}

static bool copies_data(const struct search *search, struct path path,
                        const struct instruction *instruction)
{
    static const char *const names[] = {"memcpy", "memmove", "__aeabi_memcpy*", NULL};
    const struct module_function *callee = module_function_at(search->module, instruction->target);
    return (instruction->flow == FLOW_CALL || instruction->flow == FLOW_JUMP) &&
           !instruction->conditional && path.at_data & slot_bit(ARM_FIRST_ARGUMENT) && callee &&
           callee->start == instruction->target && name_is_one_of(callee->symbol->name, names);
}

static enum state visit(struct search *search, uint64_t address, unsigned depth);

/* Takes one instruction. False where the path ends. */
static bool step(struct search *search, const struct module_function *function,
                 const struct instruction *instruction, unsigned depth, enum state *state)
{
    const struct module *module = search->module;
    bool direct = instruction->flow == FLOW_CALL || instruction->flow == FLOW_JUMP;
    uint64_t target = instruction->target;
    /* Start-up code in assembly loads a function's address, and calls that. */
    if (instruction->literal_size) {
        target = (uint32_t)instruction->constant & module->code_mask;
        const struct module_function *named = module_function_at(module, target);
        direct = named && named->start == target && named->symbol->kind == SYMBOL_FUNCTION;
    }
    if (direct && module_function_at(module, target) != function &&
        visit(search, target, depth + 1) == STARTS_PROGRAM) {
        *state = STARTS_PROGRAM;
        return instruction->conditional || instruction->literal_size;
    }
    return instruction->conditional || instruction->flow == FLOW_NEXT ||
           instruction->flow == FLOW_CALL || instruction->flow == FLOW_CALL_REGISTER;
}

static enum state visit(struct search *search, uint64_t address, unsigned depth)
{
    const struct module *module = search->module;
    const struct module_function *function = module_function_at(module, address);
    if (!function || depth > MAX_DEPTH)
        return EARLY;
    size_t index = (size_t)(function - module->functions.items);
    if (needs_data(function->symbol->name))
        return STARTS_PROGRAM;
    search->early[index] = true;

    VECTOR(struct path) paths = {0};
    enum state state = search->states[index] ? search->states[index] : EARLY;
    search->fits &= vector_push(&paths, (struct path){address});
    while (search->fits && paths.count) {
        struct path path = paths.items[--paths.count];
        uint64_t at = path.address;
        struct instruction instruction;
        /* Assembly may run on into the next label. */
        if (at == function->end && !function->symbol->size &&
            visit(search, at, depth + 1) == STARTS_PROGRAM)
            state = STARTS_PROGRAM;
        if (at < function->start || at >= function->end ||
            map_get(&search->visited, at, 0) != MAP_NONE ||
            !module_decode(module, at, &instruction))
            continue;
        search->fits &= map_put(&search->visited, at, 0, 1);
        instruction_apply_guard(&instruction, &path.guarded);
        uint64_t at_data = slots_at_data(search, path.at_data, &instruction);
        bool goes_on = step(search, function, &instruction, depth, &state);
        if (copies_data(search, path, &instruction))
            state = STARTS_PROGRAM;
        else if (goes_on)
            search->fits &=
                vector_push(&paths, ((struct path){at + instruction.size, path.guarded, at_data}));
        if (instruction.flow == FLOW_JUMP)
            search->fits &= vector_push(&paths, ((struct path){instruction.target, 0, at_data}));
    }
    vector_free(&paths);
    search->states[index] = (uint8_t)state;
    return state;
}

static uint64_t address_of_data(const struct module *module)
{
    struct elf_section data = elf_file_section(&module->file, ".data");
    const char *cpu = module->info.cpu_name;
    bool is_arm = strcmp(cpu, "cortex-m") == 0 || strcmp(cpu, "arm") == 0;
    return is_arm && data.bytes.left ? data.address : UINT64_MAX;
}

bool start_up_find(const struct module *module, enum start_up_end end, bool *early)
{
    struct search search = {module, early, calloc(module->functions.count, 1), .fits = true,
                            .data =
                                end == START_UP_DATA_COPIED ? address_of_data(module) : UINT64_MAX};
    if (!search.states)
        return false;
    visit(&search, module->reset_handler & module->code_mask, 0);
    visit(&search, module->info.entry & module->code_mask, 0);
    free(search.states);
    map_free(&search.visited);
    return search.fits;
}
