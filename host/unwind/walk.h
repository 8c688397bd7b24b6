/* The state of one walk up a stack, and its smallest steps, for this folder alone. */
#ifndef UNWIND_WALK_H
#define UNWIND_WALK_H

#include "base/cursor.h"
#include "cpu/instruction.h"
#include "unwind/rule.h"
#include "unwind/unwind.h"

struct walk {
    struct image *image;
    const struct image_info *info;
    const struct memory_reader *memory;
    struct unwind_result *result;
    uint64_t address_mask;
    uint64_t stack_top;

    /* A saved register is read only if it is needed. Until then its slot holds its address. */
    struct registers registers;
    uint64_t unread;
    struct code_site site;
    bool stalled;            /* The last step did not move SP. */
    size_t depth_at_throw;   /* Where a throw was passed; else 0. */
    bool throw_freed_locals; /* The second guess at how far it is with its present frame. */
    bool in_handler;         /* False where the CPU cannot tell. */
    unsigned handlers_run;
    bool second_mode; /* The second guess at the mode that a handler returns to. */
    bool guessed_mode;
    bool returned_to_nothing; /* To 0 or to all ones. */
    bool in_fault;            /* Which may have struck in another handler, and share its code. */
    unsigned interrupt;       /* Whose handler it is in; 0 where the CPU cannot tell. */
    bool passed_main;
    bool out_of_memory;
};

/* Each step gives false once the walk is over. */
static inline bool stop(struct walk *walk, enum unwind_end end)
{
    walk->result->end = end;
    return false;
}

static inline bool read_word(struct walk *walk, uint64_t address, uint64_t *value)
{
    uint8_t bytes[8];
    unsigned size = walk->info->address_size;
    if (address % 2 || address > walk->address_mask - size + 1)
        return stop(walk, UNWIND_CORRUPT);
    if (!walk->memory->read(walk->memory->context, address, bytes, size)) {
        walk->result->missing_address = address;
        return stop(walk, UNWIND_NO_MEMORY);
    }
    *value = bytes_load(bytes, size, walk->info->big_endian);
    return true;
}

static inline bool read_register(struct walk *walk, unsigned slot, uint64_t *value)
{
    uint64_t *kept = &walk->registers.value[slot];
    if (!registers_has(&walk->registers, slot))
        return stop(walk, UNWIND_NO_REGISTER);
    if (walk->unread & slot_bit(slot) && !read_word(walk, *kept, kept))
        return false;
    walk->unread &= ~slot_bit(slot);
    *value = *kept & walk->address_mask;
    return true;
}

/* The term's base plus its offset. */
static inline bool add_up(struct walk *walk, struct term term, uint64_t *sum)
{
    uint64_t base = 0;
    if (term.kind == TERM_UNKNOWN)
        return stop(walk, UNWIND_NO_RULE);
    if (term.base != CPU_NONE && !read_register(walk, (unsigned)term.base, &base))
        return false;
    *sum = (base + (uint64_t)(int64_t)term.offset) & walk->address_mask;
    return true;
}

static inline uint64_t stack_pointer(const struct walk *walk)
{
    return walk->registers.value[walk->info->cpu->sp] & walk->address_mask;
}

static inline bool add_frame(struct walk *walk, struct code_site site)
{
    struct unwind_result *result = walk->result;
    if (result->depth == UNWIND_MAX_DEPTH)
        return stop(walk, UNWIND_TOO_DEEP);
    result->addresses[result->depth++] = site.address - !site.exact;
    walk->site = site;
    return true;
}

static inline const struct site_facts *facts_at(struct walk *walk, struct code_site site)
{
    const struct site_facts *facts = site_facts_at(walk->image, site);
    walk->out_of_memory |= !facts;
    return facts;
}

#endif
