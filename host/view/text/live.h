/* One picture of a capture that is still going on. */
#ifndef VIEW_TEXT_LIVE_H
#define VIEW_TEXT_LIVE_H

#include "base/buffer.h"
#include "os/terminal.h"
#include "timeline/recent.h"

struct live_view {
    struct summary_options options;
    bool by_total;
    bool by_whole; /* Sort by the whole capture, and not by the last few seconds. */
    struct recent recent;
    double rate; /* Samples that arrive in a second; 0 until it is known. */
};

/* Appends the state of the capture, and its `limit` hottest rows. */
enum status live_picture(struct buffer *out, const struct profile *profile,
                         const struct live_view *view, const struct terminal *terminal,
                         size_t limit, struct error *err);

#endif
