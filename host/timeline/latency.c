#include "timeline/latency.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

enum {
    FAULTS_LISTED = 3,
    LEAST_PERIODS = 4,
};

/* How far the middle half of a periodic thing's periods may spread, as a share of the median. */
static const double periodic_spread = 0.2;

struct measurer {
    struct latencies *latencies;
    struct map by_id; /* From an interval's kind, id and core, to its row. */
    struct map by_function;
};

const char *latency_kind_name(enum latency_kind kind)
{
    static const char *const names[LATENCY_KIND_COUNT] = {"span", "task", "interrupt", "function"};
    return names[kind];
}

static uint32_t add_row(struct measurer *measurer, const struct interval *interval)
{
    struct latencies *latencies = measurer->latencies;
    const struct profile *profile = latencies->names.profile;
    struct latency_row row = {LATENCY_TASK, timeline_interval_name(&latencies->names, interval),
                              .worst = *interval};
    uint32_t index = (uint32_t)latencies->rows.count;
    if (interval->kind == INTERVAL_SPAN) {
        row.kind = LATENCY_SPAN;
    } else if (interval->kind == INTERVAL_INTERRUPT) {
        row.kind = LATENCY_INTERRUPT;
        row.handler = timeline_handler_name(profile, interval->id, interval->core);
    } else if (interval->kind == INTERVAL_FUNCTION) {
        /* Copies of a function at several addresses are one row, as in a report. */
        const struct function *function = profile_function_of(profile, interval->id);
        uint32_t earlier = map_get(&measurer->by_function, (uintptr_t)function, 0);
        if (earlier != MAP_NONE || !map_put(&measurer->by_function, (uintptr_t)function, 0, index))
            return earlier;
        row.kind = LATENCY_FUNCTION;
        row.file = function ? function->file : NULL;
    }
    return row.name && vector_push(&latencies->rows, row) ? index : MAP_NONE;
}

static uint64_t key_of(enum interval_kind kind, uint8_t core)
{
    return map_pack(kind, kind == INTERVAL_INTERRUPT ? core : 0);
}

/* Null when memory runs out. */
static struct latency_row *row_of(struct measurer *measurer, const struct interval *interval)
{
    uint64_t key = key_of(interval->kind, interval->core);
    uint32_t index = map_get(&measurer->by_id, key, interval->id);
    if (index == MAP_NONE) {
        index = add_row(measurer, interval);
        if (!map_put(&measurer->by_id, key, interval->id, index))
            return NULL;
    }
    return &measurer->latencies->rows.items[index];
}

static bool add_period(struct periods *periods, const struct interval *interval, uint64_t gaps)
{
    bool follows = periods->has_begun && periods->gaps_before == gaps;
    double period = interval->begin - periods->last_begin;
    /* One that lies around the last begins no period. */
    if (follows && period < 0)
        return true;
    if (follows && !distribution_add(&periods->lengths, period, periods->last_begin))
        return false;
    if (follows && period > periods->latest_period &&
        periods->last_end - periods->last_begin < distribution_mean(&periods->lengths)) {
        periods->latest = *interval;
        periods->latest_period = period;
    }
    periods->has_begun = true;
    periods->last_begin = interval->begin;
    periods->last_end = interval->end;
    periods->gaps_before = gaps;
    return true;
}

static bool add_duration(struct latency_row *row, const struct interval *interval, uint64_t gaps)
{
    double longest = row->wall.count ? row->wall.max : -1;
    bool fits = distribution_add(&row->wall, interval->end - interval->begin, interval->begin) &&
                (interval->cpu < 0 || distribution_add(&row->cpu, interval->cpu, interval->begin));
    row->count++;
    if (row->wall.max > longest)
        row->worst = *interval;
    if (row->kind == LATENCY_FUNCTION)
        return fits;
    if (interval->block.reason == BLOCK_DELAY)
        fits &= add_period(&row->delay_periods, interval, gaps);
    row->delay_periods.last_end = interval->end;
    return fits && add_period(&row->periods, interval, gaps);
}

static void add_part(struct latency_row *row, const struct interval *interval)
{
    row->count += interval->lost_end;
    row->longest_part = fmax(row->longest_part, interval->end - interval->begin);
    row->periods.has_begun = false;
    row->delay_periods.has_begun = false;
}

static bool is_left_out(const struct profile *profile, const struct interval *interval)
{
    switch (interval->kind) {
    case INTERVAL_INTERRUPT:
        return interval->id == TRACE_PROFILER_INTERRUPT;
    case INTERVAL_SPAN:
    case INTERVAL_FUNCTION:
        return false;
    default:
        return task_details_of(&profile->task_details, interval->task).is_idle ||
               (interval->kind == INTERVAL_READY && (interval->cut || !interval->woken));
    }
}

static bool is_steady(const struct distribution *lengths)
{
    return lengths->count >= LEAST_PERIODS &&
           distribution_quantile(lengths, 0.75) - distribution_quantile(lengths, 0.25) <
               periodic_spread * distribution_quantile(lengths, 0.5);
}

static enum status take(void *context, const struct interval *interval, struct error *err)
{
    struct measurer *measurer = context;
    struct latencies *latencies = measurer->latencies;
    if (interval->kind == INTERVAL_GAP) {
        latencies->gaps++;
        latencies->gap_seconds += interval->end - interval->begin;
        return STATUS_OK;
    }
    if (is_left_out(latencies->names.profile, interval))
        return STATUS_OK;
    bool fits;
    if (interval->kind == INTERVAL_READY) {
        struct interval activation = *interval;
        activation.kind = INTERVAL_ACTIVATION;
        struct latency_row *row = row_of(measurer, &activation);
        fits =
            row && distribution_add(&row->wait, interval->end - interval->begin, interval->begin);
    } else {
        struct latency_row *row = row_of(measurer, interval);
        fits = row && (interval->cut || add_duration(row, interval, latencies->gaps));
        if (row && interval->cut)
            add_part(row, interval);
    }
    return fits ? STATUS_OK : error_no_memory(err);
}

static void row_free(struct latency_row *row)
{
    distribution_free(&row->wall);
    distribution_free(&row->cpu);
    distribution_free(&row->wait);
    distribution_free(&row->periods.lengths);
    distribution_free(&row->delay_periods.lengths);
    *row = (struct latency_row){0};
}

/* A task has had a row for its activations and one for its runs, and keeps one. */
static void choose_task_rows(struct measurer *measurer)
{
    struct latencies *latencies = measurer->latencies;
    for (uint32_t task = 1; task < latencies->names.profile->tasks.count; task++) {
        uint32_t runs = map_get(&measurer->by_id, key_of(INTERVAL_RUN, 0), task);
        uint32_t activations = map_get(&measurer->by_id, key_of(INTERVAL_ACTIVATION, 0), task);
        if (activations == MAP_NONE)
            continue;
        struct latency_row *row = &latencies->rows.items[activations];
        if (is_steady(&row->delay_periods.lengths)) {
            distribution_free(&row->periods.lengths);
            row->periods = row->delay_periods;
            row->delay_periods = (struct periods){0};
        }
        if (runs != MAP_NONE && !row->wall.count) {
            latencies->rows.items[runs].wait = row->wait;
            row->wait = (struct distribution){0};
        } else if (runs != MAP_NONE) {
            row_free(&latencies->rows.items[runs]);
        }
    }
}

static void drop_empty_rows(struct latencies *latencies)
{
    size_t kept = 0;
    for (size_t i = 0; i < latencies->rows.count; i++) {
        struct latency_row *row = &latencies->rows.items[i];
        if (row->count || row->faults.never_ended.count || row->faults.ended_twice.count)
            latencies->rows.items[kept++] = *row;
        else
            row_free(row);
    }
    latencies->rows.count = kept;
}

static bool add_faults(struct measurer *measurer, const struct span_faults_list *faults)
{
    for (uint32_t label = 0; label < faults->count; label++) {
        if (!faults->items[label].never_ended.count && !faults->items[label].ended_twice.count)
            continue;
        struct latency_row *row = row_of(measurer, &(struct interval){INTERVAL_SPAN, label});
        if (!row)
            return false;
        row->faults = faults->items[label];
    }
    return true;
}

static int compare_rows(const void *left, const void *right)
{
    const struct latency_row *one = left;
    const struct latency_row *other = right;
    if (one->kind != other->kind)
        return COMPARE(one->kind, other->kind);
    return one->wall.max != other->wall.max ? COMPARE(other->wall.max, one->wall.max)
                                            : strcmp(one->name, other->name);
}

enum status latencies_measure(struct latencies *latencies, const struct profile *profile,
                              struct error *err)
{
    *latencies = (struct latencies){.names.profile = profile};
    struct measurer measurer = {latencies};
    struct span_faults_list faults = {0};
    struct interval_consumer consumer = {&measurer, ~(1U << INTERVAL_BLOCKED | 1U << INTERVAL_BUSY),
                                         take};
    enum status status = intervals_replay(profile, profile->range, &consumer, &faults, err);
    if (status == STATUS_OK && !add_faults(&measurer, &faults))
        status = error_no_memory(err);
    if (status == STATUS_OK) {
        choose_task_rows(&measurer);
        drop_empty_rows(latencies);
        vector_sort(&latencies->rows, compare_rows);
    }
    vector_free(&faults);
    map_free(&measurer.by_id);
    map_free(&measurer.by_function);
    return status;
}

void latencies_free(struct latencies *latencies)
{
    for (size_t i = 0; i < latencies->rows.count; i++)
        row_free(&latencies->rows.items[i]);
    vector_free(&latencies->rows);
    timeline_names_free(&latencies->names);
}

static bool has_name(const struct latency_row *row, const char *name)
{
    return strcmp(row->name, name) == 0 || (row->handler && strcmp(row->handler, name) == 0);
}

bool latency_row_matches(const struct latency_row *row, const char *name)
{
    const char *kind = latency_kind_name(row->kind);
    size_t length = strlen(kind);
    return has_name(row, name) || (strncmp(name, kind, length) == 0 && name[length] == ':' &&
                                   has_name(row, name + length + 1));
}

bool latency_row_is_periodic(const struct latency_row *row)
{
    return is_steady(&row->periods.lengths);
}

static enum status warn_of_spans(const struct latencies *latencies, struct profile *profile,
                                 bool unended, struct error *err)
{
    struct error list = {""};
    size_t count = 0;
    for (size_t i = 0; i < latencies->rows.count; i++) {
        const struct latency_row *row = &latencies->rows.items[i];
        struct span_fault fault = unended ? row->faults.never_ended : row->faults.ended_twice;
        if (!fault.count || count++ >= FAULTS_LISTED)
            continue;
        error_append(&list, "%s'%.60s' ", count > 1 ? "; " : "", row->name);
        if (fault.count > 1)
            error_append(&list, "%s times, first ", text_count(fault.count).text);
        error_append(&list, "at %s", text_moment(fault.first_at).text);
    }
    if (count > FAULTS_LISTED)
        error_append(&list, "; and %zu more", count - FAULTS_LISTED);
    if (count == 0)
        return STATUS_OK;
    if (unended)
        return profile_warn(profile, err, "span-never-ended",
                            "spans began and never ended, and are not counted: %s. Look for a path "
                            "that misses FWPROF_SPAN_END, or spells the name differently",
                            list.text);
    return profile_warn(
        profile, err, "span-ended-twice",
        "spans ended twice, and only the first end counts: %s. Look for a path that "
        "misses FWPROF_SPAN_BEGIN, or ends it again",
        list.text);
}

enum status latencies_warn(const struct latencies *latencies, struct profile *profile,
                           struct error *err)
{
    enum status status = warn_of_spans(latencies, profile, true, err);
    if (status == STATUS_OK)
        status = warn_of_spans(latencies, profile, false, err);
    if (status == STATUS_OK && latencies->gaps)
        status =
            profile_warn(profile, err, "event-gaps",
                         "the events have %s %s, of %s in all; nothing that crosses a gap is "
                         "measured, so the true worst case may be missing",
                         text_count(latencies->gaps).text, latencies->gaps == 1 ? "gap" : "gaps",
                         text_seconds(latencies->gap_seconds).text);
    return status;
}
