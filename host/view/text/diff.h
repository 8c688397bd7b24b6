/* A comparison as text or JSON. Each appends to `out`, and sets its `failed` without memory. */
#ifndef VIEW_TEXT_DIFF_H
#define VIEW_TEXT_DIFF_H

#include "base/text.h"
#include "os/terminal.h"
#include "profile/diff/compare.h"

/* Lists at most `limit` changed rows; all of them for 0. */
void diff_text(struct buffer *out, const struct comparison *comparison,
               const struct terminal *terminal, size_t limit);
/* The object that docs/reference/json.md describes. `failed` is the verdict of --fail-above. */
void diff_json(struct buffer *out, const struct comparison *comparison, bool failed);

/* "+2.04%", or "new" where there was no old cost. */
struct short_text diff_percent(const struct change *change);

#endif
