/* A terminal log with the runtime's dumps. */
#include "importing.h"

extern const struct importer importer_console;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_importer(&importer_console, data, size);
}
