/* Cortex-M's vector table and exception frames, as in ARMv8-M. Earlier cores have a subset. */
#include "cpu/arm.h"

#include "base/vector.h"

#define EXC_RETURN_TO_TASK 0xfffffffdU
#define EXC_RETURN_PREFIX 0xffffff80U
enum {
    EXC_RETURN_SECURE_HANDLER = 1 << 0,
    EXC_RETURN_RESERVED = 1 << 1,
    EXC_RETURN_PROCESS_STACK = 1 << 2,
    EXC_RETURN_THREAD = 1 << 3,
    EXC_RETURN_BASIC_FRAME = 1 << 4,
    EXC_RETURN_DEFAULT_STACKING = 1 << 5,
    EXC_RETURN_SECURE_STACK = 1 << 6,

    XPSR_PADDED = 1 << 9,
    XPSR_THUMB = 1 << 24,

    FRAME_PC = 0x18,
    FRAME_XPSR = 0x1c,
    FRAME_BASIC_SIZE = 0x20,
    FRAME_EXTENDED_SIZE = 0x68,
    FRAME_ADDITIONAL_R4 = 0x08,
    FRAME_ADDITIONAL_SIZE = 0x28,
};

static void add_sampled_state(struct registers *registers, unsigned interrupt, uint64_t task_sp)
{
    registers_set(registers, CORTEX_M_PSP, task_sp);
    registers_set(registers, CORTEX_M_XPSR, interrupt);
}

static bool in_handler(const struct registers *registers)
{
    return registers_has(registers, CORTEX_M_XPSR) &&
           registers->value[CORTEX_M_XPSR] & CORTEX_M_EXCEPTION_MASK;
}

static bool is_exception_return(uint64_t return_address)
{
    return return_address >= EXC_RETURN_PREFIX && !(return_address & EXC_RETURN_RESERVED);
}

/* Finds the frame that the core pushed on taking the exception, at its r0. */
static enum exception_status find_frame(const struct handler_exit *handler,
                                        struct interrupted_code *code, uint64_t *frame)
{
    uint64_t exc_return = handler->return_address;
    *frame = handler->sp;
    if (exc_return & EXC_RETURN_PROCESS_STACK && exc_return & EXC_RETURN_THREAD) {
        if (!handler->read_register(handler->context, CORTEX_M_PSP, frame))
            return EXCEPTION_READ_FAILED;
        code->forgotten = slot_bit(CORTEX_M_PSP);
        code->on_other_stack = true;
    }
    /* The other security state has stack pointers of its own. */
    if (!(exc_return & EXC_RETURN_SECURE_STACK) != !(exc_return & EXC_RETURN_SECURE_HANDLER))
        return EXCEPTION_NO_REGISTER;
    if (!(exc_return & EXC_RETURN_DEFAULT_STACKING)) {
        for (unsigned slot = 4; slot <= 11; slot++)
            registers_set(&code->saved_at, slot, *frame + FRAME_ADDITIONAL_R4 + 4 * (slot - 4));
        *frame += FRAME_ADDITIONAL_SIZE;
    }
    return EXCEPTION_OK;
}

static enum exception_status leave(const struct handler_exit *handler,
                                   struct interrupted_code *code)
{
    static const unsigned stacked[] = {0, 1, 2, 3, 12, CORTEX_M_LR};
    uint64_t exc_return = handler->return_address;
    uint64_t frame;
    uint64_t xpsr;
    enum exception_status status = find_frame(handler, code, &frame);
    if (status != EXCEPTION_OK)
        return status;
    if (!handler->read_word(handler->context, frame + FRAME_PC, &code->pc) ||
        !handler->read_word(handler->context, frame + FRAME_XPSR, &xpsr))
        return EXCEPTION_READ_FAILED;
    code->interrupt = xpsr & CORTEX_M_EXCEPTION_MASK;
    if (!(xpsr & XPSR_THUMB) || !code->interrupt == !(exc_return & EXC_RETURN_THREAD))
        return EXCEPTION_CORRUPT;

    for (unsigned i = 0; i < ARRAY_COUNT(stacked); i++)
        registers_set(&code->saved_at, stacked[i], frame + 4 * i);
    frame += exc_return & EXC_RETURN_BASIC_FRAME ? FRAME_BASIC_SIZE : FRAME_EXTENDED_SIZE;
    code->sp = frame + (xpsr & XPSR_PADDED ? 4 : 0);
    return EXCEPTION_OK;
}

const struct cpu_exceptions cortex_m_exceptions = {
    .kept = 1U << CORTEX_M_PSP,
    .add_sampled_state = add_sampled_state,
    .in_handler = in_handler,
    .is_exception_return = is_exception_return,
    .task_return = EXC_RETURN_TO_TASK,
    .leave = leave,
};

/* It starts with a stack pointer, and the address of a Thumb function. */
static bool parse_vector_table(const uint64_t words[2], uint64_t *stack_top,
                               uint64_t *reset_handler)
{
    *stack_top = words[0];
    *reset_handler = words[1] - 1;
    return words[0] && words[0] % 4 == 0 && words[1] & 1;
}

static const char *const vector_table_symbols[] = {
    "__Vectors", "g_pfnVectors", "_vector_table", "__vector_table", "__isr_vector",
    "__vectors", NULL,
};

const struct cpu_vector_table cortex_m_vector_table = {vector_table_symbols, parse_vector_table,
                                                       .first_handler = 2, .first_irq = 16,
                                                       .max_count = 512};
