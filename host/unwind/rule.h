/* How to get from the registers at one address to the caller's, for this folder alone. */
#ifndef UNWIND_RULE_H
#define UNWIND_RULE_H

#include "image/module.h"

/* A value, in terms of the registers at the address. */
struct term {
    int32_t offset;
    int8_t base; /* A slot; or CPU_NONE, for a constant. */
    enum term_kind {
        TERM_UNKNOWN,
        TERM_SUM,  /* Base plus offset. */
        TERM_LOAD, /* The word at base plus offset. */
    } kind;
};

struct unwind_rule {
    enum {
        RULE_MISSING,
        RULE_OUTERMOST, /* There is no caller. */
        RULE_FOUND,
    } state;
    struct term caller_sp; /* A sum. */
    struct term return_address;
    /* Only the preserved slots, but all under HELPER_THROWS. */
    struct term preserved[CPU_MAX_REGISTERS];
};

static inline struct term term_make(enum term_kind kind, int base, int64_t offset)
{
    bool fits = offset >= INT32_MIN && offset <= INT32_MAX;
    return fits ? (struct term){(int32_t)offset, (int8_t)base, kind} : (struct term){0};
}

static inline bool term_is_register(struct term term, int slot)
{
    return term.kind == TERM_SUM && term.base == slot && term.offset == 0;
}

/*
 * table_rule.c: from the unwind tables. `blank` tells whether the function's record says nothing
 * but the default. False when memory runs out.
 */
bool rule_from_table(struct module *module, uint64_t address, struct unwind_rule *rule,
                     bool *blank);

/* code_paths.c: rules from following the code. Each is false when memory runs out. */

/* From the function's entry to `address`; with `in_call`, into the call that is there. */
bool rule_from_entry(struct module *module, uint64_t address, bool in_call,
                     struct unwind_rule *rule);
/*
 * From `address` to a return: a near one, or with `far`, past any calls. Sets `unclear` where a
 * path ends in a jump that may or may not leave the function.
 */
bool rule_from_exit(struct module *module, uint64_t address, bool far, struct unwind_rule *rule,
                    bool *unclear);
/* The frame at the function's first jump through a table, which its cases share. */
bool rule_from_switch(struct module *module, uint64_t address, struct unwind_rule *rule);
/* Whether the instruction calls a HELPER_POPS. */
bool code_is_popping_call(const struct module *module, const struct instruction *instruction);
/* Whether a path through the function ends in a return from a trap. */
bool code_is_trap_handler(struct module *module, const struct module_function *function,
                          bool *answer);

/* rule_choice.c: the best rule of all, kept for next time. */
struct code_site {
    uint64_t address;
    bool exact; /* A PC, as opposed to a return address. */
};

/* See system_calls.h. */
enum system_call_part {
    SYSTEM_CALL_NONE,
    SYSTEM_CALL_STUB,
    SYSTEM_CALL_EXIT,
};

struct site_facts {
    struct unwind_rule rule;
    enum system_call_part system_call;
    uint64_t function; /* Its start. */
    bool in_code;      /* Nothing below is set without it. */
    bool in_main;
    bool in_reset_handler;
    bool switches_tasks; /* It is the handler of the interrupt that kernels switch tasks in. */
    bool handles_traps;  /* On a CPU whose handlers return by an instruction of their own. */
    enum cpu_helper_kind helper;
    bool has_finished; /* Millicode has only to return: its caller is as it will be then. */

    /* Of a return address. */
    bool follows_call;
    bool starts_function;
    uint64_t callee; /* 0 for a call through a register. */
};

/* millicode.c: replaces the rule for a PC, if the function is millicode. */
void millicode_describe(const struct module *module, const struct module_function *function,
                        uint64_t address, struct site_facts *facts);

/* Valid until the next call. Null when memory runs out. */
const struct site_facts *site_facts_at(struct image *image, struct code_site site);

/* The start of each function that the code calls by name, as keys. Null when memory runs out. */
const struct map *site_callees(struct image *image);

#endif
