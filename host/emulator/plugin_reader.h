/* Reads what the QEMU plugin sends: it keeps the guest's clock, and passes the blocks on. */
#ifndef EMULATOR_PLUGIN_READER_H
#define EMULATOR_PLUGIN_READER_H

#include "base/buffer.h"
#include "emulator/plugin_protocol.h"
#include "flow/flow.h"

struct plugin_progress {
    bool began; /* The plugin was loaded. */
    bool asleep;
    bool reached_duration;
    struct plugin_clock clock;
};

/* The caller sets the first four fields, and zeroes the rest. */
struct plugin_reader {
    struct flow_analyser *flow; /* Borrowed. */
    /* Instructions after this many seconds of the guest's time are ignored; 0 for no limit. */
    double duration;
    double rate;        /* Instructions in one of those seconds. */
    bool ignores_sleep; /* The host's time asleep says nothing of the guest's. */

    struct plugin_progress progress;
    struct buffer unread;
};

/* Takes any number of bytes. */
enum status plugin_reader_feed(struct plugin_reader *reader, const uint8_t *data, size_t size,
                               struct error *err);
void plugin_reader_free(struct plugin_reader *reader);

#endif
