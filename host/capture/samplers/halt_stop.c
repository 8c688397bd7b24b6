#include "capture/samplers/halt_stop.h"

#include "base/text.h"
#include "target/memory_cache.h"
#include "target/rtos/stack_fill.h"
#include "target/rtos/tasks.h"

enum {
    END_COUNT = UNWIND_TOO_DEEP + 1,
};

struct halt_stop {
    struct sampling *sampling;
    const struct image_info *info;
    const struct cpu_debug *debug;
    struct tasks *tasks;
    uint64_t ends[END_COUNT]; /* How many stacks ended in each way. */

    VECTOR(uint32_t) bounded_tasks; /* Those that this core ran, and whose stacks are known. */
    struct map is_bounded;

    struct registers registers;
    struct running_task task;
    struct unwind_result stack;
    struct memory_cache memory;
};

static bool read_nothing(void *context, uint64_t address, void *data, size_t size)
{
    (void)context, (void)address, (void)data, (void)size;
    return false;
}

/* The unwinder loads its tables on first use, which must not happen while the core waits. */
static enum status warm_up(struct halt_stop *stop, struct error *err)
{
    struct memory_reader nothing = {.read = read_nothing};
    struct image_symbol function = {.address = stop->info->entry};
    struct image *image = stop->sampling->target->image;
    image_find_symbol(image, "main", &function);
    registers_set(&stop->registers, stop->info->cpu->pc, function.address);
    registers_set(&stop->registers, stop->info->cpu->sp, 0);
    if (unwind_prepare(image, err) != STATUS_OK)
        return STATUS_FAILED;
    return unwind_stack(image, &stop->registers, &nothing, 0, &stop->stack, err);
}

enum status halt_stop_open(struct sampling *sampling, struct halt_stop **out, struct error *err)
{
    struct halt_stop *stop = *out = calloc(1, sizeof *stop);
    if (!stop)
        return error_no_memory(err);
    stop->sampling = sampling;
    stop->info = image_info(sampling->target->image);
    stop->debug = cpu_debug_of(stop->info->cpu);
    enum status status = tasks_open(sampling->sink, sampling->target->core, &stop->tasks, err);
    return status == STATUS_OK && sampling->settings->stacks ? warm_up(stop, err) : status;
}

static enum status warn_of_short_stacks(const struct halt_stop *stop, struct error *err)
{
    uint64_t all = 0;
    size_t commonest = UNWIND_COMPLETE + 1;
    for (size_t end = 0; end < END_COUNT; end++) {
        all += stop->ends[end];
        if (end != UNWIND_COMPLETE && stop->ends[end] > stop->ends[commonest])
            commonest = end;
    }
    uint64_t cut = all - stop->ends[UNWIND_COMPLETE];
    if (cut == 0)
        return STATUS_OK;
    return sink_warn(stop->sampling->sink, err, "short-stacks",
                     "%s of %s stacks were cut short, so the totals of their callers are too "
                     "low; the commonest cause: %s",
                     text_count(cut).text, text_count(all).text,
                     unwind_end_text((enum unwind_end)commonest));
}

enum status halt_stop_close(struct halt_stop *stop, struct error *err)
{
    if (!stop)
        return STATUS_OK;
    enum status status = warn_of_short_stacks(stop, err);
    struct sampling *sampling = stop->sampling;
    if (status == STATUS_OK && stop->bounded_tasks.count && !sampling->target->link->broken &&
        !sampling->target->exited)
        status = stack_fill_read(sampling->target, sampling->sink, stop->bounded_tasks.items,
                                 stop->bounded_tasks.count, err);
    vector_free(&stop->bounded_tasks);
    map_free(&stop->is_bounded);
    tasks_close(stop->tasks);
    free(stop);
    return status;
}

bool halt_stop_needs_only_pc(const struct halt_stop *stop)
{
    return !stop->sampling->settings->stacks && !tasks_can_be_read(stop->tasks);
}

static unsigned exception_of(const struct halt_stop *stop)
{
    if (!stop->info->cpu || !stop->debug->active_interrupt)
        return 0;
    return stop->debug->active_interrupt(stop->registers.value[stop->info->cpu->status]);
}

static enum status read_registers(struct halt_stop *stop, uint64_t wanted, struct error *err)
{
    struct link *link = stop->sampling->target->link;
    wanted &= ~stop->registers.known;
    return wanted ? link->operations->read_registers(link, wanted, &stop->registers, err)
                  : STATUS_OK;
}

/* Through a probe each register costs time, so only those that nearly every stack needs. */
static uint64_t first_registers(const struct halt_stop *stop)
{
    const struct cpu *cpu = stop->info->cpu;
    uint64_t wanted = LINK_SLOT(link_pc_slot(stop->sampling->target->link));
    if (cpu && cpu->status != CPU_NONE)
        wanted |= LINK_SLOT(cpu->status);
    if (!cpu || !stop->sampling->settings->stacks)
        return wanted;
    wanted |= LINK_SLOT(cpu->sp) | (cpu->link == CPU_NONE ? 0 : LINK_SLOT(cpu->link));
    return wanted | (cpu->preserved & ~stop->debug->rarely_needed);
}

/* The readers only say that they failed; whether the link broke is in the cache. */
static enum status with_link_status(const struct halt_stop *stop, enum status status,
                                    struct error *err)
{
    if (stop->memory.status == STATUS_OK)
        return status;
    *err = stop->memory.failure;
    return stop->memory.status;
}

static enum status read_task(struct halt_stop *stop, struct error *err)
{
    struct memory_reader reader = memory_cache_plain_reader(&stop->memory);
    return with_link_status(stop, tasks_read(stop->tasks, &reader, &stop->task, err), err);
}

/* Of the stack that SP is in; 0 where unknown. */
static uint64_t stack_top(const struct halt_stop *stop)
{
    uint64_t sp = stop->registers.value[stop->info->cpu->sp];
    if (sp >= stop->task.details.stack_bottom && sp < stop->task.details.stack_top)
        return stop->task.details.stack_top;
    /* Not every kernel records where a task's stack ends. */
    if (stop->task.number && !stop->task.details.stack_top && !exception_of(stop))
        return 0;
    return sp <= stop->info->stack_top ? stop->info->stack_top : 0;
}

static enum status unwind(struct halt_stop *stop, struct error *err)
{
    struct memory_reader reader = memory_cache_stack_reader(&stop->memory);
    enum status status = unwind_stack(stop->sampling->target->image, &stop->registers, &reader,
                                      stop->memory.top, &stop->stack, err);
    return with_link_status(stop, status, err);
}

static enum status read_stack(struct halt_stop *stop, struct error *err)
{
    const struct cpu *cpu = stop->info->cpu;
    stop->memory.top = stack_top(stop);
    uint64_t for_handlers = unwind_handler_slots(cpu);
    bool in_handler = exception_of(stop) != 0;
    enum status status = read_registers(stop, in_handler ? for_handlers : 0, err);
    if (status == STATUS_OK)
        status = unwind(stop, err);
    /* Where the status register does not show a handler, the first try does. */
    bool met_handler = !in_handler && cpu->traps && stop->stack.handler_depth;
    if (status != STATUS_OK || (stop->stack.end != UNWIND_NO_REGISTER && !met_handler))
        return status;
    uint64_t general = LINK_SLOT(cpu->general_count) - 1;
    bool needs_general = stop->stack.end == UNWIND_NO_REGISTER || stop->stack.handler_depth == 1;
    status =
        read_registers(stop, (needs_general ? general : 0) | (met_handler ? for_handlers : 0), err);
    return status == STATUS_OK ? unwind(stop, err) : status;
}

enum status halt_stop_read(struct halt_stop *stop, struct error *err)
{
    stop->registers = (struct registers){0};
    memory_cache_reset(&stop->memory, stop->sampling->target->link, 0);
    enum status status = read_registers(stop, first_registers(stop), err);
    if (status == STATUS_OK)
        status = read_task(stop, err);
    if (status == STATUS_OK && stop->sampling->settings->stacks)
        status = read_stack(stop, err);
    return status;
}

bool halt_stop_was_at_breakpoint(const struct halt_stop *stop)
{
    const struct target *target = stop->sampling->target;
    if (!stop->debug->is_breakpoint)
        return false;
    const uint8_t *code = image_code(target->image, stop->registers.value[stop->info->cpu->pc], 2);
    return code && stop->debug->is_breakpoint(code);
}

/* Some kernels wait for work inside the interrupt that switches tasks. */
static bool waits_in_switch(const struct halt_stop *stop, uint64_t pc)
{
    return exception_of(stop) && exception_of(stop) == stop->debug->switch_interrupt &&
           (stop->task.is_scheduler || image_is_asleep(stop->sampling->target->image, pc));
}

static enum status add_stack(struct halt_stop *stop, struct raw_sample *sample, bool waits,
                             struct error *err)
{
    struct unwind_result *stack = &stop->stack;
    tasks_trim_stack(stop->tasks, &stop->task, stack);
    if (stack->handler_depth && !stop->debug->active_interrupt)
        sample->interrupt = CPU_SOME_INTERRUPT;
    /* What lies beyond the scheduler is a task that has stopped running. */
    bool over_scheduler =
        stop->task.is_scheduler && !(stack->is_task && !stop->debug->switch_interrupt);
    if ((waits || over_scheduler) && stack->handler_depth) {
        stack->depth = stack->handler_depth;
        stack->end = UNWIND_COMPLETE;
        stack->is_task = false;
    }
    stop->ends[stack->end]++;
    sample->addresses = stack->addresses;
    sample->depth = stack->depth;
    sample->callers = stack->end == UNWIND_COMPLETE ? STACK_ROOT : STACK_CUT_SHORT;
    if (!stack->is_task)
        return STATUS_OK;
    return tasks_name_by_stack(stop->tasks, stack->addresses + stack->handler_depth,
                               stack->depth - stack->handler_depth, &stop->task, err);
}

enum status halt_stop_add(struct halt_stop *stop, struct error *err)
{
    struct sampling *sampling = stop->sampling;
    uint64_t pc = stop->registers.value[link_pc_slot(sampling->target->link)];
    if (stop->info->cpu)
        pc &= stop->info->cpu->code_mask;
    bool waits = waits_in_switch(stop, pc);
    struct raw_sample sample = {1, &pc, 1, .interrupt = waits ? 0 : (uint16_t)exception_of(stop)};
    if (stop->debug->is_fault && stop->debug->is_fault(sample.interrupt))
        sampling->fault = sample.interrupt;
    if (sampling->settings->stacks && add_stack(stop, &sample, waits, err) != STATUS_OK)
        return STATUS_FAILED;
    sample.task = stop->task.number;
    if (task_details_of(sampling->sink->task_details, sample.task).stack_bottom &&
        map_get(&stop->is_bounded, sample.task, 0) == MAP_NONE &&
        !(vector_push(&stop->bounded_tasks, sample.task) &&
          map_put(&stop->is_bounded, sample.task, 0, 1)))
        return error_no_memory(err);
    return sink_sample(sampling->sink, sampling_stamp(sampling), &sample, err);
}
