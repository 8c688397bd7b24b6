/* A loop that polls a register or a flag. */
#include "advice/rule.h"

static bool charge(const struct evidence *evidence, const struct sample *sample,
                   struct charge *result)
{
    uint32_t frame = evidence_polling_frame(evidence, sample->stack);
    const struct place *place = evidence->frames[frame].place;
    if (!place)
        return false;
    uint32_t depth = place->traits.polling_depth;
    struct line_walk walk = {frame, depth < place->depth ? place->depth - depth : 0};
    const struct source_line *line = evidence_next_line(evidence, &walk);
    result->cause = *line;
    while (line && evidence->functions[line->function].in_library)
        line = evidence_next_line(evidence, &walk);
    if (line)
        result->cause = *line;
    /* The loop is often a driver's, and the choice to wait its caller's. */
    line = evidence_next_line(evidence, &walk);
    if (line && !evidence->functions[line->function].in_library)
        result->detail = evidence->profile->functions.items[line->function].name;
    return true;
}

static void explain(const struct profile *profile, const struct verdict *verdict,
                    struct buffer *text)
{
    (void)profile;
    buffer_string(text, "This loop does nothing but poll a register or a flag");
    if (verdict->charge.detail)
        buffer_printf(text, ", for %s", verdict->charge.detail);
    buffer_string(text, ". Sleep or block until an interrupt comes, or leave a transfer to DMA.");
}

const struct rule rule_busy_wait = {
    "busy-wait",
    "Busy waiting",
    .charge = charge,
    .explain = explain,
};
