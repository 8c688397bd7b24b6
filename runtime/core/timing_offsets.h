/* Where a port's assembly finds the fields of timed calls. C that includes it checks them. */
#ifndef FWPROF_TIMING_OFFSETS_H
#define FWPROF_TIMING_OFFSETS_H

#include "offsets.h"

#define MAX_PROBES 16

/* struct fwprof_timing, from `fast_context`, where the root's `table` points */
#define TIMING_FAST_CONTEXT 0
#define TIMING_COUNTER WORD
#define TIMING_STEP (2 * WORD)
#define TIMING_SCALE (3 * WORD)
#define TIMING_ENTER_BIAS (4 * WORD)
#define TIMING_EXIT_BIAS (5 * WORD)
#define TIMING_TOP (7 * WORD)
#define TIMING_LAST (8 * WORD)
#define TIMING_NOW (9 * WORD)
#define TIMING_STRIDE (9 * WORD + 8)
#define TIMING_MULTIPLIER (10 * WORD + 8)
#define TIMING_PAIRS (12 * WORD + 8)
#define TIMING_SLOTS (13 * WORD + 8)
#define TIMING_ABANDONED (16 * WORD + 8)

/* struct fwprof_call */
#define FRAME_CALLEE 0
#define FRAME_SITE WORD
#define FRAME_SP (2 * WORD)
#define FRAME_PARENT (3 * WORD)
#define FRAME_START (4 * WORD)
#define FRAME_FUNCTION (4 * WORD + 8)
#define FRAME_OUTER (5 * WORD + 8)
#define FRAME_TIMES (6 * WORD + 8)
#define FRAME_CHILD (7 * WORD + 8)

/* struct fwprof_pair, struct fwprof_times and struct fwprof_function */
#define PAIR_CALLEE 0
#define PAIR_ARC WORD
#define PAIR_TIMES (4 * WORD)
#define TIMES_SELF 0
#define TIMES_TOTAL 8
#define TIMES_LONGEST 16
#define FUNCTION_RUNNING 0

#ifndef __ASSEMBLER__
#include "timing.h"

#define CHECK_TIMING_OFFSET(field, offset) \
    typedef char check_##offset[offsetof(struct fwprof_timing, field) == WORD + (offset) ? 1 : -1]

typedef char check_max_probes[MAX_PROBES == FWPROF_MAX_PROBES ? 1 : -1];
CHECK_TIMING_OFFSET(fast_context, TIMING_FAST_CONTEXT);
CHECK_TIMING_OFFSET(counter, TIMING_COUNTER);
CHECK_TIMING_OFFSET(step, TIMING_STEP);
CHECK_TIMING_OFFSET(scale, TIMING_SCALE);
CHECK_TIMING_OFFSET(enter_bias, TIMING_ENTER_BIAS);
CHECK_TIMING_OFFSET(exit_bias, TIMING_EXIT_BIAS);
CHECK_TIMING_OFFSET(top, TIMING_TOP);
CHECK_TIMING_OFFSET(last, TIMING_LAST);
CHECK_TIMING_OFFSET(now, TIMING_NOW);
CHECK_TIMING_OFFSET(stride, TIMING_STRIDE);
CHECK_TIMING_OFFSET(multiplier, TIMING_MULTIPLIER);
CHECK_TIMING_OFFSET(pairs, TIMING_PAIRS);
CHECK_TIMING_OFFSET(slots, TIMING_SLOTS);
CHECK_TIMING_OFFSET(abandoned, TIMING_ABANDONED);
CHECK_OFFSET(fwprof_call, callee, FRAME_CALLEE);
CHECK_OFFSET(fwprof_call, site, FRAME_SITE);
CHECK_OFFSET(fwprof_call, sp, FRAME_SP);
CHECK_OFFSET(fwprof_call, parent, FRAME_PARENT);
CHECK_OFFSET(fwprof_call, start, FRAME_START);
CHECK_OFFSET(fwprof_call, function, FRAME_FUNCTION);
CHECK_OFFSET(fwprof_call, outer, FRAME_OUTER);
CHECK_OFFSET(fwprof_call, times, FRAME_TIMES);
CHECK_OFFSET(fwprof_call, child, FRAME_CHILD);
CHECK_OFFSET(fwprof_pair, callee, PAIR_CALLEE);
CHECK_OFFSET(fwprof_pair, arc, PAIR_ARC);
CHECK_OFFSET(fwprof_pair, times, PAIR_TIMES);
CHECK_OFFSET(fwprof_times, self, TIMES_SELF);
CHECK_OFFSET(fwprof_times, total, TIMES_TOTAL);
CHECK_OFFSET(fwprof_times, longest, TIMES_LONGEST);
CHECK_OFFSET(fwprof_function, running, FUNCTION_RUNNING);
#endif

#endif
