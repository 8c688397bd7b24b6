/* Samples as a flame chart: a frame is one slice for as long as sample after sample has it. */
#include "export/stack_walk.h"
#include "export/trace/slices.h"

/* Periods after which a sample no longer joins the one before; a dithered timer's vary. */
static const double joining_periods = 2.5;

struct open_frame {
    const char *name;
    uint64_t begin;
};

struct chart {
    VECTOR(struct open_frame) frames; /* The outermost first. */
    double end;
};

struct charter {
    struct slices *slices;
    VECTOR(struct chart) charts; /* By core. */
    VECTOR(const char *) names;  /* Of one sample, the innermost first. */
};

static enum status close_frames(struct charter *charter, uint32_t core, size_t kept,
                                struct error *err)
{
    struct chart *chart = &charter->charts.items[core];
    enum status status = STATUS_OK;
    while (status == STATUS_OK && chart->frames.count > kept) {
        struct open_frame frame = chart->frames.items[--chart->frames.count];
        status = slices_add(charter->slices,
                            (struct slice){SLICE_NESTED, TRACK_SAMPLES, core, .name = frame.name,
                                           .category = "sample", .begin = frame.begin,
                                           .end = slices_time(chart->end), .value = -1},
                            err);
    }
    return status;
}

static bool list_names(struct charter *charter, const struct sample *sample)
{
    const struct profile *profile = charter->slices->names.profile;
    struct stack_walk walk = stack_walk_start(profile, sample);
    bool fits = true;
    charter->names.count = 0;
    for (struct stack_step step; fits && stack_walk_next(&walk, &step);)
        fits = vector_push(
            &charter->names,
            step.special ? step.special
                         : profile->functions.items[step.lines[step.depth - 1].function].name);
    return fits;
}

static enum status take_sample(void *context, const struct event *event, struct error *err)
{
    struct charter *charter = context;
    const struct profile *profile = charter->slices->names.profile;
    struct chart *chart = &charter->charts.items[event->stamp.core];
    if (!list_names(charter, &event->sample))
        return error_no_memory(err);
    /* A sample stands for the time up to it. Those that share one coarse time follow each other. */
    double length = (double)event->sample.weight / profile->meta.rate;
    double end = event->stamp.time > chart->end ? event->stamp.time : chart->end + length;
    bool joins = end - chart->end <= joining_periods * length;
    double begin = joins ? chart->end : end - length;

    size_t depth = charter->names.count;
    size_t kept = 0;
    while (joins && kept < depth && kept < chart->frames.count &&
           chart->frames.items[kept].name == charter->names.items[depth - 1 - kept])
        kept++;
    enum status status = close_frames(charter, event->stamp.core, kept, err);
    for (; status == STATUS_OK && kept < depth; kept++) {
        struct open_frame frame = {charter->names.items[depth - 1 - kept], slices_time(begin)};
        status = vector_push(&chart->frames, frame) ? STATUS_OK : error_no_memory(err);
    }
    chart->end = end;
    return status;
}

enum status slices_add_samples(struct slices *slices, struct error *err)
{
    const struct profile *profile = slices->names.profile;
    struct charter charter = {slices};
    enum status status = vector_resize(&charter.charts, replay_contents(profile).cores)
                             ? STATUS_OK
                             : error_no_memory(err);
    if (status == STATUS_OK)
        status = replay(profile, profile->range, REPLAY_SAMPLES,
                        (struct event_consumer){&charter, take_sample}, err);
    for (uint32_t core = 0; core < charter.charts.count; core++) {
        if (status == STATUS_OK)
            status = close_frames(&charter, core, 0, err);
        vector_free(&charter.charts.items[core].frames);
    }
    vector_free(&charter.charts);
    vector_free(&charter.names);
    return status;
}
