/*
 * For a CPU whose handlers save registers themselves, and end in an instruction of their own. Each
 * kernel lays that frame out differently, and may switch stacks. So the unwinder runs the rest of
 * the handler on a model of the core, and looks at where it returns to. Nothing is written to the
 * target.
 */
#ifndef CPU_TRAPS_H
#define CPU_TRAPS_H

#include "cpu/instruction.h"

enum {
    MODEL_MAX_STORES = 96
};

/* All zeros is unknown. Memory is read only once its value is needed. */
struct model_value {
    enum {
        VALUE_UNKNOWN,
        VALUE_NUMBER,
        VALUE_IN_MEMORY, /* What `size` bytes at `address` hold, with their sign, plus `number`. */
    } kind;
    unsigned size;
    uint64_t address;
    uint64_t number;
};

struct model_memory {
    void *context;
    bool (*read)(void *context, uint64_t address, unsigned size, uint64_t *value);
    /* Whether the address is surely not a device's, where a read could have effects. */
    bool (*is_variable)(void *context, uint64_t address);
};

/* The core, on one path through a handler. */
struct core_model {
    const struct cpu *cpu;
    const struct model_memory *memory;
    uint64_t address; /* Of the instruction that runs next. */
    struct model_value registers[CPU_MAX_REGISTERS];
    unsigned condition; /* A condition that the flags meet, plus 1; 0 where none is known. */

    /* Where the mode to return to cannot be had, there are two guesses. */
    bool takes_second_guess;
    bool has_guessed;

    size_t store_count;
    struct {
        uint64_t address;
        struct model_value value;
    } stores[MODEL_MAX_STORES];
};

/* An instruction, with its bytes as a number: in 2-byte units, the first is the low half. */
struct model_instruction {
    struct instruction decoded;
    uint32_t word;
};

enum model_answer {
    MODEL_NO,
    MODEL_YES,
    MODEL_UNKNOWN,
};

struct cpu_traps {
    /* The slots that handlers read and that no call changes, one bit each. */
    uint64_t state;
    /* Whether it reads or writes the saved PC or status, as only a handler has cause to. */
    bool (*uses_saved_state)(const struct model_instruction *instruction);
    /* Whether a conditional instruction runs. */
    enum model_answer (*runs)(struct core_model *core, const struct model_instruction *instruction);
    /* Optional: takes note of an answer that was chosen. */
    void (*assume)(struct core_model *core, const struct model_instruction *instruction, bool runs);
    /*
     * Applies its effects, and after FLOW_TRAP_RETURN leaves the destination in the PC's slot.
     * False where the model cannot go on.
     */
    bool (*execute)(struct core_model *core, const struct model_instruction *instruction);
};

/* Wraps to the size of an address. */
struct model_value model_number(const struct core_model *core, uint64_t number);
struct model_value model_add(const struct core_model *core, struct model_value value,
                             uint64_t number);
/* Reads memory if need be. For what must be a pointer, or a saved register. */
bool model_get(struct core_model *core, unsigned slot, uint64_t *number);
/* The same, but false where the value may come from a device. */
bool model_get_safely(struct core_model *core, unsigned slot, uint64_t *number);

struct model_value model_load(const struct core_model *core, uint64_t address, unsigned size);
/* False once the model is full. */
bool model_store(struct core_model *core, uint64_t address, struct model_value value);
/* Moves whole registers to or from rising addresses, lowest slot first. */
bool model_transfer(struct core_model *core, bool load, uint64_t slots, uint64_t address);
/* Applies the effects that a decoder describes. */
bool model_execute(struct core_model *core, const struct instruction *instruction);
void model_forget(struct core_model *core, uint64_t slots);

#endif
