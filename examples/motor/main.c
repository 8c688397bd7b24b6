/*
 * A motor controller that now and then misses its deadline, for two reasons that a profile alone
 * does not show. It also wastes time. Each has a remedy: -DFIX_LOCKING, -DFIX_MASKING and
 * -DFIX_ARITHMETIC.
 *
 * Build this folder with `tools/build-firmware --board mps2-an386 --profile trace --rate 500`.
 */
#include "motor.h"

struct settings settings = {.wanted_speed = 3000, .gain = 0.5f, .integral_gain = 0.05f};
struct mutex settings_lock;

int main(void)
{
    static struct task control, telemetry, storage;
    task_create(&control, "control", 3, control_task);
    task_create(&telemetry, "telemetry", 2, telemetry_task);
    task_create(&storage, "storage", 1, storage_task);
    kernel_start();
}
