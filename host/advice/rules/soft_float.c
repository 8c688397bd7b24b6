/* Single precision, done by the compiler's library. */
#include "advice/rule.h"

#include <string.h>

extern const struct rule rule_soft_float;

static bool owns(const struct function *function)
{
    static const char *const routines[] = {"__aeabi_f*", "__aeabi_cf*", "__aeabi_*2f", "__*sf3",
                                           "__*sf2",     "__*sfsi",     "__*sfdi",     "__*sisf",
                                           "__*disf",    NULL};
    return function->name[0] == '_' && name_is_one_of(function->name, routines);
}

static bool charge(const struct evidence *evidence, const struct sample *sample,
                   struct charge *result)
{
    return charge_caller(evidence, &rule_soft_float, sample, result);
}

static const char *fpu_option(const char *cpu)
{
    if (strncmp(cpu, "riscv", strlen("riscv")) == 0)
        return "add f to -march";
    if (strcmp(cpu, "cortex-m") == 0 || strcmp(cpu, "arm") == 0)
        return "build with -mfloat-abi=hard and its -mfpu";
    return "build for it";
}

static void explain(const struct profile *profile, const struct verdict *verdict,
                    struct buffer *text)
{
    buffer_string(text, "Arithmetic on floats runs in software");
    explain_routine(verdict, text);
    if (profile->fpu == FPU_ABSENT)
        buffer_string(text, ", as this core has no FPU. Use integers or fixed point.");
    else if (profile->fpu == FPU_SINGLE || profile->fpu == FPU_DOUBLE)
        buffer_string(text, ", though the build has an FPU. Avoid conversions to and from 64-bit "
                            "integers, and build every file for the FPU.");
    else
        buffer_printf(text,
                      ", and the build uses no FPU. If the core has one, %s; if not, use integers "
                      "or fixed point.",
                      fpu_option(profile->meta.cpu));
}

const struct rule rule_soft_float = {
    "soft-float", "Floating point in software", .owns = owns, .charge = charge, .explain = explain,
};
