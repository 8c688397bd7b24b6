/* A rule is one file in rules/, and one row in rules.c. */
#ifndef ADVICE_RULE_H
#define ADVICE_RULE_H

#include "advice/evidence.h"
#include "base/buffer.h"

/* What a rule makes of one sample. */
struct charge {
    struct source_line cause; /* Its function is MAP_NONE where the user's code is unknown. */
    const char *detail;       /* A name for the text, such as the routine's; or null. */
    uint32_t variant;         /* Charges of different variants make different findings. */
};

/* The charges of one finding. The cause and the detail are the heaviest. */
struct verdict {
    struct charge charge;
    double longest_delay;
};

struct rule {
    const char *code;
    const char *title;
    /* Where 1% is no fault: the least share of the CPU's time, sleep included. */
    double least_time;
    bool pools;      /* One remedy serves all causes, so they make one finding. */
    bool reads_late; /* It is shown the samples that came late, whose own PC tells nothing. */
    /*
     * Optional: whether a function is one of the routines that the rule is about. All that such a
     * routine calls belongs to it, so that the arithmetic inside printf counts as formatting.
     */
    bool (*owns)(const struct function *function);
    /* Optional: patterns for the user's own wrappers of them, whose callers are the cause. */
    const char *const *wrappers;
    /* False where the sample is none of its business. */
    bool (*charge)(const struct evidence *evidence, const struct sample *sample,
                   struct charge *charge);
    /* Appends the cause and the remedy. */
    void (*explain)(const struct profile *profile, const struct verdict *verdict,
                    struct buffer *text);
};

/* Null past the last. */
const struct rule *rule_at(size_t index);

/* For the rules. */

/* Whether a name, less its parameters, fits a pattern of a list that null ends. One * may stand in
 * each. */
bool name_is_one_of(const char *name, const char *const *patterns);
/*
 * Charges a sample inside one of the rule's routines to the user's line that called it. The detail
 * is the library function that was called there.
 */
bool charge_caller(const struct evidence *evidence, const struct rule *rule,
                   const struct sample *sample, struct charge *charge);
/* Appends " (in NAME)", if the detail is a C function that the user would know. */
void explain_routine(const struct verdict *verdict, struct buffer *text);

#endif
