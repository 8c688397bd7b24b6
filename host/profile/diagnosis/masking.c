#include "profile/diagnosis/masking.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

#define LONGEST_CACHE_MISSES 20e-6

enum {
    NAMED_IN_WARNING = 3,
    LONGEST_NAME = 120,
};

static const char *function_of(const struct profile *profile, uint32_t stack)
{
    const struct function *function = profile_function_of(profile, stack);
    return function ? function->name : NULL;
}

struct masker masker_of(const struct profile *profile, const struct sample *sample)
{
    struct masker masker = {.cause = sample_late_cause(sample)};
    if (sample_is_at_unmasking(sample)) {
        masker.function = function_of(profile, sample->stack);
        masker.caller = function_of(profile, profile->frames.items[sample->stack].parent);
    }
    return masker;
}

static bool add_sample(struct maskers *maskers, struct map *index, const struct profile *profile,
                       const struct sample *sample)
{
    struct masker key = masker_of(profile, sample);
    uint32_t at = map_get(&index[key.cause], (uintptr_t)key.function, (uintptr_t)key.caller);
    if (at == MAP_NONE) {
        at = (uint32_t)maskers->count;
        if (!vector_push(maskers, key) ||
            !map_put(&index[key.cause], (uintptr_t)key.function, (uintptr_t)key.caller, at))
            return false;
    }
    maskers->items[at].weight += sample->weight;
    maskers->items[at].longest = fmax(maskers->items[at].longest, sample->longest_delay);
    return true;
}

static int heaviest_first(const void *left, const void *right)
{
    const struct masker *a = left, *b = right;
    if (a->weight != b->weight)
        return COMPARE(b->weight, a->weight);
    return strcmp(a->function ? a->function : "", b->function ? b->function : "");
}

bool maskers_find(struct maskers *maskers, const struct profile *profile)
{
    struct map index[LATE_CAUSE_COUNT] = {0};
    bool fits = true;
    *maskers = (struct maskers){0};
    for (size_t i = 0; fits && i < profile->samples.count; i++) {
        const struct sample *sample = &profile->samples.items[i];
        if (sample->weight &&
            (sample->context.flags & (SAMPLE_ASLEEP | SAMPLE_MASKED)) == SAMPLE_MASKED)
            fits = add_sample(maskers, index, profile, sample);
    }
    for (size_t i = 0; i < ARRAY_COUNT(index); i++)
        map_free(&index[i]);
    vector_sort(maskers, heaviest_first);
    return fits;
}

void masker_describe(const struct masker *masker, struct error *text)
{
    if (masker->function)
        error_write(text, "%.*s", LONGEST_NAME, masker->function);
    else
        error_write(text, masker->cause == LATE_BY_HANDLER ? "[a handler]" : "[unknown]");
    if (masker->function && masker->caller)
        error_append(text, " from %.*s", LONGEST_NAME, masker->caller);
}

static void name_maskers(const struct maskers *maskers, uint64_t total, struct error *text)
{
    for (size_t i = 0; i < maskers->count && i < NAMED_IN_WARNING; i++) {
        const struct masker *masker = &maskers->items[i];
        struct error name;
        masker_describe(masker, &name);
        error_append(text, "%s%s (%.1f%%", i ? ", " : ", held up by ", name.text,
                     100 * (double)masker->weight / (double)total);
        if (masker->longest > 0)
            error_append(text, ", for up to %s", text_seconds(masker->longest).text);
        error_append(text, ")");
    }
}

void maskers_explain(const struct maskers *maskers, uint64_t total, struct error *text)
{
    static const char *const advice[LATE_CAUSE_COUNT] = {
        [LATE_UNEXPLAINED] = "interrupts were masked or a handler as urgent as the timer ran; give "
                             "the timer the highest priority, or sample from an NMI to see inside "
                             "that code",
        [LATE_BY_MASKING] = "all interrupts were masked, so no priority of the timer helps; "
                            "shorten that critical section, or sample from an NMI to see inside it",
        [LATE_BY_PRIORITY] =
            "a priority mask such as BASEPRI held the timer back; give the timer a "
            "priority above the mask to see inside that code",
        [LATE_BY_HANDLER] = "no code unmasked there, so most likely a handler as urgent as the "
                            "timer ran; give the timer a higher priority than every handler",
    };
    uint64_t by_cause[LATE_CAUSE_COUNT] = {0}, sum = 0;
    enum late_cause main_cause = maskers->items[0].cause;
    for (size_t i = 0; i < maskers->count; i++) {
        const struct masker *masker = &maskers->items[i];
        sum += masker->weight;
        by_cause[masker->cause] += masker->weight;
        if (by_cause[masker->cause] > by_cause[main_cause])
            main_cause = masker->cause;
    }
    error_write(text, "%.1f%% of the samples came late", 100 * (double)sum / (double)total);
    if (by_cause[LATE_UNEXPLAINED] < sum)
        name_maskers(maskers, total, text);
    error_append(text, "%s %s", by_cause[main_cause] < sum ? "; mostly," : ":", advice[main_cause]);
    const struct masker *heaviest = maskers->items;
    if (!heaviest->function && heaviest->longest > 0 && heaviest->longest < LONGEST_CACHE_MISSES)
        error_append(text, ". Delays so short may be cache misses: set .late_ticks above them");
}
