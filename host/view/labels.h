/* What to call each row for a person: as briefly as still tells it from the others. */
#ifndef VIEW_LABELS_H
#define VIEW_LABELS_H

#include "profile/summary.h"

struct labels {
    VECTOR(const char *) of_row;
    struct strings texts;
};

/* False without memory; free them either way. */
bool labels_build(struct labels *labels, const struct summary *summary);
void labels_free(struct labels *labels);

#endif
