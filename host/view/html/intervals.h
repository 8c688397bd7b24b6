/* The stretches and moments of the timeline, in the HTML view's JSON. */
#ifndef VIEW_HTML_INTERVALS_H
#define VIEW_HTML_INTERVALS_H

#include "view/html/actors.h"

/* The members "shapes" and "intervals". */
enum status html_intervals(struct buffer *out, const struct profile *profile, struct actors *actors,
                           struct error *err);

#endif
