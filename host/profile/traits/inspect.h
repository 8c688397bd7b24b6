/*
 * Copies into a profile what its code is like: the sizes of functions and frames, how they were
 * built, and which loops poll. Advice and stack use then need no ELF.
 */
#ifndef PROFILE_TRAITS_INSPECT_H
#define PROFILE_TRAITS_INSPECT_H

#include "profile/profile.h"

struct image;

/* Inspects the places from number `first` on that are in the image's address space. */
enum status profile_inspect(struct profile *profile, struct image *image, uint8_t space,
                            size_t first, struct error *err);

#endif
