#include "export/stack_walk.h"

struct stack_walk stack_walk_start(const struct profile *profile, const struct sample *sample)
{
    const char *leaf = sample->stack < STACK_FIRST ? ROW_UNKNOWN : NULL;
    if (sample->context.flags & (SAMPLE_ASLEEP | SAMPLE_MASKED))
        leaf = sample->context.flags & SAMPLE_ASLEEP ? ROW_SLEEP : ROW_MASKED;
    return (struct stack_walk){profile, leaf, profile_shown_stack(profile, sample)};
}

struct stack_step stack_step_at(const struct profile *profile, uint64_t address)
{
    struct stack_step step = {.address = address};
    step.lines = profile_lines_at(profile, address, &step.depth);
    step.special = step.depth ? NULL : ROW_UNKNOWN;
    return step;
}

bool stack_walk_next(struct stack_walk *walk, struct stack_step *step)
{
    if (walk->leaf) {
        *step = (struct stack_step){walk->leaf};
        walk->leaf = NULL;
        return true;
    }
    if (walk->stack == STACK_ROOT)
        return false;
    if (walk->stack == STACK_CUT_SHORT) {
        *step = (struct stack_step){ROW_CUT_SHORT};
        walk->stack = STACK_ROOT;
        return true;
    }
    const struct stack_frame *frame = &walk->profile->frames.items[walk->stack];
    *step = stack_step_at(walk->profile, frame->address);
    walk->stack = frame->parent;
    return true;
}
