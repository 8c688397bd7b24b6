/* Starts QEMU on a firmware, with pipes for everything that comes out of it. */
#ifndef EMULATOR_QEMU_H
#define EMULATOR_QEMU_H

#include "emulator/plugin_setup.h"
#include "os/process.h"

enum qemu_pipe {
    QEMU_CONSOLE = PROCESS_OUTPUT, /* The UART, and text sent by semihosting. */
    QEMU_ERRORS = PROCESS_ERRORS,  /* QEMU's own messages, and the firmware's standard error. */
    QEMU_STREAM,                   /* What the runtime writes by semihosting. */
    QEMU_PLUGIN,                   /* From the plugin. */
    QEMU_PIPE_COUNT,
};

struct qemu_settings {
    const char *machine; /* One of our boards, or any of QEMU's machines. */
    const char *program; /* Null picks it from the ELF. */
    const char *const *arguments;
    size_t argument_count;
    enum plugin_tracing tracing;
    struct run_until until;
    struct plugin_task_layout task;
    /* Leave QEMU's clock to follow the host's during sleep, unless the arguments say otherwise. */
    bool follows_host;
    bool interface_7; /* Load the plugin that is built for that version of QEMU's interface. */
};

struct qemu {
    struct process process;
    struct temporary_file firmware;
    struct temporary_file plugin_settings;
    char name[256];
    double rate; /* Instructions in a second of the guest's time; 0 where it varies. */
    bool streams_by_semihosting;
    bool serves_debugger;
    bool skips_sleep; /* Its clock jumps to the next timer, instead of following the host's. */
    bool needs_clock; /* It ends at once if the plugin cannot read its clock. */
};

/* Close it after a failure too. */
enum status qemu_start(struct qemu *qemu, const struct image *image,
                       const struct qemu_settings *settings, struct error *err);
void qemu_close(struct qemu *qemu);

#endif
