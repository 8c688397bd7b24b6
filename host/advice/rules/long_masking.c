/* A critical section that takes much of the CPU's time. */
#include "advice/rule.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

enum {
    /* The mean length that counts as long: some 10 microseconds of a small core. */
    LONG_INSTRUCTIONS = 500
};

enum variant {
    CAME_LATE,
    COUNTED,
};

static bool has_one_of(const char *name, const char *const *words)
{
    while (*words && !strstr(name, *words))
        words++;
    return *words != NULL;
}

/* Such as vPortExitCritical, __enable_irq and k_spin_unlock: the section is their caller's. */
static bool only_unmasks(const struct function *function)
{
    static const char *const verbs[] = {"exit",   "leave", "enable", "restore", "unlock",
                                        "unmask", "set",   "clear",  NULL};
    static const char *const nouns[] = {"critical", "irq",  "interrupt", "mask",
                                        "basepri",  "spin", "sys",       NULL};
    char name[64] = "";
    for (size_t i = 0; i < sizeof name - 1 && function->name[i]; i++)
        name[i] = (char)tolower((unsigned char)function->name[i]);
    return has_one_of(name, verbs) && has_one_of(name, nouns);
}

/* Exact counts have no late samples, but the code shows where interrupts are masked. */
static bool charge_counted(const struct evidence *evidence, uint32_t frame, struct charge *result)
{
    const struct source_line *outer = evidence_outer_line(evidence, evidence->frames[frame].place);
    const struct evidence_function *holder = &evidence->functions[outer->function];
    /* What runs only once is most likely start-up code. */
    if (holder->sections < 2 || holder->masked / holder->sections < LONG_INSTRUCTIONS)
        return false;
    result->variant = COUNTED;
    struct line_walk walk = {frame};
    const struct source_line *line = evidence_next_line(evidence, &walk);
    while (line && evidence->functions[line->function].in_library)
        line = evidence_next_line(evidence, &walk);
    result->cause = *(line ? line : outer);
    return true;
}

static bool charge(const struct evidence *evidence, const struct sample *sample,
                   struct charge *result)
{
    if (evidence->frames[sample->stack].section)
        return charge_counted(evidence, evidence->frames[sample->stack].section, result);
    if (!(sample->context.flags & SAMPLE_MASKED) || !sample_is_at_unmasking(sample))
        return false;
    struct line_walk walk = {sample->stack};
    for (const struct source_line *line; (line = evidence_next_line(evidence, &walk)) != NULL;) {
        const struct function *function = &evidence->profile->functions.items[line->function];
        result->cause = *line;
        result->detail = only_unmasks(function) ? function->name : NULL;
        if (!result->detail && !evidence->functions[line->function].in_library)
            break;
    }
    return true;
}

static void explain(const struct profile *profile, const struct verdict *verdict,
                    struct buffer *text)
{
    buffer_string(text, verdict->charge.variant == COUNTED
                            ? "This runs in a critical section, with interrupts masked"
                            : "Interrupts are masked in a critical section that ends here");
    if (verdict->longest_delay > 0)
        buffer_printf(text, ", for up to %s", text_seconds(verdict->longest_delay).text);
    buffer_string(text,
                  ". Copy the shared data inside it and do the work outside, or use a mutex.");
    if (verdict->charge.detail && !profile->meta.has_stacks)
        buffer_string(text, " To find the caller, let the runtime copy stacks.");
}

const struct rule rule_long_masking = {
    "long-masking",     "A long critical section", .least_time = 0.05,
    .reads_late = true, .charge = charge,          .explain = explain,
};
