/* How firmware under QEMU is faring: its clock, whether it hangs, and how it ended. */
#ifndef EMULATOR_GUEST_H
#define EMULATOR_GUEST_H

#include "emulator/plugin_reader.h"
#include "emulator/qemu.h"
#include "event/sink.h"

/* The last bytes of a pipe, with spaces for zero bytes. */
struct text_tail {
    char text[2048];
    size_t size;
};

struct guest {
    /* The caller sets these three. The function gets the context of the sink's console. */
    struct qemu qemu;
    void (*show_errors)(void *context, const uint8_t *data, size_t size);
    bool timed_out;

    struct sink *sink;
    const char *machine;
    const struct plugin_reader *plugin;
    const struct plugin_progress *progress;
    struct text_tail console;
    struct text_tail errors;
    struct text_tail error_line; /* Not yet shown. */
    double error_line_at;
    uint64_t instructions_seen;
    double began_at;
    double seen_at;
    bool noticed;
    bool hung;
    bool stopping; /* We asked it to, at the next field's time. */
    double stopped_at;
};

/* Call it once `qemu` has started. All three are borrowed. */
void guest_begin(struct guest *guest, struct sink *sink, const char *machine,
                 const struct plugin_reader *plugin);
/* Takes what came through the first two pipes, and shows the errors. */
void guest_note_text(struct guest *guest, enum qemu_pipe pipe, const uint8_t *data, size_t size);
/* Call it after each read. It tells the user, once, of firmware that seems stuck. */
void guest_watch(struct guest *guest);
void guest_stop(struct guest *guest);

/* On the guest's clock. Where that cannot be known, on the host's. */
double guest_seconds(const struct guest *guest);
double guest_slept(const struct guest *guest);
/* Whether its time is passing with no instructions. */
bool guest_is_idle(const struct guest *guest);
/* Whether it has long been jumping to itself with no interrupt. If so, the verdict says so. */
bool guest_hangs(struct guest *guest);

/* These are for after QEMU has ended. */
void guest_show_last_errors(struct guest *guest);
bool guest_refused_plugin(const struct guest *guest);
bool guest_needs_interface_7(const struct guest *guest);
/* Warns if its sleep was not timed, or was skewed by the host. */
enum status guest_judge_clock(struct guest *guest, struct error *err);
/* Tells the sink how it ended: an error if it failed or hung. With `may_idle`, a final endless loop
 * is no hang. */
enum status guest_verdict(struct guest *guest, bool may_idle, struct error *err);

#endif
