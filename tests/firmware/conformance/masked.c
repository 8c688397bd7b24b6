/* Spends three tenths of its time behind the port's interrupt mask. */
#include "core/port.h"

__attribute__((noinline)) static void spin(uint32_t steps)
{
    for (volatile uint32_t step = 0; step < steps; step++)
        continue;
}

int main(void)
{
    for (int round = 0; round < 100; round++) {
        uintptr_t state = fwprof_port_mask();
        spin(3000);
        fwprof_port_unmask(state);
        spin(7000);
    }
    return 0;
}
