/* Captures from firmware that runs under QEMU: its own stream, or every instruction. */
#ifndef CAPTURE_EMULATED_H
#define CAPTURE_EMULATED_H

#include "capture/capture.h"
#include "emulator/qemu.h"

struct emulated_settings {
    struct qemu_settings qemu; /* Its `tracing`, `task` and `follows_host` are chosen here. */
    bool exact;
    bool flat;               /* With `exact`: no stacks and no calls. */
    bool trace;              /* With `exact`: every call, interrupt and switch is an event. */
    double duration;         /* In the guest's time; 0 for no limit. */
    double timeout;          /* In the host's time, and an error to reach; 0 for no limit. */
    const char *stream_path; /* Takes a copy of the runtime's stream. May be null. */
    /* Takes QEMU's standard error, which is the firmware's too, and the console's context. */
    void (*errors)(void *context, const uint8_t *data, size_t size);
};

/* Firmware that fails or hangs is an error, and the profile holds what came before. */
enum status emulated_capture(struct capture *capture, const struct emulated_settings *settings,
                             struct error *err);

#endif
