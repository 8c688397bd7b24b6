/* Reads what the QEMU plugin sends: it keeps the guest's clock, and passes the blocks on. */
#ifndef EMULATOR_PLUGIN_READER_H
#define EMULATOR_PLUGIN_READER_H

#include "base/buffer.h"
#include "emulator/guest_tasks.h"

struct plugin_progress {
    bool began;         /* The plugin was loaded. */
    unsigned abilities; /* The bits of plugin_ability. */
    bool asleep;
    bool reached_duration;
    bool reached_last_entry;
    bool profiler_started;
    bool reads_rtt;
    bool has_cores; /* More than one has run. */
    struct plugin_clock clock;
    /* Seconds for which the runtime had been sampling at the last entry. */
    double profiled;
};

/* The caller sets the first group of fields, and zeroes the rest. */
struct plugin_reader {
    struct flow_analyser *flow; /* Borrowed. */
    struct guest_tasks *tasks;  /* Borrowed. */
    double rate;                /* Instructions in a second of the guest's time. */
    bool skips_sleep;           /* The host's time asleep says nothing of the guest's. */
    double duration;            /* Instructions after this many seconds are ignored; 0 for none. */
    uint64_t last_entry;
    uint64_t profiler_start; /* The mark at which sampling starts; it stops at any other. */

    struct plugin_progress progress;
    struct buffer rtt; /* For the caller to take. */
    struct buffer unread;
    uint64_t limit;
    double marked_at;
    bool profiler_stopped;
};

/* Takes any number of bytes. */
enum status plugin_reader_feed(struct plugin_reader *reader, const uint8_t *data, size_t size,
                               struct error *err);
void plugin_reader_free(struct plugin_reader *reader);

/* Seconds of the guest's time; 0 where they cannot be known. */
double plugin_reader_slept(const struct plugin_reader *reader);

#endif
