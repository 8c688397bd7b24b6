#include "profile/diff/compare.h"

#include "os/file.h"

#include <math.h>
#include <string.h>

/* Chance passes three deviations 3 times in 1,000: seldom enough for a table of many rows. */
static const double deviations = 3;
/* Of the number of samples in a given time, as a part of that number, for dithered periods. */
static const double count_variance = 1.0 / 12;

double change_amount(const struct change *change)
{
    return change->cost[SIDE_NEW] - change->cost[SIDE_OLD];
}

double change_percent(const struct change *change)
{
    if (change->cost[SIDE_OLD] > 0)
        return 100 * change_amount(change) / change->cost[SIDE_OLD];
    return change->cost[SIDE_NEW] > 0 ? INFINITY : 0;
}

bool change_is_significant(const struct change *change)
{
    return fabs(change_amount(change)) > change->noise;
}

static double variance_of(const struct profile *profile, double weight)
{
    if (profile->meta.unit != UNIT_SAMPLES || profile->total == 0)
        return 0;
    double worth = fmax(profile->meta.sample_weight, 1);
    double share = weight / (double)profile->total;
    /* The last term keeps a row that one side never saw from being certain. */
    return worth * (weight * (1 - share) + weight * share * count_variance + worth);
}

static struct change measure(const struct comparison *comparison, const uint64_t *weights)
{
    struct change change = {0};
    double variance = 0;
    for (int side = 0; side < SIDE_COUNT; side++) {
        const struct profile *profile = comparison->summaries[side].profile;
        double weight = (double)weights[side];
        double per_unit = comparison->in_seconds ? profile->meta.rate : 1;
        change.cost[side] = weight / per_unit;
        change.share[side] = weight / fmax((double)profile->total, 1);
        variance += variance_of(profile, weight) / per_unit / per_unit;
    }
    change.noise = deviations * sqrt(variance);
    return change;
}

/* A build in another folder has other paths, so later rounds ask less of the file. */
enum likeness {
    SAME_PATH,
    SAME_FILE_NAME,
    SAME_NAME,
    LIKENESS_COUNT,
};

struct matcher {
    struct strings texts;
    struct map candidates;     /* From a key to the one unmatched old row with it. */
    VECTOR(uint32_t) partners; /* For each new row, the old row plus 1. */
    VECTOR(bool) taken;        /* For each old row. */
};

#define AMBIGUOUS (MAP_NONE - 1)

static bool key_of(struct matcher *matcher, const struct row *row, enum likeness likeness,
                   uint64_t *key)
{
    const char *file = row->file && likeness != SAME_NAME ? row->file : "";
    bool is_file = row->file && strcmp(row->file, row->name) == 0;
    bool whole = likeness == SAME_PATH;
    uint32_t name_id =
        strings_add(&matcher->texts, is_file && !whole ? path_base_name(row->name) : row->name);
    uint32_t file_id = strings_add(&matcher->texts, whole ? file : path_base_name(file));
    *key = map_pack(name_id, file_id);
    return name_id != MAP_NONE && file_id != MAP_NONE;
}

static bool match_round(struct matcher *matcher, const struct summary *summaries,
                        enum likeness likeness)
{
    uint64_t key;
    for (uint32_t i = 0; i < matcher->taken.count; i++) {
        if (matcher->taken.items[i])
            continue;
        if (!key_of(matcher, &summaries[SIDE_OLD].rows.items[i], likeness, &key))
            return false;
        bool first = map_get(&matcher->candidates, key, likeness) == MAP_NONE;
        if (!map_put(&matcher->candidates, key, likeness, first ? i : AMBIGUOUS))
            return false;
    }
    for (uint32_t i = 0; i < matcher->partners.count; i++) {
        if (matcher->partners.items[i])
            continue;
        if (!key_of(matcher, &summaries[SIDE_NEW].rows.items[i], likeness, &key))
            return false;
        uint32_t old = map_get(&matcher->candidates, key, likeness);
        if (old < AMBIGUOUS && !matcher->taken.items[old]) {
            matcher->taken.items[old] = true;
            matcher->partners.items[i] = old + 1;
        }
    }
    return true;
}

static bool add_row(struct comparison *comparison, uint32_t old_row, uint32_t new_row)
{
    struct compared_row compared = {.rows = {old_row, new_row}};
    uint64_t selves[SIDE_COUNT] = {0};
    uint64_t totals[SIDE_COUNT] = {0};
    for (int side = 0; side < SIDE_COUNT; side++) {
        if (compared.rows[side] == MAP_NONE)
            continue;
        compared.row = &comparison->summaries[side].rows.items[compared.rows[side]];
        selves[side] = compared.row->self;
        totals[side] = comparison->has_totals ? compared.row->total : compared.row->self;
    }
    compared.self = measure(comparison, selves);
    compared.total = measure(comparison, totals);
    return vector_push(&comparison->rows, compared);
}

static bool match_rows(struct comparison *comparison)
{
    struct matcher matcher = {0};
    bool fits = vector_resize(&matcher.taken, comparison->summaries[SIDE_OLD].rows.count) &&
                vector_resize(&matcher.partners, comparison->summaries[SIDE_NEW].rows.count);
    for (enum likeness likeness = SAME_PATH; fits && likeness < LIKENESS_COUNT; likeness++)
        fits = match_round(&matcher, comparison->summaries, likeness);
    for (uint32_t i = 0; fits && i < matcher.partners.count; i++)
        fits = add_row(comparison, matcher.partners.items[i] - 1, i);
    for (uint32_t i = 0; fits && i < matcher.taken.count; i++)
        fits = matcher.taken.items[i] || add_row(comparison, i, MAP_NONE);
    strings_free(&matcher.texts);
    map_free(&matcher.candidates);
    vector_free(&matcher.partners);
    vector_free(&matcher.taken);
    return fits;
}

static int greatest_change_first(const void *left, const void *right)
{
    const struct compared_row *a = left;
    const struct compared_row *b = right;
    int order = COMPARE(fabs(change_amount(&b->self)), fabs(change_amount(&a->self)));
    if (order == 0)
        order = COMPARE(b->self.cost[SIDE_NEW], a->self.cost[SIDE_NEW]);
    return order ? order : strcmp(a->row->name, b->row->name);
}

static enum status choose_unit(struct comparison *comparison, const struct profile *old_profile,
                               const struct profile *new_profile, struct error *err)
{
    const struct capture_metadata *before = &old_profile->meta;
    const struct capture_metadata *after = &new_profile->meta;
    comparison->in_seconds = before->unit != UNIT_INSTRUCTIONS &&
                             after->unit != UNIT_INSTRUCTIONS && before->rate > 0 &&
                             after->rate > 0;
    comparison->unit = comparison->in_seconds ? "seconds" : profile_unit_name(before->unit);
    if (old_profile->total == 0 || new_profile->total == 0)
        return error_set(err, "the %s capture has no %s to compare",
                         old_profile->total ? "new" : "old",
                         profile_unit_name(old_profile->total ? after->unit : before->unit));
    if (!comparison->in_seconds && before->unit != after->unit)
        return error_set(err,
                         "the old capture counts %s and the new one %s; take both the same way",
                         profile_unit_name(before->unit), profile_unit_name(after->unit));
    if (!comparison->in_seconds && before->unit != UNIT_INSTRUCTIONS && before->rate != after->rate)
        return error_set(err,
                         "the %s capture has no rate, so its cost in time is unknown; import "
                         "it with --rate",
                         before->rate > 0 ? "new" : "old");
    return STATUS_OK;
}

enum status comparison_build(struct comparison *comparison, const struct profile *old_profile,
                             const struct profile *new_profile, struct summary_options options,
                             struct error *err)
{
    *comparison = (struct comparison){0};
    struct summary *summaries = comparison->summaries;
    enum status status = choose_unit(comparison, old_profile, new_profile, err);
    if (status == STATUS_OK)
        status = summary_build(&summaries[SIDE_OLD], old_profile, options, err);
    if (status == STATUS_OK)
        status = summary_build(&summaries[SIDE_NEW], new_profile, options, err);
    if (status != STATUS_OK)
        return status;

    comparison->has_totals = summaries[SIDE_OLD].totals == TOTALS_MEASURED &&
                             summaries[SIDE_NEW].totals == TOTALS_MEASURED;
    comparison->whole =
        measure(comparison, (uint64_t[]){old_profile->total - profile_idle_weight(old_profile),
                                         new_profile->total - profile_idle_weight(new_profile)});
    if (!match_rows(comparison))
        return error_no_memory(err);
    vector_sort(&comparison->rows, greatest_change_first);
    return STATUS_OK;
}

void comparison_free(struct comparison *comparison)
{
    summary_free(&comparison->summaries[SIDE_OLD]);
    summary_free(&comparison->summaries[SIDE_NEW]);
    vector_free(&comparison->rows);
}
