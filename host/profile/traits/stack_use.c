#include "profile/traits/stack_use.h"

#include "profile/graph/callers.h"

#include <string.h>

struct frame_facts {
    uint32_t root; /* Its outermost frame. */
    bool is_inexact;
    bool began_at_reset; /* Of a root: the code that is no task's runs below it. */
};

static void add_sample(struct stack_use *use, const struct stack_uses *uses,
                       const struct frame_facts *facts, uint32_t stack)
{
    /* A kernel names its first task a little before it leaves the stack of main. */
    bool borrowed = facts[facts[stack].root].began_at_reset;
    if (borrowed && use->deepest && !use->is_borrowed)
        return;
    if (use->is_borrowed && !borrowed)
        *use = (struct stack_use){.is_exact = true};
    use->is_exact &= !facts[stack].is_inexact;
    if (stack >= STACK_FIRST && (!use->deepest || uses->depths[stack] > use->bytes))
        *use = (struct stack_use){stack, uses->depths[stack], use->is_exact, borrowed};
}

static void add_samples(struct stack_uses *uses, const struct profile *profile,
                        struct frame_facts *facts)
{
    struct stack_use *of_task = uses->of_task.items;
    const struct sample *end = profile->samples.items + profile->samples.count;
    for (size_t i = 0; i < uses->of_task.count; i++)
        of_task[i].is_exact = true;
    for (const struct sample *sample = profile->samples.items; sample < end; sample++)
        if (sample->context.interrupt || !sample->context.task)
            add_sample(&of_task[sample->context.interrupt ? profile->tasks.count : 0], uses, facts,
                       sample->stack);
    facts[facts[of_task[0].deepest].root].began_at_reset = of_task[0].deepest != STACK_ROOT;
    for (const struct sample *sample = profile->samples.items; sample < end; sample++)
        if (!sample->context.interrupt && sample->context.task)
            add_sample(&of_task[sample->context.task], uses, facts, sample->stack);
    for (size_t i = 0; i < uses->of_task.count; i++)
        of_task[i].is_exact &= profile->meta.unit == UNIT_INSTRUCTIONS && !profile->meta.gaps;
}

bool stack_uses_find(struct stack_uses *uses, const struct profile *profile)
{
    *uses = (struct stack_uses){0};
    if (!profile->meta.has_stacks || !profile->has_traits || profile->meta.unit == UNIT_TICKS)
        return true;
    uses->callers = profile_callers(profile);
    uses->depths = calloc(profile->frames.count, sizeof *uses->depths);
    struct frame_facts *facts = calloc(profile->frames.count, sizeof *facts);
    bool fits = uses->callers && uses->depths && facts &&
                vector_resize(&uses->of_task, profile->tasks.count + 1);
    if (fits && profile->samples.count) {
        facts[STACK_CUT_SHORT].is_inexact = true;
        for (size_t i = STACK_FIRST; i < profile->frames.count; i++) {
            const struct place *place = profile_place_at(profile, profile->frames.items[i].address);
            struct place_traits traits = place ? place->traits : (struct place_traits){0};
            uses->depths[i] = uses->depths[uses->callers[i]] + traits.frame_size;
            /* Unknown code with no caller is a boot ROM, which runs before there is a stack. */
            bool boots = profile->frames.items[i].parent == STACK_ROOT && !(place && place->depth);
            facts[i] = facts[uses->callers[i]];
            facts[i].root = facts[i].root ? facts[i].root : (uint32_t)i;
            facts[i].is_inexact |= !traits.frame_is_exact && !boots;
        }
        add_samples(uses, profile, facts);
    }
    free(facts);
    return fits;
}

void stack_uses_free(struct stack_uses *uses)
{
    vector_free(&uses->of_task);
    free(uses->callers);
    free(uses->depths);
}

struct stack_use stack_use_of(const struct stack_uses *uses, const struct row *row)
{
    if (!uses->of_task.count)
        return (struct stack_use){0};
    if (row->task_number || strcmp(row->name, ROW_NO_TASK) == 0)
        return uses->of_task.items[row->task_number];
    return strcmp(row->name, ROW_INTERRUPTS) == 0 ? uses->of_task.items[uses->of_task.count - 1]
                                                  : (struct stack_use){0};
}
