/*
 * How often each instruction of a function ran. All those of a basic block ran equally often, so
 * their samples are pooled, which also evens out skid and slow instructions.
 */
#ifndef EXPORT_LLVM_BLOCKS_H
#define EXPORT_LLVM_BLOCKS_H

#include "image/module.h"

struct counted_instruction {
    uint64_t address;
    uint64_t callee; /* Of a direct call or a jump out of the function; else 0. */
    double count;    /* In the unit of the weights. */
    bool starts_block;
};

/* A vector, by address. All zeros is an empty one. */
struct counted_code {
    struct counted_instruction *items;
    size_t count;
    size_t capacity;
};

/* Lists the instructions, with counts of 0. False when memory runs out. */
bool counted_code_read(struct counted_code *code, const struct module *module,
                       const struct module_function *function);
void counted_code_add(struct counted_code *code, uint64_t address, double weight);
/* Gives each instruction the mean of its block; or with `whole`, of the function. */
void counted_code_pool(struct counted_code *code, bool whole);

#endif
