/*
 * All that a source of events knows of a capture. Decoders, importers, samplers and the emulator
 * put what they see here; the sink classifies it, numbers its stack, and gives it to each consumer.
 */
#ifndef EVENT_SINK_H
#define EVENT_SINK_H

#include "base/strings.h"
#include "event/cores.h"
#include "event/event.h"
#include "event/metadata.h"
#include "event/stack_tree.h"
#include "event/task_details.h"
#include "event/warnings.h"

struct image;

enum {
    SINK_MAX_CONSUMERS = 4
};

/* How a source reaches the user, without knowing any view. Each function may be null. */
struct sink_console {
    void *context;
    /* Something to say now, and not only in the report: a warning, or what is being waited for. */
    void (*notice)(void *context, const char *text);
    /* The firmware's own output. */
    void (*log)(void *context, const uint8_t *data, size_t size);
};

/* Everything is borrowed, and there is nothing to free. profile_sink makes one. */
struct sink {
    struct image *image; /* Null only where a test needs no firmware. */
    bool force;          /* Another firmware's data gives a warning, and not an error. */
    bool drops_times; /* No time is stored, so a source may sum samples for as long as it likes. */
    uint64_t weight_limit; /* Sources stop when `weight` reaches it; 0 for no limit. */
    struct sink_console console;
    /* The sink of one core among several has the first, and the capture's has the second. */
    struct sink *whole;
    struct core_sinks *cores;

    /* What events refer to, and all consumers share. Sources keep `meta` true, but for its losses.
     */
    struct capture_metadata *meta;
    struct stack_tree *stacks;
    struct task_names *tasks;
    struct task_details_list *task_details;
    struct strings *labels;
    struct warnings *warnings;
    struct strings *strings;

    struct event_consumer consumers[SINK_MAX_CONSUMERS];
    size_t consumer_count;

    /* Sums since the start, whatever a consumer forgets. */
    uint64_t weight;
    uint64_t calls;
    uint64_t trace_events;
    uint64_t lost[LOSS_KIND_COUNT];
    bool discard; /* Set by a source that finds what it has sent to be wrong. Nothing is kept. */
};

enum core_activity {
    ACTIVITY_BY_PC, /* Asleep if the PC is at an instruction that waits for an interrupt. */
    ACTIVITY_AWAKE,
    ACTIVITY_ASLEEP,
};

/* A sample as its source saw it. All zeros but the weight is one in unknown code. */
struct raw_sample {
    uint64_t weight;
    const uint64_t *addresses; /* The innermost first. */
    size_t depth;
    /* Above the addresses: STACK_ROOT, STACK_CUT_SHORT, or a stack that is in `stacks` already. */
    uint32_t callers;
    uint32_t task;
    uint16_t interrupt;
    enum core_activity activity;
    bool late;    /* The timer's interrupt was held up. */
    double delay; /* By so many seconds; 0 where unknown. */
};

/* Set `pc`, and zero the rest, in which the sink remembers what it has found out. */
struct known_pc {
    uint64_t pc;
    uint32_t stack;
    uint8_t flags;
};

enum status sink_sample(struct sink *sink, struct event_stamp stamp,
                        const struct raw_sample *sample, struct error *err);
/* A sample of which only the PC is known. */
enum status sink_pc(struct sink *sink, struct event_stamp stamp, uint64_t pc, uint64_t weight,
                    struct error *err);
/* The same, faster where one PC comes again and again. */
enum status sink_known_pc(struct sink *sink, struct event_stamp stamp, struct known_pc *known,
                          uint64_t weight, struct error *err);
enum status sink_call(struct sink *sink, struct event_stamp stamp, const struct call *call,
                      struct error *err);
/* A count of 0 is no event. */
enum status sink_loss(struct sink *sink, struct event_stamp stamp, enum loss_kind kind,
                      uint64_t count, struct error *err);

/* The stamp must have a time, and those of one core must come in the order of their times. */
enum status sink_trace(struct sink *sink, struct event_stamp stamp, const struct trace_event *trace,
                       struct error *err);

/* Takes an event that the sink of one core has made. */
enum status sink_forward(struct sink *whole, const struct event *event, struct error *err);

/* The number of a span's, a value's, a mark's or a kernel object's name. Equal names share one. */
enum status sink_add_label(struct sink *sink, const char *name, uint32_t *label, struct error *err);
/* Always a new task. Both copy the name. */
enum status sink_add_task(struct sink *sink, const char *name, uint32_t *task, struct error *err);
enum status sink_rename_task(struct sink *sink, uint32_t task, const char *name, struct error *err);

/* Stores a warning with the capture, or replaces the one with that code, which is a literal. */
enum status sink_warn(struct sink *sink, struct error *err, const char *code, const char *format,
                      ...) PRINTF_LIKE(4, 5);
void sink_notice(struct sink *sink, const char *format, ...) PRINTF_LIKE(2, 3);
void sink_log(struct sink *sink, const uint8_t *data, size_t size);

/* Says why the capture ends. The first reason stays, unless it is good and this one is bad. */
void sink_end(struct sink *sink, enum ending ending);

/* The weight that the limit still allows; UINT64_MAX where there is none. */
uint64_t sink_room(const struct sink *sink);
/* Whether no sample, call or trace event has come. */
bool sink_is_empty(const struct sink *sink);
/* The target's time that the events cover, or 0 where it is unknown. */
double sink_seconds(const struct sink *sink);

#endif
