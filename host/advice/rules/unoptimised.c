/* Hot code that was built at -O0 or -Og. */
#include "advice/rule.h"

static bool charge(const struct evidence *evidence, const struct sample *sample,
                   struct charge *result)
{
    const struct function *function = evidence_function_of(evidence, sample->stack);
    result->variant = function ? function->traits & (TRAIT_BUILT_O0 | TRAIT_BUILT_OG) : 0;
    /* A faster loop would wait no less. */
    if (!result->variant || evidence_polling_frame(evidence, sample->stack))
        return false;
    result->cause = *evidence_outer_line(evidence, evidence->frames[sample->stack].place);
    return true;
}

static void explain(const struct profile *profile, const struct verdict *verdict,
                    struct buffer *text)
{
    (void)profile;
    buffer_printf(text,
                  "This code was built %s. Build it with -O2, or -Os where flash is short, and "
                  "profile again; -g works with both.",
                  verdict->charge.variant & TRAIT_BUILT_O0 ? "without optimisation (-O0)"
                                                           : "for debugging (-Og)");
}

const struct rule rule_unoptimised = {
    "unoptimised", "Unoptimised code", .pools = true, .charge = charge, .explain = explain,
};
