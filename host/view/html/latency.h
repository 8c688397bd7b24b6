/* The rows of `fwprof latency`, with their histograms and stories, in the HTML view's JSON. */
#ifndef VIEW_HTML_LATENCY_H
#define VIEW_HTML_LATENCY_H

#include "base/buffer.h"
#include "profile/profile.h"

/* The member "latencies". */
enum status html_latencies(struct buffer *out, const struct profile *profile, struct error *err);

#endif
