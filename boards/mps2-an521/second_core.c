/* Arm CoreLink SSE-200 Technical Reference Manual: the system control and CPU identity blocks. */
#include "board.h"

#define CPU_IDENTITY BOARD_REGISTER32(0x5001f000)
#define SECOND_VECTORS BOARD_REGISTER32(0x50021114)
#define CPU_WAIT BOARD_REGISTER32(0x50021118)
#define VECTOR_TABLE_OFFSET BOARD_REGISTER32(0xe000ed08)

extern const char board_vectors[];

unsigned board_core(void)
{
    return CPU_IDENTITY;
}

__attribute__((used)) static void board_core_start(void)
{
    VECTOR_TABLE_OFFSET = (uintptr_t)board_vectors;
    board_core_main();
}

__attribute__((naked)) static void board_core_reset(void)
{
    __asm__(".cfi_undefined lr\n bl board_core_start");
}

void board_release_core(void)
{
    __attribute__((aligned(1024))) static const struct {
        const void *stack;
        void (*reset)(void);
    } vectors = {BOARD_CORE_STACK_TOP, board_core_reset};
    SECOND_VECTORS = (uintptr_t)&vectors;
    CPU_WAIT = 0;
}
