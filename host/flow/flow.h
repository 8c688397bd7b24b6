/*
 * Turns a trace of the blocks that ran into exact instruction counts, call stacks and call counts.
 * A block is a run of instructions that is entered only at its first. Whoever has such a trace
 * defines each block once, and then says which one runs, in order.
 */
#ifndef FLOW_FLOW_H
#define FLOW_FLOW_H

#include "event/sink.h"

struct flow_analyser;

/* The sink is borrowed. To follow calls, `with_stacks`, its image must be of a supported CPU. */
enum status flow_create(struct sink *sink, bool with_stacks, struct flow_analyser **flow,
                        struct error *err);
void flow_free(struct flow_analyser *flow);
/* Instructions past this many, from the start and on all cores, are ignored. */
void flow_set_limit(struct flow_analyser *flow, uint64_t instructions);

/* Blocks are numbered from 0. `sizes` has the bytes of each of `length` instructions, at least 1.
 */
enum status flow_define_block(struct flow_analyser *flow, uint64_t address, const uint8_t *sizes,
                              uint32_t length, struct error *err);
/* The last block is over, and this one begins. Gives STATUS_END at the limit. */
enum status flow_begin_block(struct flow_analyser *flow, uint32_t number, struct error *err);
/* The running block was left after only that many instructions. */
enum status flow_cut_block(struct flow_analyser *flow, uint32_t length, struct error *err);
/* The blocks that follow run on that core. The first ones run on core 0. */
enum status flow_switch_core(struct flow_analyser *flow, uint32_t number, struct error *err);
/* An instruction of the running block, which code_list_watches named, touched memory. */
enum status flow_store(struct flow_analyser *flow, uint32_t address, struct error *err);
void flow_load(struct flow_analyser *flow, uint32_t address);

/* Calls are passed on at once, and instructions here. `last` also counts the running block. */
enum status flow_flush(struct flow_analyser *flow, bool last, struct error *err);

#endif
