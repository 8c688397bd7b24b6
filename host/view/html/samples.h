/* The times of the samples, in the HTML view's JSON. */
#ifndef VIEW_HTML_SAMPLES_H
#define VIEW_HTML_SAMPLES_H

#include "base/buffer.h"
#include "profile/profile.h"

/*
 * The members "samples" and "step". The samples refer to the kinds of sums.h, so those that a
 * filter has dropped are left out. Where they are too many, they are summed in steps of time.
 */
enum status html_samples(struct buffer *out, const struct profile *profile, struct error *err);

#endif
