/* Findings as text or JSON. Each appends to `out`, and sets its `failed` without memory. */
#ifndef VIEW_ADVICE_FINDINGS_H
#define VIEW_ADVICE_FINDINGS_H

#include "advice/advice.h"
#include "base/buffer.h"
#include "os/terminal.h"

void findings_text(struct buffer *out, const struct findings *findings,
                   const struct terminal *terminal);
/* The object that docs/reference/json.md describes. */
void findings_json(struct buffer *out, const struct findings *findings,
                   const struct profile *profile);
/* The line that ends a report; nothing where there are no findings. */
void findings_hint(struct buffer *out, const struct profile *profile,
                   const struct terminal *terminal);

#endif
