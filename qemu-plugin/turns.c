#include "turns.h"

#include "system.h"

enum {
    SHORTEST_TURN = 100,
    /* While the others sleep. An interrupt for one of them ends the turn at once. */
    LONGEST_TURN = 100000,
};

uint64_t turn_ends_at;

static void *(*find_core)(int number);
static void (*leave_core)(void *core);
static uint64_t length = SHORTEST_TURN;
static bool is_ready;

void turns_end(unsigned core, uint64_t instructions)
{
    /* Only now, since QEMU loads its plugins before it makes its cores. */
    is_ready = is_ready || (exports_find("qemu_get_cpu", &find_core) &&
                            exports_find("cpu_exit", &leave_core) && find_core(1));
    turn_ends_at = is_ready ? instructions + length : UINT64_MAX;
    if (!is_ready)
        return;
    if (length < LONGEST_TURN)
        length *= 2;
    leave_core(find_core((int)core));
}

void turns_begin(uint64_t instructions)
{
    length = SHORTEST_TURN;
    turn_ends_at = instructions + length;
}
