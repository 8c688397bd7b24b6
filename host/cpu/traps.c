#include "cpu/traps.h"

enum {
    /* Stacks may lie outside the ELF's sections. So near to SP, there is no device. */
    STACK_REACH = 1024
};

struct model_value model_number(const struct core_model *core, uint64_t number)
{
    return (struct model_value){VALUE_NUMBER,
                                .number = core->cpu->address_size == 4 ? (uint32_t)number : number};
}

struct model_value model_add(const struct core_model *core, struct model_value value,
                             uint64_t number)
{
    value.number += number;
    return value.kind == VALUE_NUMBER ? model_number(core, value.number) : value;
}

bool model_get(struct core_model *core, unsigned slot, uint64_t *number)
{
    struct model_value *value = &core->registers[slot];
    uint64_t word;
    if (value->kind == VALUE_IN_MEMORY &&
        core->memory->read(core->memory->context, value->address, value->size, &word)) {
        if (value->size == 4)
            word = (uint64_t)sign_extend((uint32_t)word, 32);
        *value = model_number(core, word + value->number);
    }
    *number = value->number;
    return value->kind == VALUE_NUMBER;
}

bool model_get_safely(struct core_model *core, unsigned slot, uint64_t *number)
{
    const struct model_value *value = &core->registers[slot];
    const struct model_value *sp = &core->registers[core->cpu->sp];
    bool on_stack =
        sp->kind == VALUE_NUMBER && value->address - sp->number + STACK_REACH < 2 * STACK_REACH;
    return (value->kind != VALUE_IN_MEMORY || on_stack ||
            core->memory->is_variable(core->memory->context, value->address)) &&
           model_get(core, slot, number);
}

static size_t find_store(const struct core_model *core, uint64_t address)
{
    size_t i = 0;
    while (i < core->store_count && core->stores[i].address != address)
        i++;
    return i;
}

struct model_value model_load(const struct core_model *core, uint64_t address, unsigned size)
{
    address = model_number(core, address).number;
    size_t index = find_store(core, address);
    return index < core->store_count ? core->stores[index].value
                                     : (struct model_value){VALUE_IN_MEMORY, size, address};
}

bool model_store(struct core_model *core, uint64_t address, struct model_value value)
{
    address = model_number(core, address).number;
    size_t index = find_store(core, address);
    if (index == MODEL_MAX_STORES)
        return false;
    core->store_count += index == core->store_count;
    core->stores[index].address = address;
    core->stores[index].value = value;
    return true;
}

bool model_transfer(struct core_model *core, bool load, uint64_t slots, uint64_t address)
{
    for (unsigned slot = 0; slots >> slot; slot++) {
        if (!(slots >> slot & 1))
            continue;
        if (load)
            core->registers[slot] = model_load(core, address, core->cpu->address_size);
        else if (!model_store(core, address, core->registers[slot]))
            return false;
        address += core->cpu->address_size;
    }
    return true;
}

void model_forget(struct core_model *core, uint64_t slots)
{
    for (unsigned slot = 0; slot < core->cpu->register_count; slot++)
        if (slots >> slot & 1)
            core->registers[slot] = (struct model_value){0};
}

static struct model_value sum_of(struct core_model *core, const struct instruction *instruction)
{
    uint64_t right = 0;
    if (instruction->right != CPU_NONE &&
        !model_get_safely(core, (unsigned)instruction->right, &right))
        return (struct model_value){0};
    struct model_value left =
        instruction->left == CPU_NONE ? model_number(core, 0) : core->registers[instruction->left];
    return model_add(core, left,
                     (uint64_t)instruction->constant +
                         (instruction->subtracts_right ? 0 - right : right));
}

bool model_execute(struct core_model *core, const struct instruction *instruction)
{
    uint64_t moved = instruction->loads | instruction->stores;
    uint64_t base = 0;
    bool has_base = moved && model_get(core, instruction->base, &base);
    struct model_value sum =
        instruction->adds ? sum_of(core, instruction) : (struct model_value){0};
    if (!has_base)
        model_forget(core, instruction->loads);
    else if (!model_transfer(core, instruction->loads != 0, moved,
                             base + (uint64_t)instruction->offset))
        return false;
    if (instruction->adds)
        core->registers[instruction->sum] = sum;
    model_forget(core, instruction->clobbers | instruction->points_there);
    return true;
}
