/* printf and its like on a hot path, or inside an interrupt. */
#include "advice/rule.h"

extern const struct rule rule_formatting;

static bool owns(const struct function *function)
{
    /* Without stacks, the routines that they call must be known too. */
    static const char *const routines[] = {
        "*printf",   "*printf_",         "*printk",      "*scanf",      "_*printf_r",
        "_*scanf_r", "_printf_*",        "_scanf_*",     "__s*print_r", "__s*puts_r",
        "_dtoa_r",   "__ultoa_invert",   "_ntoa*",       "_ftoa",       "_etoa",
        "npf_*",     "z_cbvprintf_impl", "core::fmt::*", NULL};
    return name_is_one_of(function->name, routines);
}

static bool charge(const struct evidence *evidence, const struct sample *sample,
                   struct charge *result)
{
    result->variant = sample->context.interrupt != 0;
    return charge_caller(evidence, &rule_formatting, sample, result);
}

static void explain(const struct profile *profile, const struct verdict *verdict,
                    struct buffer *text)
{
    (void)profile;
    buffer_string(text, verdict->charge.variant ? "An interrupt handler formats text"
                                                : "A hot path formats text");
    explain_routine(verdict, text);
    buffer_string(text, verdict->charge.variant
                            ? ". Queue the raw values, and format them in a task or on the host."
                            : ". Print less often, or send the raw values and format them on the "
                              "host.");
}

const struct rule rule_formatting = {
    "formatting", "Formatting on a hot path", .owns = owns, .charge = charge, .explain = explain,
};
