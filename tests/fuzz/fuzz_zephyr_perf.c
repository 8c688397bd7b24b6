/* The output of Zephyr's `perf printbuf`. */
#include "importing.h"

extern const struct importer importer_zephyr_perf;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_importer(&importer_zephyr_perf, data, size);
}
