/* Where a port's assembly finds the fields of the core's state. C that includes it checks them. */
#ifndef FWPROF_OFFSETS_H
#define FWPROF_OFFSETS_H

#include "../include/fwprof_tables_format.h"
#include "cores.h"

#define WORD __SIZEOF_POINTER__

/* struct fwprof_sampler_state */
#define SAMPLER_SEED 16
#define SAMPLER_MULTIPLIER 20
#define SAMPLER_SPAN 24
#define SAMPLER_BASE 28
#define SAMPLER_HEAD 32
#define SAMPLER_LIMIT (32 + WORD)
#define SAMPLER_PORT_WORD (32 + 2 * WORD)
#define SAMPLER_ON_TIME (36 + 2 * WORD)
#define ON_TIME_SHIFT 8
/* Of FWPROF_DITHER_MULTIPLIER, modulo 2^32: it takes a draw back. */
#define DITHER_INVERSE 0xf4ed9de5

/* The cache of a kernel's tasks: its size, a power of two up to 128, and what a sample keeps. */
#ifndef FWPROF_RTOS_TASKS
#define FWPROF_RTOS_TASKS 32
#endif
#define PACKED_PC_BITS 22
#define SAMPLE_DRY_RUN 0x8000

/* struct fwprof_root, struct fwprof_arc, and fwprof_hash */
#define ROOT_TABLE WORD
#define ROOT_SLOTS (2 * WORD)
#define ROOT_MULTIPLIER (3 * WORD)
#define ARC_CALLER 0
#define ARC_CALLEE WORD
#define ARC_COUNT (2 * WORD)
#define ARC_SIZE (3 * WORD)
#define HASH_CALLEE_SHIFT 9

#ifndef __ASSEMBLER__
#include "sampler.h"
#include "tables.h"

#define CHECK_OFFSET(type, field, offset) \
    typedef char check_##offset[offsetof(struct type, field) == (offset) ? 1 : -1]

CHECK_OFFSET(fwprof_sampler_state, seed, SAMPLER_SEED);
CHECK_OFFSET(fwprof_sampler_state, multiplier, SAMPLER_MULTIPLIER);
CHECK_OFFSET(fwprof_sampler_state, span, SAMPLER_SPAN);
CHECK_OFFSET(fwprof_sampler_state, base, SAMPLER_BASE);
CHECK_OFFSET(fwprof_sampler_state, head, SAMPLER_HEAD);
CHECK_OFFSET(fwprof_sampler_state, limit, SAMPLER_LIMIT);
CHECK_OFFSET(fwprof_sampler_state, port_word, SAMPLER_PORT_WORD);
CHECK_OFFSET(fwprof_sampler_state, on_time, SAMPLER_ON_TIME);
CHECK_OFFSET(fwprof_root, table, ROOT_TABLE);
CHECK_OFFSET(fwprof_root, slots, ROOT_SLOTS);
CHECK_OFFSET(fwprof_root, multiplier, ROOT_MULTIPLIER);
CHECK_OFFSET(fwprof_arc, caller, ARC_CALLER);
CHECK_OFFSET(fwprof_arc, callee, ARC_CALLEE);
CHECK_OFFSET(fwprof_arc, count, ARC_COUNT);
#endif

#endif
