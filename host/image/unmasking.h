/*
 * Whether code has just unmasked interrupts. A core takes a waiting one a few instructions after
 * that, and those may jump or return.
 */
#ifndef IMAGE_UNMASKING_H
#define IMAGE_UNMASKING_H

#include "image/image.h"

/* What the code that leads to `pc` unmasks. */
enum unmasking image_unmasking_before(const struct image *image, uint64_t pc);
/* Whether `pc` is so early in its function that the unmasking may be its caller's. */
bool image_is_near_entry(const struct image *image, uint64_t pc);
/* Whether a Cortex-M fetches this code from a serial flash, through a cache whose misses are long.
 */
bool image_is_in_external_flash(const struct image *image, uint64_t pc);

#endif
