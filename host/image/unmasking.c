#include "image/unmasking.h"

#include "base/cursor.h"
#include "cpu/debug.h"
#include "cpu/instruction.h"
#include "image/module.h"

#define EXTERNAL_MEMORY UINT32_C(0x60000000)
#define EXTERNAL_MEMORY_END UINT32_C(0xa0000000)
#define RP2_FLASH UINT32_C(0x10000000)
#define RP2_FLASH_END UINT32_C(0x12000000)
#define RP2040_VECTORS UINT32_C(0x10000100)
#define RP2350_MARKER UINT32_C(0xffffded3)

enum {
    RP2350_MARKER_SPAN = 4096,
    /* Arm's manuals allow two after CPSIE; barriers and delay slots come on top. */
    LATE_INSTRUCTIONS = 3,
    LATE_BYTES = 4 * LATE_INSTRUCTIONS,
    /* Of the search for an unmasking that jumps to the PC, or that ends a function. */
    SEARCH_BYTES = 256,
};

/* Whether a path of at most `steps` instructions leads from one address to the other. */
static bool leads_to(const struct module *module, uint64_t from, uint64_t to, unsigned steps)
{
    struct instruction instruction;
    for (; from != to && steps && module_decode(module, from, &instruction); steps--) {
        if (instruction.flow == FLOW_JUMP && to - instruction.target < 4 * (uint64_t)steps)
            return true;
        if (instruction.flow == FLOW_JUMP_REGISTER && !instruction.conditional)
            return false;
        from += instruction.size;
    }
    return from == to;
}

/* An unmasking in [start, end) that leads to `pc`; or any, where `pc` is null. */
static enum unmasking search(const struct module *module, uint64_t start, uint64_t end,
                             const uint64_t *pc)
{
    for (uint64_t at = start & ~UINT64_C(1); at < end; at += 2) {
        enum unmasking unmasking = module_unmasking_at(module, at);
        if (unmasking != UNMASKS_NOTHING && at != (pc ? *pc : end) &&
            (!pc || leads_to(module, at, *pc, 1 + LATE_INSTRUCTIONS)))
            return unmasking;
    }
    return UNMASKS_NOTHING;
}

/* Of a short function, such as the one that ends a critical section, that has just returned. */
static enum unmasking search_callee(const struct module *module, uint64_t start, uint64_t pc)
{
    for (uint64_t at = pc; at > start && pc - at < LATE_BYTES / 2; at -= 2) {
        struct instruction call;
        if (!module_follows_call(module, at, &call) || call.flow != FLOW_CALL)
            continue;
        const struct module_function *callee = module_function_at(module, call.target);
        if (callee && callee->end - callee->start <= SEARCH_BYTES)
            return search(module, callee->start, callee->end, NULL);
    }
    return UNMASKS_NOTHING;
}

enum unmasking image_unmasking_before(const struct image *image, uint64_t pc)
{
    const struct module *module = image_module_at(image, pc);
    const struct module_function *function =
        module ? module_function_at(module, pc -= module->offset) : NULL;
    if (!function)
        return UNMASKS_NOTHING;
    uint64_t near = pc - function->start > LATE_BYTES ? pc - LATE_BYTES : function->start;
    uint64_t start = pc - function->start > SEARCH_BYTES ? pc - SEARCH_BYTES : function->start;
    uint64_t end = function->end - pc > SEARCH_BYTES ? pc + SEARCH_BYTES : function->end;
    enum unmasking unmasking = search(module, near, pc, &pc);
    if (unmasking == UNMASKS_NOTHING)
        unmasking = search(module, start, end, &pc);
    return unmasking == UNMASKS_NOTHING ? search_callee(module, function->start, pc) : unmasking;
}

bool image_is_near_entry(const struct image *image, uint64_t pc)
{
    struct image_symbol function;
    return image_function_at(image, pc, &function) && pc - function.address < LATE_BYTES / 2;
}

/* The RP2040's code follows its second-stage loader; the RP2350's has a marker near its start. */
static bool is_for_raspberry_pi(const struct image *image)
{
    for (uint64_t at = RP2_FLASH; at < RP2_FLASH + RP2350_MARKER_SPAN; at += 4) {
        const uint8_t *word = image_bytes(image, at, 4);
        if (word && bytes_load(word, 4, false) == RP2350_MARKER)
            return true;
    }
    return image_info(image)->vector_table == RP2040_VECTORS;
}

bool image_is_in_external_flash(const struct image *image, uint64_t pc)
{
    if (cpu_debug_of(image_info(image)->cpu)->unit != DEBUG_UNIT_CORTEX_M)
        return false;
    return (pc >= EXTERNAL_MEMORY && pc < EXTERNAL_MEMORY_END) ||
           (pc >= RP2_FLASH && pc < RP2_FLASH_END && is_for_raspberry_pi(image));
}
