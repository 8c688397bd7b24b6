/* Sends every kind of record. Fixtures stream-v1 and stream-v2 are this program and its stream. */
#include "fwprof.h"
#include "work.h"

FWPROF_SYSTICK_HANDLER(SysTick_Handler)

extern const char build_id_note[];
static uint32_t memory[512];
static struct fwprof_task task = {.name = "worker"};
static struct fwprof_config config = {
    .memory = memory,
    .memory_size = sizeof memory,
    .timer = &fwprof_systick,
    .clock_hz = BOARD_CPU_HZ,
    .rate_hz = 1000,
    .transport = &fwprof_semihosting,
#ifdef BUILD_ID
    .build_id_note = build_id_note,
#endif
};

int main(void)
{
    fwprof_start(&config);
    major(100 * TURNS_PER_MILLISECOND);
    __asm__ volatile("cpsid i");
    major(20 * TURNS_PER_MILLISECOND);
    __asm__ volatile("cpsie i");
    fwprof_task_switch(&task);
    minor(30 * TURNS_PER_MILLISECOND);
    fwprof_task_switch(NULL);
    fwprof_stop();

    config.stacks = &fwprof_stacks;
    config.stack_bytes = 256;
    fwprof_start(&config);
    major(10 * TURNS_PER_MILLISECOND);
    return fwprof_stop();
}
