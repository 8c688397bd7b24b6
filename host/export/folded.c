/* Folded stacks, as flamegraph.pl and speedscope read them: `root;caller;leaf COUNT`. */
#include "base/text.h"
#include "export/exporter.h"

#include <inttypes.h>
#include <string.h>

/* The format has no quoting, so what would end a name early is replaced. */
static void append_name(struct buffer *line, const struct row *row)
{
    size_t start = line->size;
    text_append_safe(line, row->name);
    if (line->failed || line->size == start)
        return;
    char *name = (char *)line->data + start;
    for (char *next = name; (next = strchr(next, ';')) != NULL;)
        *next = ':';
    /* flamegraph.pl would take a number at the end of a stack for a second count. */
    char *space = strrchr(name, ' ');
    if (row->kind == ROW_CODE && space && !space[1 + strspn(space + 1, "0123456789.")])
        *space = '_';
}

static void drop_last_name(struct buffer *line)
{
    size_t size = line->size;
    while (size > 0 && line->data[--size] != ';')
        continue;
    buffer_truncate(line, size);
}

static enum status write_lines(struct buffer *out, const struct summary *summary, struct error *err)
{
    const struct tree_node *nodes = summary->tree.nodes.items;
    struct buffer line = {0};
    for (uint32_t at = nodes[0].first_child; at;) {
        if (nodes[at].parent)
            buffer_u8(&line, ';');
        append_name(&line, &summary->rows.items[nodes[at].row]);
        if (nodes[at].self)
            buffer_printf(out, "%s %" PRIu64 "\n", buffer_text(&line), nodes[at].self);

        uint32_t next = nodes[at].first_child;
        for (; at && !next; at = nodes[at].parent) {
            drop_last_name(&line);
            next = nodes[at].next_sibling;
        }
        at = next;
    }
    enum status status = buffer_status(&line, err);
    buffer_free(&line);
    return status == STATUS_OK ? buffer_status(out, err) : status;
}

static enum status write_folded(struct buffer *out, const struct export_request *request,
                                struct error *err)
{
    if (!request->profile->total)
        return error_set(err, "the capture has call counts only, and folded stacks cannot hold "
                              "those; export to gmon, pprof, callgrind, csv or html instead");
    struct summary summary;
    struct summary_options view = request->view;
    view.core_roots = profile_core_count(request->profile) > 1;
    enum status status = summary_build(&summary, request->profile, view, err);
    if (status == STATUS_OK)
        status = write_lines(out, &summary, err);
    summary_free(&summary);
    return status;
}

const struct exporter exporter_folded = {
    "folded", {".folded", ".collapsed"}, EXPORT_INLINE | EXPORT_SPLIT_TASKS, false, write_folded,
};
