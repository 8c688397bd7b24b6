/*
 * Turns a trace of the blocks that ran into exact instruction counts, call stacks and call counts.
 * A block is a run of instructions that is entered only at its first. Whoever has such a trace
 * defines each block once, and then says which one runs, in order.
 */
#ifndef FLOW_FLOW_H
#define FLOW_FLOW_H

#include "event/sink.h"

struct flow_analyser;

/* What is known of the firmware's kernel. Each function may be null. */
struct flow_kernel {
    void *context;
    /* Whether no stack goes beyond the function at that address. */
    bool (*is_root)(void *context, uint64_t function);
    /* Sets the task of a thread that has begun with that stack, the innermost address first. */
    enum status (*name_task)(void *context, const uint64_t *addresses, size_t depth, uint32_t *task,
                             struct error *err);
    /* The current task, which seemed new, is that earlier one: it has only changed its name. */
    enum status (*rename_task)(void *context, uint32_t earlier, struct error *err);
};

struct flow_task {
    uint32_t number;   /* In the sink; 0 for none. */
    bool is_scheduler; /* It stands for the kernel's waiting with no task. */
    bool shares_stack; /* It may run with no switch of stacks, as a handler of events does. */
};

/* The sink is borrowed. To follow calls, `with_stacks`, its image must be of a supported CPU. */
enum status flow_create(struct sink *sink, bool with_stacks, struct flow_kernel kernel,
                        struct flow_analyser **flow, struct error *err);
void flow_free(struct flow_analyser *flow);
/*
 * Gives what follows a time: its instructions at that rate, and the sleep. With `traces`, which
 * needs stacks, every call, interrupt and task switch also becomes a trace event.
 */
void flow_start_clock(struct flow_analyser *flow, double rate, bool traces);
/* The seconds that all cores have slept, from the start. */
enum status flow_set_sleep(struct flow_analyser *flow, double slept, struct error *err);
/* Instructions past this many, from the start and on all cores, are ignored. */
void flow_set_limit(struct flow_analyser *flow, uint64_t instructions);

/* Blocks are numbered from 0. `sizes` has the bytes of each of `length` instructions, from 1 to
 * 65,535.
 */
enum status flow_define_block(struct flow_analyser *flow, uint64_t address, const uint8_t *sizes,
                              uint32_t length, struct error *err);
/* These blocks begin, each as the one before it ends. Gives STATUS_END at the limit. */
enum status flow_run_blocks(struct flow_analyser *flow, const uint32_t *numbers, size_t count,
                            struct error *err);
/* The running block was left after only that many instructions. */
enum status flow_cut_block(struct flow_analyser *flow, uint32_t length, struct error *err);
/* The blocks that follow run on that core. The first ones run on core 0. */
enum status flow_switch_core(struct flow_analyser *flow, uint32_t number, struct error *err);
/* An instruction of the running block, which code_list_watches named, touched memory. */
enum status flow_store(struct flow_analyser *flow, uint32_t address, struct error *err);
void flow_load(struct flow_analyser *flow, uint32_t address);
/* The running block is over, and has made this the kernel's current task. */
enum status flow_set_task(struct flow_analyser *flow, struct flow_task task, struct error *err);

/* Calls are passed on at once, and instructions here. `last` also counts the running block. */
enum status flow_flush(struct flow_analyser *flow, bool last, struct error *err);

#endif
