/*
 * The stream's format, which the runtime and the host share; docs/internals/wire-format.md
 * specifies it. Everything is a 32-bit word in the target's byte order. An address is two words,
 * the low first.
 */
#ifndef FWPROF_WIRE_H
#define FWPROF_WIRE_H

#include <stdint.h>

#define FWPROF_WIRE_VERSION 2u
/* That can share one wire, or one runtime. */
#define FWPROF_MAX_CORES 16u
/* Where semihosting writes the stream, in the debug server's working directory. */
#define FWPROF_WIRE_FILE "fwprof.stream"
/* The name of the RTT channel, and of the variable that points to its control block. */
#define FWPROF_WIRE_RTT_CHANNEL "fwprof"
#define FWPROF_WIRE_RTT_SYMBOL "fwprof_rtt_control"

/*
 * A frame is: start word, place word, payload, check word.
 *   start: magic (bits 31-24 and 7-0), kind (23-20), payload words (15-8); with bit 23 set, it is
 *          a frame of records, and bits 22-16 are the downsampling step in force
 *   place: sequence (31-8), payload words that finish a record of an earlier frame (7-0)
 * The magic bytes never occur in UTF-8, and which of them comes first tells the byte order.
 */
#define FWPROF_FRAME_MAGIC 0xf90000f6u
#define FWPROF_FRAME_MAGIC_MASK 0xff0000ffu
#define FWPROF_FRAME_KIND_SHIFT 20
#define FWPROF_FRAME_DOWNSAMPLING_SHIFT 16
#define FWPROF_FRAME_LENGTH_SHIFT 8
#define FWPROF_FRAME_SEQUENCE_SHIFT 8
#define FWPROF_FRAME_HEAD_WORDS 2u
#define FWPROF_FRAME_OVERHEAD_WORDS 3u
#define FWPROF_FRAME_MAX_PAYLOAD 255u

enum fwprof_frame_kind {
    FWPROF_FRAME_HEADER = 1,
    FWPROF_FRAME_RECORDS = 2, /* In version 1, with the log of a sample's weight in bits 19-16. */
    FWPROF_FRAME_TABLES = 3,
    FWPROF_FRAME_EVENTS = 4,          /* See fwprof_events_format.h. */
    FWPROF_FRAME_STEPPED_RECORDS = 8, /* And up to 15. */
};

/* The words of a header frame's payload. Counts are since the start, and wrap. */
enum fwprof_header_word {
    FWPROF_HEADER_FORMAT, /* Flags (31-24), core (23-16), address size (15-8), version (7-0). */
    FWPROF_HEADER_CLOCK_HZ,
    FWPROF_HEADER_PERIOD,     /* The mean, in ticks; 0 with no timer. */
    FWPROF_HEADER_SENT,       /* Samples begun in earlier frames. */
    FWPROF_HEADER_SKIPPED,    /* Samples left out, for which the kept ones stand. */
    FWPROF_HEADER_OVERFLOWED, /* Samples left out, for which nothing stands. */
    FWPROF_HEADER_BACKLOG,    /* Words of records that were waiting. */
    FWPROF_HEADER_RUNTIME,    /* The address of one of the runtime's functions. */
    FWPROF_HEADER_RUNTIME_HIGH,
    FWPROF_HEADER_RUNTIME_CODE, /* The aligned word that holds its first byte. */
    FWPROF_HEADER_BUILD_ID,     /* Its first 8 bytes. */
    FWPROF_HEADER_BUILD_ID_REST,
    FWPROF_HEADER_WORDS,
    FWPROF_HEADER_EVENT_HZ = FWPROF_HEADER_WORDS, /* In a stream that has events. */
    FWPROF_HEADER_SEED = FWPROF_HEADER_WORDS,     /* In any other, the dither's as the run began. */
    /* And where the runtime serves several cores, the milliseconds from the first one's start. */
    FWPROF_HEADER_STARTED_AFTER
};

#define FWPROF_HEADER_HAS_CODE 0x01000000u
#define FWPROF_HEADER_HAS_BUILD_ID 0x02000000u
#define FWPROF_HEADER_STOPPED 0x04000000u
#define FWPROF_HEADER_TIMER_LOST 0x08000000u
#define FWPROF_HEADER_HAS_STACKS 0x10000000u
#define FWPROF_HEADER_HAS_EVENTS 0x20000000u

/*
 * The payloads of record frames join into one run of records. A record's low bits say which it is:
 *   xx0  a sample in no task or interrupt: the word is the PC
 *   001  a context: task (31-16), interrupt (15-3); the PC follows
 *   101  a sample near the runtime: bits 21-1 of the PC (31-11), task (10-3). In version 1, the
 *        context of a late sample.
 *   x11  a long record: words that follow (31-16), argument (15-8), kind (7-2)
 */
#define FWPROF_RECORD_CONTEXT 1u
#define FWPROF_RECORD_LONG 3u
#define FWPROF_RECORD_PACKED 5u
#define FWPROF_RECORD_FORM_MASK 7u
#define FWPROF_CONTEXT_LATE 4u /* Inside a long record. */
#define FWPROF_CONTEXT_INTERRUPT_SHIFT 3
#define FWPROF_CONTEXT_INTERRUPT_MASK 0x1fffu
#define FWPROF_CONTEXT_TASK_SHIFT 16
#define FWPROF_PACKED_TASK_SHIFT 3
#define FWPROF_PACKED_TASK_MASK 0xffu
#define FWPROF_PACKED_PC_BITS 22 /* The rest are those of the header's address of the runtime. */
#define FWPROF_RECORD_MAX_WORDS 0xffffu

enum fwprof_record_kind {
    /*
     * Context, count, PC; with a whole copy of a stack, the registers and `argument` pieces of it
     * follow. But with bit 7 of the argument set, it is a packed stack: see fwprof_stacks_format.h.
     */
    FWPROF_RECORD_SAMPLE = 0,
    /* From here on, one sample is kept for each fwprof_wire_weight(argument); in version 1, for
     * each 2^argument. */
    FWPROF_RECORD_DOWNSAMPLING = 1,
    /* The code word, then its address, whose high word is left out where it is 0. */
    FWPROF_RECORD_CODE = 2,
    /* The task's context word, its identity, and its name. Version 1 has no identity. */
    FWPROF_RECORD_TASK = 3,
    /* More of a packed stack. */
    FWPROF_RECORD_MORE_STACK = 4,
    /* The next sample came late: by how many ticks, and how many periods it stands for. */
    FWPROF_RECORD_LATE = 5,
    /*
     * The ticks for which the timer has stood since the last such record; then the least latency
     * (31-16), and the ticks that the work of one ordinary sample took just now (15-0).
     */
    FWPROF_RECORD_COST = 6,
    /*
     * The next sample's time, by the events' clock: its low word, and bits 39-32 in the argument.
     * The high word follows whenever it has changed.
     */
    FWPROF_RECORD_TIME = 7,
};

#define FWPROF_RECORD_HEAD(kind, argument, words)                                  \
    ((uint32_t)(words) << 16 | (uint32_t)(argument) << 8 | (uint32_t)(kind) << 2 | \
     FWPROF_RECORD_LONG)

#define FWPROF_SAMPLE_WORDS 4u
#define FWPROF_MAX_DOWNSAMPLING 51u
#define FWPROF_MAX_TASK_NAME 31u
/* The number of any task that there was no room to name. */
#define FWPROF_UNNAMED_TASK 0xffffu

/* What a sample stands for at a downsampling step: 1, 2, 3, 4, 5, 7, 9, 11, 13, 17 and so on. */
__attribute__((no_instrument_function, always_inline)) static inline uint32_t
fwprof_wire_weight(unsigned step)
{
    return ((4u + step % 4) << step / 4) - 3;
}

/* Other names for some of the above, and version 1's greatest downsampling. */
#define FWPROF_HEADER_ANCHOR FWPROF_HEADER_RUNTIME
#define FWPROF_HEADER_ANCHOR_HIGH FWPROF_HEADER_RUNTIME_HIGH
#define FWPROF_HEADER_ANCHOR_CODE FWPROF_HEADER_RUNTIME_CODE
#define FWPROF_HEADER_THINNED FWPROF_HEADER_SKIPPED
#define FWPROF_FRAME_THINNING_SHIFT FWPROF_FRAME_DOWNSAMPLING_SHIFT
#define FWPROF_RECORD_THINNING FWPROF_RECORD_DOWNSAMPLING
#define FWPROF_MAX_THINNING 6u

/*
 * Each period multiplies the dither's seed by this, and is then a half plus seed / 2^32 of the
 * mean. It is from L'Ecuyer's tables of multipliers with a good lattice structure modulo 2^32.
 */
#define FWPROF_DITHER_MULTIPLIER 741103597u

#define FWPROF_CHECK_SEED 0x66777072u

/* 2^32 over the golden ratio. */
__attribute__((no_instrument_function, always_inline)) static inline uint32_t
fwprof_wire_multiplier(void)
{
    uint32_t multiplier = 0x9e3779b1u;
#if defined(__thumb__) && !defined(__thumb2__)
    /* Where it can see the constant, GCC multiplies by shifts and sums, in five times the code. */
    __asm__("" : "+l"(multiplier));
#endif
    return multiplier;
}

/*
 * Folds a word into a frame's check. Each step can be undone, so damage within one word is always
 * caught. Two rounds are needed: after one, a flip of the top bit could be cancelled by one more.
 */
__attribute__((no_instrument_function, always_inline)) static inline uint32_t
fwprof_wire_check(uint32_t check, uint32_t word)
{
    uint32_t multiplier = fwprof_wire_multiplier();
    check = (check ^ word) * multiplier;
    check = (check ^ check >> 15) * multiplier;
    return check ^ check >> 13;
}

/* A runtime that serves several cores ends each frame with this, in place of the check. */
__attribute__((no_instrument_function, always_inline)) static inline uint32_t
fwprof_wire_sign(uint32_t check, uint32_t core)
{
    return fwprof_wire_check(check, FWPROF_CHECK_SEED + core);
}

#endif
