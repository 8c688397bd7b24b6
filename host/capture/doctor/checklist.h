/* What `fwprof doctor` has found. It goes into bug reports, so no text in it holds a user's path.
 */
#ifndef CAPTURE_DOCTOR_CHECKLIST_H
#define CAPTURE_DOCTOR_CHECKLIST_H

#include "base/strings.h"
#include "base/vector.h"
#include "event/warnings.h"

struct check {
    const char *code;
    bool ok;
    const char *text; /* Where it failed, with the remedy. */
};

/* All zeros is an empty one. When memory runs out, `failed` is set: check once, at the end. */
struct checklist {
    VECTOR(struct check) checks;
    const char *method; /* The one that `record` would take; null where it would fail. */
    double rate;        /* Samples a second to expect; 0 where unknown. */
    bool failed;

    VECTOR(const char *) paths;
    struct strings strings;
};

void checklist_free(struct checklist *list);
/* Absolute paths are always cut to their last name. This does so for another, which is borrowed. */
void checklist_hide(struct checklist *list, const char *path);
void checklist_add(struct checklist *list, const char *code, bool ok, const char *format, ...)
    PRINTF_LIKE(4, 5);
/* Each as a check that failed. */
void checklist_add_warnings(struct checklist *list, const struct warnings *warnings);

#endif
