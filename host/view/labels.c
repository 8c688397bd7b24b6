#include "view/labels.h"

#include "os/file.h"

#include <inttypes.h>

enum detail {
    DETAIL_BRIEF,
    DETAIL_FILE_NAME,
    DETAIL_PATH,
    DETAIL_COUNT,
};

static void write_label(struct buffer *out, const struct row *row, enum grouping by,
                        enum detail detail)
{
    const char *file = row->file && detail != DETAIL_PATH ? path_base_name(row->file) : row->file;
    if (by == BY_FILE && file)
        buffer_string(out, file);
    else if (by == BY_LINE && row->function)
        buffer_printf(out, "%s:%" PRIu32 "  %s", file, row->line, row->function);
    else if (by == BY_ADDRESS && row->function && file)
        buffer_printf(out, "%s  %s  %s:%" PRIu32, row->name, row->function, file, row->line);
    else if (by == BY_ADDRESS && row->function)
        buffer_printf(out, "%s  %s", row->name, row->function);
    else if (by == BY_CORE && row->idle >= 0)
        buffer_printf(out, "%s  busy %.1f%% of its time", row->name, 100 * (1 - row->idle));
    else if (row->handler)
        buffer_printf(out, "%s  %s", row->name, row->handler);
    else if (by == BY_TASK && row->task.has_priority)
        buffer_printf(out, "%s  priority %" PRId32, row->name, row->task.priority);
    else if (file && detail != DETAIL_BRIEF)
        buffer_printf(out, "%s (%s)", row->name, file);
    else
        buffer_string(out, row->name);
}

/* Rewrites, with more detail, the labels that `uses` counts more than once in the round before. */
static bool add_detail(struct labels *labels, const struct summary *summary, enum detail detail,
                       struct map *uses)
{
    struct buffer text = {0};
    bool fits = true;
    for (size_t i = 0; fits && i < summary->rows.count; i++) {
        const char **label = &labels->of_row.items[i];
        if (*label && map_get(uses, (uintptr_t)*label, detail - 1) + 1 <= 1)
            continue;
        buffer_truncate(&text, 0);
        write_label(&text, &summary->rows.items[i], summary->options.by, detail);
        *label = text.failed ? NULL : strings_keep(&labels->texts, buffer_text(&text));
        fits = *label && map_put(uses, (uintptr_t)*label, detail,
                                 map_get(uses, (uintptr_t)*label, detail) + 1);
    }
    buffer_free(&text);
    return fits;
}

bool labels_build(struct labels *labels, const struct summary *summary)
{
    struct map uses = {0};
    *labels = (struct labels){0};
    bool fits = vector_resize(&labels->of_row, summary->rows.count);
    for (enum detail detail = DETAIL_BRIEF; fits && detail < DETAIL_COUNT; detail++)
        fits = add_detail(labels, summary, detail, &uses);
    map_free(&uses);
    return fits;
}

void labels_free(struct labels *labels)
{
    vector_free(&labels->of_row);
    strings_free(&labels->texts);
}
