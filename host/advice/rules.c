/* The table of rules, and what several of them do alike. */
#include "advice/rule.h"

#include <string.h>

extern const struct rule rule_soft_double;
extern const struct rule rule_soft_float;
extern const struct rule rule_long_division;
extern const struct rule rule_unoptimised;
extern const struct rule rule_bytewise_memory;
extern const struct rule rule_busy_wait;
extern const struct rule rule_heap;
extern const struct rule rule_formatting;
extern const struct rule rule_heavy_interrupt;
extern const struct rule rule_long_masking;

/* A routine that two of them would own is the earlier one's. */
static const struct rule *const rules[] = {
    &rule_soft_double,     &rule_soft_float,   &rule_long_division, &rule_unoptimised,
    &rule_bytewise_memory, &rule_busy_wait,    &rule_heap,          &rule_formatting,
    &rule_heavy_interrupt, &rule_long_masking,
};

const struct rule *rule_at(size_t index)
{
    return index < ARRAY_COUNT(rules) ? rules[index] : NULL;
}

static bool fits_pattern(const char *name, size_t length, const char *pattern)
{
    size_t same = 0;
    while (same < length && pattern[same] == name[same])
        same++;
    if (pattern[same] != '*')
        return same == length && !pattern[same];
    const char *ending = pattern + same + 1;
    size_t size = strlen(ending);
    return size <= length - same && memcmp(name + length - size, ending, size) == 0;
}

bool name_is_one_of(const char *name, const char *const *patterns)
{
    /* What the linker's --wrap puts before a name, as pico-sdk does for most of these. */
    static const char wrapped[] = "__wrap_";
    if (name[0] == '_' && strncmp(name, wrapped, strlen(wrapped)) == 0)
        name += strlen(wrapped);
    for (; *patterns; patterns++)
        if ((**patterns == *name || **patterns == '*') &&
            fits_pattern(name, strcspn(name, "( "), *patterns))
            return true;
    return false;
}

/* A handler whose last act is a call has left the stack by then. */
static void charge_handler(const struct evidence *evidence, struct sample_context context,
                           struct charge *charge)
{
    const struct profile *profile = evidence->profile;
    uint32_t handler = evidence_handler_function(
        evidence, profile_handler_name(profile, context.core, context.interrupt));
    if (handler == MAP_NONE || evidence->functions[handler].in_library)
        return;
    const struct function *function = &profile->functions.items[handler];
    charge->cause = (struct source_line){handler, function->line, function->file};
}

bool charge_caller(const struct evidence *evidence, const struct rule *rule,
                   const struct sample *sample, struct charge *charge)
{
    const struct function *functions = evidence->profile->functions.items;
    uint32_t routine = evidence->frames[sample->stack].routine;
    const struct function *called = evidence_function_of(evidence, routine);
    /* Time that goes in waiting for a UART is not for printf to save. */
    if (!called || evidence->functions[called - functions].owner != rule ||
        evidence_polling_frame(evidence, sample->stack))
        return false;
    struct line_walk walk = {evidence->callers[routine]};
    const struct source_line *line;
    while ((line = evidence_next_line(evidence, &walk)) &&
           evidence->functions[line->function].in_library)
        called = &functions[line->function];
    if (!line && sample->context.interrupt && evidence->profile->meta.has_stacks)
        charge_handler(evidence, sample->context, charge);
    for (; line; line = evidence_next_line(evidence, &walk)) {
        if (evidence->functions[line->function].in_library)
            continue;
        charge->cause = *line;
        if (!rule->wrappers || !name_is_one_of(functions[line->function].name, rule->wrappers))
            break;
    }
    charge->detail = called->name;
    return true;
}

void explain_routine(const struct verdict *verdict, struct buffer *text)
{
    const char *name = verdict->charge.detail;
    if (name && name[0] != '_' && !strpbrk(name, " :<("))
        buffer_printf(text, " (in %s)", name);
}
