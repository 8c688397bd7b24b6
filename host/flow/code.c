#include "flow/code.h"

#include "base/cursor.h"
#include "cpu/exceptions.h"
#include "cpu/instruction.h"
#include "image/image.h"
#include "unwind/system_calls.h"
#include "unwind/unwind.h"

#include <string.h>

static uint64_t function_of(const struct image *image, uint64_t address)
{
    struct image_symbol symbol;
    return image_function_at(image, address, &symbol) ? symbol.address : NO_FUNCTION;
}

struct block_entry code_block_entry(const struct image *image, uint64_t address)
{
    struct image_symbol symbol;
    if (!image_function_at(image, address, &symbol))
        return (struct block_entry){address, NO_FUNCTION, false};
    /* A function jumps to its cold part, and back. */
    bool starts_function = symbol.address == address && !strstr(symbol.name, ".cold");
    struct instruction first;
    bool is_stub = image_decode(image, address, &first) && first.flow == FLOW_JUMP_REGISTER &&
                   first.via != image_info(image)->cpu->pc;
    const struct module *module = starts_function ? image_module_at(image, address) : NULL;
    bool ends_system_call =
        module && system_call_part_at(module, address - module->offset) == SYSTEM_CALL_EXIT;
    return (struct block_entry){address, symbol.address, starts_function, is_stub,
                                ends_system_call};
}

static bool is_return(const struct cpu *cpu, const struct instruction *jump)
{
    return (int)jump->via == cpu->link ||
           (jump->loads & slot_bit(jump->via) && jump->base == cpu->sp);
}

static enum exit_kind kind_of(const struct cpu *cpu, const struct instruction *instruction)
{
    switch (instruction->flow) {
    case FLOW_NEXT:
        return EXIT_FALL_THROUGH;
    case FLOW_CALL:
        return EXIT_CALL;
    case FLOW_JUMP:
        return EXIT_JUMP;
    case FLOW_CALL_REGISTER:
        return EXIT_CALL_INDIRECT;
    case FLOW_JUMP_REGISTER:
        return is_return(cpu, instruction) ? EXIT_RETURN : EXIT_JUMP_INDIRECT;
    case FLOW_TRAP_RETURN:
        return EXIT_TRAP_RETURN;
    default:
        return EXIT_JUMP_INDIRECT;
    }
}

/* Thumb-1 returns by popping into a low register and jumping through it, a few steps later. */
static bool follows_pop(const struct image *image, uint64_t address, const uint8_t *sizes,
                        size_t count, unsigned via)
{
    const struct cpu *cpu = image_info(image)->cpu;
    for (size_t back = 1; cpu->odd_instructions && back <= 3 && back < count; back++) {
        struct instruction pop;
        address -= sizes[count - 1 - back];
        if (image_decode(image, address, &pop) && pop.loads == slot_bit(via) && pop.adds &&
            pop.sum == cpu->sp)
            return true;
    }
    return false;
}

/* Its handler makes such a trap a tail call into the kernel, or a return from there. */
static void follow_system_call(const struct image *image, struct block_exit *way_out)
{
    const struct module *module = image_module_at(image, way_out->address);
    if (!module || !system_call_traps_at(module, way_out->address - module->offset))
        return;
    uint64_t address = way_out->address - module->offset;
    uint64_t service = system_call_service(module, address);
    if (system_call_part_at(module, address) == SYSTEM_CALL_EXIT) {
        way_out->kind = EXIT_RETURN;
    } else if (service) {
        way_out->kind = EXIT_JUMP;
        way_out->target = service + module->offset;
    }
}

struct block_exit code_block_exit(const struct image *image, uint64_t address, const uint8_t *sizes,
                                  size_t count)
{
    const struct cpu *cpu = image_info(image)->cpu;
    for (size_t i = 0; i + 1 < count; i++)
        address += sizes[i];
    struct block_exit way_out = {.address = address, .next = address + sizes[count - 1]};

    struct instruction last;
    if (count > 1 && image_decode(image, address - sizes[count - 2], &last) && last.delay_slot) {
        way_out.address -= sizes[count - 2];
    } else if (image_decode(image, address, &last)) {
        way_out.before_delay_slot = last.delay_slot;
        way_out.next = address + (last.delay_slot ? 2 * last.size : last.size);
    } else {
        last = (struct instruction){.flow = FLOW_UNKNOWN};
        way_out.is_outside_elf = !image_code_range_at(image, address);
    }
    way_out.kind = kind_of(cpu, &last);
    if (last.flow == FLOW_JUMP_REGISTER && follows_pop(image, address, sizes, count, last.via))
        way_out.kind = EXIT_RETURN;
    way_out.target = last.target;
    way_out.function = function_of(image, way_out.address);
    follow_system_call(image, &way_out);
    return way_out;
}

bool code_is_trampoline(const struct image *image, uint64_t function)
{
    struct image_symbol symbol = {0};
    struct instruction call;
    image_function_at(image, function, &symbol);
    for (uint64_t at = function; at < function + symbol.size && image_decode(image, at, &call);
         at += call.size) {
        uint64_t next = at + (call.delay_slot ? 2 * call.size : call.size);
        if (call.flow == FLOW_CALL_REGISTER &&
            unwind_task_entry(image, (uint64_t[]){NO_FUNCTION, next - 1}, 2) != function)
            return true;
    }
    return false;
}

/* Calls `visit` for each instruction of each function. Unmarked data reads as nonsense. */
static void visit_code(const struct image *image, void *context,
                       void (*visit)(void *context, const struct image_symbol *function,
                                     uint64_t address, const struct instruction *instruction))
{
    struct image_symbol function;
    for (size_t i = 0; image_function_nth(image, i, &function); i++) {
        struct instruction instruction;
        for (uint64_t offset = 0; offset < function.size; offset += instruction.size) {
            if (image_decode(image, function.address + offset, &instruction))
                visit(context, &function, function.address + offset, &instruction);
            else
                instruction.size = image_info(image)->cpu->instructions->alignment;
        }
    }
}

static bool read_vector_table(const struct image *image, struct map *handlers)
{
    const struct image_info *info = image_info(image);
    const struct cpu_vector_table *table = info->cpu->vector_table;
    for (uint32_t number = table->first_handler; number < table->max_count; number++) {
        const uint8_t *bytes = image_bytes(
            image, info->vector_table + (uint64_t)info->address_size * number, info->address_size);
        if (!bytes)
            break;
        uint64_t vector = bytes_load(bytes, info->address_size, info->big_endian);
        uint64_t handler = vector & info->cpu->code_mask;
        if (~vector & info->cpu->return_address_bits || function_of(image, handler) != handler) {
            if (vector != 0 && number >= table->first_irq)
                break;
            continue;
        }
        bool shared = map_get(handlers, handler, 0) != MAP_NONE;
        if (!map_put(handlers, handler, 0, shared ? CPU_SOME_INTERRUPT : number))
            return false;
    }
    return true;
}

struct handler_search {
    struct map *handlers;
    bool good;
};

static void note_trap_return(void *context, const struct image_symbol *function, uint64_t address,
                             const struct instruction *instruction)
{
    struct handler_search *search = context;
    (void)address;
    if (instruction->flow == FLOW_TRAP_RETURN)
        search->good &= map_put(search->handlers, function->address, 0, LIKELY_HANDLER);
}

bool code_find_handlers(const struct image *image, struct map *handlers)
{
    const struct image_info *info = image_info(image);
    if (info->cpu->vector_table)
        return info->stack_top == 0 || read_vector_table(image, handlers);
    struct handler_search search = {handlers, true};
    visit_code(image, &search, note_trap_return);
    return search.good;
}

/* A load or store of one register, through another than the stack pointer. */
struct lone_transfer {
    uint64_t function;
    uint64_t address;
    unsigned base;
    bool loads;
};

struct watch_search {
    const struct image *image;
    void *context;
    void (*found)(void *context, struct watch watch);
    /* The slots of the first and the last register that every task switch must save. */
    uint64_t first;
    uint64_t last;
    struct lone_transfer of_first;
    struct lone_transfer of_last;
};

/* Ordinary code moves one such register to a structure all the time, but seldom both. */
static void note_lone_transfer(struct watch_search *search, struct lone_transfer transfer,
                               uint64_t moved)
{
    *(moved == search->first ? &search->of_first : &search->of_last) = transfer;
    const struct lone_transfer *other =
        moved == search->first ? &search->of_last : &search->of_first;
    if (other->function == transfer.function && other->base == transfer.base &&
        other->loads == transfer.loads)
        search->found(search->context, (struct watch){search->of_first.address, WATCH_MEMORY});
}

static void note_watch(void *context, const struct image_symbol *function, uint64_t address,
                       const struct instruction *instruction)
{
    struct watch_search *search = context;
    uint64_t moved = instruction->loads | instruction->stores;
    const struct cpu *cpu = image_info(search->image)->cpu;
    bool on_stack = instruction->base == cpu->sp;
    if (moved & search->first && (on_stack || moved != search->first))
        search->found(search->context,
                      (struct watch){address, WATCH_MEMORY,
                                     cpu->address_size * count_slots(moved & (search->first - 1))});
    else if (!on_stack && (moved == search->first || moved == search->last))
        note_lone_transfer(search,
                           (struct lone_transfer){function->address, address, instruction->base,
                                                  instruction->loads != 0},
                           moved);
    /* The first byte of the instruction after a sleep counts as asleep too. */
    if (image_is_asleep(search->image, address + 1))
        search->found(search->context, (struct watch){address, WATCH_SLEEP});
}

void code_list_watches(const struct image *image, void *context,
                       void (*found)(void *context, struct watch watch))
{
    const struct cpu *cpu = image_info(image)->cpu;
    if (!cpu)
        return;
    uint64_t preserved = cpu->preserved & ~slot_bit(cpu->sp);
    struct watch_search search = {image,
                                  context,
                                  found,
                                  .first = preserved & (0 - preserved),
                                  .of_first.function = NO_FUNCTION,
                                  .of_last.function = NO_FUNCTION};
    for (search.last = preserved; search.last & (search.last - 1);)
        search.last &= search.last - 1;
    visit_code(image, &search, note_watch);
}
