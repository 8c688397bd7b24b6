/* The eCos profiling package, by the file-static symbols of its profile.c. */
#include "capture/tables.h"

#include "image/image.h"
#include "import/gmon/ecos.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_TABLE_SIZE = 64 * 1024 * 1024
};

static enum status find(struct target *target, const char *name, struct image_symbol *symbol,
                        struct error *err)
{
    if (image_find_symbol(target->image, name, symbol))
        return STATUS_OK;
    return error_set(err, "%s has the eCos profiling package, but not its symbol %s",
                     image_info(target->image)->path, name);
}

static size_t integer_size(const struct image_symbol *symbol)
{
    return symbol->size >= 1 && symbol->size <= sizeof(uint64_t) ? symbol->size : sizeof(uint32_t);
}

static enum status get(struct target *target, const char *name, uint64_t *value, struct error *err)
{
    struct image_symbol symbol;
    enum status status = find(target, name, &symbol, err);
    if (status != STATUS_OK)
        return status;
    return tables_read_integer(target, symbol.address, integer_size(&symbol), value, err);
}

static enum status set(struct target *target, const char *name, uint64_t value, struct error *err)
{
    struct image_symbol symbol;
    enum status status = find(target, name, &symbol, err);
    if (status != STATUS_OK)
        return status;
    return tables_write_integer(target, symbol.address, integer_size(&symbol), value, err);
}

static enum status append(struct target *target, const char *name, size_t size, struct buffer *dump,
                          struct error *err)
{
    struct image_symbol symbol;
    enum status status = find(target, name, &symbol, err);
    return status == STATUS_OK ? tables_read_block(target, symbol.address, size, dump, err)
                               : status;
}

static enum status append_table(struct target *target, uint64_t address, uint64_t count,
                                size_t item_size, struct buffer *dump, struct error *err)
{
    if (count > MAX_TABLE_SIZE / item_size)
        return error_set(err, "the eCos tables are garbage: one has %" PRIu64 " entries", count);
    return tables_read_block(target, address, (size_t)count * item_size, dump, err);
}

static enum status find_histogram(struct target *target, uint64_t *bins, struct error *err)
{
    enum status status = get(target, "profile_hist_data", bins, err);
    if (status == STATUS_OK && !*bins)
        return error_set(err, "the profiler has not started: the firmware has not yet called "
                              "profile_on");
    return status;
}

static enum status append_histogram(struct target *target, uint64_t bins, struct buffer *dump,
                                    struct error *err)
{
    const struct image_info *info = image_info(target->image);
    size_t header_at = dump->size + ECOS_FILE_HEADER_SIZE;
    enum status status = append(target, "profile_gmon_hdr", ECOS_FILE_HEADER_SIZE, dump, err);
    if (status == STATUS_OK)
        status = append(target, "profile_hist_hdr", ECOS_HISTOGRAM_HEADER_SIZE(info->address_size),
                        dump, err);
    if (status != STATUS_OK)
        return status;
    if (memcmp(dump->data + header_at - ECOS_FILE_HEADER_SIZE, "gmon", strlen("gmon")) != 0)
        return error_set(err, "the profiler has not started, or the eCos tables are garbage");
    uint64_t count = bytes_load(dump->data + header_at + ECOS_BIN_COUNT_AT(info->address_size),
                                sizeof(uint32_t), info->big_endian);
    return append_table(target, bins, count, ECOS_BIN_SIZE, dump, err);
}

static enum status append_arcs(struct target *target, struct buffer *dump, struct error *err)
{
    size_t arc_size = ECOS_ARC_SIZE(image_info(target->image)->address_size);
    struct image_symbol symbol;
    if (!image_find_symbol(target->image, "profile_arc_records", &symbol))
        return STATUS_OK;
    uint64_t records = 0, next = 0, overflowed = 0;
    enum status status = get(target, "profile_arc_records", &records, err);
    /* A build without call graphs may keep the null pointer, and lack the other two. */
    if (status != STATUS_OK || !records)
        return status;
    status = get(target, "profile_arc_next", &next, err);
    if (status == STATUS_OK)
        status = get(target, "profile_arc_overflow", &overflowed, err);
    if (status != STATUS_OK || !next)
        return status;
    buffer_u8(dump, overflowed != 0);
    /* The first slot is never used. */
    return append_table(target, records + arc_size, next - 1, arc_size, dump, err);
}

static enum status fetch(struct target *target, struct sink *sink, struct error *err)
{
    uint64_t bins = 0, stale = 0;
    enum status status = find_histogram(target, &bins, err);
    if (status == STATUS_OK)
        status = get(target, "profile_reset_pending", &stale, err);
    if (status != STATUS_OK)
        return status;
    if (stale)
        return tables_nothing_since_clear(err);

    struct buffer dump = {0};
    buffer_append(&dump, ECOS_DUMP_MARK, sizeof ECOS_DUMP_MARK);
    status = append_histogram(target, bins, &dump, err);
    if (status == STATUS_OK)
        status = append_arcs(target, &dump, err);
    if (status == STATUS_OK)
        status = buffer_status(&dump, err);
    if (status == STATUS_OK)
        status = ecos_decode(dump.data, dump.size, sink, err);
    buffer_free(&dump);
    return status;
}

static enum status clear(struct target *target, struct error *err)
{
    uint64_t bins = 0;
    enum status status = find_histogram(target, &bins, err);
    /* The package enables itself once it has cleared, so the two writes must come as one. */
    if (status == STATUS_OK)
        status = target_hold(target, err);
    if (status == STATUS_OK)
        status = set(target, "profile_reset_pending", 1, err);
    return status == STATUS_OK ? set(target, "profile_enabled", 0, err) : status;
}

const struct table_keeper table_keeper_ecos = {"profile_hist_data", "ecos", fetch, clear};
