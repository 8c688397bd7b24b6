/* Reads the interrupted code's state: what the core stacked, and what handler.S saved. */
#include "layout.h"

/* ARMv7-M Architecture Reference Manual, B1.5.7 and B1.5.8; ARMv8-M adds the security bits. */
#define RETURN_TO_SECURE_HANDLER 0x01u
#define RETURN_PROCESS_STACK 0x04u
#define RETURN_BASIC_FRAME 0x10u
#define RETURN_DEFAULT_STACKING 0x20u
#define RETURN_SECURE_STACK 0x40u
#define STATUS_EXCEPTION 0x1ffu
#define STATUS_PADDED 0x200u
#define STATUS_THUMB 0x01000000u
#define STATUS_RESERVED 0x00c00000u
#define RETURN_PREFIX 0xffffff80u
#define RETURN_RESERVED 0x02u
#define FLOATING_POINT_BYTES 72u
#define VECTOR_TABLE_OFFSET FWPROF_REGISTER(0xe000ed08u)
/* CPUID's part numbers for the cores with an instruction TCM, which is at address 0. */
#define PART_NUMBER (FWPROF_REGISTER(0xe000ed00u) >> 4 & 0xfffu)
#define CORTEX_M7 0xc27u
#define CORTEX_M55 0xd22u
#define CORTEX_M52 0xd24u /* The M85 lies between the two. */

struct exception_frame {
    uint32_t r0_to_r3[4];
    uint32_t r12;
    uint32_t lr;
    uint32_t pc;
    uint32_t status;
};

/* Lies below the frame where secure code was first interrupted by a non-secure handler. */
struct additional_state {
    uint32_t signature;
    uint32_t reserved;
    uint32_t r4_to_r11[8];
};

struct saved_registers {
    uint32_t r4_to_r11[8];
    uint32_t padding;
    uint32_t exception_return;
};

CHECK_OFFSET(fwprof_sampler_state, task_limit, SAMPLER_TASK_LIMIT);
CHECK_OFFSET(fwprof_sampler_state, sample_task, SAMPLER_SAMPLE_TASK);
CHECK_OFFSET(fwprof_sampler_state, timer, SAMPLER_TIMER);
CHECK_OFFSET(fwprof_timer, acknowledge, TIMER_ACKNOWLEDGE);
CHECK_OFFSET(fwprof_timer, set_period, TIMER_SET_PERIOD);
CHECK_OFFSET(fwprof_timer_registers, compare, REGISTERS_COMPARE);
CHECK_OFFSET(fwprof_timer_registers, absent_bits, REGISTERS_ABSENT_BITS);
CHECK_OFFSET(fwprof_timer_registers, capture, REGISTERS_CAPTURE);
CHECK_OFFSET(exception_frame, pc, FRAME_PC);
CHECK_OFFSET(exception_frame, status, FRAME_STATUS);

FWPROF_INLINE uintptr_t process_sp(void)
{
    uintptr_t value;
    __asm__ volatile("mrs %0, psp" : "=r"(value));
    return value;
}

FWPROF_INLINE bool has_additional_state(const struct saved_registers *saved)
{
    return __ARM_ARCH >= 8 && !(saved->exception_return & RETURN_DEFAULT_STACKING);
}

FWPROF_INLINE const struct exception_frame *find_frame(const struct saved_registers *saved)
{
    uintptr_t sp =
        saved->exception_return & RETURN_PROCESS_STACK ? process_sp() : (uintptr_t)(saved + 1);
    if (has_additional_state(saved))
        sp += sizeof(struct additional_state);
    return (const struct exception_frame *)sp;
}

/* With TrustZone, code of the other security state leaves its frame on a stack of its own. */
FWPROF_INLINE bool is_of_this_state(const struct saved_registers *saved)
{
    return __ARM_ARCH < 8 || !(saved->exception_return & RETURN_SECURE_STACK) ==
                                 !(saved->exception_return & RETURN_TO_SECURE_HANDLER);
}

/* For handler.S. */
void fwprof_port_sample(const struct saved_registers *saved, uint32_t elapsed);

FWPROF_NO_HOOKS void fwprof_port_sample(const struct saved_registers *saved, uint32_t elapsed)
{
    uintptr_t pc = 0;
    unsigned interrupt = 0;
    if (is_of_this_state(saved)) {
        const struct exception_frame *frame = find_frame(saved);
        pc = frame->pc;
        interrupt = frame->status & STATUS_EXCEPTION;
    } else {
        saved = NULL;
    }
#ifdef FWPROF_PORTABLE
    (void)elapsed;
    fwprof_sample(pc, interrupt, saved);
#else
    fwprof_sample_slowly(pc, interrupt, saved, elapsed);
#endif
}

FWPROF_INLINE void copy_four(uintptr_t *to, const uint32_t *from)
{
    uint32_t first = from[0], second = from[1], third = from[2], fourth = from[3];
    to[0] = first;
    to[1] = second;
    to[2] = third;
    to[3] = fourth;
}

FWPROF_NO_HOOKS void fwprof_port_registers(const void *frame, struct fwprof_registers *registers)
{
    const uint32_t *preserved = ((const struct saved_registers *)frame)->r4_to_r11;
    uint32_t exception_return = ((const struct saved_registers *)frame)->exception_return;
    const struct exception_frame *stacked = find_frame((const struct saved_registers *)frame);
    if (has_additional_state((const struct saved_registers *)frame))
        preserved = ((const struct additional_state *)stacked - 1)->r4_to_r11;
    registers->sp = (uintptr_t)(stacked + 1) + (stacked->status & STATUS_PADDED ? 4 : 0) +
                    (exception_return & RETURN_BASIC_FRAME ? 0 : FLOATING_POINT_BYTES);
    registers->link = stacked->lr;
    registers->process_sp = exception_return & RETURN_PROCESS_STACK ? registers->sp : process_sp();
    registers->first = 4;
    registers->count = 9;
    /* Not a loop, which a compiler may turn into a call of memcpy. */
    copy_four(registers->general, preserved);
    copy_four(registers->general + 4, preserved + 4);
    registers->general[8] = stacked->r12;
}

FWPROF_NO_HOOKS uintptr_t fwprof_port_stack_top(void)
{
    /* A Cortex-M0 has no such register, and reads it as 0, which is where its table is. */
    return FWPROF_REGISTER(VECTOR_TABLE_OFFSET);
}

FWPROF_NO_HOOKS uintptr_t fwprof_port_lowest_return_address(void)
{
    uint32_t part = PART_NUMBER;
    bool has_tcm = part == CORTEX_M7 || (part >= CORTEX_M55 && part <= CORTEX_M52);
    /* A function at 0 takes four bytes to save its link register and call. */
    return has_tcm && VECTOR_TABLE_OFFSET ? 4 : FWPROF_VECTOR_BYTES;
}

FWPROF_INLINE bool is_pc_and_status(const uintptr_t *pair)
{
    return (pair[1] & (STATUS_THUMB | STATUS_RESERVED)) == STATUS_THUMB;
}

FWPROF_NO_HOOKS const uintptr_t *fwprof_port_exception_word(const uintptr_t *sp,
                                                            const uintptr_t *at,
                                                            const uintptr_t *end, uintptr_t other,
                                                            uintptr_t size)
{
    for (; at != end; at++) {
        /* With no RTOS the whole stack is searched. A status and an EXC_RETURN share this bit. */
        while (!size && end - at > 6 &&
               !((at[0] | at[1] | at[2] | at[3] | at[4] | at[5] | at[6]) & STATUS_THUMB))
            at += 6;
        if ((size && *at - other <= size) ||
            (*at & (RETURN_PREFIX | RETURN_RESERVED)) == RETURN_PREFIX ||
            (at + 1 != end && is_pc_and_status(at)) || (at != sp && is_pc_and_status(at - 1)))
            break;
    }
    return at;
}
