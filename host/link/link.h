/*
 * A way to reach a core through a debugger. A link is one table of operations; its own state is a
 * struct that starts with `struct link`.
 */
#ifndef LINK_LINK_H
#define LINK_LINK_H

#include "base/options.h"
#include "cpu/debug.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct byte_link;
struct link;

/* Seconds that a server or a probe may take over one answer. */
#define LINK_TIMEOUT 4.0

enum {
    LINK_MAX_ACCESSES = 96,
    LINK_MAX_CONSOLE_WRITE = 4096,
};

/* What all debuggers are told. Each reads its own options itself. */
struct link_settings {
    const struct cpu *cpu; /* The firmware's, or null where it is unsupported. */
    bool big_endian;
    unsigned core;
    bool core_given;
    unsigned baud;    /* Of a serial port. */
    bool spares_core; /* Leave out what a chip's quirks need, where that takes a halt. */
    bool *locked;     /* May be null. Set where connecting fails for read-out protection. */

    /* Receives what the server or the firmware prints through the link. May be null. */
    void (*log)(void *context, const uint8_t *data, size_t size);
    void *log_context;
};

enum core_state {
    CORE_RUNNING,
    CORE_HELD,      /* Stopped by this link's `halt`, or by its connecting. */
    CORE_STOPPED,   /* By anything else: a breakpoint, a semihosting call, another debugger. */
    CORE_LOCKED_UP, /* By a fault inside a fault handler. */
    CORE_EXITED,
};

enum link_access_kind {
    ACCESS_READ,
    ACCESS_WRITE,
    /* Reads once. Unless (word & mask) == value, the transfer ends there, which is no error. */
    ACCESS_EXPECT,
};

/* One aligned 32-bit access. */
struct link_access {
    enum link_access_kind kind;
    uint32_t address;
    uint32_t value; /* To write, to expect, or as read. */
    uint32_t mask;
};

/* What lies between us and the core. No text holds a path, and each is empty where unknown. */
struct link_setup {
    char probe[160];  /* "st-link by swd" */
    char server[160]; /* With its version. */
    unsigned clock_khz;
    const char *slowness;    /* Why it is needlessly slow, with the remedy; or null. */
    const char *side_effect; /* What connecting may have done to the target; or null. */
};

/* Receives the samples that a server counted at one address. */
typedef enum status link_count_sink(void *context, uint64_t address, uint64_t count,
                                    struct error *err);

/*
 * An access that the target refuses is STATUS_FAILED, and the link stays usable. Any failure that
 * leaves it unusable also sets `link->broken`.
 */
struct link_operations {
    /* Leaves the core running or stopped as it is now, and frees the link. */
    void (*close)(struct link *link);

    /* Any size and alignment. A whole, aligned word is accessed as one. */
    enum status (*read)(struct link *link, uint64_t address, void *data, size_t size,
                        struct error *err);
    enum status (*write)(struct link *link, uint64_t address, const void *data, size_t size,
                         struct error *err);

    /* Looks at the core without disturbing it. */
    enum status (*state)(struct link *link, enum core_state *state, struct error *err);
    /* Gives CORE_HELD; or, where the core was not running, its state, and leaves it alone. */
    enum status (*halt)(struct link *link, enum core_state *state, struct error *err);
    /* Starts a core that is held or stopped. */
    enum status (*resume)(struct link *link, struct error *err);
    /*
     * Of a core that is held or stopped. Adds to `registers` the slots in `wanted` that it can get,
     * the PC without fail, and any others that cost nothing.
     */
    enum status (*read_registers)(struct link *link, uint64_t wanted, struct registers *registers,
                                  struct error *err);

    /* All that follow are optional. */

    /* Of a core that is held or stopped. */
    enum status (*write_register)(struct link *link, unsigned slot, uint64_t value,
                                  struct error *err);
    /*
     * Halts, reads the PC and resumes, in one round trip. `*pc` counts only with CORE_RUNNING, and
     * is LINK_PC_TOO_SLOW where the core could not keep up.
     */
    enum status (*sample_pc)(struct link *link, uint64_t *pc, enum core_state *state,
                             struct error *err);
    /* Reads the word at one address `count` times, as fast as the link allows. */
    enum status (*read_repeated)(struct link *link, uint32_t address, uint32_t *words, size_t count,
                                 struct error *err);
    /*
     * Makes up to LINK_MAX_ACCESSES accesses in order, in as few round trips as it can. `*done` is
     * `count`, or the index of the ACCESS_EXPECT that failed; nothing after that one may happen.
     */
    enum status (*transfer)(struct link *link, struct link_access *accesses, size_t count,
                            size_t *done, struct error *err);
    /*
     * Has the server read one short batch of the Cortex-M PC sample register, whose order is lost.
     * It tells only of the samples in [low, high), a span of at most LINK_WINDOW_SIZE; or of all,
     * once it has set `needs_no_windows`. `*taken` counts all of them, or is 0 where the core was
     * stopped for some.
     */
    enum status (*sample_window)(struct link *link, uint32_t low, uint32_t high,
                                 link_count_sink *sink, void *context, uint64_t *taken,
                                 struct error *err);
    /*
     * Makes all later operations those of another core, below `core_count`, and sets
     * `settings.core`. It may be called before each sample, and never while a core is held.
     */
    enum status (*select_core)(struct link *link, unsigned core, struct error *err);
    /* Fills in what it knows of a zeroed `setup`. */
    enum status (*describe)(struct link *link, struct link_setup *setup, struct error *err);
    /* Stops the core for good, in a way that the server and its other clients know of. */
    enum status (*park)(struct link *link, struct error *err);
    /*
     * With `has_swo`: starts the probe's SWO input, as a UART. Its `baud` is the nearest that the
     * probe can do. Close it before the link. Reading sets `*overran` when the probe has lost
     * bytes.
     */
    enum status (*open_swo)(struct link *link, unsigned baud, bool *overran,
                            struct byte_link **bytes, struct error *err);
};

#define LINK_WINDOW_SIZE UINT32_C(0x40000)
#define LINK_PC_TOO_SLOW UINT64_MAX
#define LINK_SLOT(slot) (UINT64_C(1) << (slot))

struct link {
    const struct link_operations *operations;
    struct link_settings settings;
    char name[320];           /* For messages: "OpenOCD at localhost:6666". */
    unsigned core_count;      /* That it can reach, as --core numbers them; 0 if unknown. */
    bool reads_while_running; /* Memory can be read and written without stopping the core. */
    bool has_swo;             /* The probe has an SWO input. */
    bool halts_are_biased;    /* An emulator that stops only between blocks of instructions. */
    bool shared;         /* A server watches the core too, and takes its one-time status bits. */
    bool server_is_ours; /* We started it, and it ends with us. */
    bool rewrites_demcr; /* The server does, whenever the core halts or resumes. */
    bool may_resume_at_close; /* The server may start a halted core when we leave. */
    uint32_t old_causes;      /* The bits of a Cortex-M's DFSR that were set before we came. */
    uint32_t halt_note;       /* If not 0, where a Cortex-M holds CORTEX_M_HALT_NOTE while held. */
    size_t cheap_read;        /* The bytes that cost about one round trip to read; 0 if unknown. */
    size_t repeated_batch;    /* The count at which `read_repeated` is at its best. */

    bool needs_no_windows; /* See `sample_window`. */
    /* Bit N: of `core_count`, that one is a bus, a core of another kind, or out of reach. */
    uint64_t absent_cores;

    bool broken;
    bool held;       /* The core is in CORE_HELD. */
    bool reset_seen; /* Set by the link when it learns of a reset; cleared by whoever reports it. */
    /* Seconds that the core stood still in the last `sample_pc`; 0 where the link cannot tell. */
    double stopped_seconds;
};

/* A row of the table of links: a debugger, or a wire that only moves bytes. */
struct link_kind {
    /* The first chooses this link, and the others work only with it. */
    const struct option *options;
    /* Connects, and disturbs the core no more than the server does. Frees all on failure. */
    enum status (*open_debugger)(const struct arguments *arguments,
                                 const struct link_settings *settings, struct link **link,
                                 struct error *err);
    /* A wire has this instead. */
    enum status (*open_wire)(const struct arguments *arguments, unsigned baud,
                             struct byte_link **link, struct error *err);
};

/* Null past the last. The debuggers come first. */
const struct link_kind *link_kind_at(size_t index);

/* Whether `select_core` can turn to that one. */
bool link_has_core(const struct link *link, unsigned core);

/* One word in the target's byte order. */
enum status link_read_word(struct link *link, uint64_t address, uint32_t *word, struct error *err);
enum status link_write_word(struct link *link, uint64_t address, uint32_t word, struct error *err);
/* Uses `read_repeated` where the link has it. */
enum status link_read_repeated(struct link *link, uint32_t address, uint32_t *words, size_t count,
                               struct error *err);
/* Passes text to `settings.log`. */
void link_log(struct link *link, const void *data, size_t size);
/* The same for at most LINK_MAX_CONSOLE_WRITE bytes of the target's memory. */
enum status link_log_memory(struct link *link, uint64_t address, size_t size, struct error *err);

/* Of the firmware's CPU. Never null. */
const struct cpu_debug *link_cpu_debug(const struct link *link);
/* Where `read_registers` puts the PC: of an unsupported CPU, it gives nothing else. */
unsigned link_pc_slot(const struct link *link);

#endif
