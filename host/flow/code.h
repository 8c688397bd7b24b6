/* What following a trace needs to know of the firmware's code. */
#ifndef FLOW_CODE_H
#define FLOW_CODE_H

#include "base/map.h"

struct image;

#define NO_FUNCTION UINT64_MAX
/* In place of an interrupt's number: the function only looks like a handler. */
#define LIKELY_HANDLER 0

/* Where a block begins. */
struct block_entry {
    uint64_t address;
    uint64_t function;     /* Its first address, or NO_FUNCTION. */
    bool starts_function;  /* To come here from another function is to call this one. */
    bool is_stub;          /* It begins with a jump through a register. */
    bool ends_system_call; /* The kernel's functions return there, in place of their callers. */
    bool is_root;          /* Set by the caller: see flow_kernel. */
};

enum exit_kind {
    EXIT_FALL_THROUGH,
    EXIT_CALL,
    EXIT_JUMP,
    EXIT_CALL_INDIRECT,
    EXIT_JUMP_INDIRECT, /* Or any instruction that cannot be read. */
    EXIT_RETURN,
    EXIT_TRAP_RETURN,
};

/* The instruction by which a block is left. Any of them may be conditional. */
struct block_exit {
    uint64_t address;
    uint64_t next; /* After it and its delay slot; so also a call's return address. */
    uint64_t target;
    uint64_t function;
    enum exit_kind kind;
    bool is_outside_elf;    /* It is in no ELF that we have. */
    bool before_delay_slot; /* The block ended between it and its delay slot. */
};

struct block_entry code_block_entry(const struct image *image, uint64_t address);
/* For `count` instructions, at least one, that begin at `address` and have those sizes. */
struct block_exit code_block_exit(const struct image *image, uint64_t address, const uint8_t *sizes,
                                  size_t count);

/* Whether the function only calls a task's entry function, through a pointer. */
bool code_is_trampoline(const struct image *image, uint64_t function);

/*
 * Maps (address, 0) to an interrupt's number, for each handler that the ELF gives away. False when
 * memory runs out.
 */
bool code_find_handlers(const struct image *image, struct map *handlers);

/* An instruction of which a trace should tell more than that it ran. */
enum watch_kind {
    WATCH_SLEEP,
    WATCH_MEMORY, /* It may save or restore a task's registers: see flow_store and flow_load. */
};

struct watch {
    uint64_t address;
    enum watch_kind kind;
    /* What to add to the lowest address that it moves, so that a push and its pop give the same. */
    unsigned offset;
};

void code_list_watches(const struct image *image, void *context,
                       void (*found)(void *context, struct watch watch));

#endif
