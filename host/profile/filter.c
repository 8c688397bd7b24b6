#include "profile/filter.h"

#include <string.h>

static void drop_sample(struct profile *profile, struct sample *sample)
{
    profile->total -= sample->weight;
    sample->weight = 0;
}

static void drop_call(struct call *call)
{
    *call = (struct call){.site = call->site, .callee = call->callee};
}

void profile_keep_range(struct profile *profile, uint64_t start, uint64_t end)
{
    profile->meta.seconds = profile_seconds(profile);
    for (size_t i = 0; i < profile->samples.count; i++) {
        struct sample *sample = &profile->samples.items[i];
        uint64_t pc = profile->frames.items[sample->stack].address;
        if (sample->stack < STACK_FIRST || pc < start || pc >= end)
            drop_sample(profile, sample);
    }
    for (size_t i = 0; i < profile->calls.count; i++) {
        struct call *call = &profile->calls.items[i];
        if (call->callee < start || call->callee >= end)
            drop_call(call);
    }
}

void profile_keep_task(struct profile *profile, const char *name)
{
    profile->meta.seconds = profile_seconds(profile);
    for (size_t i = 0; i < profile->samples.count; i++) {
        struct sample *sample = &profile->samples.items[i];
        if (!sample->context.task || sample->context.interrupt ||
            strcmp(profile->tasks.items[sample->context.task], name) != 0)
            drop_sample(profile, sample);
    }
    for (size_t i = 0; i < profile->calls.count; i++)
        drop_call(&profile->calls.items[i]);
    profile->meta.has_calls = false;
    profile->meta.has_call_times = false;
}
