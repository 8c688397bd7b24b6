#include "unwind/task_roots.h"

#include "cpu/instruction.h"
#include "unwind/unwind.h"

bool task_roots_find_callees(struct image *image, struct map *callees)
{
    struct image_symbol function;
    for (size_t i = 0; image_function_nth(image, i, &function); i++) {
        const struct module *module = image_module_at(image, function.address);
        struct instruction instruction;
        for (uint64_t at = function.address; module && at - function.address < function.size;) {
            bool is_code = module_decode(module, at - module->offset, &instruction);
            if (is_code && instruction.flow == FLOW_CALL &&
                !map_put(callees, instruction.target + module->offset, 0, 1))
                return false;
            at += is_code ? instruction.size : 2;
        }
    }
    return true;
}

bool task_roots_never_returns(struct image *image, uint64_t function, bool *answer)
{
    struct module *module = image_module_at(image, function);
    struct unwind_rule rule;
    bool unclear;
    *answer = false;
    if (!module)
        return true;
    if (!rule_from_exit(module, function - module->offset, true, &rule, &unclear))
        return false;
    *answer = rule.state == RULE_MISSING && !unclear;
    return true;
}

/* A task goes round a loop. A trampoline ends in an exit, and at most a jump to itself. */
static bool loops_after(const struct image *image, const struct image_symbol *function,
                        uint64_t call)
{
    const struct module *module = image_module_at(image, call);
    struct instruction instruction;
    for (uint64_t at = call; module && at - function->address < function->size &&
                             module_decode(module, at - module->offset, &instruction);
         at += instruction.size) {
        uint64_t target = instruction.target + module->offset;
        if (instruction.flow == FLOW_JUMP && target >= function->address && target < at)
            return true;
    }
    return false;
}

static bool is_trampoline(const struct image *image, const struct image_symbol *function,
                          uint64_t return_address)
{
    const struct module *module = image_module_at(image, function->address);
    struct instruction call;
    return module && module_follows_call(module, return_address - module->offset, &call) &&
           call.flow == FLOW_CALL_REGISTER && !loops_after(image, function, return_address);
}

uint64_t unwind_task_entry(const struct image *image, const uint64_t *addresses, size_t depth)
{
    struct image_symbol function;
    if (!image_function_at(image, addresses[depth - 1], &function))
        return 0;
    bool is_return_address = addresses[depth - 1] % 2;
    if (depth > 1 && is_return_address && is_trampoline(image, &function, addresses[depth - 1] + 1))
        return image_function_at(image, addresses[depth - 2], &function) ? function.address : 0;
    return function.address;
}
