/* What the files of the GDB link share. */
#ifndef LINK_GDB_STATE_H
#define LINK_GDB_STATE_H

#include "cpu/cpu.h"
#include "link/gdb/description.h"
#include "link/gdb/session.h"

enum gdb_server {
    GDB_SERVER_OTHER,
    GDB_SERVER_QEMU,
    GDB_SERVER_OPENOCD,
    GDB_SERVER_PROBE_RS,
};

struct gdb_link {
    struct link link;
    struct gdb_session session;
    enum gdb_server server;
    enum core_state state;
    bool interrupts_by_sigint; /* So a SIGTRAP is a breakpoint. Some servers use it for both. */
    bool spare_interrupt;      /* The last halt took several, and the server may have kept one. */
    bool crossed_interrupt;    /* A breakpoint came first. Newer OpenOCDs act on it after a `c`. */
    bool connects_quietly;     /* The server is set not to stop the core for a new client. */
    bool on_serial_port;
    bool has_description;
    size_t transfer_size;  /* The most bytes of memory in one packet. */
    size_t described_size; /* Of all the registers in the description, in bytes. */

    struct buffer threads;  /* The server's ID of each core, with a zero byte after it. */
    const char *thread;     /* In `threads`, that of `settings.core`; null to leave the choice. */
    bool thread_selected;   /* Each stop makes the thread that stopped the server's current one. */
    unsigned process_count; /* QEMU has one for each cluster of cores. */

    /* By slot. A size of 0 means that the server lacks it. */
    struct gdb_register registers[CPU_MAX_REGISTERS];
};

extern const struct link_operations gdb_operations;

bool gdb_answered(const struct gdb_link *gdb, const char *text);
/* Runs a monitor command, whose output goes to the link's log. */
enum status gdb_run_monitor(struct gdb_link *gdb, const char *command, double timeout,
                            struct error *err);
/* Runs one of our own, and appends its output. */
enum status gdb_ask_monitor(struct gdb_link *gdb, const char *command, struct buffer *output,
                            struct error *err);
enum status gdb_describe(struct link *link, struct link_setup *setup, struct error *err);

/* Finds the cores, and picks the one of the settings. The core must be stopped. */
enum status gdb_threads_list(struct gdb_link *gdb, struct error *err);
enum status gdb_threads_pick(struct link *link, unsigned core, struct error *err);
/* Has the server take registers and memory from the core that is picked. */
enum status gdb_threads_select(struct gdb_link *gdb, struct error *err);

/* Finds out where the server keeps each register. */
enum status gdb_registers_locate(struct gdb_link *gdb, struct error *err);
enum status gdb_registers_read(struct link *link, uint64_t wanted, struct registers *registers,
                               struct error *err);
enum status gdb_registers_write(struct link *link, unsigned slot, uint64_t value,
                                struct error *err);

#endif
