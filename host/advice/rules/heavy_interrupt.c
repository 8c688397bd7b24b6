/* A handler that takes much of the CPU's time. */
#include "advice/rule.h"

#include "cpu/cpu.h"

#include <string.h>

enum {
    /* The variant for the samples that some handler held up. The others are interrupts' numbers. */
    UNSEEN = 0
};

static bool is_assembly(const char *file)
{
    const char *suffix = file ? strrchr(file, '.') : NULL;
    return !suffix || strcmp(suffix, ".S") == 0 || strcmp(suffix, ".s") == 0;
}

static bool charge(const struct evidence *evidence, const struct sample *sample,
                   struct charge *result)
{
    const struct profile *profile = evidence->profile;
    if (sample->context.flags & SAMPLE_MASKED)
        return sample_late_cause(sample) == LATE_BY_HANDLER;
    result->variant = sample->context.interrupt;
    if (result->variant == UNSEEN)
        return false;

    /* The function in the vector table, or else the first that the entry's assembly leads to. */
    uint32_t handler = evidence_handler_function(
        evidence, profile_handler_name(profile, sample->context.core, sample->context.interrupt));
    for (uint32_t frame = sample->stack; frame >= STACK_FIRST; frame = evidence->callers[frame]) {
        const struct place *place = evidence->frames[frame].place;
        const struct source_line *line = place ? evidence_outer_line(evidence, place) : NULL;
        if (line && (result->cause.function == MAP_NONE || !is_assembly(line->file)))
            result->cause = *line;
        if (line && line->function == handler && !is_assembly(line->file))
            return true;
    }
    const struct function *function =
        handler == MAP_NONE ? NULL : &profile->functions.items[handler];
    if (function && !is_assembly(function->file))
        result->cause = (struct source_line){handler, function->line, function->file};
    return true;
}

static void explain(const struct profile *profile, const struct verdict *verdict,
                    struct buffer *text)
{
    if (verdict->charge.variant == UNSEEN) {
        buffer_string(text, "A handler as urgent as the profiler's timer takes this time. Give the "
                            "timer a higher priority than every handler, to see which.");
        return;
    }
    char name[64] = "an interrupt";
    if (verdict->charge.variant != CPU_SOME_INTERRUPT)
        cpu_interrupt_name(cpu_find(profile->meta.cpu), verdict->charge.variant, name, sizeof name);
    buffer_printf(text,
                  "The handler of %s takes this time, and all that is less urgent waits for it. "
                  "Leave the work to a task or the main loop, or take fewer interrupts.",
                  name);
}

const struct rule rule_heavy_interrupt = {
    "heavy-interrupt",  "A heavy interrupt handler", .least_time = 0.2,
    .pools = true,      .reads_late = true,          .charge = charge,
    .explain = explain,
};
