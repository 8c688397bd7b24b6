/* A C library that was built for size, whose memcpy and memset take a byte at a time. */
#include "advice/rule.h"

extern const struct rule rule_bytewise_memory;

static bool owns(const struct function *function)
{
    return function->traits & TRAIT_BYTEWISE;
}

static bool charge(const struct evidence *evidence, const struct sample *sample,
                   struct charge *result)
{
    if (!charge_caller(evidence, &rule_bytewise_memory, sample, result))
        return false;
    result->detail = evidence_function_of(evidence, evidence->frames[sample->stack].routine)->name;
    return true;
}

static void explain(const struct profile *profile, const struct verdict *verdict,
                    struct buffer *text)
{
    (void)profile;
    buffer_printf(text,
                  "This build's %s takes a byte at a time, as in newlib-nano and other libraries "
                  "built for size. Link a C library built for speed, or your own version that "
                  "moves words.",
                  verdict->charge.detail);
}

const struct rule rule_bytewise_memory = {
    "bytewise-memory", "Memory copied or filled by the byte",
    .pools = true,     .owns = owns,
    .charge = charge,  .explain = explain,
};
