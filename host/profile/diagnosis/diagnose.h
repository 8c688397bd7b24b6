/* The warnings that a profile's own numbers call for, whatever method took it. */
#ifndef PROFILE_DIAGNOSIS_DIAGNOSE_H
#define PROFILE_DIAGNOSIS_DIAGNOSE_H

#include "profile/profile.h"

/* A warning that the method has already given under the same code knows more, and stays. */
enum status profile_diagnose(struct profile *profile, struct error *err);

#endif
