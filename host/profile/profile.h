/*
 * The sums of a capture's events, with the names of their addresses. Views and exporters read it.
 * Its memory grows with the number of distinct stacks and calls, never with the length of a run.
 * Read the fields freely; change the tables only through the functions.
 */
#ifndef PROFILE_PROFILE_H
#define PROFILE_PROFILE_H

#include "event/sink.h"
#include "image/traits/kinds.h"

/* Equal texts in one profile have equal pointers. Files are null and lines 0 where unknown. */
struct function {
    const char *name;
    const char *file;
    uint32_t line;
    uint32_t size;   /* Of its code, with its clones; 0 where unknown, or only seen inlined. */
    uint32_t traits; /* The bits of function_trait. */
};

/* A line of a function: where the address is, or where the next inner function was inlined. */
struct source_line {
    uint32_t function;
    uint32_t line;
    const char *file;
};

/* All zeros where nothing is known. */
struct place_traits {
    uint32_t frame_size;  /* The stack that its function holds there; kept only with stacks. */
    bool frame_is_exact;  /* Else that is a lower bound. */
    uint8_t section_part; /* Of a critical section; kept only with exact counts. */
    /* In a loop that polls: the loop's own source line is that many from the outermost. */
    uint8_t polling_depth;
};

/* What an address means: `depth` source lines from `first`, innermost first. 0 is unknown code. */
struct place {
    uint64_t address;
    uint32_t first;
    uint32_t depth;
    struct place_traits traits;
};

struct interrupt_handler {
    uint16_t interrupt;
    const char *name; /* Of its function; "" where the ELF does not tell. */
    uint8_t space;    /* Of that ELF. */
};

/* Seconds from the start of a capture. `to` is exclusive, and may be infinite. */
struct time_range {
    double from;
    double to;
};

struct profile {
    struct capture_metadata meta;
    struct stack_tree frames;
    VECTOR(struct sample) samples; /* One for each stack and context. */
    VECTOR(struct call) calls;     /* One for each site and callee. */
    struct task_names tasks;
    struct task_details_list task_details;
    VECTOR(struct interrupt_handler) handlers;
    struct strings labels; /* Number 0 is "". */
    VECTOR(struct function) functions;
    VECTOR(struct source_line) lines;
    VECTOR(struct place) places;
    bool has_traits; /* Sizes and traits were looked for. Older files lack them. */
    enum fpu_use fpu;
    struct warnings warnings;
    uint64_t total; /* The weight of all samples. */

    uint64_t trace_events; /* How many there are, gaps apart. They themselves stay in the file. */
    /* The way to a file's timed samples and trace events; null where it has none. See
     * file/replay.h. */
    struct timed_index *timed;
    bool is_merged;
    struct time_range range; /* What --from and --to have kept; else all time. */

    struct core_sinks core_sinks; /* While it is being captured. */
    struct strings strings;
    VECTOR(uint32_t) first_samples; /* For each stack, its first sample plus 1, or 0. */
    struct map sample_index;        /* The others. */
    struct map call_index;
    struct map function_index;
    struct map place_index;
    size_t frames_resolved;
    size_t calls_resolved;
    size_t samples_resolved;
    VECTOR(bool) traced_interrupts; /* By number; their handlers need names too. */
};

enum status profile_create(struct profile **profile, struct error *err);
void profile_free(struct profile *profile);
/* A sink that shares the profile's tables, and has it as its first consumer. */
struct sink profile_sink(struct profile *profile, struct image *image);

/* Points one of the profile's text fields at a copy of `text`; a null text stays null. */
enum status profile_set_text(struct profile *profile, const char **field, const char *text,
                             struct error *err);
/* Adds a warning, or replaces the one with that code. */
enum status profile_warn(struct profile *profile, struct error *err, const char *code,
                         const char *format, ...) PRINTF_LIKE(4, 5);
/* The text of the warning with that code, or null. */
const char *profile_warning(const struct profile *profile, const char *code);

/* As stack_tree_add does. */
enum status profile_add_frame(struct profile *profile, uint32_t parent, uint64_t address,
                              uint32_t *stack, struct error *err);
/* The index in `samples` of that stack and context, which is added with no weight if it is new. */
enum status profile_find_sample(struct profile *profile, uint32_t stack,
                                struct sample_context context, uint32_t *index, struct error *err);
/* Adds its weight to the sample with that stack and context, and keeps the longer delay. */
enum status profile_add_sample(struct profile *profile, const struct sample *sample,
                               struct error *err);
/* Adds to the call with that site and callee. Sums saturate. */
enum status profile_add_call(struct profile *profile, const struct call *call, struct error *err);
/* Always a new task. It can be named later, by profile_set_text on its entry in `tasks`. */
enum status profile_add_task(struct profile *profile, const char *name, uint32_t *task,
                             struct error *err);
/* Null where the profile has no entry for the interrupt. */
const char *profile_handler_name(const struct profile *profile, uint8_t core, uint16_t interrupt);
/* Copies the name. An earlier entry for the interrupt stays. */
enum status profile_add_handler(struct profile *profile, struct interrupt_handler handler,
                                struct error *err);
/* Sets all weights, counts and losses to zero. Stack and task numbers stay valid. */
void profile_reset(struct profile *profile);

/* The number of the function with that name and file, whose texts are copied. It gains traits. */
enum status profile_add_function(struct profile *profile, const struct function *function,
                                 uint32_t *number, struct error *err);
/* Says what an address means, unless that is known already. Files are copied. */
enum status profile_add_place(struct profile *profile, uint64_t address,
                              const struct source_line *lines, size_t depth, struct error *err);
/* Null where nothing was said of the address. */
const struct place *profile_place_at(const struct profile *profile, uint64_t address);
/* The source lines of an address, innermost first; `*depth` is 0 for unknown code. */
const struct source_line *profile_lines_at(const struct profile *profile, uint64_t address,
                                           size_t *depth);
/* The function that holds the code of a stack's innermost frame; null where it is unknown. */
const struct function *profile_function_of(const struct profile *profile, uint32_t stack);

/*
 * The stack at which a sample shows, or above its [sleep] or [masked]. Those have none under a lone
 * PC, which would only make the profile look as if it had stacks.
 */
static inline uint32_t profile_shown_stack(const struct profile *profile,
                                           const struct sample *sample)
{
    bool special = sample->context.flags & (SAMPLE_ASLEEP | SAMPLE_MASKED);
    return !special || (profile->meta.has_stacks && sample_blames_stack(sample)) ? sample->stack
                                                                                 : STACK_ROOT;
}

/* Whether the core is asleep, or in its kernel's idle task. */
static inline bool profile_is_idle(const struct profile *profile, struct sample_context context)
{
    return context.flags & SAMPLE_ASLEEP ||
           (!context.interrupt && task_details_of(&profile->task_details, context.task).is_idle);
}

/* The time that the capture covers, on however many cores; 0 where it is unknown. */
double profile_seconds(const struct profile *profile);
uint64_t profile_idle_weight(const struct profile *profile);
/* Of all cores' time, from 0 to 1; negative where it is unknown. */
double profile_idle_share(const struct profile *profile);
uint64_t profile_call_count(const struct profile *profile);
/* Whether there is no sample, call or trace event. */
bool profile_is_empty(const struct profile *profile);
const char *profile_unit_name(enum weight_unit unit);

#endif
