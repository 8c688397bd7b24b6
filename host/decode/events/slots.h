/* Mirrors the target's cache of the names, tasks and objects that events refer to. */
#ifndef DECODE_EVENTS_SLOTS_H
#define DECODE_EVENTS_SLOTS_H

#include "base/cursor.h"
#include "decode/stream/tasks.h"
#include "fwprof_events_format.h"

struct event_slot {
    bool is_defined;
    unsigned kind;
    uint32_t id; /* A task or a label of the sink's; 0 for an object that has no name. */
    uint64_t address;
};

/* Reads a definition into its slot. A malformed one fails the cursor, and is no error. */
enum status event_slots_define(struct event_slot *slots, struct cursor *words, struct sink *sink,
                               struct stream_tasks *tasks, struct error *err);
/* The label of an object, which with no name goes by its kind and its address. */
enum status event_slot_label(struct event_slot *slot, enum block_reason reason, struct sink *sink,
                             struct error *err);

#endif
