/* Turns registers and stack memory into a call stack, on any CPU that has a row. */
#ifndef UNWIND_UNWIND_H
#define UNWIND_UNWIND_H

#include "image/image.h"

enum {
    UNWIND_MAX_DEPTH = 1024,
    /* What start-up code may leave unused at the top of a stack, for alignment or arguments. */
    UNWIND_TOP_SLACK = 32,
};

/* Reads come a word at a time, mostly at rising addresses: fetch blocks, and serve from them. */
struct memory_reader {
    void *context;
    /* False where the bytes cannot be had. */
    bool (*read)(void *context, uint64_t address, void *data, size_t size);
};

enum unwind_end {
    UNWIND_COMPLETE,    /* Reached the start-up code, or the entry of a task. */
    UNWIND_NO_MEMORY,   /* The reader refused `missing_address`. */
    UNWIND_NO_REGISTER, /* Needed a register that was not given. */
    UNWIND_NO_RULE,     /* Code outside the ELF, or code whose frame cannot be worked out. */
    UNWIND_CORRUPT,     /* A return address that follows no call, or a stack that does not rise. */
    UNWIND_TOO_DEEP,
};

struct unwind_result {
    enum unwind_end end; /* All but UNWIND_COMPLETE mean that the stack is cut short. */
    uint64_t missing_address;
    bool is_task; /* It is whole, and leads to neither main nor the start-up code. */
    /* The frames up to the entry of the outermost handler; 0 where there is none. */
    size_t handler_depth;
    size_t depth; /* At least 1. */
    /* The leaf first. The PC and interrupted PCs are exact; return addresses are less 1. */
    uint64_t addresses[UNWIND_MAX_DEPTH];
};

/*
 * `registers` must hold the PC, and should hold SP, the link register and the row's `preserved`
 * ones, where frame pointers live. Leaving a handler may also take the slots of
 * unwind_handler_slots. `stack_top` is just past the stack that SP is in, or 0 where unknown; a
 * frame that reaches it is the last. The image keeps the rules that it works out. Fails only for
 * want of memory.
 */
enum status unwind_stack(struct image *image, const struct registers *registers,
                         const struct memory_reader *memory, uint64_t stack_top,
                         struct unwind_result *result, struct error *err);

/* Does the work that would otherwise slow the first stacks down. */
enum status unwind_prepare(struct image *image, struct error *err);
/* Such as Cortex-M's PSP and RISC-V's mepc; one bit each. */
uint64_t unwind_handler_slots(const struct cpu *cpu);
/*
 * Of a task's whole stack, the leaf first: the start of its entry function, or 0. That is the
 * outermost one, or the next where that only calls it through a pointer.
 */
uint64_t unwind_task_entry(const struct image *image, const uint64_t *addresses, size_t depth);

/* A few words for a message: "the stack is corrupt". */
const char *unwind_end_text(enum unwind_end end);

#endif
