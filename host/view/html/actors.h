/* The tasks and interrupts that the page refers to by number. */
#ifndef VIEW_HTML_ACTORS_H
#define VIEW_HTML_ACTORS_H

#include "base/buffer.h"
#include "profile/profile.h"

struct actor {
    uint32_t task;
    uint16_t interrupt;
    uint8_t core; /* Of an interrupt. */
};

/* All zeros is an empty set. */
struct actors {
    VECTOR(struct actor) list;
    struct map index;
    bool failed; /* Memory ran out. */
};

void actors_free(struct actors *actors);
/* The number of the interrupt, or outside one, of the task. Both may be 0. */
uint32_t actors_find(struct actors *actors, struct actor actor);
/* The member "actors". */
void html_actors(struct buffer *out, const struct actors *actors, const struct profile *profile);

#endif
