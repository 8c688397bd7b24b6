/*
 * A simulated chip with one or two Cortex-M cores, its debug port, and a probe in front of it.
 *
 * Time is counted in cycles, and an instruction takes one. It passes with the wall clock, with
 * every debug clock, and by a seeded random amount for each round trip: tied to the debug clock
 * alone, sampling would lock on to the firmware's loops.
 *
 * The rig shares no register definition with fwprof, so that a wrong one cannot agree with itself.
 */
#ifndef SIM_CHIP_H
#define SIM_CHIP_H

#include "base/random.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <unicorn/unicorn.h>

#define NEVER UINT64_MAX
#define BIT(number) (UINT32_C(1) << (number))

#define RAM_BASE 0x20000000U
#define RAM_SIZE 0x400000U
#define PERIPHERAL_BASE 0x40000000U
#define PERIPHERAL_SIZE 0x30000U
#define PRIVATE_BASE 0xe0000000U
#define PRIVATE_SIZE 0x100000U

/* Each is a NAME=NUMBER argument, and `set NAME NUMBER` changes it later. */
#define CHIP_SETTINGS(X)                                                                          \
    X(seed, 1)                                                                                    \
    X(pace, 1000000)    /* Cycles that pass in a second of wall time. */                          \
    X(outlive_input, 0) /* Takes no commands, and runs until it is killed. */                     \
    X(jitter, 1000)     /* The most cycles that a round trip adds. */                             \
    X(pcsr, 1)          /* 0: the PC sample register reads as zero. */                            \
    X(trace, 1)         /* 0: the DWT has no trace packets, as on a Cortex-M0. */                 \
    X(cores, 1)         /* 2: a second one, on the next access port. */                           \
    X(second_boot, 0)   /* Its vector table. 0: the first's, with the stack 4 KiB lower. */       \
    X(cpu_hz, 0)        /* If given, a probe at the wrong baud rate gets garbage from SWO. */     \
    X(halt_delay, 0)    /* Cycles before a halt stops a sleeping core, as on a wake from Stop. */ \
    X(miss_cycles, 0)   /* For one instruction in 50 that lies at 0x10000000 or 0x60000000. */    \
    X(cpuid, 0x412fc231)                                                                          \
    X(cache, 0) /* A Cortex-M7, whose RAM is stale unless the access is cacheable. */             \
    X(start_halted, 0)                                                                            \
    X(semihosting, 0)    /* The chip serves the calls itself, where no debugger would. */         \
    X(slow_registers, 0) /* Reads of DHCSR that pass before S_REGRDY is set. */                   \
    X(dpidr, 0x2ba01477) /* 0: nothing answers on the wire. */                                    \
    X(targetid, 0)                                                                                \
    X(rescue_answers, 1) /* With no TARGETSEL, an RP2040's rescue port answers; or 0, none. */    \
    X(dormant, 0)        /* The port starts dormant, and needs the selection alert. */            \
    X(glitch_every, 0) /* One transaction in so many is lost, and the port needs a line reset. */ \
    X(ap, 0)           /* The number of the core's memory port. Those before it are APB. */       \
    X(locked, 0)       /* Read-out protection: the memory port is disabled. */                    \
    X(swd, 1)          /* 0: the probe has only JTAG. */                                          \
    X(packet_size, 64)                                                                            \
    X(packet_count, 4)                                                                            \
    X(waits, 0)      /* This many of the next accesses get WAIT. */                               \
    X(wait_every, 0) /* One access in so many, at random, sets `waits` to `wait_burst`. */        \
    X(wait_burst, 1)                                                                              \
    X(faults, 0)      /* This many of the next bus accesses fail. */                              \
    X(fault_every, 0) /* One bus access in so many fails, at random. */                           \
    X(silent, 0)      /* The probe takes requests, and does not reply. */                         \
    X(garble, 0)      /* The probe's replies are random bytes. */

/* `stats` prints them, and `clear` sets them to zero. */
#define CHIP_COUNTERS(X)                                                               \
    X(clocks)          /* Of SWCLK or TCK. */                                          \
    X(packets)         /* CMSIS-DAP requests. */                                       \
    X(stopped_clocks)  /* Those that passed while the core was halted. */              \
    X(stopped_packets) /* Those that came while it was. */                             \
    X(halts)                                                                           \
    X(pcsr_reads)                                                                      \
    X(instructions)                                                                    \
    X(sleep_cycles)                                                                    \
    X(exceptions)                                                                      \
    X(resets)                                                                          \
    X(rescues)       /* Resets by a request for power to an RP2040's rescue port. */   \
    X(lost_accesses) /* Those that an STM32's bus slept through. */                    \
    X(early_selects) /* Writes to DCRSR while a halt was on its way. */                \
    X(waits_sent)                                                                      \
    X(glitches)                                                                        \
    X(faults_sent)                                                                     \
    X(stale_accesses)                                                                  \
    X(protocol_errors) /* Packets too long or too many, and unpredictable requests. */ \
    X(swo_samples)     /* PC and sleep samples that left the chip. */                  \
    X(swo_overflows)

#define DECLARE_SETTING(name, initial) uint64_t name;
#define DECLARE_COUNTER(name) uint64_t name;

struct chip;

struct settings {
    CHIP_SETTINGS(DECLARE_SETTING)
};

struct counters {
    CHIP_COUNTERS(DECLARE_COUNTER)
};

enum exception {
    EXCEPTION_NMI = 2,
    EXCEPTION_HARD_FAULT = 3,
    EXCEPTION_SVC = 11,
    EXCEPTION_PENDSV = 14,
    EXCEPTION_SYSTICK = 15,
    EXCEPTION_IRQ0 = 16,
    EXCEPTION_COUNT = 48,
};

/* The bits of DFSR. */
enum halt_reason {
    HALT_REQUEST = 1,
    HALT_BREAKPOINT = 2,
    HALT_VECTOR_CATCH = 8,
};

enum {
    MAX_CORES = 2,
    MEMORY_COUNT = 5,
    MAX_MODEL_PORTS = 4,
    MAX_MODEL_REGISTERS = 10,
    BREAKPOINT_COUNT = 6,
    SWO_BUFFER_SIZE = 1 << 16,
    REGISTER_PC = 15,
    REGISTER_XPSR = 16,
};

struct core {
    uc_engine *engine;
    uint32_t pc;      /* Of the next instruction. */
    uint32_t last_pc; /* Of the one before. */
    uint64_t stop_at;
    bool stopped_by_hook;
    bool stepping;
    int trap; /* Unicorn's number for what ended the run, or -1. */
    bool asleep;
    bool halted;
    bool locked_up;
    bool reset_wanted;
    uint64_t halted_cycles;
    uint64_t slept_cycles;
    uint64_t halt_at; /* When a late halt lands, or 0. */
    uint64_t retired;
};

/* The masks have a bit for each exception number. */
struct nvic {
    uint64_t enabled, pending, active;
    uint8_t priority[EXCEPTION_COUNT];
    uint32_t vector_table, system_control, fault_status, hard_fault_status;
};

/* Counts down from `reload`. While it runs, `due` is when it next expires. */
struct timer {
    uint32_t control, reload, value;
    uint64_t due;
    bool raised;
};

enum {
    TIMER_SYSTICK,
    TIMER_0,
    TIMER_1,
    TIMER_WATCHDOG,
    TIMER_COUNT
};

struct debug {
    uint32_t control, data, monitor_control, reasons;
    bool was_reset;
    uint64_t instructions_seen;
    uint64_t register_delay;
    uint32_t slow_data;
    bool breakpoints_on;
    uint32_t breakpoints[BREAKPOINT_COUNT];
};

struct trace {
    uint32_t dwt_control, cycle_offset;
    uint32_t comparator; /* It holds an address, and never matches. */
    uint32_t itm_control, itm_enable, itm_privilege;
    bool itm_unlocked, swo_unlocked;
    uint64_t stamped_at; /* The time that the local timestamps add up to. */
    uint64_t stamp_due;  /* The cycle of the packets that wait for one, or 0. */
    bool stamp_is_late;  /* One found no room, and waits for some. */
    uint32_t port_size, prescaler, protocol, formatter;
    uint64_t next_sample;
    uint64_t wire_free_at;
    bool overflowed;
    uint8_t frame[16];
    size_t frame_used;
    unsigned frames;
    uint8_t wire[SWO_BUFFER_SIZE]; /* Left the pin, and not yet collected. */
    size_t wire_used;
};

/* A core, with all that it has of its own. */
struct cpu {
    uint64_t now; /* The cycle that it has reached. */
    bool exited;
    struct core core;
    struct nvic nvic;
    struct timer timers[TIMER_COUNT];
    struct debug debug;
    struct trace trace;
};

struct debug_port {
    uint32_t control, select, read_buffer;
    struct access_port {
        uint32_t csw, tar;
    } access[MAX_MODEL_PORTS];
};

enum port_kind {
    PORT_CORE_0 = 1,
    PORT_CORE_1,
    PORT_SYSTEM,   /* The bus, without any core's private registers. */
    PORT_H7_DEBUG, /* The STM32H7's debug bus. */
    PORT_NRF_CONTROL,
};

/* What sets a chip family apart. The rows are in models.c. */
struct model {
    const char *name;
    uint32_t dpidr, targetid;
    uint32_t cpuids[MAX_CORES];
    bool dormant, multidrop, systick_sleeps;
    /* Under ADIv6 the number is an address. With multidrop, each core's debug port has the first.
     */
    struct model_port {
        uint32_t number, identity;
        enum port_kind kind;
    } ports[MAX_MODEL_PORTS];
    /* The vendor's ROM table, as each core sees it, and the designer and part in its PIDR. */
    uint32_t rom_tables[MAX_CORES], designer, part;
    uint32_t boot_rom_magic; /* At address 0x10. */
    struct model_register {
        uint32_t address, initial;
        bool survives_reset;
    } registers[MAX_MODEL_REGISTERS];

    /* Each may be null. */
    bool (*bus_runs_in_sleep)(struct chip *chip);
    bool (*takes_write)(struct chip *chip, uint32_t address);
    /* The core's cycles to one of the trace clock, or 0 where no trace reaches the pin. */
    double (*trace_divider)(struct chip *chip);
    uint32_t swo_unit; /* Where it is not the usual TPIU. */
};

struct tap {
    unsigned state;
    bool clock;
    uint32_t instruction;
    uint64_t shift;
    unsigned length;
    bool waited;
    uint32_t result;
};

struct probe {
    bool connected;
    enum {
        WIRE_JTAG,
        WIRE_SWITCHED,
        WIRE_RESET,
        WIRE_ACTIVE
    } wire;
    uint64_t history[3]; /* The last bits on SWDIO, the newest at the top of the first. */
    unsigned ones;
    unsigned packet_bits; /* Of what may be a TARGETSEL, so far. */
    bool may_select, selected;
    unsigned idle_cycles, wait_retries, match_retries;
    uint32_t match_mask;
    uint32_t clock_hz;
    bool swo_on;
    uint32_t swo_baud;
};

struct chip {
    struct settings set;
    struct counters count;
    struct random random;
    uint64_t target; /* The cycle that the world outside has reached. */
    uint32_t boot_address;
    uint8_t *memories[MEMORY_COUNT];
    uint8_t *stale_ram;
    FILE *console;
    FILE *files[16]; /* Opened by semihosting. */

    struct model model;
    uint32_t registers[MAX_MODEL_REGISTERS];
    struct cpu cpus[MAX_CORES];
    struct cpu *cpu;                        /* The one that runs or is accessed just now. */
    unsigned watched;                       /* The one that commands are about. */
    struct debug_port ports[MAX_CORES + 1]; /* With multidrop: one a core, and the rescue port. */
    struct debug_port *port;
    struct tap tap;
    struct probe probe;
};

/* core.c. Registers are numbered as in DCRSR. */
bool core_create(struct chip *chip);
/* Of every core. */
void core_reset(struct chip *chip);
/* Runs every core until `target`. */
void core_catch_up(struct chip *chip);
void core_halt(struct chip *chip, enum halt_reason reason);
void core_step(struct chip *chip);
uint32_t core_get(struct chip *chip, int unicorn_register);
void core_set(struct chip *chip, int unicorn_register, uint32_t value);
void core_set_mode(struct chip *chip, uint32_t exception, uint32_t control);
uint32_t core_read_register(struct chip *chip, unsigned number);
void core_write_register(struct chip *chip, unsigned number, uint32_t value);

/* models.c */
bool model_choose(struct chip *chip, const char *name);
/* Once all settings are known. */
void model_complete(struct chip *chip);
void model_reset(struct chip *chip);
/* The vendor's registers and ROM table. False for any other address. */
bool model_read(struct chip *chip, uint32_t address, uint32_t *value);
bool model_write(struct chip *chip, uint32_t address, uint32_t value);

/* nvic.c */
void nvic_pend(struct chip *chip, unsigned exception);
/* The exception to take now, or 0. `to_wake` ignores PRIMASK, as WFI does. */
unsigned nvic_due(struct chip *chip, bool to_wake);
void nvic_enter(struct chip *chip, unsigned exception);
void nvic_return(struct chip *chip, uint32_t magic);
void nvic_fault(struct chip *chip, uint32_t status);
uint32_t nvic_read(struct chip *chip, uint32_t address);
void nvic_write(struct chip *chip, uint32_t address, uint32_t value, unsigned size);

/* timers.c */
uint64_t timers_next_event(const struct chip *chip);
void timers_update(struct chip *chip);
uint32_t timers_read(struct chip *chip, uint32_t address);
void timers_write(struct chip *chip, uint32_t address, uint32_t value);

/* bus.c. Reads and writes are of 1, 2 or 4 bytes, and false where nothing is mapped. */
bool bus_create(struct chip *chip); /* After the cores. */
bool bus_load_elf(struct chip *chip, const char *path);
bool bus_read(struct chip *chip, uint32_t address, unsigned size, uint32_t *value);
bool bus_write(struct chip *chip, uint32_t address, unsigned size, uint32_t value);
uint32_t bus_word(struct chip *chip, uint32_t address);

/* debug.c */
bool debug_enabled(const struct chip *chip);
bool debug_catches(const struct chip *chip, bool reset);
bool debug_breaks_at(const struct chip *chip, uint32_t pc);
uint32_t debug_read(struct chip *chip, uint32_t address);
void debug_write(struct chip *chip, uint32_t address, uint32_t value);

/* trace.c */
uint64_t trace_next_event(struct chip *chip);
void trace_update(struct chip *chip);
void trace_exception(struct chip *chip, unsigned exception, unsigned function);
uint32_t trace_read(struct chip *chip, uint32_t address);
void trace_write(struct chip *chip, uint32_t address, uint32_t value, unsigned size);
size_t trace_collect(struct chip *chip, uint8_t *to, size_t most);

/* semihosting.c. Serves the call at the PC, and steps over it. */
void semihosting_serve(struct chip *chip);

/* port.c: the debug port and its access ports. `address` is 0, 4, 8 or 12. */
void port_clock(struct chip *chip, unsigned clocks);
bool port_one_in(struct chip *chip, uint64_t many);
unsigned port_version(const struct chip *chip);
bool port_waits(struct chip *chip);
bool port_has_error(const struct chip *chip);
uint32_t port_read_dp(struct chip *chip, unsigned address);
void port_write_dp(struct chip *chip, unsigned address, uint32_t value);
uint32_t port_access_ap(struct chip *chip, unsigned address, bool read, uint32_t value);

/* jtag.c. Takes one character of OpenOCD's remote_bitbang, and gives the reply or 0. */
char jtag_bitbang(struct chip *chip, char request);

/* swd.c */
enum ack {
    ACK_OK = 1,
    ACK_WAIT = 2,
    ACK_FAULT = 4,
    ACK_NONE = 7,
};
void swd_send_bit(struct chip *chip, bool bit);
/* One transaction. `request` is APnDP, RnW, A2 and A3 from bit 0. Reads of an AP are posted. */
enum ack swd_transact(struct chip *chip, unsigned request, uint32_t *data);

/* dap.c. Gives the size of the reply, for which there must be room for DAP_ROOM bytes. */
enum {
    DAP_ROOM = 1 << 19
};
size_t dap_serve(struct chip *chip, const uint8_t *request, size_t size, uint8_t *reply);

/* control.c */
void control_defaults(struct chip *chip);
bool control_set(struct chip *chip, const char *name, const char *value);
/* Runs one command, and prints one line of JSON. */
void control_run(struct chip *chip, char *line);

#endif
