/* What web/sums.js needs, to add up the profile anew for a task or a range of time. */
#ifndef VIEW_HTML_SUMS_H
#define VIEW_HTML_SUMS_H

#include "view/html/actors.h"
#include "view/html/heat.h"

/* The member "sums". It has a kind for each of the profile's samples that has a weight, in order.
 */
void html_sums(struct buffer *out, struct summary *summary, struct heat *heat,
               struct actors *actors);

#endif
