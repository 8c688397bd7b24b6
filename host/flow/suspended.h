/*
 * The threads that a core has put aside, and where their registers were saved. Tasks often stop at
 * one and the same instruction; the one that goes on is the one whose registers are read back.
 */
#ifndef FLOW_SUSPENDED_H
#define FLOW_SUSPENDED_H

#include "flow/thread.h"

enum {
    SUSPENDED_RECENT_STORES = 32,
    SUSPENDED_MAX_THREADS = 1024,
};

/* All zeros is an empty one. The functions that give bool are false when memory runs out. */
struct suspended {
    VECTOR(struct thread) threads; /* The oldest first. */
    uint32_t serials;

    uint32_t recent_stores[SUSPENDED_RECENT_STORES];
    size_t store_count;
    struct map savers; /* From an address to the serial of the thread that was saved there, or 0. */
    uint32_t restored; /* The serial of the thread whose registers were read last, or 0. */
    bool knows_saves;  /* The caller sets it as an interrupt begins, and a switch clears it. */
    bool loaded_unsaved; /* With it: the last load was of nothing that the running thread had
                            stored. */
};

void suspended_free(struct suspended *suspended);
/* A thread may go on on any core, so the one that runs holds them all. `to` has none. */
void suspended_hand_over(struct suspended *from, struct suspended *to);
/* Takes the thread over, even if it fails, as the one that made the recent stores. */
bool suspended_add(struct suspended *suspended, struct thread thread);
/* Forgets the recent stores and loads, as adding a thread does. */
void suspended_forget_accesses(struct suspended *suspended);
struct thread suspended_take(struct suspended *suspended, const struct thread *thread);

/* Each is null where there is none, as for a number of 0. */
const struct thread *suspended_with_serial(const struct suspended *suspended, uint32_t serial);
bool suspended_has_task(const struct suspended *suspended, uint32_t kernel_task);
/* The last that was suspended of those that can go on there. */
const struct thread *suspended_of_task(const struct suspended *suspended, uint32_t kernel_task,
                                       const struct block_entry *to);
/* The only one that can go on there. */
const struct thread *suspended_leading_to(const struct suspended *suspended,
                                          const struct block_entry *to);

/* A watched instruction touched memory. */
bool suspended_note_store(struct suspended *suspended, uint32_t address);
void suspended_note_load(struct suspended *suspended, uint32_t address);

#endif
