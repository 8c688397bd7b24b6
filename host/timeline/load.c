#include "timeline/load.h"

#include "base/text.h"
#include "profile/rows.h"

#include <math.h>

enum {
    MAX_SLICES = 1000 * 1000,
    /* With fewer samples than this in a slice, task switches give the better shares. */
    ENOUGH_SAMPLES = 20,
    /* Fewer than this in a slice draw noise. */
    LEAST_SAMPLES = 5,
};

/* Keeps a time on the border of two slices in the later one, whatever division rounds it to. */
static const double border = 1e-9;

struct measurer {
    struct load *load;
    const struct profile *profile;
    struct map rows;  /* By the name's pointer. */
    struct map cells; /* By slice and row. */
    struct map marks;
};

static bool has_schedule(const struct profile *profile)
{
    return replay_contents(profile).kinds & (1U << TRACE_SWITCH | 1U << TRACE_INTERRUPT_ENTER);
}

double load_round_step(const struct profile *profile, size_t slices)
{
    struct time_range range = replay_extent(profile);
    double least = fmax((range.to - range.from) / (double)slices, 1e-9);
    if (!has_schedule(profile) && profile->total)
        least = fmax(least, (range.to - range.from) * LEAST_SAMPLES / (double)profile->total);
    if (!has_schedule(profile))
        least = fmax(least, replay_resolution(profile));
    double decade = pow(10, floor(log10(least)));
    double factor = least / decade - 1e-6;
    return decade * (factor <= 1 ? 1 : factor <= 2 ? 2 : factor <= 5 ? 5 : 10);
}

static uint32_t slice_at(const struct load *load, double time)
{
    return (uint32_t)fmin((time - load->range.from) / load->step + border,
                          (double)load->slices - 1);
}

static double slice_end(const struct load *load, size_t slice)
{
    return slice + 1 == load->slices ? load->range.to
                                     : load->range.from + (double)(slice + 1) * load->step;
}

/* Until the end, a cell's share holds a weight or a time. */
static bool add(struct measurer *measurer, uint32_t slice, const char *name, double amount)
{
    struct load *load = measurer->load;
    uint32_t row = map_get(&measurer->rows, (uintptr_t)name, 0);
    if (row == MAP_NONE) {
        row = (uint32_t)load->rows.count;
        if (!name || !vector_push(&load->rows, ((struct load_row){name})) ||
            !map_put(&measurer->rows, (uintptr_t)name, 0, row))
            return false;
    }
    uint32_t cell = map_get(&measurer->cells, slice, row);
    if (cell == MAP_NONE) {
        cell = (uint32_t)load->cells.count;
        if (!vector_push(&load->cells, ((struct load_cell){slice, row})) ||
            !map_put(&measurer->cells, slice, row, cell))
            return false;
    }
    load->cells.items[cell].share += amount;
    return true;
}

/* A core's lane has only its work. */
static uint32_t core_row(struct summary *summary, struct sample_context context)
{
    return profile_is_idle(summary->profile, context) ? rows_special(summary, "[idle]")
                                                      : rows_core(summary, context.core);
}

static uint32_t row_of(struct summary *summary, const struct sample *sample)
{
    if (summary->options.by == BY_CORE)
        return core_row(summary, sample->context);
    if (summary->options.by == BY_TASK)
        return rows_task(summary, sample->context);
    if (sample->context.flags & (SAMPLE_ASLEEP | SAMPLE_MASKED))
        return rows_special(summary,
                            sample->context.flags & SAMPLE_ASLEEP ? ROW_SLEEP : ROW_MASKED);
    if (sample->stack < STACK_FIRST)
        return rows_special(summary, ROW_UNKNOWN);
    size_t depth;
    uint64_t address = summary->profile->frames.items[sample->stack].address;
    return rows_code(summary, address, rows_lines_at(summary, address, &depth));
}

static enum status take_sample(void *context, const struct event *event, struct error *err)
{
    struct measurer *measurer = context;
    struct load *load = measurer->load;
    uint32_t row = row_of(&load->summary, &event->sample);
    return row != MAP_NONE && add(measurer, slice_at(load, event->stamp.time),
                                  load->summary.rows.items[row].name, (double)event->sample.weight)
               ? STATUS_OK
               : error_no_memory(err);
}

static enum status take_interval(void *context, const struct interval *interval, struct error *err)
{
    struct measurer *measurer = context;
    struct load *load = measurer->load;
    /* As a report by task has it, unless there is nothing else to tell apart. */
    bool lumped = interval->kind == INTERVAL_BUSY && interval->interrupt &&
                  measurer->profile->tasks.count > 1 &&
                  interval->interrupt != TRACE_PROFILER_INTERRUPT;
    const char *name = lumped ? "[interrupts]" : timeline_interval_name(&load->names, interval);
    if (load->summary.options.by == BY_CORE && interval->kind == INTERVAL_BUSY) {
        uint32_t row =
            core_row(&load->summary,
                     (struct sample_context){interval->task, interval->interrupt, interval->core});
        name = row == MAP_NONE ? NULL : load->summary.rows.items[row].name;
    }
    double begin = interval->begin;
    for (uint32_t slice = slice_at(load, begin); begin < interval->end && slice < load->slices;
         slice++) {
        double end = fmin(interval->end, slice_end(load, slice));
        if (end > begin && !add(measurer, slice, name, end - begin))
            return error_no_memory(err);
        begin = end;
    }
    return STATUS_OK;
}

static enum status take_point(void *context, const struct event *event, uint32_t task,
                              struct error *err)
{
    (void)task;
    struct measurer *measurer = context;
    struct load_mark mark = {slice_at(measurer->load, event->stamp.time), event->trace.id};
    if (event->trace.kind == TRACE_VALUE ||
        map_get(&measurer->marks, mark.slice, mark.label) != MAP_NONE)
        return STATUS_OK;
    return map_put(&measurer->marks, mark.slice, mark.label, 0) &&
                   vector_push(&measurer->load->marks, mark)
               ? STATUS_OK
               : error_no_memory(err);
}

static int compare_cells(const void *left, const void *right)
{
    const struct load_cell *one = left;
    const struct load_cell *other = right;
    return one->slice != other->slice ? COMPARE(one->slice, other->slice)
                                      : COMPARE(one->row, other->row);
}

/* Sleep takes no instructions, and so is what they leave of each slice. */
static bool add_sleep(struct measurer *measurer)
{
    struct load *load = measurer->load;
    size_t cell = 0;
    size_t count = load->cells.count;
    for (uint32_t slice = 0; slice < load->slices; slice++) {
        double room = (slice_end(load, slice) - load->range.from - slice * load->step) *
                      measurer->profile->meta.rate;
        double left = room;
        for (; cell < count && load->cells.items[cell].slice == slice; cell++)
            left -= load->cells.items[cell].share;
        if (left > 1e-3 * room && !add(measurer, slice, ROW_SLEEP, left))
            return false;
    }
    vector_sort(&load->cells, compare_cells);
    return true;
}

static void make_shares(struct load *load)
{
    double whole = 0;
    for (size_t first = 0, end = 0; first < load->cells.count; first = end) {
        struct load_cell *cells = load->cells.items;
        double sum = 0;
        for (; end < load->cells.count && cells[end].slice == cells[first].slice; end++)
            sum += cells[end].share;
        for (size_t i = first; i < end; i++) {
            load->rows.items[cells[i].row].share += cells[i].share;
            cells[i].share /= sum;
        }
        whole += sum;
    }
    for (size_t i = 0; i < load->rows.count; i++)
        load->rows.items[i].share /= whole;
}

static bool prefers_events(const struct load *load, const struct profile *profile)
{
    if (!has_schedule(profile) || load->summary.options.by == BY_FUNCTION)
        return false;
    if (profile->meta.unit == UNIT_INSTRUCTIONS)
        return load->step < USUAL_TIME_RESOLUTION;
    return profile->total == 0 ||
           (profile->tasks.count > 1 && profile->total / load->slices < ENOUGH_SAMPLES);
}

static enum status fill(struct measurer *measurer, struct error *err)
{
    struct load *load = measurer->load;
    const struct profile *profile = measurer->profile;
    struct interval_consumer consumer = {
        measurer, load->from_events ? 1U << INTERVAL_BUSY | 1U << INTERVAL_GAP : 0, take_interval,
        take_point};
    enum status status = STATUS_OK;
    if (load->from_events ||
        replay_contents(profile).kinds & (1U << TRACE_MARK | 1U << TRACE_TRIGGER))
        status = intervals_replay(profile, load->range, &consumer, NULL, err);
    if (status == STATUS_OK && !load->from_events)
        status = replay(profile, load->range, REPLAY_SAMPLES,
                        (struct event_consumer){measurer, take_sample}, err);
    vector_sort(&load->cells, compare_cells);
    bool lacks_sleep = !load->from_events && profile->meta.unit == UNIT_INSTRUCTIONS &&
                       profile_idle_share(profile) > 0;
    if (status == STATUS_OK && lacks_sleep && !add_sleep(measurer))
        return error_no_memory(err);
    return status;
}

/* So short an end joins the slice before it. A sample or two would fill a slice with noise. */
static double sliver(const struct profile *profile, double step)
{
    double periods = profile->meta.rate > 0 ? 2 / profile->meta.rate : 0;
    return fmax(step / 100, fmin(step / 4, periods));
}

enum status load_measure(struct load *load, const struct profile *profile, enum grouping by,
                         double step, struct error *err)
{
    *load =
        (struct load){replay_extent(profile), step, .summary = {profile, {by}}, .names = {profile}};
    double length = load->range.to - load->range.from;
    double slices = fmax(ceil((length - sliver(profile, step)) / step), 1);
    if (!(slices <= MAX_SLICES))
        return error_usage(
            err,
            "a step of %s cuts %s into more than %s slices; take a longer --step, or "
            "less time with --from and --to",
            text_seconds(step).text, text_seconds(length).text, text_count(MAX_SLICES).text);
    load->slices = (size_t)slices;
    load->from_events = prefers_events(load, profile);
    struct measurer measurer = {load, profile};
    enum status status = fill(&measurer, err);
    if (status == STATUS_OK)
        make_shares(load);
    map_free(&measurer.rows);
    map_free(&measurer.cells);
    map_free(&measurer.marks);
    return status;
}

void load_free(struct load *load)
{
    vector_free(&load->rows);
    vector_free(&load->cells);
    vector_free(&load->marks);
    summary_free(&load->summary);
    timeline_names_free(&load->names);
}
