/*
 * Turns a trace of the blocks that ran into exact instruction counts, call stacks and call counts.
 * A block is a run of instructions that is entered only at its first. Whoever has such a trace
 * defines each block once, and then says which one runs, in order.
 */
#ifndef FLOW_FLOW_H
#define FLOW_FLOW_H

#include "profile/profile.h"

struct flow;
struct image;

/* Both are borrowed. */
struct flow_settings {
    const struct image *image;
    struct profile *profile;
    bool stacks; /* Follow calls. It needs an image of a supported CPU. */
};

enum status flow_create(const struct flow_settings *settings, struct flow **flow,
                        struct error *err);
void flow_free(struct flow *flow);
/* Instructions past this many, from the start and on all cores, are ignored. */
void flow_set_limit(struct flow *flow, uint64_t instructions);

/* Blocks are numbered from 0. `sizes` has the bytes of each of `length` instructions, at least 1. */
enum status flow_define_block(struct flow *flow, uint64_t address, const uint8_t *sizes,
                              uint32_t length, struct error *err);
/* The last block is over, and this one begins. Gives STATUS_END at the limit. */
enum status flow_begin_block(struct flow *flow, uint32_t number, struct error *err);
/* The running block was left after only that many instructions. */
enum status flow_cut_block(struct flow *flow, uint32_t length, struct error *err);
/* The blocks that follow run on that core. The first ones run on core 0. */
enum status flow_switch_core(struct flow *flow, uint32_t number, struct error *err);
/* An instruction of the running block, which code_list_watches named, touched memory. */
enum status flow_store(struct flow *flow, uint32_t address, struct error *err);
void flow_load(struct flow *flow, uint32_t address);

/* Calls are passed on at once, and instructions here. `last` also counts the running block. */
enum status flow_flush(struct flow *flow, bool last, struct error *err);

#endif
