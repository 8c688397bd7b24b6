/* The block of a flight recorder. Its size is made to fit, so that mutations get past the header.
 */
#include "importing.h"

#include "decode/tables/tables.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *block = size >= TABLES_HEADER_SIZE ? malloc(size) : NULL;
    if (!block)
        return 0;
    memcpy(block, data, size);
    bytes_store(block + offsetof(struct fwprof_tables_header, size), size, 4, false);
    struct error err;
    struct tables tables;
    struct sink sink = empty_sink(fixture_image(), 4);
    if (tables_parse_header(&tables, block, sink.meta, &err) == STATUS_OK) {
        tables.data = block;
        tables_decode_some(&tables, &sink, &err);
    }
    profile_free(profile_of(&sink));
    free(block);
    return 0;
}
