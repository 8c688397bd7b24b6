#include "capture/tables.h"

#include "decode/events/flight.h"
#include "image/image.h"

#include <inttypes.h>

/* The address-sized fields of the runtime's fwprof_root. */
enum {
    ROOT_GATE,
    ROOT_HEADER = 6,
    ROOT_CHECK,
    ROOT_FIELDS
};

struct location {
    uint64_t root;
    uint64_t header;
    struct tables tables;
};

enum status tables_read_integer(struct target *target, uint64_t address, size_t size,
                                uint64_t *value, struct error *err)
{
    uint8_t bytes[sizeof *value] = {0};
    enum status status = target_read(target, address, bytes, size, err);
    *value = bytes_load(bytes, size, image_info(target->image)->big_endian);
    return status;
}

enum status tables_write_integer(struct target *target, uint64_t address, size_t size,
                                 uint64_t value, struct error *err)
{
    uint8_t bytes[sizeof value];
    bytes_store(bytes, value, size, image_info(target->image)->big_endian);
    return target_write(target, address, bytes, size, err);
}

enum status tables_read_block(struct target *target, uint64_t address, size_t size,
                              struct buffer *to, struct error *err)
{
    if (size == 0)
        return STATUS_OK;
    uint8_t *data = buffer_extend(to, size);
    return data ? target_read(target, address, data, size, err) : error_no_memory(err);
}

static enum status not_started(struct error *err)
{
    return error_set(
        err,
        "the profiler has not started: the firmware has not yet called "
        "fwprof_start with .tables set, or with .events and no transport, or that call failed");
}

/* Before start-up has run, the root is garbage; its check tells. */
static enum status find_header(struct target *target, struct location *location, struct error *err)
{
    const struct image_info *info = image_info(target->image);
    size_t word = info->address_size;
    struct image_symbol root, mark;
    uint8_t fields[ROOT_FIELDS * sizeof(uint64_t)];
    if (!image_find_symbol(target->image, FWPROF_ROOT_SYMBOL, &root) ||
        !image_find_symbol(target->image, FWPROF_BUILD_MARK_SYMBOL, &mark))
        return not_started(err);
    enum status status = target_read(target, root.address, fields, ROOT_FIELDS * word, err);
    if (status != STATUS_OK)
        return status;
    location->root = root.address;
    location->header = bytes_load(fields + ROOT_HEADER * word, word, info->big_endian);
    uint64_t check = bytes_load(fields + ROOT_CHECK * word, word, info->big_endian);
    if (!check || !location->header)
        return not_started(err);
    if (~(location->header + mark.address + check) << (64 - 8 * word))
        return error_set(err,
                         "the profiler has not started, or something has written over "
                         "" FWPROF_ROOT_SYMBOL ": its pointer to the tables, 0x%08" PRIx64
                         ", is garbage",
                         location->header);
    return STATUS_OK;
}

static enum status locate(struct target *target, struct location *location, struct error *err)
{
    const struct image_info *info = image_info(target->image);
    struct capture_metadata meta = {.big_endian = info->big_endian,
                                    .address_size = info->address_size};
    uint8_t header[TABLES_HEADER_SIZE];
    enum status status = find_header(target, location, err);
    if (status == STATUS_OK)
        status = target_read(target, location->header, header, sizeof header, err);
    return status == STATUS_OK ? tables_parse_header(&location->tables, header, &meta, err)
                               : status;
}

static enum status fetch(struct target *target, struct sink *sink, struct error *err)
{
    struct location location;
    enum status status = locate(target, &location, err);
    if (status != STATUS_OK)
        return status;
    struct tables *tables = &location.tables;
    if (tables->header.clear_request)
        return tables_nothing_since_clear(err);

    struct buffer memory = {0};
    status = tables_read_block(target, location.header, tables->header.size, &memory, err);
    tables->data = memory.data;
    if (status == STATUS_OK && tables->is_flight_recorder && !target->link->held &&
        !target->stopped && !flight_is_frozen(tables))
        status = error_set(err, "the flight recorder is still recording, and would change as it "
                                "is read; leave out --no-halt, or wait for fwprof_trigger");
    if (status == STATUS_OK)
        status = tables_decode_some(tables, sink, err);
    buffer_free(&memory);
    return status;
}

static enum status clear(struct target *target, struct error *err)
{
    struct location location;
    enum status status = locate(target, &location, err);
    if (status != STATUS_OK || location.tables.header.clear_request == FWPROF_CLEAR_BEGUN)
        return status;
    status = tables_write_integer(target, location.header + TABLES_CLEAR_REQUEST_OFFSET,
                                  sizeof(uint32_t), FWPROF_CLEAR_ASKED, err);
    if (status != STATUS_OK)
        return status;
    /* The hooks' fast paths look at nothing but the gate. */
    return tables_write_integer(target, location.root + ROOT_GATE, location.tables.word,
                                FWPROF_GATE_LOOK, err);
}

static const struct table_keeper runtime = {FWPROF_ROOT_SYMBOL, "tables", fetch, clear};

enum status table_keeper_find(const struct image *image, const struct table_keeper **keeper,
                              struct error *err)
{
    static const struct table_keeper *const keepers[] = {&runtime, &table_keeper_ecos};
    for (size_t i = 0; i < ARRAY_COUNT(keepers); i++) {
        struct image_symbol symbol;
        *keeper = keepers[i];
        if (image_find_symbol(image, keepers[i]->symbol, &symbol))
            return STATUS_OK;
    }
    return error_set(
        err,
        "%s keeps no tables, neither fwprof's nor those of eCos; set .tables or .events in the "
        "runtime's configuration, or sample it as it is with `fwprof record`",
        image_info(image)->path);
}
