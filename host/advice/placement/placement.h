/* Chooses the functions that put the most time into a fast memory of some size. */
#ifndef ADVICE_PLACEMENT_PLACEMENT_H
#define ADVICE_PLACEMENT_PLACEMENT_H

#include "advice/placement/fragment.h"
#include "profile/profile.h"

struct placement_request {
    uint64_t size;
    const struct fragment_format *format; /* Only what it can name is chosen. */
    const char *const *excluded;          /* Names of functions; null ends them. */
};

/* Its texts are the image's. */
struct placed_function {
    const char *name;
    const char *symbol;
    uint64_t size;
    uint64_t self;
};

struct placement_outcome {
    uint64_t size;
    uint64_t bytes; /* With alignment and veneers. */
    uint64_t weight;
};

enum {
    PLACEMENT_SIZES = 5,
    PLACEMENT_ASKED = 2,
};

/* All zeros is an empty one. */
struct placement {
    /* From a quarter of the size to four times it. */
    struct placement_outcome outcomes[PLACEMENT_SIZES];
    uint64_t veneer_bytes;
    VECTOR(struct placed_function) functions; /* The heaviest first, as is the next. */
    VECTOR(struct placed_function) start_up;  /* With samples, but needed before the copy. */
    struct input_sections sections;           /* By address. */
};

/* Adds its warnings to the profile, which must be of the image. Free it after a failure too. */
enum status placement_choose(struct placement *placement, struct profile *profile,
                             struct image *image, const struct placement_request *request,
                             struct error *err);
void placement_free(struct placement *placement);

#endif
