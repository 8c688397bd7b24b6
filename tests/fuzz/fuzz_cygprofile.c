/* A terminal log with cygprofile's dumps. */
#include "importing.h"

extern const struct importer importer_cygprofile;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_importer(&importer_cygprofile, data, size);
}
