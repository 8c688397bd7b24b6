/* How a CPU family enters an interrupt, as far as the unwinder needs to get back out of one. */
#ifndef CPU_EXCEPTIONS_H
#define CPU_EXCEPTIONS_H

#include "cpu/cpu.h"

/* The state of the core at the moment when a handler returns. */
struct handler_exit {
    uint64_t return_address;
    uint64_t sp;
    void *context;
    /* Each is false where the value cannot be had, and keeps the reason for itself. */
    bool (*read_word)(void *context, uint64_t address, uint64_t *value);
    bool (*read_register)(void *context, unsigned slot, uint64_t *value);
};

/* The code that a handler returns to. */
struct interrupted_code {
    uint64_t pc;
    uint64_t sp;
    struct registers saved_at; /* The address of each register that the exception frame holds. */
    uint64_t forgotten;        /* The slots that mean nothing from here on, one bit each. */
    bool on_other_stack;
    unsigned interrupt; /* Whose handler it is in, or 0. */
};

enum exception_status {
    EXCEPTION_OK,
    EXCEPTION_READ_FAILED,
    EXCEPTION_NO_REGISTER, /* It takes one that the row does not have. */
    EXCEPTION_CORRUPT,
};

struct cpu_exceptions {
    /* The slots that `leave` reads and that no call changes, one bit each. */
    uint64_t kept;
    /* Adds what the runtime's timer notes beside the general registers. */
    void (*add_sampled_state)(struct registers *registers, unsigned interrupt, uint64_t task_sp);
    bool (*in_handler)(const struct registers *registers);
    /*
     * Whether a return address is the mark of an exception. Null where handlers end in an
     * instruction of their own, FLOW_TRAP_RETURN, and are known by that.
     */
    bool (*is_exception_return)(uint64_t return_address);
    uint64_t task_return; /* The mark with which a kernel resumes a task. */
    /* Fills in a zeroed `code`. */
    enum exception_status (*leave)(const struct handler_exit *handler,
                                   struct interrupted_code *code);
};

static inline bool cpu_marks_exception_returns(const struct cpu *cpu)
{
    return cpu->exceptions && cpu->exceptions->is_exception_return;
}

/* A table in memory from which the core takes its first stack pointer and instruction. */
struct cpu_vector_table {
    const char *const *symbols; /* Its usual names; null ends them. */
    /* From its first two words. False where they cannot be the start of one. */
    bool (*parse)(const uint64_t words[2], uint64_t *stack_top, uint64_t *reset_handler);
    /* Its words are the addresses of handlers, by interrupt number, from the first of these. */
    unsigned first_handler;
    unsigned first_irq; /* A chip's table may end anywhere from here on. */
    unsigned max_count;
};

#endif
