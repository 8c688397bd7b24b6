/* Copies what the ELF says of a profile's addresses into it, so that it outlives the ELF. */
#ifndef PROFILE_RESOLVE_H
#define PROFILE_RESOLVE_H

#include "profile/profile.h"

struct image;

/* Sets the metadata that describes the firmware. */
enum status profile_set_firmware(struct profile *profile, const struct image *image,
                                 struct error *err);
/* Looks up the addresses that have come since the last call. */
enum status profile_resolve(struct profile *profile, struct image *image, struct error *err);

#endif
