#include "decode/tables/snapshot.h"

#include "fwprof_wire.h"

enum {
    WORD = sizeof(uint32_t)
};

void snapshot_free(struct snapshot *snapshot)
{
    buffer_free(&snapshot->memory);
    buffer_free(&snapshot->present);
    *snapshot = (struct snapshot){0};
}

void snapshot_move(struct snapshot *to, struct snapshot *from)
{
    snapshot_free(to);
    *to = *from;
    *from = (struct snapshot){0};
}

enum status snapshot_end(struct snapshot *snapshot, snapshot_receiver *receiver, void *context,
                         struct error *err)
{
    enum status status = snapshot->records ? receiver(context, snapshot, err) : STATUS_OK;
    snapshot_free(snapshot);
    return status;
}

static enum status store(struct snapshot *snapshot, uint32_t head, struct cursor words,
                         struct error *err)
{
    size_t offset = (size_t)(head >> 8) * WORD;
    buffer_repeat(&snapshot->present, false, (offset - snapshot->memory.size) / WORD);
    buffer_repeat(&snapshot->present, true, words.left / WORD);
    if (buffer_status(&snapshot->present, err) != STATUS_OK)
        return STATUS_FAILED;
    buffer_repeat(&snapshot->memory, 0, offset - snapshot->memory.size);
    buffer_append(&snapshot->memory, words.data, words.left);
    if (offset == snapshot->unbroken)
        snapshot->unbroken += words.left;
    snapshot->records++;
    snapshot->check = fwprof_wire_check(snapshot->check, head);
    while (words.left)
        snapshot->check = fwprof_wire_check(snapshot->check, cursor_u32(&words));
    return buffer_status(&snapshot->memory, err);
}

enum status snapshot_add(struct snapshot *snapshot, struct cursor records,
                         snapshot_receiver *receiver, void *context, struct error *err)
{
    enum status status = STATUS_OK;
    while (records.left && status == STATUS_OK) {
        uint32_t head = cursor_u32(&records);
        size_t offset = (size_t)(head >> 8) * WORD, size = (size_t)(head & 0xff) * WORD;
        const uint8_t *data = cursor_take(&records, size);
        if (records.failed || size == 0)
            break;
        struct cursor words = cursor_over(data, size, records.big_endian);
        if (head >> 8 == FWPROF_SNAPSHOT_END) {
            snapshot->whole =
                cursor_u32(&words) == snapshot->records && cursor_u32(&words) == snapshot->check;
            status = snapshot_end(snapshot, receiver, context, err);
        } else if (offset + size <= FWPROF_TABLES_MAX_SIZE) {
            if (offset < snapshot->memory.size)
                status = snapshot_end(snapshot, receiver, context, err);
            if (status == STATUS_OK)
                status = store(snapshot, head, words, err);
        }
    }
    return status;
}

bool snapshot_has_header(const struct snapshot *snapshot)
{
    return snapshot->unbroken >= TABLES_HEADER_SIZE;
}

enum status snapshot_tables(struct snapshot *snapshot, const struct capture_metadata *meta,
                            struct tables *tables, struct error *err)
{
    struct buffer *memory = &snapshot->memory;
    enum status status = tables_parse_header(tables, memory->data, meta, err);
    if (status != STATUS_OK)
        return status;
    if (memory->size < tables->header.size) {
        buffer_repeat(&snapshot->present, false, (tables->header.size - memory->size) / WORD + 1);
        buffer_repeat(memory, 0, tables->header.size - memory->size);
    }
    tables->data = memory->data;
    tables->present = snapshot->present.data;
    status = buffer_status(&snapshot->present, err);
    return status == STATUS_OK ? buffer_status(memory, err) : status;
}
