/*
 * The one data model. Capture methods and importers fill it, and views and exporters read it.
 * Its memory grows with the number of distinct stacks and calls, never with the length of a run.
 * Read the fields freely; change the tables only through the functions.
 */
#ifndef PROFILE_PROFILE_H
#define PROFILE_PROFILE_H

#include "base/error.h"
#include "base/map.h"
#include "base/strings.h"
#include "base/vector.h"

enum profile_unit {
    UNIT_SAMPLES,
    UNIT_INSTRUCTIONS,
    UNIT_TICKS, /* Of the clock that timed calls. */
};

/* Each text is "" where unknown. Set texts through profile_set_text. */
struct profile_metadata {
    const char *cpu;      /* A name that cpu_find may know. */
    const char *firmware; /* The ELF's path. */
    const char *identity;
    const char *method; /* stream, exact, pcsr, halt, swo, tables, or an imported format's name. */
    const char *source; /* Where the data came from, in words: "QEMU mps2-an385". */
    const char *selection; /* What a filter has kept, in words; else null. Never stored. */
    bool big_endian;
    unsigned address_size;

    enum profile_unit unit;
    double rate;    /* Weight that one second of the target's time yields; 0 where unknown. */
    double seconds; /* The target's time that the capture covers; 0 means total / rate. */
    double date;    /* When it began, in seconds since 1970. */
    /* The weight that tells as much as one independent sample, for margins; 0 means 1. */
    double sample_weight;

    uint64_t dropped_samples;
    uint64_t dropped_calls;
    uint64_t gaps;          /* Losses of unknown size. */
    uint64_t invalid_reads; /* Reads of the PC that gave no address, and so no sample. */
    double stopped_share;   /* Of the time, that a debugger held the core; 0 to 1. */

    bool has_stacks;     /* Samples have callers, so that totals are measured. */
    bool has_calls;      /* Calls were being counted, even if none came. */
    bool has_call_times; /* Calls have self, total and longest time, in the unit. */
};

/*
 * Stacks form a tree, so that those with the same callers share them. A stack is the number of its
 * innermost frame, which is greater than its parent's. The first two frames are roots, without an
 * address; as a sample's stack, a root means that no address is known.
 */
enum {
    STACK_ROOT,      /* Above the outermost frame of a whole stack, or above a lone PC. */
    STACK_CUT_SHORT, /* Above the outermost frame known, where unwinding could not go on. */
    STACK_FIRST,
    STACK_MAX_DEPTH = 4096,
};

struct stack_frame {
    /* Inside the instruction: an interrupted PC as it is, a return address minus 1. */
    uint64_t address;
    uint32_t parent;
    uint32_t depth; /* 0 for the roots. */
};

enum sample_flag {
    SAMPLE_ASLEEP = 1, /* Charged to [sleep], below its stack. */
    SAMPLE_MASKED = 2, /* Came late. Charged to [masked], and not to its stack. */
};

/* All zeros is ordinary code on core 0, in no known task. */
struct sample_context {
    uint32_t task;      /* From profile_add_task, or 0. */
    uint16_t interrupt; /* As cpu_interrupt_name counts them; 0 outside handlers. */
    uint8_t core;
    uint8_t flags;
};

struct sample {
    uint64_t weight;
    uint32_t stack;
    struct sample_context context;
};

/*
 * Where calls were timed, the producer also adds each one's self time as a sample at the callee,
 * so that every view works on it. All three times are net of the hooks' overhead.
 */
struct call {
    uint64_t site;   /* Inside the caller: the return address minus 1. 0 where there is none. */
    uint64_t callee; /* Inside the callee; best, its entry. */
    uint64_t count;
    uint64_t self;
    uint64_t total; /* With callees, counting recursion once. */
    uint64_t longest;
    uint32_t flags;
};

enum call_flag {
    CALL_TOO_SHORT = 1, /* Its time is small beside the hooks' own, and so is doubtful. */
};

/* Equal texts in one profile have equal pointers. Files are null and lines 0 where unknown. */
struct function {
    const char *name;
    const char *file;
    uint32_t line;
};

/* A line of a function: where the address is, or where the next inner function was inlined. */
struct source_line {
    uint32_t function;
    uint32_t line;
    const char *file;
};

/* What an address means: `depth` source lines from `first`, innermost first. 0 is unknown code. */
struct place {
    uint64_t address;
    uint32_t first;
    uint32_t depth;
};

struct warning {
    const char *code; /* Stable, in lower case with hyphens. */
    char *text;       /* The cause and the remedy, in the manner of an error. */
};

struct profile {
    struct profile_metadata meta;
    VECTOR(struct stack_frame) frames;
    VECTOR(struct sample) samples; /* One for each stack and context. */
    VECTOR(struct call) calls;     /* One for each site and callee. */
    VECTOR(const char *) tasks;    /* Names. Entry 0 stands for no task. */
    VECTOR(struct function) functions;
    VECTOR(struct source_line) lines;
    VECTOR(struct place) places;
    VECTOR(struct warning) warnings;
    uint64_t total; /* The weight of all samples. */

    struct strings strings;
    struct map frame_index;
    VECTOR(uint32_t) first_samples; /* For each stack, its first sample plus 1, or 0. */
    struct map sample_index;        /* The others. */
    struct map call_index;
    struct map function_index;
    struct map place_index;
    size_t frames_resolved;
    size_t calls_resolved;
};

enum status profile_create(struct profile **profile, struct error *err);
void profile_free(struct profile *profile);

/* Points one of the profile's text fields at a copy of `text`; a null text stays null. */
enum status profile_set_text(struct profile *profile, const char **field, const char *text,
                             struct error *err);
/* Adds a warning, or replaces the one with that code. */
enum status profile_warn(struct profile *profile, struct error *err, const char *code,
                         const char *format, ...) PRINTF_LIKE(4, 5);
/* The text of the warning with that code, or null. */
const char *profile_warning(const struct profile *profile, const char *code);

/* Adds a sample that has only a PC. */
enum status profile_add_pc(struct profile *profile, uint64_t pc, struct sample_context context,
                           uint64_t weight, struct error *err);
/* Adds a sample with `depth` addresses, the innermost first; with none, the address is unknown. */
enum status profile_add_stack(struct profile *profile, const uint64_t *addresses, size_t depth,
                              bool cut_short, struct sample_context context, uint64_t weight,
                              struct error *err);
/* The two steps of the above. A stack past STACK_MAX_DEPTH starts again from STACK_CUT_SHORT. */
enum status profile_add_frame(struct profile *profile, uint32_t parent, uint64_t address,
                              uint32_t *stack, struct error *err);
enum status profile_add_sample(struct profile *profile, uint32_t stack,
                               struct sample_context context, uint64_t weight, struct error *err);
/* Adds to the call with that site and callee. Sums saturate. */
enum status profile_add_call(struct profile *profile, const struct call *call, struct error *err);
/* Always a new task. It can be named later, by profile_set_text on its entry in `tasks`. */
enum status profile_add_task(struct profile *profile, const char *name, uint32_t *task,
                             struct error *err);
/* Sets all weights, counts and losses to zero. Stack and task numbers stay valid. */
void profile_reset(struct profile *profile);

/* The number of the function with that name and file, whose texts are copied. */
enum status profile_add_function(struct profile *profile, const struct function *function,
                                 uint32_t *number, struct error *err);
/* Says what an address means, unless that is known already. Files are copied. */
enum status profile_add_place(struct profile *profile, uint64_t address,
                              const struct source_line *lines, size_t depth, struct error *err);
/* The source lines of an address, innermost first; `*depth` is 0 for unknown code. */
const struct source_line *profile_lines_at(const struct profile *profile, uint64_t address,
                                           size_t *depth);

/* The time that the capture covers, or 0 where it is unknown. */
double profile_seconds(const struct profile *profile);
/* The weight of the samples that found the core asleep. */
uint64_t profile_asleep(const struct profile *profile);
uint64_t profile_call_count(const struct profile *profile);
/* Whether there is neither a sample nor a call. */
bool profile_is_empty(const struct profile *profile);
const char *profile_unit_name(enum profile_unit unit);

#endif
