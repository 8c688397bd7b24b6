/* How much stack a function holds at each of its instructions. */
#ifndef UNWIND_FRAME_SIZES_H
#define UNWIND_FRAME_SIZES_H

#include "image/module.h"

struct frame_size {
    uint32_t bytes; /* With the return address, where a call pushes that. */
    bool is_exact;  /* Else it is a lower bound, as after alloca. */
    bool is_reached;
};

/* An entry for every two bytes of one function. All zeros is an empty one. */
struct frame_sizes {
    struct frame_size *items;
    size_t count;
    size_t capacity;
};

/* Takes time in proportion to the function's size. False when memory runs out. */
bool frame_sizes_find(struct frame_sizes *sizes, struct module *module,
                      const struct module_function *function);

#endif
