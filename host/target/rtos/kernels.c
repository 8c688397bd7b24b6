/* The table of kernels. */
#include "base/vector.h"
#include "target/rtos/kernel.h"

extern const struct kernel kernel_freertos;

static const struct kernel *const kernels[] = {&kernel_freertos};

const struct kernel *kernel_at(size_t index)
{
    return index < ARRAY_COUNT(kernels) ? kernels[index] : NULL;
}
