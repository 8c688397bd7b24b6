/* The words in the HTML view's JSON. */
#ifndef VIEW_HTML_FACTS_H
#define VIEW_HTML_FACTS_H

#include "base/buffer.h"
#include "profile/profile.h"

/* Like json_text, with control characters spelt out as every other view has them. */
void html_text(struct buffer *out, const char *key, const char *text);
/* The members "title", "selection", "facts" and "warnings". `base` may be null. */
void html_facts(struct buffer *out, const struct profile *profile, const struct profile *base);

#endif
