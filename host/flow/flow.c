#include "flow/flow.h"

#include "base/vector.h"
#include "flow/tracer.h"

#include <math.h>
#include <string.h>

enum {
    MAX_CORES = UINT8_MAX + 1,
    /* Each costs some 200 bytes, and every place that is interrupted takes a copy of the handler.
     */
    MAX_INSTRUCTIONS_BELOW_INTERRUPTED = 100000,
};

#define NO_BLOCK UINT32_MAX

struct block {
    struct block_entry start;
    struct block_exit end; /* When it runs whole. */
    size_t first_size;     /* In the flow's `sizes`. */
    uint32_t length;
    uint32_t last_tally; /* Most likely the next one too. */
};

/* It has no padding, so that two words compare it. */
struct tally_key {
    uint32_t stack;
    uint32_t block;
    uint32_t task : 24;
    uint32_t core : 8;
    uint16_t interrupt;
    uint16_t length;
};

/* How often the first `length` instructions of a block ran on one stack, since the last flush. */
struct tally {
    struct tally_key key;
    uint64_t runs;
    uint32_t successor; /* The tally that came after it last time. */
};

struct core {
    struct call_stacks stacks;
    struct traced_core traced;
    bool has_left;
    struct block_exit left_by; /* The end of the last block that ran on it. */
    bool in_delay_slot;        /* Of `left_by`. */
};

struct flow_analyser {
    struct sink *sink;
    bool with_stacks;
    struct flow_kernel kernel;
    uint64_t counted;
    uint64_t limit;
    bool reached_limit;

    double rate; /* 0 where there is no clock. */
    double slept;
    double slice_begin;
    double slice_end;
    uint64_t flush_at; /* The count at which the slice ends, unless the core sleeps first. */
    bool traces;
    struct tracer tracer;

    VECTOR(struct block) blocks;
    VECTOR(uint8_t) sizes;
    VECTOR(struct tally) tallies;
    VECTOR(uint32_t) unflushed;
    struct map tally_index;
    size_t tallied_in_handlers;
    uint32_t last_tally;

    struct core *cores[MAX_CORES];
    uint8_t core;
    uint32_t running;
    uint32_t running_length;
};

static enum status select_core(struct flow_analyser *flow, uint32_t number, struct error *err)
{
    if (number >= MAX_CORES)
        return error_set(err, "the machine has more than %d cores", MAX_CORES);
    flow->core = (uint8_t)number;
    if (flow->cores[number])
        return STATUS_OK;
    struct core *core = calloc(1, sizeof *core);
    if (!core)
        return error_no_memory(err);
    flow->cores[number] = core;
    return flow->with_stacks
               ? call_stacks_start(&core->stacks, flow->sink, flow->core, flow->kernel, err)
               : STATUS_OK;
}

enum status flow_create(struct sink *sink, bool with_stacks, struct flow_kernel kernel,
                        struct flow_analyser **flow, struct error *err)
{
    *flow = calloc(1, sizeof **flow);
    if (!*flow)
        return error_no_memory(err);
    (*flow)->sink = sink;
    (*flow)->with_stacks = with_stacks;
    (*flow)->kernel = kernel;
    (*flow)->running = NO_BLOCK;
    (*flow)->last_tally = MAP_NONE;
    (*flow)->limit = UINT64_MAX;
    (*flow)->flush_at = UINT64_MAX;
    (*flow)->tracer.sink = sink;
    enum status status = select_core(*flow, 0, err);
    if (status != STATUS_OK) {
        flow_free(*flow);
        *flow = NULL;
    }
    return status;
}

void flow_free(struct flow_analyser *flow)
{
    if (!flow)
        return;
    for (size_t i = 0; i < MAX_CORES; i++) {
        if (!flow->cores[i])
            continue;
        call_stacks_free(&flow->cores[i]->stacks);
        traced_core_free(&flow->cores[i]->traced);
        free(flow->cores[i]);
    }
    tracer_free(&flow->tracer);
    vector_free(&flow->blocks);
    vector_free(&flow->sizes);
    vector_free(&flow->tallies);
    vector_free(&flow->unflushed);
    map_free(&flow->tally_index);
    free(flow);
}

static double time_now(const struct flow_analyser *flow)
{
    return (double)flow->counted / flow->rate + flow->slept;
}

/* Slices end at round times, so that a range with round ends has exact counts. */
static void begin_slice(struct flow_analyser *flow)
{
    double length = flow->traces ? TRACED_TIME_RESOLUTION : USUAL_TIME_RESOLUTION;
    flow->slice_begin = time_now(flow);
    flow->slice_end = (floor(flow->slice_begin / length + 1e-6) + 1) * length;
    flow->flush_at = saturating_round((flow->slice_end - flow->slept) * flow->rate);
}

void flow_start_clock(struct flow_analyser *flow, double rate, bool traces)
{
    flow->rate = rate;
    flow->traces = traces;
    begin_slice(flow);
}

enum status flow_set_sleep(struct flow_analyser *flow, double slept, struct error *err)
{
    if (flow->rate == 0 || slept <= flow->slept)
        return STATUS_OK;
    bool ends_slice = flow->traces || time_now(flow) + slept - flow->slept >= flow->slice_end;
    enum status status = ends_slice ? flow_flush(flow, false, err) : STATUS_OK;
    flow->slept = slept;
    if (ends_slice)
        begin_slice(flow);
    flow->flush_at = saturating_round((flow->slice_end - slept) * flow->rate);
    return status;
}

void flow_set_limit(struct flow_analyser *flow, uint64_t instructions)
{
    flow->limit = instructions;
}

static struct block_exit exit_of(const struct flow_analyser *flow, const struct block *block,
                                 uint32_t length)
{
    return code_block_exit(flow->sink->image, block->start.address,
                           flow->sizes.items + block->first_size, length);
}

enum status flow_define_block(struct flow_analyser *flow, uint64_t address, const uint8_t *sizes,
                              uint32_t length, struct error *err)
{
    struct block block = {.start.address = address,
                          .first_size = flow->sizes.count,
                          .length = length,
                          .last_tally = MAP_NONE};
    for (uint32_t i = 0; i < length; i++) {
        if (!vector_push(&flow->sizes, sizes[i]))
            return error_no_memory(err);
    }
    if (flow->with_stacks) {
        block.start = code_block_entry(flow->sink->image, block.start.address);
        block.start.is_root = block.start.starts_function && flow->kernel.is_root &&
                              flow->kernel.is_root(flow->kernel.context, address);
        block.end = exit_of(flow, &block, length);
    }
    return vector_push(&flow->blocks, block) ? STATUS_OK : error_no_memory(err);
}

/* Gives MAP_NONE when memory runs out. */
static uint32_t find_tally(struct flow_analyser *flow, struct tally_key wanted)
{
    uint64_t words[2];
    _Static_assert(sizeof words == sizeof wanted, "a key is two words");
    memcpy(words, &wanted, sizeof words);
    uint32_t index = map_get(&flow->tally_index, words[0], words[1]);
    if (index != MAP_NONE)
        return index;
    flow->tallied_in_handlers += wanted.interrupt ? wanted.length : 0;
    if (flow->tallied_in_handlers > MAX_INSTRUCTIONS_BELOW_INTERRUPTED)
        flow->cores[flow->core]->stacks.roots_handlers = true;
    index = (uint32_t)flow->tallies.count;
    bool added = vector_push(&flow->tallies, ((struct tally){wanted, .successor = MAP_NONE})) &&
                 map_put(&flow->tally_index, words[0], words[1], index);
    return added ? index : MAP_NONE;
}

static bool is_tally(const struct flow_analyser *flow, uint32_t index, struct tally_key wanted)
{
    return index != MAP_NONE &&
           memcmp(&flow->tallies.items[index].key, &wanted, sizeof wanted) == 0;
}

/* The index is too large for any cache, and programs repeat themselves: so guess first. */
static inline bool count_run(struct flow_analyser *flow, struct block *block, uint32_t length)
{
    const struct call_stacks *stacks = &flow->cores[flow->core]->stacks;
    const struct thread *thread = &stacks->running;
    bool in_handler = thread->interrupt && thread->interrupt != stacks->waiting_in;
    struct tally_key wanted = {thread->stack,
                               flow->running,
                               in_handler ? 0 : thread->task & 0xffffff,
                               flow->core,
                               in_handler ? thread->interrupt : 0,
                               (uint16_t)length};
    uint32_t previous = flow->last_tally;
    uint32_t index = previous == MAP_NONE ? MAP_NONE : flow->tallies.items[previous].successor;
    if (!is_tally(flow, index, wanted)) {
        index = is_tally(flow, block->last_tally, wanted) ? block->last_tally
                                                          : find_tally(flow, wanted);
        if (index == MAP_NONE)
            return false;
        if (previous != MAP_NONE)
            flow->tallies.items[previous].successor = index;
    }
    flow->last_tally = block->last_tally = index;
    return flow->tallies.items[index].runs++ > 0 || vector_push(&flow->unflushed, index);
}

static void note_exit(struct flow_analyser *flow, const struct block *block, uint32_t length)
{
    struct core *core = flow->cores[flow->core];
    core->has_left = true;
    if (core->in_delay_slot && length == 1)
        core->left_by.before_delay_slot = false;
    else
        core->left_by = length == block->length ? block->end : exit_of(flow, block, length);
}

static inline enum status end_block(struct flow_analyser *flow, struct error *err)
{
    if (flow->running == NO_BLOCK)
        return STATUS_OK;
    struct block *block = &flow->blocks.items[flow->running];
    uint32_t length = flow->running_length;
    uint64_t allowed = flow->limit > flow->counted ? flow->limit - flow->counted : 0;
    if (length >= allowed) {
        length = (uint32_t)allowed;
        flow->reached_limit = true;
    }
    flow->counted += length;
    bool counted = length == 0 || count_run(flow, block, length);
    if (length > 0 && flow->with_stacks)
        note_exit(flow, block, length);
    flow->running = NO_BLOCK;
    return counted ? STATUS_OK : error_no_memory(err);
}

static enum status trace_block(struct flow_analyser *flow, const struct block *block,
                               struct error *err)
{
    struct core *core = flow->cores[flow->core];
    if (tracer_context_changed(&core->traced, &core->stacks) &&
        flow_flush(flow, false, err) != STATUS_OK)
        return STATUS_FAILED;
    return tracer_step(&flow->tracer, &core->traced, &core->stacks, &block->start,
                       (struct event_stamp){time_now(flow), true, flow->core}, err);
}

static enum status begin_block(struct flow_analyser *flow, uint32_t number, struct error *err)
{
    if (number >= flow->blocks.count)
        return error_set(err, "the trace runs a block that it has not defined");
    enum status status = end_block(flow, err);
    if (status == STATUS_OK && flow->counted >= flow->flush_at)
        status = flow_flush(flow, false, err);
    if (status != STATUS_OK)
        return status;
    if (flow->reached_limit)
        return STATUS_END;
    const struct block *block = &flow->blocks.items[number];
    flow->running = number;
    flow->running_length = block->length;

    struct core *core = flow->cores[flow->core];
    if (!core->has_left)
        return flow->traces && !core->traced.has_begun ? trace_block(flow, block, err) : STATUS_OK;
    core->has_left = false;
    const struct block_exit *from = &core->left_by;
    core->in_delay_slot = from->before_delay_slot && block->start.address > from->address &&
                          block->start.address < from->next;
    if (core->in_delay_slot)
        return STATUS_OK;
    status = call_stacks_step(&core->stacks, from, &block->start, err);
    return status == STATUS_OK && flow->traces ? trace_block(flow, block, err) : status;
}

enum status flow_run_blocks(struct flow_analyser *flow, const uint32_t *numbers, size_t count,
                            struct error *err)
{
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < count; i++)
        status = begin_block(flow, numbers[i], err);
    return status;
}

enum status flow_cut_block(struct flow_analyser *flow, uint32_t length, struct error *err)
{
    if (flow->running == NO_BLOCK || length > flow->running_length)
        return error_set(err, "the trace leaves a block at an instruction that was not running");
    flow->running_length = length;
    return STATUS_OK;
}

enum status flow_switch_core(struct flow_analyser *flow, uint32_t number, struct error *err)
{
    struct core *old = flow->cores[flow->core];
    enum status status = end_block(flow, err);
    if (status == STATUS_OK)
        status = select_core(flow, number, err);
    if (status == STATUS_OK && old != flow->cores[number])
        suspended_hand_over(&old->stacks.suspended, &flow->cores[number]->stacks.suspended);
    return status;
}

enum status flow_store(struct flow_analyser *flow, uint32_t address, struct error *err)
{
    return suspended_note_store(&flow->cores[flow->core]->stacks.suspended, address)
               ? STATUS_OK
               : error_no_memory(err);
}

void flow_load(struct flow_analyser *flow, uint32_t address)
{
    suspended_note_load(&flow->cores[flow->core]->stacks.suspended, address);
}

enum status flow_set_task(struct flow_analyser *flow, struct flow_task task, struct error *err)
{
    enum status status = end_block(flow, err);
    return status == STATUS_OK && flow->with_stacks
               ? call_stacks_set_task(&flow->cores[flow->core]->stacks, task, err)
               : status;
}

static enum status flush_tally(struct flow_analyser *flow, struct tally *tally,
                               struct event_stamp stamp, struct error *err)
{
    const struct stack_tree *tree = flow->sink->stacks;
    const struct block *block = &flow->blocks.items[tally->key.block];
    struct raw_sample sample = {tally->runs, .callers = STACK_FIRST - 1, .task = tally->key.task,
                                .interrupt = tally->key.interrupt, .activity = ACTIVITY_AWAKE};
    uint64_t address = block->start.address;
    stamp.core = tally->key.core;
    enum status status = STATUS_OK;
    for (uint32_t i = 0; i < tally->key.length && status == STATUS_OK; i++) {
        /* A block's frames were most likely added one after the other. */
        uint32_t next = ++sample.callers;
        if (next >= tree->count || tree->items[next].address != address ||
            tree->items[next].parent != tally->key.stack)
            status =
                stack_tree_add(flow->sink->stacks, tally->key.stack, address, &sample.callers, err);
        if (status == STATUS_OK)
            status = sink_sample(flow->sink, stamp, &sample, err);
        address += flow->sizes.items[block->first_size + i];
    }
    tally->runs = 0;
    return status;
}

enum status flow_flush(struct flow_analyser *flow, bool last, struct error *err)
{
    enum status status = last ? end_block(flow, err) : STATUS_OK;
    struct event_stamp stamp = {.has_time = flow->rate > 0};
    if (stamp.has_time) {
        stamp.time = (flow->slice_begin + fmin(time_now(flow), flow->slice_end)) / 2;
        begin_slice(flow);
    }
    for (size_t i = 0; i < flow->unflushed.count && status == STATUS_OK; i++)
        status = flush_tally(flow, &flow->tallies.items[flow->unflushed.items[i]], stamp, err);
    flow->unflushed.count = 0;
    return status;
}
