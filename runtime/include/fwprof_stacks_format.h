/*
 * The bytes of a packed stack, which the runtime, its assembly and the host share;
 * docs/internals/stack-format.md specifies them.
 */
#ifndef FWPROF_STACKS_FORMAT_H
#define FWPROF_STACKS_FORMAT_H

/* A stack is cut into blocks of so many addresses, counted from its top. */
#define FWPROF_BLOCK_WORDS 15
#define FWPROF_MOST_BLOCK_SLOTS 256
#define FWPROF_MOST_CACHED_VALUES 128
/* The registers' block ends with a run of so many general ones, and then the link register. */
#define FWPROF_STACK_REGISTERS 9

/* Bits of a record's argument. The first five say which fields come first, in this order. */
#define FWPROF_STACK_WHOLE 0x01
#define FWPROF_STACK_CONTEXT 0x02
#define FWPROF_STACK_PC 0x04
#define FWPROF_STACK_TOP 0x08
#define FWPROF_STACK_DEPTH 0x10
#define FWPROF_STACK_MORE 0x20   /* A FWPROF_RECORD_MORE_STACK goes on with it. */
#define FWPROF_STACK_FOLDED 0x40 /* With WHOLE: a value's index mixes in more bits. */
#define FWPROF_STACK_PACKED 0x80
#define FWPROF_FOLD_SHIFT 7

/* For the hash of a block. It is 5 modulo 8, so its powers differ in their low bits. */
#define FWPROF_BLOCK_MULTIPLIER 741103597
#define FWPROF_KNOWN_BLOCK_SHIFT 25

/* The first byte of an item. Up to the first of these, it counts blocks that have not changed. */
#define FWPROF_LONGEST_SKIP 0x27
#define FWPROF_ITEM_WORD 0x28
#define FWPROF_ITEM_REGISTER 0x29
#define FWPROF_ITEM_TASK_STACK 0x2a
#define FWPROF_ITEM_SWITCHING 0x2b
#define FWPROF_ITEM_PAST_LIMIT 0x2c
#define FWPROF_ITEM_NO_ROOM 0x2d
#define FWPROF_ITEM_SPARSE_BLOCK 0x30
#define FWPROF_ITEM_KNOWN_BLOCK 0x40
#define FWPROF_ITEM_BLOCK 0x80

/* The first byte of a value holds one of these, and the highest bits of a number. */
#define FWPROF_VALUE_CODE 0x00
#define FWPROF_VALUE_SMALL 0x40
#define FWPROF_VALUE_BELOW_TOP 0x50
#define FWPROF_VALUE_DATA 0x60
#define FWPROF_VALUE_PLAIN 0x70
#define FWPROF_VALUE_CACHED 0x80
/* The widths of those numbers. */
#define FWPROF_CODE_BITS 22
#define FWPROF_SMALL_BITS 12
#define FWPROF_DATA_BITS 20

#endif
