/*
 * A profile seen by name: rows, and the tree of rows that its stacks make. Every view and most
 * exporters start here. Building takes time in proportion to the profile's size.
 */
#ifndef PROFILE_SUMMARY_H
#define PROFILE_SUMMARY_H

#include "profile/cores.h"
#include "profile/tree.h"

enum grouping {
    BY_FUNCTION,
    BY_LINE,
    BY_FILE,
    BY_ADDRESS,
    BY_TASK,
    BY_CONTEXT,
    BY_CORE,
    GROUPING_COUNT,
};

/* "function", "line", ...; null past the last. */
const char *grouping_name(size_t grouping);

struct summary_options {
    enum grouping by;
    bool inlined;    /* Inlined functions are frames, and rows, of their own. */
    bool task_roots; /* Each stack hangs below a row for its task. */
    bool core_roots; /* And first, below one for its core. */
};

enum row_kind {
    ROW_CODE,
    ROW_SPECIAL, /* [unknown], [sleep], [masked], [cut short] */
    ROW_CONTEXT, /* A task, an interrupt or a core. */
};

#define ROW_UNKNOWN "[unknown]"
#define ROW_SLEEP "[sleep]"
#define ROW_MASKED "[masked]"
#define ROW_CUT_SHORT "[cut short]"
#define ROW_INTERRUPTS "[interrupts]"
#define ROW_NO_TASK "[no task]"

/* Its texts live as long as both the summary and the profile. */
struct row {
    enum row_kind kind;
    const char *name;
    const char *file;     /* Null where unknown. */
    uint32_t line;        /* 0 where unknown. */
    const char *function; /* By line or address, the function there; else null. */
    uint64_t self;
    uint64_t total; /* With callees but no interrupts, counting recursion once. See `totals`. */
    uint64_t calls;
    uint64_t longest;
    uint32_t size;            /* Of a function's code; else 0. */
    bool too_short;           /* To be timed well. */
    struct task_details task; /* Of a task, as is the next. */
    uint32_t task_number;
    const char *handler; /* Of an interrupt, its function; else null. */
    bool is_core;
    uint8_t core;
    double idle; /* Of a core, the share of its own time; negative where unknown. */
};

enum totals {
    TOTALS_UNKNOWN,   /* Only PCs were taken: `total` is just `self`. */
    TOTALS_ESTIMATED, /* From call counts, as if all calls of a function cost the same. */
    TOTALS_MEASURED,
};

/* What passes from one row to another, in the stacks or in the counted calls. */
struct edge {
    uint32_t caller; /* MAP_NONE where the calls had no call site. */
    uint32_t callee;
    uint64_t calls;
    uint64_t weight; /* Of the stacks that hold this pair; or estimated, as the totals are. */
    bool detached;   /* Timed, but in no timed call of the caller: a task's first function, say. */
};

/* For a sort: by caller, then the heaviest first. */
int edge_compare(const void *left, const void *right);

struct summary {
    const struct profile *profile;
    struct summary_options options;
    enum totals totals;
    bool has_calls;            /* The rows have call counts. */
    VECTOR(struct row) rows;   /* In no order. */
    VECTOR(uint32_t) order;    /* The rows, the greatest `self` first. */
    struct tree tree;          /* From the outermost caller down. */
    VECTOR(uint32_t) leaves;   /* For each of the profile's samples, its node in `tree`, or 0. */
    VECTOR(struct edge) edges; /* Sorted by edge_compare. */
    VECTOR(uint32_t) cycles;   /* For each row, its cycle of recursion, from 1; or 0. */

    struct profile_cores cores;
    struct strings names;
    struct map row_index;
};

/* The profile must outlive the summary, and not change under it. Free it after a failure too. */
enum status summary_build(struct summary *summary, const struct profile *profile,
                          struct summary_options options, struct error *err);
void summary_free(struct summary *summary);

/* The 95% margin of error of a weight, in the same unit. 0 unless the unit is samples. */
double summary_margin(const struct profile *profile, uint64_t weight);

#endif
