/* A placement as text or JSON. Each appends to `out`, and sets its `failed` without memory. */
#ifndef VIEW_ADVICE_PLACEMENT_H
#define VIEW_ADVICE_PLACEMENT_H

#include "advice/placement/placement.h"
#include "os/terminal.h"

/* One sentence, with none of the user's text. */
void placement_summary(struct error *text, const struct placement *placement,
                       const struct profile *profile);
void placement_text(struct buffer *out, const struct placement *placement,
                    const struct profile *profile, const struct terminal *terminal);
/* The object that docs/reference/json.md describes. */
void placement_json(struct buffer *out, const struct placement *placement,
                    const struct profile *profile);

#endif
