/* Load over time. */
#include "view/text/timeline.h"

#include "base/text.h"
#include "view/json.h"
#include "view/text/report.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    USUAL_WIDTH = 100,
    NAME_WIDTH = 20,
    MARGIN = NAME_WIDTH + 9, /* With the share, and spaces. */
    LEVELS = 8,
    TICK_COLUMNS = 10,
    MAX_MARK_LANES = 6,
};

struct drawing {
    struct buffer *out;
    const struct load *load;
    const struct terminal *terminal;
    VECTOR(const struct load_row *) order;
    VECTOR(uint32_t) lanes; /* Of each row. */
    size_t lane_count;
    /* The slices that are being drawn, and their shares, by lane and then by column. */
    size_t first;
    size_t columns;
    VECTOR(double) shares;
};

size_t timeline_columns(const struct terminal *terminal)
{
    size_t width = terminal->width ? terminal->width : USUAL_WIDTH;
    return width > MARGIN + TICK_COLUMNS ? width - MARGIN - 1 : TICK_COLUMNS;
}

struct short_text timeline_moment(double seconds, double step)
{
    struct short_text result = text_moment(seconds);
    if (step < 1e-6 && seconds > 0)
        snprintf(result.text, sizeof result.text, "%.9f s", seconds);
    return result;
}

static void start_lane(const struct drawing *drawing, const char *name)
{
    buffer_repeat(drawing->out, ' ',
                  NAME_WIDTH - text_append_fitted(drawing->out, name, NAME_WIDTH));
}

static void draw_lane(const struct drawing *drawing, size_t lane, const char *name, double share)
{
    static const char *const blocks[LEVELS + 1] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char plain[LEVELS + 2] = " .:-=+*#@";
    start_lane(drawing, name);
    buffer_printf(drawing->out, " %5.1f%% |%s", 100 * share,
                  terminal_colour(drawing->terminal, name[0] == '[' ? COLOUR_DIM : COLOUR_CYAN));
    for (size_t i = 0; i < drawing->columns; i++) {
        double part = drawing->shares.items[lane * drawing->columns + i];
        size_t level = part > 0 ? (size_t)fmax(round(part * LEVELS), 1) : 0;
        if (drawing->terminal->unicode)
            buffer_string(drawing->out, blocks[level]);
        else
            buffer_u8(drawing->out, (uint8_t)plain[level]);
    }
    buffer_printf(drawing->out, "%s|\n", terminal_colour(drawing->terminal, COLOUR_PLAIN));
}

/* Labels get lanes as they come. The lane after the last takes all others. */
static size_t lane_of_mark(uint32_t labels[MAX_MARK_LANES], size_t *count, uint32_t label)
{
    size_t lane = 0;
    while (lane < *count && lane < MAX_MARK_LANES && labels[lane] != label)
        lane++;
    if (lane < MAX_MARK_LANES)
        labels[lane] = label;
    *count += lane == *count;
    return lane;
}

static void draw_marks(const struct drawing *drawing)
{
    const struct load *load = drawing->load;
    uint32_t labels[MAX_MARK_LANES] = {0};
    size_t count = 0;
    for (size_t i = 0; i < load->marks.count; i++)
        lane_of_mark(labels, &count, load->marks.items[i].label);
    for (size_t lane = 0; lane < count; lane++) {
        start_lane(drawing, lane == MAX_MARK_LANES ? "[others]"
                            : labels[lane] ? timeline_label_name(load->names.profile, labels[lane])
                                           : "[trigger]");
        buffer_printf(drawing->out, "   mark |%s", terminal_colour(drawing->terminal, COLOUR_RED));
        size_t start = drawing->out->size;
        buffer_repeat(drawing->out, ' ', drawing->columns);
        for (size_t i = 0; i < load->marks.count && !drawing->out->failed; i++) {
            struct load_mark mark = load->marks.items[i];
            if (mark.slice - drawing->first < drawing->columns &&
                lane_of_mark(labels, &count, mark.label) == lane)
                drawing->out->data[start + mark.slice - drawing->first] = '^';
        }
        buffer_printf(drawing->out, "%s|\n", terminal_colour(drawing->terminal, COLOUR_PLAIN));
    }
}

static void draw_axis(const struct drawing *drawing)
{
    const struct load *load = drawing->load;
    size_t used = 0;
    for (size_t i = 0; i < drawing->columns; i += TICK_COLUMNS) {
        struct short_text time = timeline_moment(
            load->range.from + (double)(drawing->first + i) * load->step, load->step);
        if (used >= MARGIN + i || (i > 0 && i + strlen(time.text) > drawing->columns + 1))
            continue;
        buffer_printf(drawing->out, "%*s%s", (int)(MARGIN + i - used), "", time.text);
        used = MARGIN + i + strlen(time.text);
    }
    buffer_u8(drawing->out, '\n');
}

/* Gives the first cell that it has not drawn. */
static size_t draw_band(struct drawing *drawing, size_t cell)
{
    const struct load *load = drawing->load;
    drawing->shares.count = 0;
    if (!vector_resize(&drawing->shares, drawing->lane_count * drawing->columns)) {
        drawing->out->failed = true;
        return cell;
    }
    for (; cell < load->cells.count &&
           load->cells.items[cell].slice < drawing->first + drawing->columns;
         cell++) {
        struct load_cell item = load->cells.items[cell];
        drawing->shares.items[drawing->lanes.items[item.row] * drawing->columns + item.slice -
                              drawing->first] += item.share;
    }
    double rest = 1;
    for (size_t lane = 0; lane < drawing->lane_count; lane++) {
        const struct load_row *row = drawing->order.items[lane];
        bool is_rest = lane + 1 == drawing->lane_count && lane + 1 < load->rows.count;
        draw_lane(drawing, lane, is_rest ? "[others]" : row->name,
                  is_rest ? fmax(rest, 0) : row->share);
        rest -= row->share;
    }
    draw_marks(drawing);
    draw_axis(drawing);
    return cell;
}

static int heaviest_first(const void *left, const void *right)
{
    const struct load_row *one = *(const struct load_row *const *)left;
    const struct load_row *other = *(const struct load_row *const *)right;
    return one->share != other->share ? COMPARE(other->share, one->share)
                                      : strcmp(one->name, other->name);
}

void timeline_text(struct buffer *out, const struct load *load, const struct terminal *terminal,
                   size_t limit)
{
    struct drawing drawing = {out, load, terminal};
    drawing.lane_count = limit && limit < load->rows.count ? limit + 1 : load->rows.count;
    out->failed |= !vector_resize(&drawing.order, load->rows.count) ||
                   !vector_resize(&drawing.lanes, load->rows.count);
    for (size_t i = 0; i < drawing.order.count; i++)
        drawing.order.items[i] = &load->rows.items[i];
    vector_sort(&drawing.order, heaviest_first);
    for (size_t i = 0; i < drawing.lanes.count; i++)
        drawing.lanes.items[drawing.order.items[i] - load->rows.items] =
            (uint32_t)(i < drawing.lane_count ? i : drawing.lane_count - 1);

    table_paragraph(
        out, terminal, COLOUR_PLAIN, "Load by %s, from %s; a column is %s, and is full at 100%%",
        grouping_name(load->summary.options.by),
        load->from_events ? "events" : profile_unit_name(load->names.profile->meta.unit),
        text_seconds(load->step).text);
    size_t most = timeline_columns(terminal);
    most -= load->slices > most ? most % TICK_COLUMNS : 0;
    for (size_t cell = 0; drawing.first < load->slices && !out->failed; drawing.first += most) {
        drawing.columns = load->slices - drawing.first < most ? load->slices - drawing.first : most;
        buffer_u8(out, '\n');
        cell = draw_band(&drawing, cell);
    }
    vector_free(&drawing.order);
    vector_free(&drawing.lanes);
    vector_free(&drawing.shares);
}

void timeline_json(struct buffer *out, const struct load *load)
{
    buffer_u8(out, '{');
    json_count(out, "version", 1, true);
    report_json_facts(out, load->names.profile);
    json_text(out, "by", grouping_name(load->summary.options.by));
    json_flag(out, "from_events", load->from_events);
    json_real(out, "step", load->step, true);
    json_open(out, "slices", '[');
    size_t cell = 0;
    for (size_t slice = 0; slice < load->slices; slice++) {
        json_open(out, NULL, '{');
        json_real(out, "start", load->range.from + (double)slice * load->step, true);
        json_open(out, "shares", '{');
        for (; cell < load->cells.count && load->cells.items[cell].slice == slice; cell++)
            json_real(out, load->rows.items[load->cells.items[cell].row].name,
                      load->cells.items[cell].share, true);
        buffer_string(out, "}}");
    }
    buffer_string(out, "]}\n");
}
