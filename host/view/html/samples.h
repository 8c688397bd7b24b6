/* The times of the samples, in the HTML view's JSON. */
#ifndef VIEW_HTML_SAMPLES_H
#define VIEW_HTML_SAMPLES_H

#include "base/buffer.h"
#include "profile/profile.h"

/*
 * The members "samples", "sampleCount" and "step". A sample has a kind of sums.h, or if a filter
 * has dropped it, the number of those plus its core. Too many samples are summed in steps of time.
 */
enum status html_samples(struct buffer *out, const struct profile *profile, struct error *err);

#endif
