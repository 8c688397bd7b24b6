#include "export/llvm/blocks.h"

#include "cpu/instruction.h"
#include "image/dwarf/debug_info.h"

/* Where the instructions cannot be decoded, each byte stands for one, and each line for a block. */
static bool read_bytes(struct counted_code *code, const struct module *module,
                       const struct module_function *function)
{
    const struct line_row *last = NULL;
    for (uint64_t at = function->start; at < function->end; at++) {
        const struct line_row *row = line_table_find(&module->debug->lines, at);
        if (!vector_push(code, ((struct counted_instruction){at, .starts_block = row != last})))
            return false;
        last = row;
    }
    return true;
}

bool counted_code_read(struct counted_code *code, const struct module *module,
                       const struct module_function *function)
{
    code->count = 0;
    if (!module->info.cpu)
        return read_bytes(code, module, function);
    VECTOR(uint64_t) targets = {0};
    bool fits = true;
    struct instruction instruction;
    for (uint64_t at = function->start; fits && at < function->end; at += instruction.size) {
        if (!module_decode(module, at, &instruction)) {
            instruction.size = 2;
            continue;
        }
        bool inside = instruction.target >= function->start && instruction.target < function->end;
        bool calls = instruction.flow == FLOW_CALL || instruction.flow == FLOW_CALL_REGISTER;
        bool leaves = instruction.flow == FLOW_CALL || (instruction.flow == FLOW_JUMP && !inside);
        fits =
            vector_push(code, ((struct counted_instruction){at, leaves ? instruction.target : 0}));
        if (fits && instruction.flow == FLOW_JUMP && inside)
            fits = vector_push(&targets, instruction.target);
        if (fits && instruction.flow != FLOW_NEXT && !calls)
            fits = vector_push(&targets,
                               at + (uint64_t)instruction.size * (instruction.delay_slot ? 2 : 1));
    }
    /* Data may follow a jump, so a block starts at the next instruction from there. */
    for (size_t i = 0; fits && i < targets.count; i++) {
        size_t index = targets.items[i] ? vector_count_up_to(code, targets.items[i] - 1) : 0;
        if (index < code->count)
            code->items[index].starts_block = true;
    }
    vector_free(&targets);
    return fits;
}

void counted_code_add(struct counted_code *code, uint64_t address, double weight)
{
    size_t count = vector_count_up_to(code, address);
    if (count)
        code->items[count - 1].count += weight;
}

void counted_code_pool(struct counted_code *code, bool whole)
{
    for (size_t first = 0, end = 0; first < code->count; first = end) {
        double sum = 0;
        do
            sum += code->items[end++].count;
        while (end < code->count && (whole || !code->items[end].starts_block));
        for (size_t i = first; i < end; i++)
            code->items[i].count = sum / (double)(end - first);
    }
}
