/* The table of kernels. */
#include "base/vector.h"
#include "target/rtos/kernel.h"

extern const struct kernel kernel_freertos, kernel_zephyr, kernel_threadx, kernel_rt_thread,
    kernel_chibios, kernel_nuttx;

static const struct kernel *const kernels[] = {
    &kernel_freertos,  &kernel_zephyr,  &kernel_threadx,
    &kernel_rt_thread, &kernel_chibios, &kernel_nuttx,
};

const struct kernel *kernel_at(size_t index)
{
    return index < ARRAY_COUNT(kernels) ? kernels[index] : NULL;
}
