/*
 * Takes items by weight per byte, which is within one item of the best. Each round prices the
 * veneers by the last round's choice, and also tries first each large item that did not fit.
 */
#include "advice/placement/knapsack.h"

#include <string.h>

enum {
    ROUNDS = 4,
    MISFITS_TRIED = 3,
};

struct rank {
    double density;
    uint32_t item;
};

struct attempt {
    struct knapsack_load load;
    bool *chosen;
    uint32_t *callers; /* For each function outside, the chosen items that call it. */
    uint64_t *paid;    /* For each item outside, the bytes that go on calling it. */
    uint32_t misfits[MISFITS_TRIED];
    size_t misfit_count;
};

static bool leaves(const struct knapsack *knapsack, const struct attempt *attempt, uint32_t item,
                   struct knapsack_call call)
{
    uint32_t holder = knapsack->holders[call.callee];
    return holder == UINT32_MAX || (holder != item && !attempt->chosen[holder]);
}

static bool try_item(const struct knapsack *knapsack, struct attempt *attempt, uint32_t number,
                     uint64_t room)
{
    const struct knapsack_item *item = &knapsack->items.items[number];
    uint64_t added = 0;
    for (size_t i = item->first_call; i < item->first_call + item->call_count; i++) {
        struct knapsack_call call = knapsack->calls.items[i];
        if (leaves(knapsack, attempt, number, call))
            added += call.growth + (attempt->callers[call.callee] ? 0 : knapsack->veneer_size);
    }
    if (attempt->load.bytes + item->size + added - attempt->paid[number] > room)
        return false;

    for (size_t i = item->first_call; i < item->first_call + item->call_count; i++) {
        struct knapsack_call call = knapsack->calls.items[i];
        uint32_t holder = knapsack->holders[call.callee];
        if (!leaves(knapsack, attempt, number, call))
            continue;
        bool first = !attempt->callers[call.callee]++;
        if (holder != UINT32_MAX)
            attempt->paid[holder] += call.growth + (first ? knapsack->veneer_size : 0);
    }
    attempt->chosen[number] = true;
    attempt->load.weight += item->weight;
    attempt->load.veneer_bytes += added - attempt->paid[number];
    attempt->load.bytes += item->size + added - attempt->paid[number];
    return true;
}

/* `first` is an item to take before all others, or UINT32_MAX. */
static void run_attempt(const struct knapsack *knapsack, struct attempt *attempt,
                        const struct rank *ranks, uint32_t first, uint64_t room)
{
    size_t count = knapsack->items.count;
    attempt->load = (struct knapsack_load){0};
    attempt->misfit_count = 0;
    memset(attempt->chosen, 0, count * sizeof *attempt->chosen);
    memset(attempt->paid, 0, count * sizeof *attempt->paid);
    for (size_t i = 0; i < knapsack->calls.count; i++)
        attempt->callers[knapsack->calls.items[i].callee] = 0;
    if (first != UINT32_MAX)
        try_item(knapsack, attempt, first, room);
    for (size_t i = 0; i < count; i++) {
        uint32_t item = ranks[i].item;
        if (!attempt->chosen[item] && !try_item(knapsack, attempt, item, room) &&
            attempt->misfit_count < MISFITS_TRIED && knapsack->items.items[item].size <= room)
            attempt->misfits[attempt->misfit_count++] = item;
    }
}

static int densest_first(const void *one, const void *other)
{
    const struct rank *left = one;
    const struct rank *right = other;
    return left->density != right->density ? COMPARE(right->density, left->density)
                                           : COMPARE(left->item, right->item);
}

/* Each item bears its share of the veneers that it would need beside the last attempt's choice. */
static void rank_items(const struct knapsack *knapsack, const struct attempt *last,
                       struct rank *ranks)
{
    for (uint32_t number = 0; number < knapsack->items.count; number++) {
        const struct knapsack_item *item = &knapsack->items.items[number];
        double size = (double)item->size - (double)last->paid[number];
        for (size_t i = item->first_call; i < item->first_call + item->call_count; i++) {
            struct knapsack_call call = knapsack->calls.items[i];
            uint32_t sharers = last->callers[call.callee] + !last->chosen[number];
            if (leaves(knapsack, last, number, call))
                size += call.growth + (double)knapsack->veneer_size / (sharers ? sharers : 1);
        }
        ranks[number] = (struct rank){(double)item->weight / (size > 1 ? size : 1), number};
    }
    qsort(ranks, knapsack->items.count, sizeof *ranks, densest_first);
}

static void keep_if_better(struct knapsack *knapsack, const struct attempt *attempt,
                           struct knapsack_load *best)
{
    if (attempt->load.weight <= best->weight)
        return;
    *best = attempt->load;
    for (size_t i = 0; i < knapsack->items.count; i++)
        knapsack->items.items[i].chosen = attempt->chosen[i];
}

bool knapsack_fill(struct knapsack *knapsack, uint64_t room, struct knapsack_load *load)
{
    size_t count = knapsack->items.count;
    struct rank *ranks = calloc(count + 1, sizeof *ranks);
    struct attempt attempt = {
        .chosen = calloc(count + 1, sizeof *attempt.chosen),
        .callers = calloc(knapsack->function_count + 1, sizeof *attempt.callers),
        .paid = calloc(count + 1, sizeof *attempt.paid),
    };
    bool fits = ranks && attempt.chosen && attempt.callers && attempt.paid;
    *load = (struct knapsack_load){0};
    for (size_t i = 0; i < count; i++)
        knapsack->items.items[i].chosen = false;

    for (int round = 0; fits && round < ROUNDS; round++) {
        rank_items(knapsack, &attempt, ranks);
        run_attempt(knapsack, &attempt, ranks, UINT32_MAX, room);
        keep_if_better(knapsack, &attempt, load);
        const struct attempt plain = attempt;
        uint32_t best_first = UINT32_MAX;
        uint64_t best_weight = plain.load.weight;
        for (size_t i = 0; i < plain.misfit_count; i++) {
            run_attempt(knapsack, &attempt, ranks, plain.misfits[i], room);
            keep_if_better(knapsack, &attempt, load);
            if (attempt.load.weight > best_weight) {
                best_weight = attempt.load.weight;
                best_first = plain.misfits[i];
            }
        }
        run_attempt(knapsack, &attempt, ranks, best_first, room);
    }
    free(ranks);
    free(attempt.chosen);
    free(attempt.callers);
    free(attempt.paid);
    return fits;
}
