/* Memory as a debugger saves it, in binary or as text, and the eCos tables. */
#include "importing.h"

extern const struct importer importer_memory;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_importer(&importer_memory, data, size);
}
