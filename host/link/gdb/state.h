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
};

struct gdb_link {
    struct link link;
    struct gdb_session session;
    enum gdb_server server;
    enum core_state state;
    bool interrupts_by_sigint; /* So a SIGTRAP is a breakpoint. Some servers use it for both. */
    bool spare_interrupt;      /* The last halt took several, and the server may have kept one. */
    bool connects_quietly;     /* The server is set not to stop the core for a new client. */
    bool on_serial_port;
    bool has_description;
    size_t transfer_size;  /* The most bytes of memory in one packet. */
    size_t described_size; /* Of all the registers in the description, in bytes. */
    char thread[40];       /* The one that --core picks, or "". */

    /* By slot. A size of 0 means that the server lacks it. */
    struct gdb_register registers[CPU_MAX_REGISTERS];
};

extern const struct link_operations gdb_operations;

/* Finds out where the server keeps each register. */
enum status gdb_registers_locate(struct gdb_link *gdb, struct error *err);
enum status gdb_registers_read(struct link *link, uint64_t wanted, struct registers *registers,
                               struct error *err);
enum status gdb_registers_write(struct link *link, unsigned slot, uint64_t value,
                                struct error *err);

#endif
