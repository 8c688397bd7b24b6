#include "decode/tables/growth.h"

#include "base/numbers.h"

enum status tables_growth_add_call(struct tables_growth *growth, const struct call *call,
                                   struct error *err)
{
    uint32_t at = map_get(&growth->call_index, call->site, call->callee);
    if (at == MAP_NONE) {
        at = (uint32_t)growth->calls.count;
        struct growing_call first = {{call->site, call->callee}};
        if (!vector_push(&growth->calls, first) ||
            !map_put(&growth->call_index, call->site, call->callee, at))
            return error_no_memory(err);
    }
    call_add(&growth->calls.items[at].now, call);
    return STATUS_OK;
}

enum status tables_growth_add_weight(struct tables_growth *growth, uint64_t address,
                                     enum tables_weight kind, struct sample_context context,
                                     uint64_t weight, struct error *err)
{
    uint64_t key = map_pack(context.task, (uint32_t)context.interrupt << 16 | kind);
    uint32_t at = map_get(&growth->sample_index, address, key);
    if (at == MAP_NONE) {
        at = (uint32_t)growth->samples.count;
        if (!vector_push(&growth->samples, ((struct growing_sample){address, kind, context})) ||
            !map_put(&growth->sample_index, address, key, at))
            return error_no_memory(err);
    }
    growth->samples.items[at].now = saturating_add(growth->samples.items[at].now, weight);
    return STATUS_OK;
}

static uint64_t gain(uint64_t *sent, uint64_t now)
{
    uint64_t gained = now > *sent ? now - *sent : 0;
    *sent += gained;
    return gained;
}

static enum status send_call(struct growing_call *sums, bool last, struct sink *sink,
                             struct error *err)
{
    struct call call = sums->now;
    call.count = gain(&sums->sent.count, call.count);
    call.self = gain(&sums->sent.self, call.self);
    call.total = gain(&sums->sent.total, call.total);
    call.flags = last ? call.flags : 0;
    sums->now = (struct call){call.site, call.callee};
    return sink_call(sink, UNSTAMPED, &call, err);
}

static enum status send_sample(struct growing_sample *sums, struct sink *sink, struct error *err)
{
    struct raw_sample sample = {
        .weight = gain(&sums->sent, sums->now),
        .addresses = &sums->address,
        .depth = sums->kind != WEIGHT_ELSEWHERE,
        .task = sums->context.task,
        .interrupt = sums->context.interrupt,
        .activity = sums->kind == WEIGHT_OF_CALLS ? ACTIVITY_AWAKE : ACTIVITY_BY_PC,
        .late = sums->kind == WEIGHT_LATE,
    };
    sums->now = 0;
    return sink_sample(sink, UNSTAMPED, &sample, err);
}

enum status tables_growth_send(struct tables_growth *growth, bool last, struct sink *sink,
                               struct error *err)
{
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < growth->calls.count; i++)
        status = send_call(&growth->calls.items[i], last, sink, err);
    for (size_t i = 0; status == STATUS_OK && i < growth->samples.count; i++)
        status = send_sample(&growth->samples.items[i], sink, err);
    return status;
}

void tables_growth_restart(struct tables_growth *growth)
{
    struct map tasks = growth->tasks;
    growth->tasks = (struct map){0};
    tables_growth_free(growth);
    growth->tasks = tasks;
}

void tables_growth_free(struct tables_growth *growth)
{
    vector_free(&growth->calls);
    vector_free(&growth->samples);
    map_free(&growth->call_index);
    map_free(&growth->sample_index);
    map_free(&growth->tasks);
    *growth = (struct tables_growth){0};
}
