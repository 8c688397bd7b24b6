#include "decode/tables/growth.h"

/* Null when memory runs out. */
static struct call *sum_for(struct tables_growth *growth, struct map *index, uint64_t key,
                            uint64_t other_key)
{
    uint32_t at = map_get(index, key, other_key);
    if (at == MAP_NONE) {
        at = (uint32_t)growth->sums.count;
        if (!vector_push(&growth->sums, (struct call){0}) || !map_put(index, key, other_key, at))
            return NULL;
    }
    return &growth->sums.items[at];
}

static uint64_t gain(uint64_t *sum, uint64_t now)
{
    uint64_t gained = now > *sum ? now - *sum : 0;
    *sum += gained;
    return gained;
}

static enum status add_calls(struct tables_growth *growth, const struct profile *now, bool last,
                             struct profile *profile, struct error *err)
{
    enum status status = STATUS_OK;
    for (size_t i = 0; i < now->calls.count && status == STATUS_OK; i++) {
        struct call call = now->calls.items[i];
        struct call *sum = sum_for(growth, &growth->calls, call.site, call.callee);
        if (!sum)
            return error_no_memory(err);
        call.count = gain(&sum->count, call.count);
        call.self = gain(&sum->self, call.self);
        call.total = gain(&sum->total, call.total);
        call.flags = last ? call.flags : 0;
        status = profile_add_call(profile, &call, err);
    }
    return status;
}

static enum status add_samples(struct tables_growth *growth, const struct profile *now,
                               struct profile *profile, struct error *err)
{
    enum status status = STATUS_OK;
    for (size_t i = 0; i < now->samples.count && status == STATUS_OK; i++) {
        const struct sample *sample = &now->samples.items[i];
        const struct stack_frame *frame = &now->frames.items[sample->stack];
        struct call *sum = sum_for(growth, &growth->samples, frame->address,
                                   map_pack(frame->depth, sample->context.flags));
        if (!sum)
            return error_no_memory(err);
        status = profile_add_stack(profile, &frame->address, frame->depth, false, sample->context,
                                   gain(&sum->self, sample->weight), err);
    }
    return status;
}

enum status tables_growth_add(struct tables_growth *growth, const struct tables *tables, bool last,
                              const struct tables_sink *sink, struct error *err)
{
    struct profile *profile = sink->profile, *now;
    enum status status = profile_create(&now, err);
    if (status != STATUS_OK)
        return status;
    now->meta = profile->meta;
    now->meta.dropped_calls -= growth->dropped_calls < profile->meta.dropped_calls
                                   ? growth->dropped_calls
                                   : profile->meta.dropped_calls;
    status = tables_decode(tables, &(struct tables_sink){sink->image, now, sink->force}, err);
    if (status == STATUS_OK) {
        profile->meta = now->meta;
        growth->dropped_calls = tables->header.dropped_calls;
        status = add_calls(growth, now, last, profile, err);
    }
    if (status == STATUS_OK)
        status = add_samples(growth, now, profile, err);
    for (size_t i = 0; i < now->warnings.count && status == STATUS_OK; i++)
        status = profile_warn(profile, err, now->warnings.items[i].code, "%s",
                              now->warnings.items[i].text);
    profile_free(now);
    return status;
}

void tables_growth_free(struct tables_growth *growth)
{
    map_free(&growth->calls);
    map_free(&growth->samples);
    vector_free(&growth->sums);
    *growth = (struct tables_growth){0};
}
