/* Double precision, done by the compiler's library. */
#include "advice/rule.h"

extern const struct rule rule_soft_double;

static bool owns(const struct function *function)
{
    static const char *const routines[] = {
        "__aeabi_d*", "__aeabi_cd*", "__aeabi_*2d", "__*df3", "__*df2", "__*dfsf2", "__*dfsi",
        "__*dfdi",    "__*sidf",     "__*didf",     "__*tf3", "__*tf2", "__*tfdf2", NULL};
    return function->name[0] == '_' && name_is_one_of(function->name, routines);
}

static bool charge(const struct evidence *evidence, const struct sample *sample,
                   struct charge *result)
{
    return charge_caller(evidence, &rule_soft_double, sample, result);
}

static void explain(const struct profile *profile, const struct verdict *verdict,
                    struct buffer *text)
{
    static const char to_float[] = "write constants as 0.5f and call sinf for sin; "
                                   "-Wdouble-promotion shows where a float becomes a double.";
    buffer_string(text, "Arithmetic on doubles runs in software");
    explain_routine(verdict, text);
    if (profile->fpu == FPU_SINGLE)
        buffer_printf(text, ", as the FPU has only single precision. Use float: %s", to_float);
    else if (profile->fpu == FPU_DOUBLE)
        buffer_string(text, ", though the build has an FPU for them. Avoid long double and "
                            "conversions to and from 64-bit integers, and build every file for "
                            "the FPU.");
    else
        buffer_printf(text, ". Use integers, or else float%s: %s",
                      profile->fpu == FPU_ABSENT ? "" : " and any FPU that the core has", to_float);
}

const struct rule rule_soft_double = {
    "soft-double",      "Double precision in software", .owns = owns, .charge = charge,
    .explain = explain,
};
