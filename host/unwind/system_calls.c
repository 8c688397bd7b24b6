#include "unwind/system_calls.h"

#include "base/cursor.h"
#include "cpu/exceptions.h"
#include "cpu/instruction.h"

#include <string.h>

#define STUB_PREFIX "MPU_"
#define EXIT_NAME "vRequestSystemCallExit"

enum {
    SVC_OPCODE = 0xdf,
    WORD_SIZE = 4,
    /* Of its buffer, which the kernel leaves unused above the stack. */
    MOST_SPARE_WORDS = 2,
};

static bool is_trap(const struct module *module, uint64_t address)
{
    uint64_t code;
    return module_load(module, address, SYSTEM_CALL_TRAP_SIZE, &code) && code >> 8 == SVC_OPCODE;
}

/* The kernel's own side of each call has the same prefix, and no trap. */
static bool has_trap(const struct module *module, const struct module_function *function)
{
    struct instruction instruction;
    for (uint64_t at = function->start;
         module_function_at(module, at) == function && module_decode(module, at, &instruction);
         at += instruction.size) {
        if (is_trap(module, at))
            return true;
    }
    return false;
}

enum system_call_part system_call_part_at(const struct module *module, uint64_t address)
{
    const struct module_function *function = module_function_at(module, address);
    if (!function || !cpu_marks_exception_returns(module->info.cpu))
        return SYSTEM_CALL_NONE;
    const char *name = function->symbol->name;
    if (strcmp(name, EXIT_NAME) == 0)
        return SYSTEM_CALL_EXIT;
    return strncmp(name, STUB_PREFIX, strlen(STUB_PREFIX)) == 0 && has_trap(module, function)
               ? SYSTEM_CALL_STUB
               : SYSTEM_CALL_NONE;
}

bool system_call_traps_at(const struct module *module, uint64_t address)
{
    return is_trap(module, address) && system_call_part_at(module, address) != SYSTEM_CALL_NONE;
}

uint64_t system_call_service(const struct module *module, uint64_t trap)
{
    const struct module_function *stub = module_function_at(module, trap);
    struct instruction instruction;
    for (uint64_t at = stub ? stub->start : trap;
         at < trap && module_decode(module, at, &instruction); at += instruction.size) {
        if ((instruction.flow == FLOW_JUMP || instruction.flow == FLOW_CALL) &&
            module_function_at(module, instruction.target) != stub)
            return instruction.target;
    }
    return 0;
}

/* 0 where it cannot be had. */
static uint64_t word_at(const struct image_info *info, const struct memory_reader *memory,
                        uint64_t address)
{
    uint8_t bytes[WORD_SIZE];
    return memory->read(memory->context, address, bytes, sizeof bytes)
               ? bytes_load(bytes, sizeof bytes, info->big_endian)
               : 0;
}

/*
 * Just above the stack, the control block holds that stack's top; on Armv8-M its limit; and then
 * the caller's SP and return address. So SP finds them, even in the middle of a task switch.
 */
bool system_call_find_caller(const struct image_info *info, const struct memory_reader *memory,
                             uint64_t sp, struct system_caller *caller)
{
    for (uint64_t at = sp; at <= sp + MOST_SPARE_WORDS * WORD_SIZE; at += WORD_SIZE) {
        if (word_at(info, memory, at) != sp)
            continue;
        bool has_limit = word_at(info, memory, at + 2 * WORD_SIZE) % 2 == 0;
        at += has_limit ? 2 * WORD_SIZE : WORD_SIZE;
        *caller = (struct system_caller){word_at(info, memory, at),
                                         word_at(info, memory, at + WORD_SIZE)};
        return true;
    }
    return false;
}
