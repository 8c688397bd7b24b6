/* All that has a time, in the HTML view's JSON. */
#ifndef VIEW_HTML_TIMELINE_H
#define VIEW_HTML_TIMELINE_H

#include "export/exporter.h"
#include "view/html/actors.h"

/*
 * The member "timeline", or else "whyNoTimeline". It fails, and names --from and --to, where a
 * browser could not hold the events.
 */
enum status html_timeline(struct buffer *out, const struct export_request *request,
                          struct actors *actors, struct error *err);

#endif
