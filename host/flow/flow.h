/* Turns the QEMU plugin's trace into exact instruction counts, call stacks and call counts. */
#ifndef FLOW_FLOW_H
#define FLOW_FLOW_H

#include "emulator/plugin_protocol.h"
#include "profile/profile.h"

struct image;
struct blocks_decoder;

/* Both are borrowed. */
struct blocks_settings {
    const struct image *image;
    struct profile *profile;
    bool stacks; /* Follow calls. It needs an image whose CPU has a row. */
    /* Instructions after this many seconds of the guest's time are ignored; 0 for no limit. */
    double duration;
    double rate;        /* Instructions in one of those seconds. */
    bool ignores_sleep; /* The host's time asleep says nothing of the guest's. */
};

struct blocks_progress {
    bool began; /* The plugin was loaded. */
    bool asleep;
    bool reached_duration;
    struct blocks_clock clock;
};

enum status blocks_decoder_create(const struct blocks_settings *settings,
                                  struct blocks_decoder **decoder, struct error *err);
void blocks_decoder_free(struct blocks_decoder *decoder);

/* Takes any number of bytes. Calls reach the profile at once, and instructions at a flush. */
enum status blocks_decoder_feed(struct blocks_decoder *decoder, const uint8_t *data, size_t size,
                                struct error *err);
/* `last` also counts the block that was running when the trace ended. */
enum status blocks_decoder_flush(struct blocks_decoder *decoder, bool last, struct error *err);

const struct blocks_progress *blocks_decoder_progress(const struct blocks_decoder *decoder);

#endif
