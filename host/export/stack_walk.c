#include "export/stack_walk.h"

struct trace trace_start(const struct profile *profile, const struct sample *sample)
{
    if (sample->context.flags & SAMPLE_ASLEEP)
        return (struct trace){profile, ROW_SLEEP,
                              profile->meta.has_stacks ? sample->stack : STACK_ROOT};
    if (sample->context.flags & SAMPLE_MASKED)
        return (struct trace){profile, ROW_MASKED, STACK_ROOT};
    return (struct trace){profile, sample->stack < STACK_FIRST ? ROW_UNKNOWN : NULL, sample->stack};
}

struct trace_step trace_step_at(const struct profile *profile, uint64_t address)
{
    struct trace_step step = {.address = address};
    step.lines = profile_lines_at(profile, address, &step.depth);
    step.special = step.depth ? NULL : ROW_UNKNOWN;
    return step;
}

bool trace_next(struct trace *trace, struct trace_step *step)
{
    if (trace->leaf) {
        *step = (struct trace_step){trace->leaf};
        trace->leaf = NULL;
        return true;
    }
    if (trace->stack == STACK_ROOT)
        return false;
    if (trace->stack == STACK_CUT_SHORT) {
        *step = (struct trace_step){ROW_CUT_SHORT};
        trace->stack = STACK_ROOT;
        return true;
    }
    const struct stack_frame *frame = &trace->profile->frames.items[trace->stack];
    *step = trace_step_at(trace->profile, frame->address);
    trace->stack = frame->parent;
    return true;
}
