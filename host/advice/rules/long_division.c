/* Division of integers, done by the compiler's library. */
#include "advice/rule.h"

extern const struct rule rule_long_division;

enum variant {
    NO_DIVIDER,
    TOO_WIDE,
};

static const char *const wide[] = {"__aeabi_*ldivmod", "__gnu_*ldivmod_helper", "__*divdi3",
                                   "__*moddi3",        "__*divmoddi4",          "__*divti3",
                                   "__*modti3",        "__*divmodti4",          NULL};
static const char *const narrow[] = {"__aeabi_*idiv", "__aeabi_*idivmod",   "__*divsi3",
                                     "__*modsi3",     "__*divmodsi4",       "__*divsi3_i4i",
                                     "__*divsi3_i4",  "__hidden___udivsi3", NULL};

static bool owns(const struct function *function)
{
    return function->name[0] == '_' &&
           (name_is_one_of(function->name, wide) || name_is_one_of(function->name, narrow));
}

static bool charge(const struct evidence *evidence, const struct sample *sample,
                   struct charge *result)
{
    if (!charge_caller(evidence, &rule_long_division, sample, result))
        return false;
    const struct function *routine =
        evidence_function_of(evidence, evidence->frames[sample->stack].routine);
    result->variant = name_is_one_of(routine->name, wide) ? TOO_WIDE : NO_DIVIDER;
    return true;
}

static void explain(const struct profile *profile, const struct verdict *verdict,
                    struct buffer *text)
{
    bool too_wide = verdict->charge.variant == TOO_WIDE;
    buffer_printf(text, "%s runs in software",
                  !too_wide                         ? "Division"
                  : profile->meta.address_size == 8 ? "Wide division"
                                                    : "64-bit division");
    explain_routine(verdict, text);
    buffer_printf(text, "%s by a power of two, or multiply by a reciprocal worked out once.",
                  too_wide ? ". Use 32-bit operands where they fit, divide"
                           : ", as the build uses no divide instruction. Divide");
}

const struct rule rule_long_division = {
    "long-division", "Division in software", .owns = owns, .charge = charge, .explain = explain,
};
