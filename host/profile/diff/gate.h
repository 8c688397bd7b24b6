/*
 * What keeps a gate for CI from passing two captures that cannot show a regression. Each function
 * gives an error that names the cause and the remedy.
 */
#ifndef PROFILE_DIFF_GATE_H
#define PROFILE_DIFF_GATE_H

#include "profile/diff/compare.h"

struct gate {
    const struct comparison *comparison;
    double allowed; /* In percent. */
    bool names_functions;
};

/* Before any verdict: both runs ended well, and did the same work. */
enum status gate_check_runs(const struct gate *gate, struct error *err);
/* Before a pass: nothing in the captures could have hidden a growth. */
enum status gate_check_pass(const struct gate *gate, struct error *err);
bool gate_is_exceeded(const struct gate *gate, const struct change *change);

#endif
