/* Adds up what the rules charge, and keeps what is worth saying. */
#include "advice/advice.h"

#include "advice/rule.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_SAMPLES = 5, /* Fewer may be chance, whatever their share. */
};

static const double least_share = 0.01;
/* Once a rule has a finding, one more must be worth reading. */
static const double least_further_share = 0.02;
/* Of all that a rule has charged: a cause with less shares its finding with the lighter ones. */
static const double least_part = 0.2;
/* Causes that are each too light to name are worth a visit only if together they are heavy. */
static const double least_scattered_share = 0.05;

/* What one rule has charged to one function. */
struct tally {
    uint32_t rule;
    struct verdict verdict;
    uint64_t weight;
    uint64_t line_weight; /* Of the verdict's line, as the next is of its detail. */
    uint64_t detail_weight;
};

struct tallies {
    VECTOR(struct tally) list;
    struct map index;
    VECTOR(uint64_t) parts; /* The weights of lines and details. */
    struct map lines;
    struct map details;
};

/* Adds to a part's weight, and gives the sum; 0 when memory runs out. */
static uint64_t add_part(struct tallies *tallies, struct map *index, uint64_t first,
                         const char *second, uint64_t weight)
{
    uint32_t at = map_get(index, first, (uintptr_t)second);
    if (at >= tallies->parts.count) {
        at = (uint32_t)tallies->parts.count;
        if (!vector_push(&tallies->parts, 0) || !map_put(index, first, (uintptr_t)second, at))
            return 0;
    }
    return tallies->parts.items[at] += weight;
}

static bool add_charge(struct tallies *tallies, uint32_t rule, const struct charge *charge,
                       const struct sample *sample)
{
    uint64_t kind = map_pack(rule, charge->variant);
    uint32_t at = map_get(&tallies->index, kind, charge->cause.function);
    if (at >= tallies->list.count) {
        at = (uint32_t)tallies->list.count;
        if (!vector_push(&tallies->list, ((struct tally){rule, {*charge}})) ||
            !map_put(&tallies->index, kind, charge->cause.function, at))
            return false;
    }
    struct tally *tally = &tallies->list.items[at];
    tally->weight += sample->weight;
    tally->verdict.longest_delay = fmax(tally->verdict.longest_delay, sample->longest_delay);
    uint64_t line = add_part(tallies, &tallies->lines, map_pack(at, charge->cause.line),
                             charge->cause.file, sample->weight);
    uint64_t detail = add_part(tallies, &tallies->details, at, charge->detail, sample->weight);
    /* Line 0 is code that the compiler has merged, and tells the user nothing. */
    if (line > tally->line_weight && charge->cause.line) {
        tally->line_weight = line;
        tally->verdict.charge.cause = charge->cause;
    }
    if (detail > tally->detail_weight) {
        tally->detail_weight = detail;
        tally->verdict.charge.detail = charge->detail;
    }
    return line && detail;
}

static bool tally_sample(struct tallies *tallies, const struct evidence *evidence,
                         const struct sample *sample)
{
    bool late = sample->context.flags & SAMPLE_MASKED;
    if (!sample->weight || profile_is_idle(evidence->profile, sample->context) ||
        evidence->frames[sample->stack].in_profiler)
        return true;
    const struct rule *rule;
    for (uint32_t i = 0; (rule = rule_at(i)) != NULL; i++) {
        struct charge charge = {.cause.function = MAP_NONE};
        if ((!late || rule->reads_late) && rule->charge(evidence, sample, &charge) &&
            !add_charge(tallies, i, &charge, sample))
            return false;
    }
    return true;
}

static int by_kind_then_weight(const void *one, const void *other)
{
    const struct tally *left = one;
    const struct tally *right = other;
    if (left->rule != right->rule)
        return COMPARE(left->rule, right->rule);
    if (left->verdict.charge.variant != right->verdict.charge.variant)
        return COMPARE(left->verdict.charge.variant, right->verdict.charge.variant);
    if (left->weight != right->weight)
        return COMPARE(right->weight, left->weight);
    return COMPARE(left->verdict.charge.cause.function, right->verdict.charge.cause.function);
}

static bool is_notable(const struct profile *profile, const struct rule *rule, uint64_t weight,
                       double least)
{
    const struct capture_metadata *meta = &profile->meta;
    double share = (double)weight / (double)profile->total;
    if (share < least || share < rule->least_time ||
        (meta->unit == UNIT_SAMPLES &&
         (double)weight < LEAST_SAMPLES * fmax(meta->sample_weight, 1)))
        return false;
    /* Sleep takes no instructions, and shows only in the duration. */
    return meta->unit != UNIT_INSTRUCTIONS || meta->rate == 0 ||
           (double)weight / meta->rate >= rule->least_time * profile_seconds(profile);
}

static void explain_no_cause(const struct profile *profile, struct buffer *text)
{
    buffer_string(text, profile->meta.has_stacks
                            ? " The stacks end before they reach its caller."
                            : " To find the caller, capture call stacks: record with --stacks, let "
                              "the runtime copy them, or use `run --exact` without --flat.");
}

/* Makes one finding of `count` tallies of one kind, the heaviest first, if they are notable. */
static bool add_finding(struct findings *findings, const struct profile *profile,
                        const struct tally *tallies, size_t count, double least)
{
    const struct rule *rule = rule_at(tallies->rule);
    struct verdict verdict = tallies->verdict;
    uint64_t weight = 0;
    size_t named = 0;
    for (size_t i = count; i-- > 0;) {
        weight += tallies[i].weight;
        verdict.longest_delay = fmax(verdict.longest_delay, tallies[i].verdict.longest_delay);
        if (tallies[i].verdict.charge.cause.function != MAP_NONE) {
            verdict.charge = tallies[i].verdict.charge;
            named++;
        }
    }
    if (!is_notable(profile, rule, weight, least))
        return true;

    struct buffer text = {0};
    rule->explain(profile, &verdict, &text);
    if (!named && rule->owns)
        explain_no_cause(profile, &text);
    struct source_line cause = verdict.charge.cause;
    struct finding finding = {rule->code, rule->title, (double)weight / (double)profile->total,
                              .text = (char *)text.data};
    if (named) {
        finding.function = profile->functions.items[cause.function].name;
        finding.file = cause.file;
        finding.line = cause.line;
        finding.other_functions = named - 1;
    }
    if (!text.failed && vector_push(findings, finding))
        return true;
    buffer_free(&text);
    return false;
}

static bool add_findings(struct findings *findings, const struct profile *profile,
                         const struct tally *tallies, size_t count)
{
    const struct rule *rule = rule_at(tallies->rule);
    uint64_t rest = 0;
    for (size_t i = 0; i < count; i++)
        rest += tallies[i].weight;
    double whole = (double)rest;
    for (size_t i = 0; i < count; i++) {
        rest -= tallies[i].weight;
        /* Alone, it would stand for much less than its rule costs. */
        bool hides_rest = rest > tallies[i].weight &&
                          !is_notable(profile, rule, tallies[i + 1].weight, least_further_share) &&
                          !is_notable(profile, rule, rest, least_scattered_share);
        double least = i ? least_further_share : least_share;
        bool notable = is_notable(profile, rule, tallies[i].weight, least);
        if (rule->pools || !notable || hides_rest || (double)tallies[i].weight < least_part * whole)
            return add_finding(findings, profile, &tallies[i], count - i,
                               rule->pools || notable ? least : least_scattered_share);
        if (!add_finding(findings, profile, &tallies[i], 1, least))
            return false;
    }
    return true;
}

static int largest_first(const void *one, const void *other)
{
    const struct finding *left = one;
    const struct finding *right = other;
    if (left->share != right->share)
        return COMPARE(right->share, left->share);
    int by_code = strcmp(left->code, right->code);
    return by_code ? by_code
                   : strcmp(left->function ? left->function : "",
                            right->function ? right->function : "");
}

enum status advice_find(struct findings *findings, const struct profile *profile, struct error *err)
{
    struct evidence evidence;
    struct tallies tallies = {0};
    bool fits = evidence_gather(&evidence, profile);
    for (size_t i = 0; fits && i < profile->samples.count; i++)
        fits = tally_sample(&tallies, &evidence, &profile->samples.items[i]);

    vector_sort(&tallies.list, by_kind_then_weight);
    const struct tally *list = tallies.list.items;
    for (size_t first = 0, end = 0; fits && first < tallies.list.count; first = end) {
        while (end < tallies.list.count && list[end].rule == list[first].rule &&
               list[end].verdict.charge.variant == list[first].verdict.charge.variant)
            end++;
        fits = add_findings(findings, profile, &list[first], end - first);
    }
    vector_sort(findings, largest_first);

    evidence_free(&evidence);
    vector_free(&tallies.list);
    vector_free(&tallies.parts);
    map_free(&tallies.index);
    map_free(&tallies.lines);
    map_free(&tallies.details);
    return fits ? STATUS_OK : error_no_memory(err);
}

void findings_free(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++)
        free(findings->items[i].text);
    vector_free(findings);
}
