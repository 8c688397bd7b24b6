/* What following a trace needs to know of the firmware's code. */
#ifndef FLOW_CODE_H
#define FLOW_CODE_H

#include "base/buffer.h"
#include "base/map.h"

struct image;

#define NO_FUNCTION UINT64_MAX
/* In place of an interrupt's number: the function only looks like a handler. */
#define LIKELY_HANDLER 0

/* Where a block begins. */
struct arrival {
    uint64_t address;
    uint64_t function; /* Its first address, or NO_FUNCTION. */
    bool is_entry;     /* To come here from another function is to call this one. */
    bool is_stub;      /* It begins with a jump through a register. */
};

enum departure_kind {
    DEPART_ONWARD,
    DEPART_CALL,
    DEPART_JUMP,
    DEPART_CALL_INDIRECT,
    DEPART_JUMP_INDIRECT, /* Or any instruction that cannot be read. */
    DEPART_RETURN,
    DEPART_TRAP_RETURN,
};

/* The instruction by which a block is left. Any of them may be conditional. */
struct departure {
    uint64_t address;
    uint64_t next; /* After it and its delay slot; so also a call's return address. */
    uint64_t target;
    uint64_t function;
    enum departure_kind kind;
    bool is_foreign;  /* It is in no ELF that we have. */
    bool awaits_slot; /* The block ended between it and its delay slot. */
};

struct arrival blocks_arrival(const struct image *image, uint64_t address);
/* For `count` instructions, at least one, that begin at `address` and have those sizes. */
struct departure blocks_departure(const struct image *image, uint64_t address, const uint8_t *sizes,
                                  size_t count);

/*
 * Maps (address, 0) to an interrupt's number, for each handler that the ELF gives away. False when
 * memory runs out.
 */
bool blocks_find_handlers(const struct image *image, struct map *handlers);

/*
 * Appends a blocks_watch for each instruction that sleeps and, with `for_stacks`, for each that may
 * save or restore a task's registers.
 */
void blocks_list_watches(const struct image *image, bool for_stacks, struct buffer *watches);

#endif
