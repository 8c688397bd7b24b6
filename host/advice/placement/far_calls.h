/* What a call costs in bytes once its callee is in another memory, beyond a branch's reach. */
#ifndef ADVICE_PLACEMENT_FAR_CALLS_H
#define ADVICE_PLACEMENT_FAR_CALLS_H

#include "advice/placement/knapsack.h"
#include "advice/placement/sections.h"

struct far_calls {
    unsigned veneer_size; /* Of the stub that the linker adds for each such callee. */
    unsigned call_size;   /* Where the linker lengthens the call instead; else 0. */
};

struct far_calls far_calls_of(const struct module *module);
/* Whether the linker made that function, as a veneer. */
bool far_calls_is_veneer(const char *symbol);
/* Appends the section's calls to those of the knapsack. False when memory runs out. */
bool far_calls_find(const struct module *module, struct far_calls costs,
                    const struct input_section *section, struct knapsack *knapsack);

#endif
